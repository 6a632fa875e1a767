"""The built-in reader, on columns that mix figures, units and words."""

import csv
from random import Random

import pytest

from duologue import init, load_domain, simulate
from duologue.language.context import Context
from duologue.language.reading import load_reader

CELLS = {
    "Start": ("9h", "10h30", "14h"),
    "Duration": ("50m", "1h 05m", "2h", "2h30"),
    "Setup fee": ("$0", "$25", "$40"),
    "Balance": ("$0.00", "$40.00", "($25.00)", "disputed"),
    "Cover": ("none", "full", "declined"),
    "Size": ("8", "10", "6-8", "XL"),
    "Network": ("4G", "5G"),
}
SERVICE = """services:
  outings:
    table: outings.csv
    name: name
    tasks:
      find:
        optional: [start, duration, setup fee, balance, cover, size, network]
        answers: [setup fee]
      order: {kind: transaction, required: [quantity, day], answers: [reference]}
"""


def write_table(path, blanks: int = 0):
    random = Random(0)
    names = [f"{a} {b}" for a in ("Aspen", "Birch", "Larch", "Rowan") for b in "ABCDEFGH"]
    names = ["Aspen Ridge", *[""] * blanks, *(f"{name}ale" for name in names)]
    rows = ([name, *map(random.choice, CELLS.values())] for name in names)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["Name", *CELLS], *rows])
    return path


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outings")
    write_table(folder / "outings.csv")
    (folder / "domain.yaml").write_text(SERVICE, encoding="utf-8")
    return load_reader(None, load_domain(folder))


@pytest.mark.parametrize(
    ("speaker", "text", "expected"),
    [
        ("system", "It starts at 9h and lasts 1h 05m.", "start=9h; duration=1h 05m"),
        ("system", "It starts at 8h.", "start=08:00"),
        ("system", "It takes 65 minutes.", "duration=1h 05m"),
        ("system", "It takes 3h.", "duration=3h"),
        ("system", "The balance is $40.00.", "balance=$40.00"),
        ("system", "The balance is $41.00.", "balance=$41.00"),
        ("system", "The balance is ($25.00).", "balance=($25.00)"),
        ("system", "The balance is $25.00.", "balance=$25.00"),
        ("system", "Its cover is none.", "cover=none"),
        ("system", "Its cover is full.", "cover=full"),
        ("system", "There's a one-time setup fee of $25.", "setup fee=$25"),
        ("system", "A 3-step setup costs $25.", "setup fee=$25"),
        ("system", "There's no setup fee.", "setup fee=$0"),
        ("system", "The setup fee is waived.", "setup fee=$0"),
        ("system", "It is on 5G.", "network=5G"),
        ("user", "I'd like 2h30.", "duration=2h30"),
        ("user", "I'd prefer 8.", "size=8"),
        ("user", "I need a 10 outing.", "size=10"),
        ("user", "I'd like 6-8.", "size=6-8"),
        ("user", "order 2 for friday", "quantity=2; day=friday"),
    ],
)
def test_a_cell_is_read_as_its_column_has_it(reader, speaker, text, expected):
    context = Context()
    history = (("system", "How about Aspen Ridge?"), ("user", "What is the setup fee?"))
    for who, said in history[: 1 + (speaker == "system")]:
        context.note(who, reader.read(who, [said], [context])[0], said)
    acts = [act for act in reader.read(speaker, [text], [context])[0] if act.intent != "want"]
    assert {act.intent for act in acts} == {"inform"}
    assert "; ".join(f"{act.slot}={act.value}" for act in acts) == expected


def test_the_built_in_agents_cope_with_such_a_table_and_its_blank_names(tmp_path):
    init(tmp_path / "outings", table=write_table(tmp_path / "outings.csv", blanks=6))
    assert simulate(tmp_path / "outings", n=150, text=True, threads=1).success >= 0.92
