"""Which dialogues are played, which are kept, and which split each goes to."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import accumulate
from math import isfinite

import msgspec

from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.flows import written_flows
from duologue.domain.problems import DomainError, Place
from duologue.domain.schema import Domain
from duologue.domain.splits import SPLITS
from duologue.engine.catalog import Numbering
from duologue.errors import InputError

_BITS_A_DIALOGUE, _MOST_BITS = 1024, 1 << 30


def with_flows(domain: Domain, services: Iterable[str], flows: Iterable[str]) -> Domain:
    """With only these flows, equally likely, and only those that keep to these services."""
    chosen, place = domain.flows, Place("--flow")
    if written := dict.fromkeys(flows, 1.0):
        chosen = written_flows({**written}, domain.services, place)
        if not place.sound:
            raise DomainError(*place.found())
    known = Numbering(domain.services, f"{domain.name} has no service")
    if allowed := {known.names[known[name]] for name in services}:
        chosen = {f: x for f, x in chosen.items() if {task.service for task in f} <= allowed}
        if not chosen:
            raise InputError("no goal keeps to those services; add one, or name tasks with --flow")
    return replace(domain, flows=chosen)


class Coverage:
    """While a share falls short, only the dialogues that raise one are admitted."""

    def __init__(self, domain: Domain, least: Mapping[str, float]) -> None:
        tasks = (f"{name}.{task}" for name, each in domain.services.items() for task in each.tasks)
        self._known = Numbering([*domain.services, *tasks, *map(str, Intent)], "--cover knows no")
        self._least = {self._known.names[self._known[name]]: x for name, x in least.items()}
        for name, share in self._least.items():
            if not (name and 0 <= share <= 1):
                raise InputError(
                    f"--cover takes a name and a share from 0 to 1, not {name}={share}"
                )
        self._counts, self._total = Counter[str](), 0

    def admit(self, traits: set[str]) -> bool:
        total = self._total + 1
        short = {name: x * total - self._counts[name] for name, x in self._least.items()}
        if short and short[worst := max(short, key=short.__getitem__)] > 0 and worst not in traits:
            return False
        self._counts.update(traits)
        self._total = total
        return True

    def withdraw(self, traits: set[str]) -> None:
        self._counts.subtract(traits)
        self._total -= 1

    def shares(self) -> dict[str, float]:
        counts = self._counts
        return {name: counts[name] / self._total for name in self._known.names if counts[name]}


def traits_of(dialogue: Dialogue) -> set[str]:
    sides = (each for turn in dialogue.turns for each in (turn.user, turn.system))
    traits: set[str] = {act.intent for each in sides for act in meant(each)}
    for task in dialogue.goal.tasks if dialogue.goal else ():
        traits |= {task.service, f"{task.service}.{task.task}"}
    return traits


class Seen:
    """Dialogues in which the user says the same words are duplicates.

    It keeps a bit for each hash, in at most 128 MB. A clash costs a dialogue, which is replaced.
    """

    def __init__(self, n: int) -> None:
        self._bits = bytearray(min(n * _BITS_A_DIALOGUE, _MOST_BITS) // 8)

    def is_new(self, said: int) -> bool:
        place, bit = divmod(said % (8 * len(self._bits)), 8)
        new = not self._bits[place] >> bit & 1
        self._bits[place] |= 1 << bit
        return new


def said_in(dialogue: Dialogue) -> int:
    """A hash of the user's words."""
    return _hash("\n".join(turn.user.text for turn in dialogue.turns).encode())


class Splitter:
    """A dialogue's goal decides its split, so no two share one. With no goal, its words do."""

    def __init__(self, shares: Sequence[float]) -> None:
        shares = shares or [1.0]
        if len(shares) > 3 or min(shares) < 0 or not (isfinite(sum(shares)) and sum(shares) > 0):
            raise InputError("--split takes the shares of train, val and test, such as 80,10,10")
        used = {name: share for name, share in zip(SPLITS, shares, strict=False) if share}
        self.names = list(used)
        self._bounds = [bound / sum(shares) for bound in accumulate(used.values())][:-1]

    def of(self, dialogue: Dialogue) -> str:
        if not self._bounds:
            return self.names[0]
        content = msgspec.json.encode(_identity(dialogue), order="sorted")
        return self.names[bisect(self._bounds, _hash(content) / (1 << 64))]


def _identity(dialogue: Dialogue) -> object:
    if not (goal := dialogue.goal):
        return [(turn.user.text, turn.system.text) for turn in dialogue.turns]
    # A first choice that is given up does not make another goal.
    return [goal.scope, [(x.service, x.task, x.values, sorted(x.requests)) for x in goal.tasks]]


def _hash(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest())
