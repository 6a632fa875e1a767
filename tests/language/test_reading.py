"""The built-in reader, on wording that no template of ours produces."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from duologue.domain.load import load_domain
from duologue.language.context import Context
from duologue.language.reading import load_reader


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


@pytest.mark.parametrize("case", cases(), ids=lambda case: case.text[:50])
def test_wording_is_read_as_meant(case):
    assert read_case(case) == case.expected
