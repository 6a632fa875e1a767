"""Phrases from the data files, written out for one subject when first needed."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, Literal

from duologue.language.writing.english import takes_an

Share = Literal["all", "train", "held-out"]
Draw = Callable[[], float]
Table = Mapping[str, Any]

X, Y = "\x00", "\x03"
"""Where a phrase is filled in. No value holds a control character."""

_HELD_OUT = 4
"""The second phrase of every so many is held out. A form's only phrase is in both shares."""
_CHOICE = re.compile(r"\(([^()]*)\)")
_FORM = re.compile(r"\{(\w+)\}")
_ARTICLE = re.compile(r"\ba (\w+)")


class Phrasebook(dict[str, list[list[str]]]):
    """For each form, its phrases, and for each phrase the ways to say it."""

    def __init__(
        self, tables: Sequence[Table], given: Mapping[str, Sequence[str]], share: Share
    ) -> None:
        self._tables = tables
        self._given = {"x": [X], "y": [Y], **given}
        self._share = share

    def say(self, form: str, draw: Draw, x: str = "") -> str:
        phrases = self[form]
        ways = phrases[int(draw() * len(phrases))]
        return ways[int(draw() * len(ways))].replace(X, x)

    def ways(self, form: str) -> Sequence[str]:
        return [way for ways in self[form] for way in ways]

    def __missing__(self, form: str) -> list[list[str]]:
        lines = _lines(self._tables, form)
        if lines is None:
            self[form] = [list(ways)] if (ways := self._given.get(form)) else []
            return self[form]
        usable = [(line, ways) for line in lines if (ways := self._write_out(line))]
        held = {line for line in lines[1::_HELD_OUT] if lines.count(line) == 1}
        wanted = self._share == "held-out"
        shared = [ways for line, ways in usable if (line in held) == wanted]
        self[form] = shared if shared and self._share != "all" else [ways for _, ways in usable]
        return self[form]

    def _write_out(self, line: str) -> list[str]:
        return [
            _ARTICLE.sub(_mend_article, "".join(parts))
            for pieces in _alternatives(line)
            for parts in product(
                *(self.ways(each) if odd % 2 else (each,) for odd, each in enumerate(pieces))
            )
        ]


def lineage(tables: Mapping[str, Table], name: str) -> Iterable[str]:
    """The name, and those of the tables that it is like."""
    while name:
        yield name
        name = tables[name].get("like", "")


def _lines(tables: Sequence[Table], form: str) -> list[str] | None:
    for place, table in enumerate(tables):
        if isinstance(lines := table.get(form), list):
            inherited = _lines(tables[place + 1 :], form) if "..." in lines else None
            return [line for line in lines if line != "..."] + (inherited or [])
    return None


@cache
def _alternatives(line: str) -> list[list[str]]:
    """Each is literal text and the names of forms, by turns."""
    pieces = _CHOICE.split(line)
    choices = (each.split("|") if odd % 2 else [each] for odd, each in enumerate(pieces))
    return [_FORM.split("".join(parts)) for parts in product(*choices)]


def _mend_article(found: re.Match[str]) -> str:
    return f"an {found[1]}" if takes_an(found[1]) else found[0]
