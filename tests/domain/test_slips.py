"""What people type by hand works, or is answered with its cause."""

import pytest

import duologue
from duologue.domain.load import load_domain
from duologue.domain.splits import lessons
from duologue.domain.validate import validate
from duologue.errors import InputError

BOOKING = """
services:
  cafe:
    table: cafes.csv
    slots:
      area:
        synonyms:
          north: [uptown, top end]
      seat:
        values: [inside, outside]
      reference:
        pattern: "R ###"
    tasks:
      find:
        optional: [area, price, stars]
        answers: [phone, address]
      book:
        kind: transaction
        required: [people, seat]
        answers: [reference]
"""


@pytest.mark.parametrize(
    "slip", [{"[": "", "]": ""}, {" ": "\u00a0"}], ids=["no brackets", "pasted"]
)
def test_a_slip_that_can_mean_one_thing_works(domain_folder, slip):
    clean = load_domain(domain_folder(BOOKING)).digest
    assert load_domain(domain_folder(BOOKING.translate(str.maketrans(slip)))).digest == clean


@pytest.mark.parametrize(
    ("right", "slip", "message"),
    [
        ('"R ###"', "R ###", ":11: warning: every answer will be 'R'"),
        ("top end", "South", ":7: warning: 'South' also means 'south'"),
        ("top end]", "top end]\n          south: [uptown]", ":8: warning: 'uptown' also means"),
        ("[reference]", "[reference, phone]", ":19: 'phone' is both a column and part of"),
        (
            "seat:\n        values: [inside, outside]",
            "seat: {kind:time}",
            "after its colon",
        ),
    ],
)
def test_a_slip_in_a_domain_is_named(domain_folder, right, slip, message):
    assert not validate(domain_folder(BOOKING)).warnings
    assert message in str(validate(domain_folder(BOOKING.replace(right, slip))))


@pytest.mark.parametrize("name", ["x" * 300, "x/" * 3000, "a\0b"], ids=["name", "path", "null"])
@pytest.mark.parametrize(
    "call",
    [
        duologue.load_domain,
        duologue.init,
        lambda name: duologue.init("new", name),
        lambda name: list(duologue.read_dialogues(name)),
        lambda name: duologue.generate("cafes", name),
        lambda name: duologue.diversity([name]),
        lambda name: duologue.import_corpus("sgd", name, out="new"),
        lambda name: duologue.simulate("cafes", report=name),
    ],
)
def test_a_path_that_no_file_can_have_is_bad_input(tmp_path, monkeypatch, call, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"too long for a name|no path can"):
        call(name)


def test_dialogues_are_not_written_under_a_spreadsheets_name(tmp_path):
    with pytest.raises(InputError, match="would not be a spreadsheet"):
        duologue.generate("cafes", tmp_path / "talk.xlsx")


def test_leaving_out_every_dialogue_is_named_as_the_cause(tmp_path):
    duologue.init(tmp_path)
    assert duologue.generate(tmp_path, tmp_path / "dialogues" / "train.jsonl", n=4e0).dialogues == 4
    with pytest.raises(InputError, match="no dialogues without cafes"):
        lessons(load_domain(tmp_path), ["cafes"])
