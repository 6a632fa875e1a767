"""Text as sentences and tokens, whatever its markup."""

import re
import unicodedata
from collections.abc import Container, Iterator

from duologue.domain.values import fold

TOKEN = re.compile(
    r"(\d+(?:[.,:]\d+)+|\d+(?=[a-z]+\b)|[^\W_]+|(?<!\S)-+(?!\S)|[^\w\s'\"*`\u201c\u201d\ufe0f-])"
)
_STOP = re.compile(r"(?<=[.?!])(?<![.?!]{4})[\"')]? +(?=[^\s.?!])|(?<=[a-z]{2}[.?!])(?=[A-Z][a-z])")
_INNER_STOP = re.compile(r"(?<!\w)\w+[.?!] +\w+")
_ABBREVIATION = re.compile(r"\b(?:mrs?|ms|dr|approx|e\.g|i\.e|ref|tel|vs|incl)\.$")
_SHORT_FORM = re.compile(r"(?i)n ?' ?t\b|' ?(?:d|ll|ve|re|m)\b|\b[ap]\.m\b\.?(?-i:(?! [A-Z]))")
_IN_FULL = {"n't": " not", "'d": " would", "'ll": " will", "'ve": " have", "'re": " are"}
_IN_FULL |= {"'m": " am", "a.m": "am", "p.m": "pm"}
_MARKUP = re.compile(r"[*`\[<\u2019\u2018\t\r]|__")
_BREAK_TAG = re.compile(r"<(?:br|/p|/li|/div)\s?/?>")
_DECORATION = re.compile(
    r"(?<![\d*])\*+|\*\*+|`+|__+|</?[a-z]{1,6}>|\]\((?:tel|mailto):[^)\s]{1,80}\)"
)
_BULLET = re.compile(r"^ *(?:[-+\u2022>]+|#+|\d{1,2}[.)]) +")
_LABELLED = ("", "value", "detail", "details", "info", "information")
_RULE = re.compile(r"[ |:-]+")
_NOT_KEY = re.compile(r"[^\w\n.:+]|_|(?<!\d)[.:]|[.:](?!\d)|\+(?=\d)")
_SIGNS = frozenset("✓✔✅✗✘❌📞☎📍⭐★%")


def squash(text: str) -> str:
    """The key that spellings share if only case, accents, spacing and punctuation part them.

    >>> squash("Café  B&B, 4.5"), squash("CB2 1AB")
    ('cafebandb4.5', 'cb21ab')
    """
    if text in _SIGNS:
        return text
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.replace("\u2019", "'"))
    return _NOT_KEY.sub("", _in_full(text).casefold().replace("&", "and"))


def inner_stops(values: str) -> set[str]:
    """The places, such as "st. john", where a stop within a value ends no sentence."""
    stopped = any(f"{mark} " in values for mark in ".?!")
    return {fold(found) for found in _INNER_STOP.findall(values)} if stopped else set()


def sentences(text: str, unbroken: Container[str] = ()) -> Iterator[str]:
    """
    >>> list(sentences("1. **St. Ives** isn't far. Go!", {"st. ives"}))
    ['St. Ives is not far.', 'Go!']
    """
    if _MARKUP.search(text):
        text = _DECORATION.sub("", _BREAK_TAG.sub("\n", text))
        text = re.sub(r"[\t\r]", " ", re.sub("[\u2018\u2019]", "'", text))
    for line in _lines(_in_full(text)):
        held: list[str] = []
        for piece in _STOP.split(line):
            if held and not _runs_on(held[-1], piece, unbroken):
                yield " ".join(held)
                held = []
            held.append(piece)
        yield " ".join(held)


def _runs_on(before: str, after: str, unbroken: Container[str]) -> bool:
    end = before[-30:].lower()
    if _ABBREVIATION.search(end[-8:]):
        return True
    around = (
        _INNER_STOP.match(f"{end.rpartition(' ')[2]} {after[:30].lower()}") if unbroken else None
    )
    return around is not None and around[0] in unbroken


def _in_full(text: str) -> str:
    if "'" not in text and ".m" not in text and ".M" not in text:
        return text
    return _SHORT_FORM.sub(
        lambda short: _IN_FULL.get(fold(short[0]).replace(" ", "").rstrip("."), ""), text
    )


def _lines(text: str) -> Iterator[str]:
    """Without bullets. A table's row becomes a list of labels and values."""
    header: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if not line.startswith("|"):
            header = []
            if line:
                yield _BULLET.sub("", line)
        elif not _RULE.fullmatch(line):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if not header:
                header = cells
            elif len(cells) == 2 and header[-1].lower() in _LABELLED:
                yield ": ".join(cells)
            else:
                yield " | ".join(map(": ".join, zip(header, cells, strict=False)))
