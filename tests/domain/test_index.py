import gzip
import random

import msgspec
import pytest

from duologue.domain import index as module
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.index import DialogueIndex
from duologue.domain.verdicts import Outcome, Verdict


def made(number):
    words = f'Café "{number}" ' + "ab " * random.Random(number).randrange(200)
    verdict = Verdict(Outcome.FAIL, "r", "loop") if number % 3 else Verdict(Outcome.PASS, "r")
    turns = [Turn(Utterance(text=words), Utterance())] * (1 + number % 2)
    return Dialogue(format=1, id=f"d{number}", turns=turns, verdict=verdict, meta={"user": ["x"]})


DIALOGUES = [made(number) for number in range(120)]
LINES = [msgspec.json.encode(each) for each in DIALOGUES]
CLEAN = b"\n".join(LINES) + b"\n"
FILES = {
    "clean.jsonl": CLEAN,
    "windows.jsonl": b"\xef\xbb\xbf" + b"\r\n\r\n".join(LINES),
    "escaped.jsonl": CLEAN.replace("é".encode(), rb"\u00e9"),
    "one.jsonl.gz": gzip.compress(CLEAN),
    "joined.JSONL.GZ": b"".join(gzip.compress(line + b"\n") for line in LINES),
}


@pytest.fixture(params=[97, 1 << 17], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(module, "_READ", request.param)


def indexed(path, data):
    path.write_bytes(data)
    return DialogueIndex(path).advance()


@pytest.mark.parametrize("name", FILES)
def test_any_dialogue_is_found_by_place_kind_id_or_words(tmp_path, name):
    index = indexed(tmp_path / name, FILES[name])
    assert (len(index), index.problem, index.share) == (120, "", 1)
    assert list(index.take([119, 0, 57])) == [(n, DIALOGUES[n]) for n in (119, 0, 57)]
    passes = index.select(lambda kind: kind.fate.outcome == "pass")
    assert passes.tolist() == list(range(0, 120, 3))
    assert sorted(index.totals().values()) == [(40, 60), (80, 120)]
    assert index.with_id("d57").tolist() == [57]
    assert list(index.search(passes, 'CAFÉ "11', 9).dialogues) == [111, 114, 117]
    assert index.search(passes, "verdict", 9) == ({}, None)


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_search_goes_on_from_where_it_stopped(tmp_path, seconds):
    index, found, start = indexed(tmp_path / "a.jsonl", CLEAN), [], 0
    while start is not None:
        page, start = index.search(index.select()[start:], '0"', 5, seconds)
        found += page
    assert found == list(range(0, 120, 10))


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("a.jsonl", CLEAN + b"{oops\n" + CLEAN, "Dialogue 121 cannot be read"),
        ("a.jsonl", CLEAN + CLEAN.replace(b'"format":1', b'"format":2'), "format 1, not 2"),
        ("a.jsonl.gz", gzip.compress(CLEAN)[:-4], "cut short"),
    ],
    ids=["damaged", "newer", "cut"],
)
def test_what_comes_before_a_fault_can_be_read(tmp_path, name, data, problem):
    index = indexed(tmp_path / name, data)
    assert problem in index.problem
    assert (len(index), dict(index.take([119]))) == (120, {119: DIALOGUES[119]})
