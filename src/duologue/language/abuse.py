"""Finding abusive terms: those of `abuse.txt`, and of the user's own lists."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from duologue.domain.dialogues import Dialogue
from duologue.domain.problems import fault
from duologue.domain.schema import Domain
from duologue.domain.text_files import check_size, read_text
from duologue.domain.values import fold
from duologue.files import PathLike

MAX_TERMS = 20_000
_BUILT_IN = Path(__file__).with_name("abuse.txt")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_LETTER = rf"[^\W_{_UNSPACED}]"
_SEPARATOR = re.compile(r"[,;|\t]")


class Abuse:
    """Terms match as whole words in any letter case, but not inside a value of the domain.

    >>> Abuse().found("Oh, SHUT  UP about Scunthorpe, idiots!")
    ['shut up', 'idiots']
    """

    def __init__(self, lists: Iterable[PathLike] = (), domain: Domain | None = None) -> None:
        terms = {term for file in (_BUILT_IN, *lists) for term in _terms(Path(file))}
        listed = "|".join(map(_pattern, sorted(terms, key=lambda term: (-len(term), term))))
        self._terms = re.compile(rf"(?:(?<!{_LETTER})|(?=[{_UNSPACED}]))(?:{listed})")
        self._domain = domain
        self._innocent: list[str] | None = None

    def found(self, text: str) -> list[str]:
        if not self._terms.search(text := fold(text)):
            return []
        for value in self._values():
            text = text.replace(value, "\0")
        return list(dict.fromkeys(self._terms.findall(text)))

    def clean(self, dialogues: Iterable[Dialogue]) -> list[Dialogue]:
        """Those in which neither side uses a term, since a model may copy from either."""
        return [
            dialogue
            for dialogue in dialogues
            if not any(self.found(f"{x.user.text} \0 {x.system.text}") for x in dialogue.turns)
        ]

    def _values(self) -> list[str]:
        """Those of the tables that hold a term, such as a pub called The Fat Bastard."""
        if self._innocent is None:
            services = self._domain.services.values() if self._domain else ()
            columns = (c for each in services if each.table for c in each.table.columns.values())
            values = {fold(value) for column in columns for value in column.values}
            holders = (x for x in values if self._terms.search(x) and not self._terms.fullmatch(x))
            self._innocent = sorted(holders, key=lambda value: (-len(value), value))
        return self._innocent


def _terms(file: Path) -> Iterator[str]:
    check_size(file, 1)
    count = 0
    for number, line in enumerate(read_text(file).text.splitlines(), 1):
        if "\0" in line:
            raise fault(file, None, "this is not text; save it as UTF-8, with a term on each line")
        parts = [] if line.lstrip().startswith("#") else _SEPARATOR.split(line)
        for term in filter(None, (fold(part).strip('" ') for part in parts)):
            if not term.strip("* "):
                raise fault(file, number, f"{term!r} would match every word; remove it")
            if (count := count + 1) > MAX_TERMS:
                raise fault(file, number, f"a list may hold {MAX_TERMS:,} terms; shorten it")
            yield term
    if not count:
        raise fault(file, None, "this lists no terms; put one on each line")


def _pattern(term: str) -> str:
    """A * between letters is a letter of its own, as in `f*ck`."""
    before, after = (f"{_LETTER}{{0,30}}" * (end == "*") for end in (term[0], term[-1]))
    ending = "" if re.match(f"[{_UNSPACED}]", term[-1]) else f"(?!{_LETTER})"
    return f"{before}{re.escape(term.strip('*'))}{after}{ending}"
