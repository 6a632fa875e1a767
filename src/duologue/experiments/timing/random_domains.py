"""Domains and tables of any size, drawn at random so that no code can be tuned to them."""

import csv
import json
from pathlib import Path
from random import Random
from typing import Any

from duologue.domain.load import FILE_NAME

_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
_TIMES = [f"{hour:02}:{minute:02}" for hour in range(7, 22) for minute in range(0, 60, 15)]
_DATES = [f"2030-06-{day:02}" for day in range(1, 31)]
_ORDERED = {
    "number": ("at_most", [str(number) for number in range(5, 200, 5)]),
    "time": ("at_least", _TIMES),
    "date": ("equal", _DATES),
}

Keys = dict[str, Any]


class _Inventor(Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._used: set[str] = set()

    def words(self, count: int, syllables: int = 3) -> list[str]:
        """Each is new, and can be said aloud."""
        found: list[str] = []
        while len(found) < count:
            if (word := "".join(self.choices(_SYLLABLES, k=syllables))) not in self._used:
                self._used.add(word)
                found.append(word)
        return found

    def columns(self, rows: int) -> dict[str, list[str]]:
        """A name, a phone number, and categories to search by."""
        return {
            "name": [word.title() for word in self.words(rows, syllables=4)],
            "phone": [f"0{self.randrange(10**9, 10**10)}" for _ in range(rows)],
        } | {
            slot: self.choices(self.words(values), k=rows)
            for slot, values in zip(self.words(3), (4, 8, 30), strict=True)
        }


def write_random_table(path: Path, rows: int, seed: int = 0) -> None:
    _write(path, _Inventor(seed).columns(rows))


def write_random_domain(folder: Path, services: int, rows: int, seed: int = 0) -> Path:
    """All but one service are searched and booked. The last has no table, and links to the rest."""
    random = _Inventor(seed)
    *places, ride = random.words(services)
    keys = {name: _place(random, folder / f"{name}.csv", rows) for name in places}
    links = [{"set": {f"{ride}.to": f"{name}.name"}} for name in places]
    goals = {f"{ride}.order": 1}
    for name in places:
        other = random.choice([each for each in places if each != name])
        links.append({"set": {f"{name}.people": f"{other}.people"}})
        flows = [
            [f"{name}.find"],
            [f"{name}.book"],
            [f"{name}.book", f"{ride}.order"],
            [f"{other}.find", f"{name}.book"],
            [f"{other}.book", f"{name}.book"],
            [f"{other}.book", f"{name}.find", f"{ride}.order"],
        ]
        goals |= {", ".join(flow): random.randint(1, 5) for flow in flows}
    keys[ride] = _ride(random, places)
    document = {"name": "random", "services": keys, "links": links, "goals": goals}
    (folder / FILE_NAME).write_text(json.dumps(document, indent=1), encoding="utf-8")
    return folder


def _place(random: _Inventor, table: Path, rows: int) -> Keys:
    columns, slots = random.columns(rows), Keys(phone={"kind": "text"})
    for kind, (match, values) in (_ORDERED | {"yesno": ("equal", ["yes", "no"])}).items():
        (slot,) = random.words(1)
        columns[slot], slots[slot] = random.choices(values, k=rows), {"kind": kind, "match": match}
    _write(table, columns)
    _, *facts = columns
    find = {"optional": dict.fromkeys(facts[1:], 0.4), "answers": dict.fromkeys(facts, 0.2)}
    details = ["people", "day", "time"]
    book = {"kind": "transaction", "required": details, "answers": ["reference"], "fails": ["day"]}
    tasks = {"find": find, "book": book}
    return {"table": table.name, "name": "name", "slots": slots, "tasks": tasks}


def _ride(random: _Inventor, places: list[str]) -> Keys:
    slots = {
        "to": {"values_from": [f"{name}.name" for name in places]},
        "time": {"kind": "time"},
        "car": {"values": random.words(6)},
    }
    order = {"kind": "transaction", "required": ["to", "time"], "answers": {"car": 0.9}}
    return {"slots": slots, "tasks": {"order": order}}


def _write(path: Path, columns: dict[str, list[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
