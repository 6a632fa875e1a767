"""Which service a sentence is about, and what has been said of it so far."""

from collections.abc import Mapping, Sequence

from duologue.domain.acts import DONTCARE, Act, Intent, Role
from duologue.language.context import Context
from duologue.language.reading.english import NOUN, VERB
from duologue.language.reading.profiles import ServiceProfile
from duologue.language.reading.scanning import Clause

_INFORM, _OFFER, _REQUEST = Intent.INFORM, Intent.OFFER, Intent.REQUEST
_ASKING = (Intent.REQUEST, Intent.SELECT)
_STAYING = {"user": 2.5, "system": 5.5}
"""How much evidence it takes to leave the service under discussion. It is the user who leads."""


class Situation:
    """One service, as the listener knows it when the speaker begins."""

    def __init__(self, service: ServiceProfile, speaker: Role, context: Context) -> None:
        self.service, self.speaker, self.context = service, speaker, context
        self.wishes: dict[str, str] = {}
        self.subject = ""
        """The name that either side gave last."""
        self.offered = False
        self.wanted: list[str] = []
        self.made: set[str] = set()
        self.prompt: list[Act] = []
        """What the other side has just said of the service."""
        name, name_slot, last = service.name, service.name_slot, None
        self.known = False
        for who, acts, _ in context.history:
            if who != speaker:
                last = acts
            for act in acts:
                if act.service != name:
                    continue
                intent, self.known = act.intent, True
                if intent == _INFORM or intent == _OFFER:
                    if who == "user":
                        self.wishes[act.slot] = act.value
                    else:
                        self.offered = True
                    if act.slot == name_slot and act.value != DONTCARE:
                        self.subject = act.value
                elif act.task and who == "user" and intent != Intent.NEGATE:
                    self.wanted.append(act.task)
                elif intent == Intent.DONE:
                    self.made.add(act.task)
        self.prompt = [act for act in last or () if act.service == name]
        self.asked = [act.slot for act in self.prompt if act.intent in _ASKING]

    def act(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> Act:
        return Act(intent, self.service.name, slot, value, task)

    def prompted(self, intent: Intent) -> list[Act]:
        return [act for act in self.prompt if act.intent == intent]

    def is_true(self, slot: str, value: str) -> bool:
        """Whether the table says so of the entity under discussion."""
        return value in self.service.cells(self.subject, slot)

    def task(self, clause: Clause, among: Sequence[str], slots: Sequence[str] = ()) -> str:
        """The one that the clause names, that takes these slots, or that was wanted last."""
        if len(among) < 2:
            return among[0] if among else ""
        name, tasks = self.service.name, self.service.spec.tasks
        latest = next((task for task in reversed(self.wanted) if task in among), "")

        def fit(task: str) -> float:
            named = sum(m.meaning.tasks.get(name, {}).get(task, 0) for m in clause.mentions)
            own = (*tasks[task].inputs, *tasks[task].answers)
            return named + 0.4 * sum(slot in own for slot in slots) + 0.25 * (task == latest)

        return max(among, key=fit)

    @property
    def is_transacting(self) -> bool:
        """Whether the user has just asked for a transaction, or given a detail of one."""
        slots, transactions = self.service.slots, self.service.transactions
        if not self.service.searches:
            return True
        informed = [slots[act.slot] for act in self.prompt if act.slot and act.intent == _INFORM]
        if any(act.task in transactions for act in self.prompt if act.intent != Intent.NEGATE):
            return True
        if informed:
            return any(slot.is_detail for slot in informed)
        searching = any(act.task or act.intent == Intent.REQALTS for act in self.prompt)
        return not searching and bool(self.wanted) and self.wanted[-1] in transactions


def service_evidence(clauses: Sequence[Clause]) -> dict[str, float]:
    """How much of a sentence each service would explain."""
    scores: dict[str, float] = {}
    for clause in clauses:
        named = False
        for mention in clause.mentions:
            meaning = mention.meaning
            if not (meaning.services or meaning.values or meaning.slots):
                continue
            own: dict[str, float] = {}
            for service, slots in meaning.slots.items():
                own[service] = max(slots.values()) ** 2 * 1.3
            weak = mention.literal or clause.is_plain(mention.start, mention.end)
            for service, values in meaning.values.items():
                own[service] = 0.5 if weak else 3.0 if len(values) == 1 else 2.0
            before = clause.key(mention.start - 1)
            for service, weight in meaning.services.items():
                if weight < NOUN:
                    gain = 2.0 if weight == VERB else 0.5
                elif before in ("the", "my", "that", "this", "your", "our"):
                    gain = (
                        1.0 if clause.key(mention.start - 2) in ("from", "to", "at", "as") else 2.6
                    )
                else:
                    gain, named = 3.0 if named else 6.0, True
                own[service] = gain if weight == NOUN else max(gain, own.get(service, 0))
            for service, gain in own.items():
                scores[service] = scores.get(service, 0) + gain
    return scores


def choose_service(
    evidence: Mapping[str, float], current: str, speaker: Role, context: Context
) -> str:
    """Ties go to the service that was spoken of more lately."""
    best = max(evidence.values(), default=0)
    if not best or (current and evidence.get(current, 0) + _STAYING[speaker] >= best):
        return current
    tied = [service for service, score in evidence.items() if score > best - 0.01]
    spoken = (act.service for _, acts, _ in reversed(context.history) for act in acts)
    return next((service for service in spoken if service in tied), tied[0])
