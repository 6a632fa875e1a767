"""Text as sentences and tokens, whatever its markup."""

import re
import unicodedata
from collections.abc import Container, Iterator

TOKEN = re.compile(
    r"([A-Za-z]++\b|\d{1,20}(?:[.,:]\d+)+|\d{1,20}(?=[a-z]{1,12}\b)|[^\W_]+|(?<!\S)-{1,3}(?!\S)"
    r"|[^\w\s'\"*`\u201c\u201d\ufe0f-])"
)
_STOP = re.compile(r"(?<=[.?!])(?:[\"')]? +(?=[^\s.?!])|(?<=[a-z ].)(?=[A-Z][a-z])(?<!\.[a-z].))")
_INNER_MARK = re.compile(r"[.?!].")
_INNER_STOP = re.compile(r"(?<!\w)(\w+[.?!])(?= +(\w+)|$)", re.MULTILINE)
_LAST_WORD = re.compile(r"\w*[.?!]$")
_FIRST_WORD = re.compile(r"\w*")
_ABBREVIATIONS = frozenset(("mr.", "mrs.", "ms.", "dr.", "approx.", "ref.", "tel.", "vs.", "incl."))
_SHORT_FORM = re.compile(
    r"(?=[nN'aApP][ '.dlvrmDLVRM])"  # a quick look first
    r"(?i:n ?' ?t\b|' ?(?:d|ll|ve|re|m)\b|(?<![a-z])[ap]\.m\b(?:\.(?-i:(?! [A-Z])))?)"
)
_IN_FULL = {"nt": " not", "d": " would", "ll": " will", "ve": " have", "re": " are", "m": " am"}
_MARKUP = re.compile(r"[*`\]<(\u2019\u2018\t\r]|__|e\.g|\?:")
_BREAK = re.compile(r"<(?:br|/p|/li|/div) ?/?>")
_DECORATION = re.compile(
    r"[*`]+|__+|</?[a-z]{1,6}>|\]\((?:tel|mailto):[^)\s]{1,80}\)|\?(?=\**:)"
    r"|\((?i:y/n|yes/no)\)|\(\d\d?[-\u2013]\d\d?\)(?=:$)"
)
_PLAINER = str.maketrans("\t\r\u2018\u2019", "  ''")
_BULLET = re.compile(r"^(?:[-+\u2022>]+|#+|\d{1,2}[.)]) +")
_RULE = re.compile(r"[ |:-]+")
_VALUE_HEADERS = ("", "value", "detail", "details", "info", "information")
_NOT_KEY = re.compile(r"[^\w\n.:+]+|_|(?<!\d)[.:]|[.:](?!\d)|\+(?=\d)")
_SIGNS = frozenset("✓✔✅✗✘❌📞☎📍⭐★%")


def unaccented(text: str) -> str:
    """
    >>> unaccented("Müller")
    'muller'
    """
    if text.isascii():
        return text.lower()
    parted = unicodedata.normalize("NFKD", text.translate(_PLAINER)).casefold()
    return re.sub("[\u0300-\u036f]", "", parted)


def squash(text: str) -> str:
    """The key that spellings share if only case, accents, spacing and punctuation part them.

    >>> squash("Café  B&B, 4.5"), squash("CB2 1AB")
    ('cafebandb4.5', 'cb21ab')
    """
    if text in _SIGNS:
        return text
    return _NOT_KEY.sub("", _in_full(unaccented(text)).replace("&", "and"))


def inner_stops(lines: str) -> set[str]:
    """The places, such as "st. john", where a stop that belongs to a value ends no sentence."""
    if not any(f"{mark}{gap}" in f"{lines}\n" for mark in ".?!" for gap in " \n"):
        return set()
    return {f"{word} {following}" for word, following in _INNER_STOP.findall(lines.lower())}


def undecorated(text: str) -> str:
    """Without Markdown's and HTML's marks, or a form's hints such as "(y/n)"."""
    return _DECORATION.sub("", text)


def sentences(text: str, unbroken: Container[str] = ()) -> Iterator[str]:
    """With contractions written out.

    >>> list(sentences("1. **St. Ives** isn't far. Go!", {"st. ives"}))
    ['St. Ives is not far.', 'Go!']
    """
    if _MARKUP.search(text):
        text = undecorated(_BREAK.sub("\n", text)).translate(_PLAINER).replace("e.g.", "eg")
    text = _in_full(text).strip()
    if text.endswith(":"):  # a form waits for its answer
        text = f"{text[:-1]}?"
    for line in (text,) if text[:1].isalpha() and "\n" not in text else _lines(text):
        first, *pieces = _STOP.split(line) if _INNER_MARK.search(line) else (line,)
        held = [first]
        for piece in pieces:
            if not _runs_on(held[-1], piece, unbroken):
                yield " ".join(held)
                held = []
            held.append(piece)
        yield " ".join(held)


def _runs_on(before: str, after: str, unbroken: Container[str]) -> bool:
    word = before[-20:].rpartition(" ")[2].lower()
    if word == "no." and after[:3].isdigit():  # "ticket no. 482"
        return True
    if not unbroken:
        return word in _ABBREVIATIONS
    word, following = (_LAST_WORD.search(word) or [""])[0], (_FIRST_WORD.match(after) or [""])[0]
    if word in _ABBREVIATIONS or f"{word} {following.lower()}" in unbroken:
        return True
    return following.islower() and f"{word} " in unbroken


def _in_full(text: str) -> str:
    if "'" not in text and ".m" not in text and ".M" not in text:
        return text
    return _SHORT_FORM.sub(_written_out, text)


def _written_out(short: re.Match[str]) -> str:
    letters = "".join(filter(str.isalpha, short[0].lower()))
    return _IN_FULL.get(letters, letters)


def _lines(text: str) -> Iterator[str]:
    """Without bullets. A table's row becomes a list of labels and values."""
    header: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if not line.startswith("|"):
            header = []
            if line:
                yield line if line[0].isalpha() else _BULLET.sub("", line)
        elif not _RULE.fullmatch(line):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if not header:
                header = [cell[:60] for cell in cells]
            elif len(cells) == 2 and header[-1].lower() in _VALUE_HEADERS:
                yield ": ".join(cells)
            else:
                yield " | ".join(map(": ".join, zip(header, cells, strict=False)))
