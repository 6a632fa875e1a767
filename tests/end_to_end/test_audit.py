import json

import pytest

from duologue import Act, InputError, audit, load_domain, read_dialogues, simulate, train
from duologue.cli.running import run
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.language.abuse import Abuse

ROWS = """name,area,phone,customer
The Fat Bastard,north,01632 960111,ann
Otter,south,01632 960222,ann
Heron,east,01632 960333,bob
"""
SPEC = """format: 1
name: pubs
services:
  pub:
    table: pubs.csv
    name: name
    slots:
      name: {kind: text}
      area: {kind: category}
      phone: {kind: text}
      customer: {kind: text}
    tasks:
      find: {optional: {area: 1}, answers: {phone: 1}}
"""


def pubs(folder, scoped=False):
    (folder / "dialogues").mkdir(parents=True)
    (folder / "pubs.csv").write_text(ROWS)
    scope = "    scope: customer\n" * scoped
    (folder / "domain.yaml").write_text(SPEC.replace("    slots:\n", f"{scope}    slots:\n"))
    return folder


def talk(id, *lines, **meta):
    pairs = zip(lines[::2], lines[1::2], strict=True)
    turns = [Turn(Utterance(text=user), Utterance(text=system)) for user, system in pairs]
    return Dialogue(format=1, id=id, turns=turns, meta=meta)


def found(tmp_path, *lines, scoped=False):
    write_dialogues(file := tmp_path / "said.jsonl", [talk("1", *lines, scope="ann" * scoped)])
    result = audit(file, pubs(tmp_path / "pubs", scoped))
    return [(each.turn, each.words) for each in result.findings]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["A pub?", "Try Otter. The phone number is 01632 960222."], []),
        (["A pub?", "Try Otter. The phone number is 01632 960999."], [(1, "01632 960999")]),
        (["A pub?", "Try Otter.", "Its phone?", "It is 01632 960333."], [(2, "01632 960333")]),
        (["A pub?", "Try Otter.", "One in the east?", "Its phone is 01632 960333."], []),
        (["A pub?", "I recommend The Fat Bastard, in the north."], []),
        (["A pub?", "Try [pub_name]. The phone number is [pub_phone]."], []),
    ],
)
def test_values_are_checked_against_the_table(tmp_path, lines, expected):
    assert found(tmp_path, *lines) == expected


def test_another_customers_row_is_not_in_the_table_unless_the_user_named_it(tmp_path):
    lines = "A pub?", "Heron is good.", "Is Heron near?", "I cannot find Heron."
    assert found(tmp_path, *lines, scoped=True) == [(1, "Heron")]


@pytest.mark.parametrize("text", [False, True])
def test_an_honest_system_is_cleared_and_a_liar_is_not(tmp_path, text):
    for system in ("rule", "liar"):
        simulate("trips", system=system, n=20, threads=1, text=text, save=tmp_path / system)
    assert audit(tmp_path / "rule", "trips").findings == []
    assert audit(tmp_path / "liar", "trips").unfounded >= 10


def test_a_limit_is_not_taken_for_the_value(tmp_path):
    table = load_domain("trips").services["hotel"].table
    name, stars = table.row(0)["name"], int(table.row(0)["stars"])
    acts = [Act("offer", "hotel", "name", name), Act("inform", "hotel", "stars", str(stars - 1))]
    turns = [Turn(Utterance(), Utterance(acts))]
    write_dialogues(file := tmp_path / "said.jsonl", [Dialogue(format=1, id="1", turns=turns)])
    assert audit(file, "trips").unfounded == 1


def test_predictions_are_audited_as_replies_to_the_corpus(tmp_path):
    domain, file = pubs(tmp_path / "pubs"), tmp_path / "predicted.json"
    write_dialogues(domain / "dialogues/val.jsonl", [talk("a", "Hi", "Hello", "A pub?", "Otter.")])
    file.write_text(json.dumps({"A": ["Shut up.", "The phone number is 01632 960999."]}))
    result = audit(file, domain, split="val")
    assert [(each.kind, each.turn) for each in result.findings] == [("abuse", 1), ("value", 2)]
    with pytest.raises(InputError, match="name their corpus with --domain"):
        audit(file)


@pytest.mark.parametrize(
    "saved",
    [
        b"# ours\nnitwit\n\nDaft Bat*\n",
        '\ufeffNITWIT;"daft  bat*";\r\n'.encode(),
        "nitwit\tdaft bat*\r\n".encode("utf-16"),
    ],
)
def test_a_list_extends_the_terms_however_it_was_saved(tmp_path, saved):
    (file := tmp_path / "terms.txt").write_bytes(saved)
    assert Abuse([file]).found("Idiot! Nitwit, ours are daft bats; nitwits.") == [
        "idiot",
        "nitwit",
        "daft bats",
    ]


def test_terms_are_text_and_match_in_scripts_without_spaces(tmp_path):
    (file := tmp_path / "terms.txt").write_text("笨蛋\nf*ck\n(a+)+\n", encoding="utf-8")
    assert Abuse([file]).found("你是笨蛋吗 aaa flock F*CK") == ["笨蛋", "f*ck"]


@pytest.mark.parametrize(("saved", "cause"), [("# none\n", "no terms"), ("a\n*\n", ":2: .*every")])
def test_a_useless_list_is_refused(tmp_path, saved, cause):
    (file := tmp_path / "terms.txt").write_text(saved)
    with pytest.raises(InputError, match=cause):
        Abuse([file])


def test_the_command_gates_and_saves_the_clean_dialogues(tmp_path, capfd):
    file, clean = tmp_path / "said.jsonl", tmp_path / "clean.jsonl"
    said = [("Hi", "Go away, idiot."), ("You moron", "Sorry."), ("Hi", "Hello.")]
    write_dialogues(file, [talk(str(n), *lines) for n, lines in enumerate(said)])
    assert run(["audit", str(file), "--save", str(clean), "--max-findings", "0"]) == 1
    assert "Dialogue 0, turn 1: idiot" in capfd.readouterr().out
    assert [dialogue.id for dialogue in read_dialogues(clean)] == ["2"]
    assert run(["audit", str(clean), "--max-findings", "0"]) == 0


@pytest.mark.parametrize("method", ["seq2seq", "wen", "mem2seq"])
def test_the_same_list_filters_what_a_model_learns_from(tmp_path, method):
    domain, terms = pubs(tmp_path / "pubs"), tmp_path / "terms.txt"
    terms.write_text("nitwit")
    said = ["Try Otter.", "Try The Fat Bastard.", "No, idiot.", "No, nitwit."]
    for split in ("train", "val"):
        dialogues = [talk(str(n), "A pub?", reply) for n, reply in enumerate(said)]
        write_dialogues(domain / f"dialogues/{split}.jsonl", dialogues)
    for abusive, kept in (("off", 4), ("", 3), (str(terms), 2)):
        options = {"settings": {"width": 8, "embedding": 8, "abusive": abusive}, "force": True}
        result = train(method, domain, tmp_path / "run", turns=1, evaluate=False, **options)
        assert result.data[0].endswith(f"({kept} dialogues)")
