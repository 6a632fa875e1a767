"""What has been said of one service so far."""

from collections.abc import Sequence

from duologue.domain.acts import DONTCARE, Act, Intent, Role
from duologue.language.context import LISTENER, Context
from duologue.language.reading.clauses import Clause
from duologue.language.reading.profiles import ServiceProfile

_ASKING = frozenset((Intent.REQUEST, Intent.SELECT))


class Situation:
    """As the listener knows it when the speaker begins."""

    def __init__(self, service: ServiceProfile, speaker: Role, context: Context) -> None:
        self.service, self.speaker, self.context = service, speaker, context
        name = service.name
        summary = context.summary(name)
        self.wishes, self.wanted, self.offered = summary.wishes, summary.wanted, summary.offered
        self.subject = summary.values.get(service.name_slot, "")
        """The name that either side gave last."""
        self.made = summary.made
        """Whether a transaction has been reported."""
        last = context.last(LISTENER[speaker])
        self.prompt = [act for act in last if act.service == name]
        """What the other side has just said of the service."""
        self.asked = [act.slot for act in self.prompt if act.intent in _ASKING and act.slot]
        self._transacting: bool | None = None

    def act(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> Act:
        return Act(intent, self.service.name, slot, value, task)

    def prompted(self, intent: Intent) -> list[Act]:
        return [act for act in self.prompt if act.intent == intent]

    @property
    def has_entity(self) -> bool:
        return self.offered or bool(self.subject)

    def task(self, clause: Clause, among: Sequence[str], slots: Sequence[str] = ()) -> str:
        """The one that the clause names, that takes these slots, or that was wanted last."""
        if len(among) < 2:
            return among[0] if among else ""
        name, tasks = self.service.name, self.service.spec.tasks
        latest = next((task for task in reversed(self.wanted) if task in among), "")

        def fit(task: str) -> float:
            named = sum(each.meaning.tasks.get(name, {}).get(task, 0) for each in clause.mentions)
            own = (*tasks[task].inputs, *tasks[task].answers)
            return named + 0.4 * sum(slot in own for slot in slots) + 0.25 * (task == latest)

        return max(among, key=fit)

    @property
    def is_transacting(self) -> bool:
        """Whether the user's latest concern is a transaction."""
        if self._transacting is None:
            self._transacting = not self.service.searches or self._turns_to_transaction()
        return self._transacting

    def _turns_to_transaction(self) -> bool:
        service, informed = self.service, []
        for act in self.prompt:
            if act.task in service.transactions and act.intent != Intent.NEGATE:
                return True
            if act.slot and act.intent == Intent.INFORM:
                informed.append(act.slot)
        if informed:
            return any(service.slots[slot].is_detail for slot in informed)
        return not self.is_searching and any(x in service.transactions for x in self.wanted[-1:])

    @property
    def missing_details(self) -> list[str]:
        """What the transaction under way still needs."""
        if not (self.wanted and self.is_transacting) or self.made:
            return []
        task = self.service.spec.tasks[self.wanted[-1]]
        return [slot for slot in task.required if task.transaction and slot not in self.wishes]

    @property
    def is_due(self) -> bool:
        """Whether the user has just given all that a transaction needs."""
        if self.made or not self.wanted or self.wanted[-1] not in self.service.transactions:
            return False
        required = self.service.spec.tasks[self.wanted[-1]].required
        return bool(self.prompt) and self.is_transacting and self.wishes.keys() >= {*required}

    @property
    def is_settled(self) -> bool:
        """Whether a transaction stands, and the user's last words were mere courtesies."""
        last = self.context.last("user")
        return self.made and all(act.intent in (Intent.THANK, Intent.BYE) for act in last)

    @property
    def is_exhausted(self) -> bool:
        """Whether no row suits the user, besides those that it has just turned down."""
        service = self.service
        wishes = {slot: value for slot, value in self.wishes.items() if value != DONTCARE}
        if service.spec.scope_slot and self.context.scope:
            wishes[service.spec.scope_slot] = self.context.scope
        offers = (x.value for x in self.context.last("system") if x.intent == Intent.OFFER)
        declined = [self.subject, *offers] if self.prompted(Intent.REQALTS) else []
        return bool(service.spec.table) and not service.has_row(wishes, besides=declined)

    @property
    def is_searching(self) -> bool:
        """Whether the user has just asked for an entity, or changed what it wants of one."""
        slots, searches = self.service.slots, self.service.searches
        for act in self.prompt:
            if act.task in searches or act.intent == Intent.REQALTS:
                return True
            if act.value and act.slot and slots[act.slot].column:
                return True
        return False
