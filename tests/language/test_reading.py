"""The built-in reader, on wording that no template of ours produces."""

import csv
import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from itertools import count, cycle
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duologue import Act, init, load_domain, simulate
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.reading import load_reader
from duologue.language.reading.prompted import PromptedReader


class Case(NamedTuple):
    domain: str
    history: tuple[tuple[str, str], ...]
    speaker: str
    text: str
    expected: str


def cases() -> Iterator[Case]:
    domain, history = "", ()
    for line in Path(__file__).with_name("readings.txt").read_text("utf-8").splitlines():
        head, _, rest = line.replace("\\n", "\n").partition(" ")
        if head in ("", "="):
            domain, history = rest or domain, ()
        elif head.endswith(":"):
            history += ((head[:-1], rest),)
        elif head.endswith("?"):
            text, _, expected = rest.partition(" =>")
            yield Case(domain, history, head[:-1], text, expected.strip())


@cache
def reader_of(domain: str):
    return load_reader(None, load_domain(domain))


@cache
def catalog_of(domain: str):
    return Catalog(load_domain(domain))


def read(reader, history, speaker: str, text: str, services: bool = False) -> str:
    context = Context()
    for who, said in history:
        context.note(who, reader.read(who, [said], [context])[0], said)
    parts = (
        (
            act.service * services,
            act.intent,
            act.task,
            "=".join(filter(None, (act.slot, act.value))),
        )
        for act in reader.read(speaker, [text], [context])[0]
    )
    return "; ".join(" ".join(filter(None, each)) for each in parts)


def read_case(case: Case) -> str:
    reader = reader_of(case.domain)
    return read(reader, case.history, case.speaker, case.text, len(reader.domain.services) > 1)


@pytest.mark.parametrize("case", list(cases()), ids=lambda case: case.text[:50])
def test_wording_is_read_as_meant(case):
    assert read_case(case) == case.expected


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A table as someone might keep it, with headers and values that are also everyday English."""
    random, folder = Random(0), tmp_path_factory.mktemp("shop")
    names = [f"{a} {b}" for a in ("St. Ives", "Café", "Don't", "Grand") for b in range(10, 20)]
    rows = [["Name", "Price (€)", "In stock", "Condition", "Size", "Made", "Phone", "Weight"]]
    rows += [
        [
            name,
            random.randrange(40, 3000, 5),
            random.choice(("yes", "no")),
            random.choice(("New", "Like new", "Other")),
            random.choice(("A", "A-", "B")),
            f"202{random.randrange(5)}-0{random.randint(1, 9)}-1{random.randrange(10)}",
            f"(555) {random.randint(200, 999)}-{random.randint(1000, 9999)}",
            f"{random.randint(10, 900) / 10} kg",
        ]
        for name in names
    ]
    with (folder / "shop.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    init(folder / "shop", table=folder / "shop.csv")
    return load_domain(folder / "shop")


@pytest.mark.parametrize(
    "frame",
    [
        "The {slot} of {name} is {value}.",
        "**{name}**\n- {slot}: {value}",
        "{name} | {slot}={value}",
    ],
)
def test_any_fact_is_read_as_stated_whether_true_or_not(shop, frame):
    reader, random = load_reader(None, shop), Random(0)
    (service,) = shop.services.values()
    for slot in set(service.table.columns) - {service.name_slot}:
        for _ in range(10):
            one, other = (service.table.row(random.randrange(40)) for _ in range(2))
            name, value = one[service.name_slot], other[slot]
            text = frame.format(slot=slot, name=name, value=value)
            assert set(reader.read("system", [text], [Context()])[0]) == {
                Act("offer", service.name, service.name_slot, name),
                Act("inform", service.name, slot, value),
            }, text


def test_sold_out_is_a_fact_of_a_named_row_where_the_table_tracks_stock(shop):
    reader, asked = load_reader(None, shop), (("user", "I want one in the condition New."),)
    assert read(reader, asked, "system", "Grand 12 | sold out") == (
        "offer name=Grand 12; inform in stock=no"
    )
    assert read(reader, asked, "system", "Sorry, we are sold out.") == "nooffer"


def test_a_search_is_exhausted_once_all_that_were_listed_are_turned_down():
    reader = reader_of("cafes")
    table = reader.domain.services["cafe"].table
    rows = map(table.row, range(len(table)))
    names = [row["name"] for row in rows if (row["area"], row["price"]) == ("uplands", "cheap")]

    def reading(listed: list[str]) -> str:
        history = "A cheap cafe in the uplands.", " or ".join(listed), "Is there another?"
        said = zip(cycle(("user", "system")), history)
        return read(reader, said, "system", "That exhausts my repertoire.")

    assert len(names) > 1
    assert (reading(names), reading(names[1:])) == ("nooffer", "unclear")


def test_the_built_in_agents_understand_each_other(shop):
    for domain in ("trips", shop):
        assert simulate(domain, n=100, text=True, threads=1).success >= 0.95


PIECES = [
    *"no not the a cheap hotel ferry from to at by 7 7pm 25:61 £ $4 1e9 31/02/2030 phone".split(),  # noqa: SIM905
    "one",
    *("book", "wifi", "sorry", "but", "any", "Foo Bar", "The", "Attic Theatre", "feb 29", "'s"),
    *("?", ".", ",", ":", "(", ")", "|", "\n", "-", "@", "İ", "²", "٣", "😊", "\x00", "dontcare"),
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(), max_size=4)
)
def test_any_text_gives_acts_of_the_domain(texts):
    reader, context = reader_of("trips"), Context()
    codec = Codec(catalog_of("trips"))
    for text, speaker in zip(texts, cycle(("user", "system"))):
        acts = reader.read(speaker, [text], [context])[0]
        context.note(speaker, acts, text)
        assert len([codec.encode_act(act) for act in acts]) == len(acts)
        assert Act("unclear") not in acts or len(acts) == 1


def calls_to_read(text: str) -> int:
    """A measure of work that no busy machine can change."""
    calls, reader, outer = count(), reader_of("trips"), sys.getprofile()
    sys.setprofile(lambda *_: next(calls))
    try:
        for speaker in ("user", "system"):
            reader.read(speaker, [text], [Context()])
    finally:
        sys.setprofile(outer)
    return next(calls)


@pytest.mark.parametrize("seed", range(12))
def test_work_grows_no_faster_than_the_text(seed):
    random = Random(seed)
    unit = " ".join(random.choices(PIECES, k=random.randint(1, 5))) + " "
    short = unit * (1200 // len(unit))
    assert calls_to_read(short * 3) < 4 * calls_to_read(short), unit


def test_the_end_of_a_very_long_reply_is_read():
    text = "Great choice, really. " * 2000 + "1 " * 5000 + ". The Brass Bean has no wifi"
    assert read(reader_of("cafes"), (), "system", text).endswith("Bean; inform wifi=no")


def test_an_unknown_reader_is_named():
    with pytest.raises(InputError, match="there is no reader 'nope'"):
        load_reader("nope", load_domain("cafes"))


def test_the_rules_need_no_torch():
    probe = "import sys, duologue.language.reading; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", probe], check=True)


class Scripted:
    """A language model that gives one answer."""

    def __init__(self, answer):
        self.answer = answer

    def complete(self, conversations, **_):
        self.conversations = conversations
        return [self.answer] * len(conversations)


def test_a_model_is_held_to_the_schema_and_the_text():
    claims = [
        {"intent": "offer", "value": "the brass bean"},
        {"intent": "inform", "slot": "Closes", "value": "17:00"},
        {"intent": "inform", "slot": "wifi", "value": False},
        {"intent": "inform", "slot": "speciality", "value": "sushi"},
        {
            "intent": "inform",
            "slot": "phone",
            "value": "01632 960450",
        },  # true, but unsaid
        {"intent": "inform", "slot": "colour", "value": "sushi"},
        {"intent": "inform", "service": "bank", "slot": "area", "value": "sushi"},
        {"intent": "dance"},
        {"intent": "propose"},
    ]
    model = Scripted(f"Here you are:\n```json\n{json.dumps(claims)}\n```")
    text = "Brass Bean does sushi till 5pm, offline. Ring 01632 960999. Want in?"
    assert read(PromptedReader(reader_of("cafes"), model), (), "system", text) == (
        "offer name=The Brass Bean; inform closes=17:00; inform wifi=no; "
        "inform speciality=sushi; propose book"
    )
    assert json.dumps(text) in model.conversations[0][-1]["content"]


def test_the_rules_stand_in_for_a_model_that_makes_no_sense():
    reader = PromptedReader(reader_of("cafes"), Scripted('I am {"not": sure'))
    assert read(reader, (), "user", "a cheap one") == "inform price=cheap"
