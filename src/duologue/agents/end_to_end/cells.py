"""What Mem2Seq remembers in a turn: a cell for each value of some rows, and for each word said."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from duologue.agents.end_to_end.examples import Example
from duologue.agents.end_to_end.facts import facts
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.domain.acts import DONTCARE, UNKNOWN, Act, Intent
from duologue.domain.schema import Service
from duologue.domain.values import STAND_INS, fold
from duologue.language.delexical import COUNT, Value, outputs, placeholder, words

MAX_HISTORY = 100
"""The latest words of a dialogue that are kept."""
_AGES = 3
_SPEAKERS = ("user", "system")


class Cell(NamedTuple):
    text: str
    """What pointing at it says."""
    word: str
    source: str
    """Where it comes from, for people."""
    tags: Sequence[str]
    neighbours: Sequence[str] = ()
    """The values of its row."""
    names: tuple[str, int] | None = None
    """The service and the row, if it holds that row's name."""
    is_value: bool = True
    """False for an ordinary word of the dialogue."""


class Recollection(NamedTuple):
    cells: list[Cell]
    """The first is the sentinel: pointing at it copies nothing."""
    question: Sequence[str]
    """The user's last words."""
    facts: list[str]


class Recall:
    """Where rows belong to one dialogue, it goes by the words alone, as the paper does.

    A table that all dialogues share is too large to remember, so the tracker searches it.
    """

    def __init__(self, desk: Desk, rows: int, matching: bool) -> None:
        self.desk, self.rows, self.matching = desk, rows, matching
        self.services = desk.domain.services
        self.tracked = not any(each.scope_slot for each in self.services.values())
        self._outputs = outputs(desk.domain)
        self._read = lru_cache(1 << 15)(self._tokens)
        self._row = lru_cache(1 << 15)(self._values)

    def __call__(self, now: Situation) -> Recollection:
        latest = [self._read(said.text) for said in reversed(now.history)]
        ages: dict[str, dict[int, int]] = {}
        for age, tokens in enumerate(latest):
            for word, _ in tokens:
                ages.setdefault(word, {}).setdefault(age % 2, age)
        known = [cell for row in self._rows(now, ages) for cell in self._cells(*row, now, ages)]
        held = {cell.word for cell in known} if self.matching else ()
        said = [
            Cell(
                value.value if value else word,
                word,
                f"the {_SPEAKERS[age % 2]}, turn {(len(latest) - age + 1) // 2}",
                [_when(age), *([value.slot] if value else ()), *["in a row"] * (word in held)],
                is_value=value is not None,
            )
            for age, tokens in enumerate(latest)
            for word, value in tokens
        ]
        wishes = now.state.get(now.service, {}) if self.tracked else {}
        wished = [
            Cell(value, fold(value), f"the state, {slot}", (slot, "wished"))
            for slot, value in wishes.items()
            if value != DONTCARE
        ]
        return Recollection(
            [Cell("", "", "", ("sentinel",)), *known, *wished, *said[:MAX_HISTORY]],
            [word for word, _ in latest[0][-MAX_HISTORY:]],
            facts(self.desk.domain, now) if self.tracked else [f"turn {min(len(latest), 9)}"],
        )

    def reply(self, example: Example) -> list[str]:
        """Its words. Counts and a transaction's outputs are in no cell, and stay placeholders."""
        text, parts, done = example.reply.text, [], 0
        spanned = sorted((a for a in example.acts if a.span), key=lambda a: a.span or (0, 0))
        for act in spanned:
            start, end = act.span or (0, 0)
            if start >= done and act.value not in STAND_INS:
                parts += [word for word, _ in self._read(text[done:start])]
                parts.append(self._placeholder(act) or fold(act.value))
                done = end
        return [*parts, *(word for word, _ in self._read(text[done:]))]

    def _placeholder(self, act: Act) -> str:
        if act.intent == Intent.COUNT:
            return COUNT
        name = placeholder(act.service, act.slot)
        return name if name in self._outputs else ""

    def _tokens(self, text: str) -> list[tuple[str, Value | None]]:
        """A value of a table is one token, however many words it has."""
        plain = words(text)
        tokens: list[tuple[str, Value | None]] = [(word, None) for word in plain]
        for start, end, meanings, plural in reversed(list(self.desk.delexicalise.find(plain))):
            if not plural:
                tokens[start:end] = [(fold(meanings[0].value), meanings[0])]
        return tokens

    def _values(self, service: str, row: int) -> dict[str, tuple[str, str]]:
        spec = self.services[service]
        values = spec.table.row(row).items() if spec.table else ()
        return {s: (v, fold(v)) for s, v in values if s != spec.scope_slot and v != UNKNOWN}

    def _rows(self, now: Situation, ages: dict[str, dict[int, int]]) -> list[tuple[str, int]]:
        if self.tracked:
            offered = [] if now.entity is None else [now.entity]
            rows = dict.fromkeys([*offered, *now.matches[: self.rows]])
            return [(now.service, row) for row in rows][: self.rows]
        weights = {
            (name, row): sum(
                _telling(service, slot) * 0.9 ** min(ages[word].values())
                for slot, (_, word) in self._row(name, row).items()
                if word in ages
            )
            for name, service in self.services.items()
            for row in self._candidates(service, now)
        }
        return sorted(weights, key=lambda row: -weights[row])[: self.rows]

    def _candidates(self, service: Service, now: Situation) -> Sequence[int]:
        """A dialogue without a scope owns no rows, though a search would give it everyone's."""
        if service.scope_slot:
            return self.desk.matches(service.name, {}, now.scope) if now.scope else ()
        return now.matches[: self.rows] if service.name == now.service else ()

    def _cells(
        self, service: str, row: int, now: Situation, ages: dict[str, dict[int, int]]
    ) -> Iterator[Cell]:
        values, spec = self._row(service, row), self.services[service]
        said = {
            slot: [_when(age) for age in ages.get(word, {}).values()] if self.matching else []
            for slot, (_, word) in values.items()
        }
        shared = [f"row's {slot}: {when}" for slot, whens in said.items() for when in whens]
        shared += ["on offer"] * (self.tracked and row == now.entity)
        neighbours = [word for _, word in values.values()]
        for slot, (text, word) in values.items():
            tags = [slot, f"{service}.{slot}", *shared, *(f"own: {when}" for when in said[slot])]
            names = (service, row) if slot == spec.name_slot else None
            yield Cell(text, word, f"{service} row {row}, {slot}", tags, neighbours, names)


def _when(age: int) -> str:
    return f"{_SPEAKERS[age % 2]} {min(age // 2, _AGES - 1)}"


def _telling(service: Service, slot: str) -> float:
    """How much a mention of a row's value says that the row is meant: as often as goals hold it."""
    searches = (task for task in service.tasks.values() if not task.transaction)
    chances = (x.optional.get(slot, x.one_of.get(slot, slot in x.required)) for x in searches)
    return 1.0 if slot == service.name_slot else 0.01 + max(chances, default=0)
