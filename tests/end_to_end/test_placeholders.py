import json

import pytest

from duologue import Act, import_corpus, load_domain, read_dialogues
from duologue.agents.end_to_end.situation import Desk, Notebook
from duologue.domain.splits import has_lessons, lessons, worded
from duologue.engine.catalog import Catalog
from duologue.language.delexical import PLACEHOLDER, joined, placeholders, words


@pytest.fixture(scope="module")
def desk():
    return Desk(Catalog(load_domain("cafes")))


def filled(desk, state, reply):
    notebook = Notebook(desk)
    notebook.hear("", [], {"cafe": state})
    return notebook.fill(words(reply)).text


@pytest.mark.parametrize(
    ("text", "acts", "expected"),
    [
        ("THE BRASS BEAN is by the sea.", [], "[cafe_name] is [cafe_area]."),
        ("Call 01632 960450 for 2 or 3.", [], "call [cafe_phone] for 2 or 3."),
        ("A table for 2", [Act("inform", "cafe", "people", "2")], "a table for [cafe_people]"),
        ("At noon", [Act("inform", "cafe", "time", "12:00", span=(3, 7))], "at [cafe_time]"),
        ("I have 9 cafes", [Act("count", "cafe", value="9", span=(7, 8))], "i have [count] cafes"),
        ("Yes, any", [Act("inform", "cafe", "wifi", "yes")], "yes, any"),
    ],
)
def test_values_give_way_to_placeholders(desk, text, acts, expected):
    assert joined(desk.delexicalise(text, acts)) == expected


def test_every_row_comes_back_as_it_went(desk):
    table = desk.domain.services["cafe"].table
    for row in map(table.row, range(len(table))):
        text = "Try {name}, in {area}. Call {phone}.".format(**row)
        if "unknown" not in text:
            assert filled(desk, {"name": row["name"]}, joined(desk.delexicalise(text))) == text


def test_no_value_is_made_up(desk):
    reply = "nothing in [cafe_area] . try [cafe_name] ! code [cafe_reference] . [other] ? sorry"
    assert filled(desk, {"area": "mars"}, reply) == "Nothing in mars. Sorry"


def test_yes_and_no_are_put_in_words(desk):
    said = [filled(desk, {"wifi": value}, "it has [cafe_wifi]") for value in ("yes", "no")]
    assert said == ["It has wifi", "It has no wifi"]


def test_the_entity_stays_while_it_suits_and_moves_on_request(desk):
    notebook, cheap = Notebook(desk), {"cafe": {"price": "cheap"}}
    first = notebook.hear("", [], cheap)
    second = notebook.hear("", [Act("reqalts", "cafe")], cheap).entity
    area = desk.domain.services["cafe"].table.row(second)["area"]
    narrowed = notebook.hear("", [], {"cafe": {"price": "cheap", "area": area}})
    assert [first.entity, second] == first.matches[:2]
    assert narrowed.entity == second and narrowed.changed == {("cafe", "area")}


def test_multiwoz_gives_training_text_in_the_domains_placeholders(multiwoz, shared):
    domain = load_domain(multiwoz)
    train = worded(domain, "train")
    lists = (shared(f"corpora/multiwoz/{split}ListFile.json") for split in ("val", "test"))
    held_out = {id.removesuffix(".json") for file in lists for id in file.read_text().split()}
    assert len(train) == 8438 and held_out.isdisjoint(each.id for each in train)
    sides = [side for each in train for turn in each.turns for side in (turn.user, turn.system)]
    used = {name for side in sides for name in PLACEHOLDER.findall(side.text)}
    assert {"[train_arrive]", "[hotel_stars]"} < used <= {"[count]", *placeholders(domain)}
    assert has_lessons(domain) and "trained on val" in lessons(domain).source


def test_a_placeholder_is_named_after_the_words_around_it(shared, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "db").symlink_to(shared("corpora/multiwoz/db"))
    log = [
        {"text": "a train to [value_place] by [value_time]", "db_pointer": []},
        {
            "text": " [value_count] seat -s cost [value_price] gbp , code [hotel_reference] . ",
            "metadata": {"train": {"semi": {"destination": "ely"}}},
        },
    ]
    record = {"goal": {"train": {"info": {"destination": "ely"}}}, "log": log}
    (source / "delex.json").write_text(json.dumps(dict.fromkeys(["A", "B", "C"], record)))
    (source / "valListFile").write_text("B")
    (source / "testListFile").write_text("C")
    import_corpus("multiwoz", source, tmp_path / "out")
    (dialogue,) = read_dialogues(tmp_path / "out/dialogues/train.jsonl.gz")
    (turn,) = dialogue.turns
    assert turn.user.text == "a train to [train_destination] by [train_arrive]"
    assert turn.system.text == "[train_people] seats cost [train_fare] , code [train_reference] ."
