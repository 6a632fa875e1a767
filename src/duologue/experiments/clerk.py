"""A small system in plain Python that works on any domain, as a user might write one."""

from typing import TYPE_CHECKING

from duologue.domain.acts import Act, Intent

if TYPE_CHECKING:
    from duologue.agents.plain import SystemTurn


class Clerk:
    """Offers the first match, answers questions, and makes a transaction once it is complete."""

    def __init__(self) -> None:
        self.service = self.task = ""
        self.tried: dict[str, str] | None = None
        self.outputs: dict[str, str] = {}

    def act(self, turn: "SystemTurn") -> list[Act]:
        for act in turn.heard:
            if act.intent == Intent.WANT:
                self.service, self.task, self.tried = act.service, act.task, None
        if not self.service or any(act.intent == Intent.BYE for act in turn.heard):
            return [Act(Intent.BYE)]
        name, service = self.service, turn.domain.services[self.service]
        task, known = service.tasks[self.task], turn.state.get(name, {})
        reply, entity = [], None
        if service.table:
            if not (matches := turn.search(name, limit=1)):
                return [Act(Intent.NOOFFER, name)]
            entity, slot = matches[0], service.name_slot or ""
            reply += [Act(Intent.OFFER, name, slot, entity.get(slot, ""), entity=entity.row)]
        details = {slot: known[slot] for slot in task.inputs if slot in known}
        if task.transaction and details != self.tried:
            if missing := [slot for slot in task.required if slot not in known]:
                return [Act(Intent.REQUEST, name, slot) for slot in missing]
            call = turn.transact(name, task.name, details, entity, replace=bool(self.tried))
            self.tried, self.outputs = details, call.outputs
            reply += [Act(Intent.DONE if call.ok else Intent.FAILED, name, task=task.name)]
        facts = self.outputs | (entity or {})
        asked = [act.slot for act in turn.heard if act.intent == Intent.REQUEST]
        return reply + [Act(Intent.INFORM, name, s, facts[s]) for s in asked if s in facts]
