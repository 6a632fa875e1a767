import shutil
from random import Random

import pytest

from duologue import Act, InputError, load_domain
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import BUILTIN, read_domain
from duologue.language.context import Context
from duologue.language.writing import load_writer
from duologue.language.writing.mining import wording

AREA = Act("inform", "cafe", "area", "uplands")
OWN = 'request: ["Which part of town would suit you?"]'


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILTIN / "cafes", tmp_path / "cafes")


def say(folder, speaker, *acts, spec=None):
    writer = load_writer(spec and str(spec), load_domain(folder))
    return writer.write(speaker, [acts], [Context()], [Random(0)])[0]


def reword_area(folder, line):
    file = folder / "domain.yaml"
    file.write_text(file.read_text().replace(OWN, line))
    return file


def test_a_slots_phrase_is_said_by_the_side_that_it_suits(folder):
    request = Act("request", "cafe", "area")
    assert say(folder, "system", request).text == "Which part of town would suit you?"
    assert "suit you" not in say(folder, "user", request).text
    reword_area(folder, 'system inform: ["Look for a {value} address."]')
    said = say(folder, "system", AREA, Act("reqmore"))
    assert said.text.startswith("Look for an uplands address. ")
    assert said.acts[0].span == (12, 19)


def test_a_slots_phrase_with_a_wrong_placeholder_is_warned_of_and_passed_over(folder):
    domain, top = read_domain(reword_area(folder, 'inform: ["Near {place}."]'))
    assert domain and "must hold {area}" in top.found()[0].message
    assert "uplands" in say(folder, "user", AREA).text


def test_a_wording_file_gives_whole_utterances_and_single_acts(folder):
    (folder / "wording.yaml").write_text(
        "user:\n"
        "  inform(cafe.wifi=yes) + Inform(Cafe.Area): Online in the {Area}?\n"
        "system:\n"
        "  done(cafe.book): [You're in!]\n"
    )
    wifi = Act("inform", "cafe", "wifi", "yes")
    assert say(folder, "user", AREA, wifi).text == "Online in the uplands?"
    assert "Online" not in say(folder, "user", AREA, Act("inform", "cafe", "wifi", "no")).text
    reference = Act("inform", "cafe", "reference", "AB1234")
    text = say(folder, "system", Act("done", "cafe", task="book"), reference).text
    assert text.startswith("You're in! ") and "AB1234" in text


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("inform(cafe.aera): In {area}", "did you mean 'area'"),
        ("inform(cafe.area): In town", "must hold {area}"),
        ("inform(cafe.wifi): Wifi", "=yes"),
        ("greet(): Hi {name}", "remove the braces"),
        ("say hello: Hi", "is not an act"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_line(folder, tmp_path, entry, cause):
    (tmp_path / "own.yaml").write_text(f"user:\n  {entry}\n")
    with pytest.raises(InputError, match=rf"own.yaml:2: .*{cause}"):
        say(folder, "user", AREA, spec=tmp_path / "own.yaml")


def test_mining_keeps_phrases_that_say_just_their_acts_and_never_reads_test(folder, tmp_path):
    def dialogue(text):
        start = text.index("harbour")
        act = Act("inform", "cafe", "area", "harbour", span=(start, start + 7))
        return Dialogue(format=1, id=text, turns=[Turn(Utterance([act], text=text), Utterance())])

    for split, texts in {
        "train": ["i ' m off to the harbour , then", "a cheap one at the harbour"],
        "test": ["harbour or bust"],
    }.items():
        write_dialogues(folder / "dialogues" / f"{split}.jsonl", map(dialogue, texts))
    mined = wording(folder, tmp_path / "mined.yaml")
    assert (mined.phrases, mined.utterances, mined.coverage) == (1, 2, 1)
    assert say(folder, "user", AREA, spec=mined.file).text == "I'm off to the uplands, then"
    with pytest.raises(InputError, match="--force"):
        wording(folder, mined.file)


def test_a_domain_without_dialogues_has_nothing_to_mine(tmp_path):
    with pytest.raises(InputError, match="no wording to mine"):
        wording("cafes", tmp_path / "mined.yaml")
    assert not list(tmp_path.iterdir())
