"""Inform and Success of replies to a recorded dialogue (Nekvinda and Dušek 2021), for any domain.

A `Case` holds all that does not depend on the replies, so marking is quick enough to be a reward.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from duologue.agents.end_to_end.examples import examples_of, scope_of, states
from duologue.agents.end_to_end.situation import Desk
from duologue.domain.acts import DONTCARE
from duologue.domain.dialogues import Dialogue
from duologue.domain.values import fold
from duologue.evaluate.corpus.predictions import Prediction
from duologue.language.delexical import (
    COUNT,
    PLACEHOLDER,
    State,
    joined,
    placeholder,
    words,
)


class Rules:
    """Every request counts, and a service without names is offered by any of its facts."""

    name = "default/1"

    def __init__(self, desk: Desk) -> None:
        self.desk, self.services = desk, desk.domain.services
        names = (name for each in self.services.values() for name in (each.name, *each.slots))
        self._spellings = {fold(name): name for name in names}
        self._slots = {name: ref.name for name, ref in desk.placeholders.items()}
        for slot in {*self._slots.values()}:
            self._slots |= {placeholder("value", slot): slot, f"[{'_'.join(words(slot))}]": slot}

    def slot(self, name: str) -> str:
        """The slot that a placeholder stands for, or nothing if it is unknown."""
        return "count" if name == COUNT else self._slots.get(name, "")

    def own(self, name: str, service: str) -> str:
        """The domain's spelling of a placeholder, in a reply about this service."""
        return name if name in self.desk.placeholders else placeholder(service, self.slot(name))

    def state(self, given: State) -> State:
        """A prediction's state in the domain's terms."""
        return {
            self.spelt(service): {self.spelt(slot): value for slot, value in values.items()}
            for service, values in given.items()
        }

    def spelt(self, name: str) -> str:
        """A service or a slot as the domain spells it."""
        return self._spellings.get(fold(name), name)

    def named(self, names: Iterable[str]) -> list[str]:
        """The services that these placeholders belong to, where they say."""
        refs = map(self.desk.placeholders.get, names)
        return list(dict.fromkeys(ref.service for ref in refs if ref))

    def identifiers(self, service: str) -> Collection[str]:
        """The slots that offer an entity."""
        spec = self.services[service]
        return [spec.name_slot] if spec.name_slot else spec.table.columns if spec.table else ()

    def counts(self, service: str, slot: str) -> bool:
        return True

    def awaits_transaction(self, service: str, slot: str) -> bool:
        tasks = self.services[service].tasks.values()
        return any(task.transaction and slot in task.answers for task in tasks)

    def may_go_unoffered(self, service: str, requests: Collection[str]) -> bool:
        return False

    def search(self, service: str, values: Mapping[str, str], scope: str) -> frozenset[object]:
        return frozenset(self.desk.matches(service, values, scope))

    def references(self, dialogue: Dialogue) -> list[str]:
        """The corpus's own replies, with placeholders."""
        return [joined(each.reply.words) for each in examples_of(self.desk, dialogue)]

    def normalised(self, text: str) -> str:
        """What BLEU and richness are measured on. Each placeholder becomes one word."""
        tokens = (self.slot(w).upper().replace(" ", "") or w for w in words(text))
        return joined(token.replace("_", "") for token in tokens)


class Mark(NamedTuple):
    inform: bool
    success: bool
    services: dict[str, tuple[bool, bool]]
    """For each of the goal's, whether its entity suits and whether its requests were answered."""


@dataclass
class _Need:
    values: dict[str, str] = field(default_factory=dict)
    requests: set[str] = field(default_factory=set)
    suitable: frozenset[object] | None = None
    """None if any entity will do."""
    made_from: int | None = None
    """The turn of the corpus's first transaction."""


def has_goal(rules: Rules, dialogue: Dialogue) -> bool:
    tasks = dialogue.goal.tasks if dialogue.goal else ()
    return bool(tasks) and all(task.service in rules.services for task in tasks)


class Case:
    def __init__(self, rules: Rules, dialogue: Dialogue) -> None:
        assert dialogue.goal is not None
        self._rules, self._scope = rules, scope_of(dialogue)
        self._states = list(states(dialogue))
        self._estimates = list(estimated_services(self._states))
        self._needs: dict[str, _Need] = {}
        for task in dialogue.goal.tasks:
            need = self._needs.setdefault(task.service, _Need())
            need.values |= task.values
            need.requests |= {slot for slot in task.requests if rules.counts(task.service, slot)}
        for service, need in self._needs.items():
            by_name = rules.services[service].name_slot in need.values
            if rules.identifiers(service) and not by_name:
                need.suitable = rules.search(service, need.values, self._scope)
            turns = enumerate(dialogue.turns)
            made = (n for n, turn in turns for c in turn.calls if c.ok and c.service == service)
            need.made_from = next(made, None)

    def mark(self, replies: Sequence[Prediction]) -> Mark:
        """Predicted states are used if every reply has one."""
        rules, believed, estimates = self._rules, self._states, self._estimates
        if all(reply.state is not None for reply in replies):
            believed = [rules.state(reply.state or {}) for reply in replies]
            estimates = list(estimated_services(believed))
        offers: dict[str, frozenset[object]] = dict.fromkeys(self._needs, frozenset())
        unanswered = {service: set(need.requests) for service, need in self._needs.items()}
        for turn, reply in enumerate(replies):
            names = PLACEHOLDER.findall(reply.response.lower())
            slots, active = set(map(rules.slot, names)), reply.active_domains
            guess = rules.named(names) or estimates[turn]
            for service in guess if active is None else map(rules.spelt, active):
                if (need := self._needs.get(service)) is None:
                    continue
                if not slots.isdisjoint(rules.identifiers(service)):
                    values = believed[turn].get(service)
                    found = rules.search(service, values, self._scope) if values else frozenset()
                    if not offers[service] or not offers[service] <= found:
                        offers[service] = found
                made = need.made_from is not None and turn >= need.made_from
                unanswered[service] -= {
                    slot for slot in slots if made or not rules.awaits_transaction(service, slot)
                }
        marks = {
            service: (self._suits(service, offers[service]), not unanswered[service])
            for service in self._needs
        }
        inform = all(suits for suits, _ in marks.values())
        return Mark(inform, inform and not any(unanswered.values()), marks)

    def _suits(self, service: str, offered: frozenset[object]) -> bool:
        need = self._needs[service]
        if need.suitable is None:
            return True
        if offered:
            return offered <= need.suitable
        return self._rules.may_go_unoffered(service, need.requests)


def estimated_services(believed: Iterable[State]) -> Iterator[list[str]]:
    """The service whose state changed last. Of several, one that had to wait gets the next turn."""
    current, waiting = "", list[str]()
    before: State = {}
    for state in believed:
        given = {
            service: {pair for pair in values.items() if pair[1] != DONTCARE}
            for service, values in state.items()
        }
        changed = [name for name in given if given[name] - before.get(name, {}).items()]
        if changed and current not in changed:
            current = max(changed, key=lambda name: len(given[name]))
        elif not changed and len(waiting) > 1:
            current = next((name for name in waiting if name != current and name in state), current)
        before, waiting = state, changed
        yield [current] if current else []
