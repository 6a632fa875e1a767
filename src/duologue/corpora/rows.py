"""A table while it is being put together, with the searches that importers need."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from duologue.domain.schema import Kind, Match
from duologue.domain.values import NOT_VALUES, fold, magnitude

Row = dict[str, str]

_key = lru_cache(1 << 16)(fold)


def is_value(text: str) -> bool:
    return _key(text) not in NOT_VALUES


class Rows:
    """Each distinct row once, numbered in the order of adding."""

    def __init__(self, columns: Iterable[str], bounds: Mapping[str, Match] | None = None) -> None:
        self.columns = list(columns)
        self.bounds = {slot: m for slot, m in (bounds or {}).items() if slot in self.columns}
        """The columns that are searched by a limit, and not by equality."""
        self.rows: list[Row] = []
        self._numbers: dict[tuple[tuple[str, str], ...], int] = {}
        self._holders: defaultdict[tuple[str, str], set[int]] = defaultdict(set)

    @classmethod
    def of(
        cls,
        slots: Iterable[str],
        rows: Collection[Mapping[str, str]],
        bounds: Mapping[str, Match] | None = None,
        keep: str | None = None,
    ) -> "Rows":
        """These rows, under `keep` and those of the slots that any of them fills."""
        filled = {slot for row in rows for slot, value in row.items() if is_value(value)}
        table = cls((slot for slot in slots if slot in filled or slot == keep), bounds)
        for row in rows:
            table.add(row)
        return table

    def cells(self, values: Mapping[str, str]) -> Row:
        """Those of the values that a row could hold."""
        return {s: v for s in self.columns if is_value(v := values.get(s, ""))}

    def add(self, values: Mapping[str, str]) -> int:
        row = self.cells(values)
        number = self._numbers.setdefault(tuple(row.items()), len(self.rows))
        if number == len(self.rows):
            self.rows.append(row)
            for slot, value in row.items():
                self._holders[slot, _key(value)].add(number)
        return number

    def find(self, facts: Mapping[str, str]) -> int | None:
        """The row that is just this, or else the first of which the facts are true."""
        row = self.cells(facts)
        exact = self._numbers.get(tuple(row.items()))
        return min(self._holding(row), default=None) if exact is None else exact

    def place(self, facts: Mapping[str, str]) -> int:
        """A row of which the facts are true. One is added if need be."""
        number = self.find(facts)
        return self.add(facts) if number is None else number

    def search(self, constraints: Mapping[str, str]) -> list[int]:
        """The rows that would satisfy a user."""
        equal = self.cells(constraints)
        limits = {slot: equal.pop(slot) for slot in self.bounds if slot in equal}
        return sorted(
            number
            for number in self._holding(equal)
            if all(self._within(number, slot, limit) for slot, limit in limits.items())
        )

    def _holding(self, cells: Row) -> Iterable[int]:
        holders = sorted((self._holders[s, _key(v)] for s, v in cells.items()), key=len)
        return set.intersection(*holders) if holders else range(len(self.rows))

    def _within(self, number: int, slot: str, limit: str) -> bool:
        kind = Kind.TIME if ":" in limit else Kind.NUMBER
        actual, bound = magnitude(kind, self.rows[number].get(slot, "")), magnitude(kind, limit)
        if actual is None or bound is None:
            return False
        return actual >= bound if self.bounds[slot] == Match.AT_LEAST else actual <= bound


def vote(claims: Iterable[tuple[str, str, str]]) -> dict[str, Row]:
    """A row for each name in the (name, slot, value) claims, of the values claimed most often.

    >>> vote([("otter", "area", "west"), ("otter", "area", "east"), ("otter", "area", "east")])
    {'otter': {'area': 'east'}}
    """
    rows: defaultdict[str, Row] = defaultdict(dict)
    for (name, slot, value), _ in Counter(claims).most_common():
        rows[name].setdefault(slot, value)
    return dict(sorted(rows.items()))
