"""What each column is for, judged by its values. A header is only a hint, in a few languages."""

import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from duologue.domain.columns import Typed, repeats
from duologue.domain.kinds import names_a_contact
from duologue.domain.schema import Kind, Match
from duologue.domain.sheets import column_key
from duologue.domain.values import is_currency, parse_number

MAX_INPUTS = 8
MAX_ANSWERS = 12
_SAMPLE = 500

_NAME = re.compile(
    r"name\b|\b(?:title|nom|nombre|nome|naam|namn|navn|nazwa|název|titel|titre|t[ií]tulo|titolo"
    r"|bezeichnung)\b|название|наименование|имя|назва|名|이름|اسم|שם|नाम"
)
_NOT_NAME = re.compile(r"addr|adres|street|direcci|descri|comment|note|адрес|住所|地址")
_ID = re.compile(r"^(?:id|uuid|guid|key|index|row|#|no\.?|nr\.?|n°|№|unnamed: ?\d+)$| id$")
_AT_MOST = re.compile(
    r"price|cost|\b(?:fee|fare|rent)\b|budget|distance|duration|mileage|arriv|preis|miete|ankunft"
    r"|prix|loyer|precio|preço|prezzo|prijs|llegada|cena|цена|стоимость|価格|料金|价格|가격|سعر"
)
_AT_LEAST = re.compile(
    r"rating|stars|score|capacity|seats|rooms|beds|leave|depart|sterne|bewertung|zimmer|abfahrt"
    r"|étoiles|départ|estrellas|valoraci|salida|stelle|рейтинг|оценка|評価|评分|평점|تقييم"
)
_SHARED_NAMES = "no column does it better, though rows share names"
_SEPARATOR = re.compile(r" ?[,;|] ?")


class Use(StrEnum):
    NAME = "name"
    SEARCH = "search"
    ANSWER = "answer"
    SKIP = "skip"


class Role(NamedTuple):
    use: Use
    reason: str
    match: Match = Match.EQUAL


def find_name(columns: Mapping[str, Typed]) -> str | None:
    """The column by which people would refer to a row, if there is one."""

    def qualifies(name: str, least_distinct: float) -> bool:
        kind, column, _ = columns[name]
        return (
            kind in (Kind.TEXT, Kind.CATEGORY)
            and _filled(columns[name]) >= 0.75 * len(column.cells)
            and len(column.values) >= least_distinct * _filled(columns[name])
            and _length(columns[name]) <= 80
        )

    hinted = (name for name in columns if _NAME.search(column_key(name)) and qualifies(name, 0.3))
    shown = (
        name
        for name in columns
        if qualifies(name, 0.8)
        and not _NOT_NAME.search(column_key(name))
        and _share(columns[name], _is_wordy) >= 0.7
    )
    return max(hinted, key=lambda n: len(columns[n].column.values), default=None) or next(
        shown, None
    )


def assign_roles(columns: Mapping[str, Typed], name: str | None) -> dict[str, Role]:
    """Decide what users search by and what they ask for."""
    roles = {slot: _role(slot, typed) for slot, typed in columns.items()}
    if name:
        is_shared = repeats(columns[name].column)
        roles[name] = Role(Use.NAME, _SHARED_NAMES if is_shared else "nearly every row has its own")

    def used_as(use: Use) -> list[str]:
        return [slot for slot, role in roles.items() if role.use == use]

    if not used_as(Use.SEARCH):
        # In a tiny table nothing repeats, so the shortest values stand in for classes.
        spare = [slot for slot in used_as(Use.ANSWER) if len(columns[slot].column.values) > 1]
        wordy = [slot for slot in spare if _share(columns[slot], _is_wordy) >= 0.7]
        for slot in sorted(wordy or ([] if name else spare), key=lambda s: _length(columns[s]))[:2]:
            if not name or _length(columns[slot]) <= 30:
                roles[slot] = Role(Use.SEARCH, "no column repeats, and its values are short")
    for use, room, demoted in (
        (Use.SEARCH, MAX_INPUTS, Role(Use.ANSWER, f"{MAX_INPUTS} others are searched by already")),
        (Use.ANSWER, MAX_ANSWERS, Role(Use.SKIP, f"{MAX_ANSWERS} others are asked for already")),
    ):
        fullest = sorted(used_as(use), key=lambda slot: -_filled(columns[slot]))
        roles |= dict.fromkeys(fullest[room:], demoted)
    return roles


def names_an_id(header: str) -> bool:
    return _ID.search(column_key(header)) is not None


def named_as(table: str, columns: Mapping[str, Typed]) -> str | None:
    """A column of codes that is called as its table is, such as "Order #" in "orders"."""
    for slot, (kind, column, _) in columns.items():
        noun = re.sub(r" ?(?:#|\b(?:no\.?|nr\.?|number))$", "", column_key(slot))
        is_own = kind == Kind.TEXT and len(column.values) == len(column.cells)
        if is_own and column_key(table) in (noun, f"{noun}s", f"{noun}es"):
            return slot
    return None


def holds_lists(typed: Typed) -> bool:
    """Whether cells list the same items in several ways, which "Leeds, UK" and its like do not."""
    if typed.kind not in (Kind.CATEGORY, Kind.TEXT):
        return False
    cells = [_SEPARATOR.split(text.lower()) for text in typed.column.values[:_SAMPLE]]
    firsts, alone = {items[0] for items in cells}, {items[0] for items in cells if len(items) == 1}
    lists = sum(
        len(items) > 1 and (items[0] in alone or not firsts.isdisjoint(items[1:]))
        for items in cells
    )
    return lists > max(1, len(cells) / 4)


def _role(slot: str, typed: Typed) -> Role:
    kind, column, _ = typed
    rows, filled, distinct = len(column.cells), _filled(typed), len(column.values)
    if not filled:
        return Role(Use.SKIP, "it is empty")
    if _is_id(slot, typed):
        return Role(Use.SKIP, "it only numbers the rows")
    if _length(typed) > 200:
        return Role(Use.SKIP, "its values are too long to say")
    if distinct == 1:
        return Role(Use.ANSWER, "it has only one value")
    if filled < rows / 2:
        return Role(Use.ANSWER, "most rows leave it blank")
    if kind.ordered and (bound := _bound(slot, typed)):
        return bound
    if kind == Kind.YESNO:
        return Role(Use.SEARCH, "it is a yes or a no")
    if holds_lists(typed):
        return Role(Use.ANSWER, "it holds lists, which a search would match only whole")
    if not repeats(column):
        return Role(Use.ANSWER, "most rows have their own value")
    codes = not kind.ordered and _share(typed, _is_wordy) < 0.5
    if (codes and distinct > 8) or names_a_contact(slot) or _length(typed) > 40:
        return Role(Use.ANSWER, "its values are codes or sentences")
    if kind.ordered and distinct > 16:
        return Role(Use.ANSWER, "nothing shows whether more or less is better")
    return Role(Use.SEARCH, f"{distinct} values are shared by {filled} rows")


def _bound(slot: str, typed: Typed) -> Role | None:
    """The role of a quantity that people ask to be above or below a limit."""
    key = column_key(slot)
    numbers = [n for text in typed.column.values[:_SAMPLE] if (n := parse_number(text))]
    if _AT_MOST.search(key):
        return Role(Use.SEARCH, "its header suggests that less is better", Match.AT_MOST)
    if _AT_LEAST.search(key):
        return Role(Use.SEARCH, "its header suggests a lower limit", Match.AT_LEAST)
    if typed.kind != Kind.NUMBER:
        return None
    if any(is_currency(n.unit) for n in numbers) or re.search(r"[$£¥€₹₽円元]", key):
        return Role(Use.SEARCH, "it is an amount of money", Match.AT_MOST)
    sizes = [n.size for n in numbers if not n.unit]
    tenths = any(size % 1 for size in sizes) and all(round(size, 1) == size for size in sizes)
    if tenths and min(sizes) >= 1 and 4 <= max(sizes) <= 5:
        return Role(Use.SEARCH, "it looks like a rating out of 5", Match.AT_LEAST)
    return None


def _is_id(slot: str, typed: Typed) -> bool:
    texts = typed.column.values
    if len(texts) < len(typed.column.cells):
        return column_key(slot) == "id"
    if names_an_id(slot) or all(re.fullmatch(r"[\da-f-]{24,}", t) for t in texts):
        return True
    counts_up = (text == str(n + int(texts[0] == "1")) for n, text in enumerate(texts))
    return len(texts) > 3 and all(counts_up)


def _is_wordy(text: str) -> bool:
    """Whether the text is words, and not a code, a link or a street address."""
    letters, digits = sum(map(str.isalpha, text)), sum(map(str.isdigit, text))
    return letters > digits and not re.search(r"^\d+\w?,? \S+ |@|://|^www\.|^[A-Za-z-]+\d+$", text)


def _filled(typed: Typed) -> int:
    return int(np.count_nonzero(typed.column.cells >= 0))


def _length(typed: Typed) -> float:
    lengths = sorted(map(len, typed.column.values[:_SAMPLE] or [""]))
    return lengths[len(lengths) // 2]


def _share(typed: Typed, test: Callable[[str], bool]) -> float:
    sample = typed.column.values[:_SAMPLE]
    return sum(map(test, sample)) / max(len(sample), 1)
