"""What an end-to-end system knows when it is to reply, kept alike in a corpus and in live play."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call
from duologue.domain.schema import Kind, Ref, Task
from duologue.engine.catalog import Catalog
from duologue.language.delexical import (
    COUNT,
    Delexicaliser,
    State,
    placeholders,
    yes_or_no_in_words,
)
from duologue.language.relexical import Filled, relexicalise

_LISTED = 20
"""Rows that are looked at for the other values in a list."""


class Desk:
    """What all the dialogues of a domain share: its tables and its placeholders."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.domain = catalog, catalog.domain
        self.delexicalise = Delexicaliser(self.domain)
        self.placeholders = placeholders(self.domain)
        self._search = lru_cache(1 << 15)(lambda name, wishes: catalog.search(name, dict(wishes)))

    def matches(self, service: str, values: Mapping[str, str], scope: str = "") -> Sequence[int]:
        """The rows that suit those of the values that are columns. Without a table, none."""
        spec = self.domain.services.get(service)
        if spec is None or spec.table is None:
            return ()
        wishes = [pair for pair in values.items() if pair[0] in spec.table.columns]
        if spec.scope_slot:
            wishes.append((spec.scope_slot, scope))
        return self._search(service, frozenset(wishes))


class Said(NamedTuple):
    text: str
    words: list[str]
    """With placeholders."""


@dataclass(frozen=True, slots=True)
class Situation:
    history: tuple[Said, ...]
    """The user's and the system's utterances in turn. The last is the user's."""
    heard: Sequence[Act]
    """The user's last acts, where they are known."""
    state: State
    changed: frozenset[Ref]
    """The slots of the state that the last utterance set."""
    scope: str
    service: str
    """The one under discussion, if there is any yet. The fields below are about it."""
    matches: Sequence[int]
    """The rows that suit the state."""
    entity: int | None
    """The row that placeholders would be filled from."""
    told: frozenset[str]
    """The slots that replies have given for that row."""
    ready: bool
    """The state has all that its transaction needs, and that has not been made yet."""
    made: bool
    """A transaction stands."""


class Notebook:
    """One dialogue, from the system's side."""

    def __init__(self, desk: Desk, scope: str = "") -> None:
        self.desk, self.scope, self.service = desk, scope, ""
        self.state: State = {}
        self.history: list[Said] = []
        self.entities: dict[str, int | None] = {}
        self.standing: dict[str, Call] = {}
        """Each service's last transaction."""
        self._matches: dict[str, Sequence[int]] = {}
        self._told: dict[str, frozenset[str]] = {}
        self._wanted: dict[str, str] = {}

    def hear(self, text: str, acts: Sequence[Act], state: State) -> Situation:
        services, before = self.desk.domain.services, self.state
        acts = [act for act in acts if not act.service or act.service in services]
        self.believe(state)
        changed = [
            Ref(service, slot)
            for service, values in self.state.items()
            for slot, value in values.items()
            if before.get(service, {}).get(slot) != value
        ]
        opened = [service for service in self.state if service not in before]
        spoken, altered = [act.service for act in acts if act.service], [x.service for x in changed]
        # Labels are noisy, so the service with most signs of being meant wins; then the latest.
        self.service = service = max(
            reversed([*altered, *opened, *spoken]),
            key=lambda name: 2 * (name in opened) + 2 * (name in spoken) + (name in altered),
            default=self.service,
        )
        if len(services) == 1:
            self.service = service = next(iter(services))
        if service not in self._matches:
            self._search(service)
        for act in acts:
            if act.intent == Intent.WANT and act.task:
                self._wanted[act.service] = act.task
            elif act.intent == Intent.REQALTS:
                self._offer_another(act.service or service)
        self.history.append(Said(text, self.desk.delexicalise(text, acts, self.state, service)))
        return Situation(
            tuple(self.history),
            acts,
            self.state,
            frozenset(changed),
            self.scope,
            service,
            self._matches[service],
            self.entities[service],
            self._told[service],
            self.due(service) is not None,
            service in self.standing,
        )

    def believe(self, state: State) -> None:
        before, services = self.state, self.desk.domain.services
        self.state = {name: values for name, values in state.items() if name in services}
        for service in {*self.state, *before}:
            if self.state.get(service) != before.get(service):
                self._search(service)

    def note_reply(self, reply: Said, calls: Iterable[Call] = ()) -> None:
        self.history.append(reply)
        self.standing.update((call.service, call) for call in calls if call.ok)
        for word in reply.words:
            if (ref := self.desk.placeholders.get(word)) and ref.service in self._told:
                self._told[ref.service] |= {ref.name}

    def due(self, service: str) -> Call | None:
        """The transaction that the state describes in full, unless it stands already."""
        task, entity = self._transaction(service), self.entities.get(service)
        if task is None or (entity is None and self.desk.domain.services[service].table):
            return None
        known = self.state.get(service, {})
        values = {slot: known[slot] for slot in task.inputs if slot in known}
        chosen = not task.one_of or any(values.get(s, DONTCARE) != DONTCARE for s in task.one_of)
        if not chosen or any(slot not in values for slot in task.required):
            return None
        last = self.standing.get(service)
        amends = last is not None and last.task == task.name
        if last and amends and last.entity in (entity, None) and _agree(last.values, values):
            return None
        return Call(service, task.name, values, entity, replaces=amends)

    def fill(self, words: Sequence[str]) -> Filled:
        return relexicalise(words, self._values)

    def _values(self, name: str) -> list[str]:
        """Columns come from the entity, outputs from the transaction, the rest from the state."""
        if name == COUNT:
            return [str(len(self._matches[self.service]))]
        if name not in self.desk.placeholders:
            return []
        service, slot = self.desk.placeholders[name]
        spec, entity = self.desk.domain.services[service], self.entities.get(service)
        if spec.table and slot in spec.table.columns and entity is not None:
            column = spec.table.columns[slot]
            rows = (entity, *self._matches[service][:_LISTED])
            found = list(dict.fromkeys(column[row] for row in rows))
        else:
            made = self.standing[service].outputs if service in self.standing else {}
            value = made.get(slot) or self.state.get(service, {}).get(slot, DONTCARE)
            found = [] if value == DONTCARE else [value]
        if spec.slots[slot].kind == Kind.YESNO:
            known = (value for value in found[:1] if value in ("yes", "no"))
            return [yes_or_no_in_words(spec.slots[slot], value) for value in known]
        return found

    def _transaction(self, service: str) -> Task | None:
        tasks = self.desk.domain.services[service].tasks if service else {}
        wanted = tasks.get(self._wanted.get(service, ""))
        if wanted and wanted.transaction:
            return wanted
        return next((task for task in tasks.values() if task.transaction), None)

    def _search(self, service: str) -> None:
        """The entity stays the same for as long as it suits."""
        rows = self.desk.matches(service, self.state.get(service, {}), self.scope)
        self._matches[service] = rows
        if (entity := self.entities.get(service)) is None or entity not in rows:
            self.choose(service, rows[0] if rows else None)

    def _offer_another(self, service: str) -> None:
        if (entity := self.entities.get(service)) in (rows := self._matches.get(service, ())):
            self.choose(service, rows[(rows.index(entity) + 1) % len(rows)])

    def choose(self, service: str, entity: int | None) -> None:
        if service not in self._told or (self.entities[service] != entity):
            self._told[service] = frozenset()
        self.entities[service] = entity


def _agree(made: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return all(made.get(slot, DONTCARE) == value for slot, value in wanted.items())
