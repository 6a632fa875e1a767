"""The standard MultiWOZ protocol (Nekvinda and Dušek 2021), flaws included."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz

from duologue.agents.end_to_end.examples import replies_in
from duologue.agents.end_to_end.situation import Desk
from duologue.corpora.multiwoz.names import SERVICES, VENUES, slot_name
from duologue.domain.dialogues import Dialogue
from duologue.domain.values import fold, is_dontcare, magnitude
from duologue.evaluate.corpus.success import Rules
from duologue.language.delexical import PLACEHOLDER, State, joined, with_spans_replaced, words

_REQUESTS = ("phone", "address", "postcode", "reference", "id")
_LOOSE = ("name", "food", "departure", "destination")
_ALIKE = 90
_OWNER = re.compile(rf"^({'|'.join(SERVICES)}|value)_|^book(?=\w)")
_SYNONYMS = {"train": "id", "choice": "count", "stay": "nights"}
_WORDS = (
    {
        slot: word
        for word, slots in {
            "TIME": "time leave arrive duration",
            "PLACE": "place departure destination",
            "PRICE": "price fee fare",
            "COUNT": "count stars nights people",
            "TYPE": "type car",
        }.items()
        for slot in slots.split()
    }
    | {
        slot: slot.upper()
        for slot in (*_REQUESTS, "name", "area", "day", "food", "internet", "parking", "department")
    }
    | {"openhours": "OPEN"}
)
"""Models name placeholders in many ways, so BLEU does not tell the slots of one line apart."""
_ENDINGS = re.compile(r"(?<=\])-?e?s\b| ?-(s|ly)\b")


class MultiWOZRules(Rules):
    name = "multiwoz/1"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._suiting = cache(self._find_suiting)
        self._found = cache(self._find)

    def slot(self, name: str) -> str:
        return _slot(name)

    def state(self, given: State) -> State:
        return {
            service: {slot_name(service, slot): fold(value) for slot, value in values.items()}
            for service, values in super().state(given).items()
        }

    def named(self, names: Iterable[str]) -> list[str]:
        owners = dict.fromkeys(name[1:].partition("_")[0] for name in names)
        return [owner for owner in owners if owner in SERVICES]

    def identifiers(self, service: str) -> Collection[str]:
        return ("name",) if service in VENUES else ("id",) if service == "train" else ()

    def counts(self, service: str, slot: str) -> bool:
        return slot in _REQUESTS

    def awaits_transaction(self, service: str, slot: str) -> bool:
        return slot == "reference"

    def may_go_unoffered(self, service: str, requests: Collection[str]) -> bool:
        return service == "train" and "id" not in requests

    def search(self, service: str, values: Mapping[str, str], scope: str) -> frozenset[object]:
        return self._found(service, frozenset(values.items()))

    def references(self, dialogue: Dialogue) -> list[str]:
        replies = (turn.system for turn in dialogue.turns[: replies_in(dialogue)])
        return [with_spans_replaced(reply.text, reply.acts) for reply in replies]

    def normalised(self, text: str) -> str:
        tokens = words(_ENDINGS.sub("", text.lower()))
        return joined(
            filter(None, (_WORDS.get(_slot(w)) if PLACEHOLDER.match(w) else w for w in tokens))
        )

    def _find(self, service: str, wishes: frozenset[tuple[str, str]]) -> frozenset[object]:
        """Trains are told apart by their ids, though some share one."""
        table = self.services[service].table
        assert table is not None
        suits = np.ones(len(table), bool)
        for slot, value in wishes:
            if slot in table.columns and not is_dontcare(value) and value != "not mentioned":
                suits &= self._suiting(service, slot, value)
        rows = table.columns["id"].cells[suits] if service == "train" else np.flatnonzero(suits)
        return frozenset(rows.tolist())

    def _find_suiting(self, service: str, slot: str, value: str) -> NDArray[np.bool_]:
        spec = self.services[service]
        assert spec.table is not None
        column, synonyms = spec.table.columns[slot], spec.slots[slot].synonyms
        if slot in ("leave", "arrive"):
            times = np.array([_minutes(cell) for cell in column.values])
            suits = times >= _minutes(value) if slot == "leave" else times <= _minutes(value)
        elif slot in _LOOSE:
            value = value.replace(" '", "'").replace("&", "and")
            suits = np.array([fuzz.partial_ratio(fold(x), value) >= _ALIKE for x in column.values])
        else:
            value = "yes" if value == "free" else value
            suits = np.array([value in (x, *synonyms.get(x, ())) for x in column.values])
        return np.append(suits, True)[column.cells]  # an unknown cell suits anything


@cache
def _slot(name: str) -> str:
    """
    >>> [_slot(name) for name in ("[train_trainid]", "[value_id]", "[price range]", "[bookstay]")]
    ['id', 'id', 'price', 'nights']
    """
    slot = slot_name("", _OWNER.sub("", name[1:-1]))
    slot = _SYNONYMS.get(slot, slot)
    return slot if slot in _WORDS else ""


def _minutes(text: str) -> float:
    """What is not a time counts as midnight."""
    clock = re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", re.sub(r"^(by|after) | (?=[:\d])", "", text))
    return magnitude("time", f"{clock}:00" if clock.isdecimal() else clock) or 0


def rules_for(desk: Desk) -> Rules:
    """The published protocol for an imported MultiWOZ, and the general one for all else."""
    domain = desk.domain
    tabled = all(name in domain.services for name in SERVICES)
    return MultiWOZRules(desk) if domain.name == "multiwoz" and tabled else Rules(desk)
