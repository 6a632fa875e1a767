"""The transactions of a bot that has its own back end: as it reports them, or as it words them."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from duologue.agents.remote.conversation import Effect
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call
from duologue.domain.schema import Service, Task
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.errors import InputError, choices

_STATING = (Intent.INFORM, Intent.AFFIRM, Intent.OFFER, Intent.CONFIRM, Intent.DONE, Intent.FAILED)
_CANDIDATES = 200


class Bookings:
    """Follows one dialogue."""

    def __init__(self, catalog: Catalog, scope: str = "") -> None:
        self._catalog, self._scope = catalog, scope
        self._wishes: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._facts: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """What has been said of the row under discussion."""
        self._latest: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """The value that either side gave last."""
        self._assumed: dict[tuple[str, str], Call] = {}

    def hear(self, acts: Sequence[Act], *, from_user: bool) -> None:
        for act in acts:
            if not (act.intent in _STATING and act.slot and act.value):
                continue
            service, facts = self._catalog.domain.services[act.service], self._facts[act.service]
            self._latest[act.service][act.slot] = act.value
            if from_user:
                self._wishes[act.service][act.slot] = act.value
            is_name = act.slot == service.name_slot and act.value != DONTCARE
            if is_name or not (from_user or act.intent == Intent.CONFIRM):
                renews = is_name or (act.intent == Intent.OFFER and not service.name_slot)
                if renews and facts.get(act.slot) != act.value:
                    facts.clear()
                facts[act.slot] = act.value

    def subject(self, service: str) -> int | None:
        """The row under discussion."""
        return self._row(self._catalog.domain.services[service], self._facts[service])

    def confirmed(self, reply: Sequence[Act]) -> list[Call]:
        """What a reply that has been heard implies. Details that it leaves out are as last said."""
        calls = []
        for act in reply:
            if act.intent in (Intent.DONE, Intent.FAILED):
                service, task = self._transaction(act.service, act.task)
                latest = self._latest[service.name]
                values = {x: latest[x] for x in task.inputs if latest.get(x, DONTCARE) != DONTCARE}
                row = self.subject(service.name)
                call = Call(service.name, task.name, values, row, act.intent == Intent.DONE)
                if call not in calls:
                    calls.append(call)
        made = {(call.service, call.task): call for call in calls if call.ok}
        news = [
            self._amended(call, reply, key in made) for key, call in (self._assumed | made).items()
        ]
        return [call for call in calls if not call.ok] + [call for call in news if call]

    def _amended(self, call: Call, reply: Sequence[Act], is_confirmed: bool) -> Call | None:
        """A reference may come turns later. Only a new confirmation changes one already given."""
        before = self._assumed.get(key := (call.service, call.task))
        answers = self._catalog.domain.services[call.service].tasks[call.task].answers
        known = before.outputs if before else {}
        told = {a.slot: a.value for a in reply if a.service == call.service and a.slot in answers}
        told = {slot: value for slot, value in told.items() if value}
        call = replace(call, outputs=known | told if is_confirmed else told | known)
        self._assumed[key] = call
        return None if call == before else replace(call, replaces=before is not None)

    def reported(self, effect: Effect) -> Call:
        service, task = self._transaction(effect.service, effect.task)
        slots = self._catalog.slots[self._catalog.services[service.name]]
        given = {
            slots.names[slots[name]]: str(value)
            for name, value in (effect.values | effect.outputs).items()
            if value not in (None, "")
        }
        facts = {slot: value for slot, value in given.items() if slot not in task.inputs}
        if isinstance(effect.entity, str) and service.name_slot:
            given[service.name_slot] = effect.entity
        if name := given.get(service.name_slot or ""):
            facts[service.name_slot or ""] = name
        told = self._facts[service.name]
        row = effect.entity if isinstance(effect.entity, int) else self._row(service, facts, told)
        return Call(
            service.name,
            task.name,
            {slot: given[slot] for slot in task.inputs if slot in given},
            row,
            effect.ok,
            {slot: given[slot] for slot in task.answers if slot in given and effect.ok},
            effect.replaces,
        )

    def _transaction(self, service_name: str, task_name: str) -> tuple[Service, Task]:
        """Either name may be left out where there is no other."""
        catalog, services = self._catalog, self._catalog.domain.services
        able = [x.name for x in services.values() if any(t.transaction for t in x.tasks.values())]
        if not able:
            raise InputError("the domain has no transaction; add one to domain.yaml")
        if not service_name and len(able) > 1:
            raise InputError(f"an effect needs its `service`; {choices('', able)}")
        number = catalog.services[service_name or able[0]]
        service = services[catalog.services.names[number]]
        task = Codec(catalog).transaction(number, task_name)
        return service, service.tasks[catalog.tasks[number].names[task]]

    def _row(
        self, service: Service, facts: dict[str, str], told: dict[str, str] | None = None
    ) -> int | None:
        """The row that is meant. Of several with one name, the one that fits most that was said."""
        if (table := service.table) is None:
            return None
        facts, told, wishes = (
            {slot: value for slot, value in each.items() if slot in table.columns}
            for each in (facts, told or {}, self._wishes[service.name])
        )
        facts = facts or told
        fixed = {service.scope_slot: self._scope} if service.scope_slot and self._scope else {}
        if service.name_slot in facts:
            fixed[service.name_slot] = facts[service.name_slot]
        elif service.name_slot and len(table) > 1:
            return None
        told |= facts
        for constraints in (wishes | told, told, wishes | facts, facts, {}):
            if rows := self._catalog.search(service.name, constraints | fixed, _CANDIDATES):
                return max(rows, key=lambda row: len(told.items() & table.row(row).items()))
        return None
