"""What a user's clauses mean."""

from collections.abc import Sequence

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.schema import Kind
from duologue.language.reading import stances
from duologue.language.reading.binding import bare_slots, bind
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import NOUN, VERB
from duologue.language.reading.figures import single_units
from duologue.language.reading.open_values import unknown_kind, whole_answer, with_compounds
from duologue.language.reading.situation import Situation


class UserTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation, clauses: Sequence[Clause]) -> None:
        self.situation, self.service = situation, situation.service
        self._acts: list[Act] = []
        self._wanted: list[str] = []
        self._answer = ""
        """The yes or no with which it opens."""
        self._indifferent = self._content = False
        for clause in clauses:
            self._read(clause)

    def _read(self, clause: Clause) -> None:
        tags, bound = clause.tags, self._bind(clause)
        self._answer = self._answer or stances.yes_or_no(clause)
        self._content |= "fine" in tags and not (clause.question or clause.has("not", "thank"))
        waived = stances.waived(clause, self.service.name)
        for binding in bound:
            slot = binding.slot.name
            if binding.slot.kind != Kind.YESNO:
                self._say(Intent.NEGATE if binding.denied else Intent.INFORM, slot, binding.value)
            elif binding.start in waived:
                self._say(Intent.INFORM, slot, DONTCARE)
            elif stances.enquires(clause, self.situation):
                self._say(Intent.REQUEST, slot)
            else:
                self._say(Intent.INFORM, slot, binding.value)
        if waived:
            self._waive(clause, bound)
        elif "same" in tags and "wh" not in tags:
            self._carry_over(clause, bound)
        elif "not" not in tags or clause.question or clause.has("ask", "comma"):
            self._request(clause, bound)
        self._want(clause, bound)

    def _bind(self, clause: Clause) -> list[Binding]:
        situation, own = self.situation, self.service.words
        bound = bind(clause, situation)
        if len(bound) > 1:  # beside a name or another kind, the service's own word is no value
            named = any(each.slot.is_name for each in bound)
            kinds = {x.slot for x in bound if x.value.lower() not in own and not x.denied}
            idle = (x for x in bound if named or (x.slot in kinds and not x.denied))
            generic = {each for each in idle if each.value.lower() in own}
            bound = [each for each in bound if each not in generic]
            bound = with_compounds(clause, bound)
        stranger = unknown_kind(clause, situation, bound)
        if stranger := stranger or (None if bound else whole_answer(clause, situation)):
            bound = [*bound, stranger]
        if "single" in clause.keys:
            bound = bound + single_units(clause, self.service, bound)
        if "alone" in clause.tags:
            party = (slot for slot in self.service.slots.values() if "people" in slot.concepts)
            bound = bound + [Binding(0, 0, slot, "1") for slot in party if slot.is_input][:1]
        return bound

    def _say(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> None:
        self._acts.append(Act(intent, self.service.name, slot, value, task))

    def _waive(self, clause: Clause, bound: Sequence[Binding]) -> None:
        situation = self.situation
        slots = bare_slots(clause, situation, bound)
        slots = [x for x in slots if x.is_input or (x.column and x.name in situation.asked)]
        slots = slots or [x for x in bare_slots(clause, situation, bound, NOUN) if x.column]
        self._indifferent |= not slots and all(each.slot.kind != Kind.YESNO for each in bound)
        for slot in slots:
            self._say(Intent.INFORM, slot.name, DONTCARE)

    def _carry_over(self, clause: Clause, bound: Sequence[Binding]) -> None:
        """The same day is the one that was last given for another service."""
        for slot in bare_slots(clause, self.situation, bound):
            said = (act for _, acts, _ in reversed(self.situation.context.history) for act in acts)
            told = (x for x in said if x.slot == slot.name and x.intent == Intent.INFORM)
            earlier = next((act for act in told if act.service != self.service.name), None)
            if earlier and slot.is_input:
                self._say(Intent.INFORM, slot.name, earlier.value)
            elif slot.is_output:
                self._say(Intent.REQUEST, slot.name)

    def _request(self, clause: Clause, bound: Sequence[Binding]) -> None:
        tags = clause.tags
        asks = clause.question or "ask" in tags
        if "thank" in tags and not asks and "for" in map(clause.after, clause.tagged("thank")):
            return
        pointed = "wh" in tags or (asks and not bound and "want" not in tags)
        for slot in bare_slots(clause, self.situation, bound, VERB if pointed else NOUN):
            if not slot.is_input or stances.asks_for(clause, self.situation, slot, bool(bound)):
                self._say(Intent.REQUEST, slot.name)

    def _want(self, clause: Clause, bound: Sequence[Binding]) -> None:
        situation, service, tags = self.situation, self.service, clause.tags
        slots = [binding.slot.name for binding in bound]
        details = any(binding.slot.is_detail for binding in bound)
        named = stances.names_service(clause, service.name)
        transacts = stances.transacts(clause, service)
        ready = situation.has_entity or not service.searches or service.name_slot in slots
        if transacts == "no" and not details:
            self._say(Intent.NEGATE, task=situation.task(clause, service.transactions))
        elif (transacts and ready) or details or (named and not service.searches):
            task = situation.task(clause, service.transactions, slots)
            if task and (task not in situation.wanted or ((transacts or named) and not details)):
                self._wanted.append(task)
        elif situation.offered and stances.wants_another(clause, bound):
            self._say(Intent.REQALTS)
        elif service.searches and "thank" not in tags:
            unprompted = "want" in tags and not (situation.wishes and situation.has_entity)
            if named or unprompted:
                self._wanted.append(situation.task(clause, service.searches, slots))

    def acts(self) -> list[Act]:
        situation, service, acts = self.situation, self.service, self._acts
        if self._content and not (acts or self._wanted or self._answer):
            self._answer = "yes"  # "that sounds good"
        if self._indifferent or self._answer:
            given = {act.slot for act in acts if act.intent == Intent.INFORM}
            for slot in dict.fromkeys(name for name in situation.asked if name not in given):
                if self._indifferent or service.slots[slot].kind == Kind.YESNO:
                    self._say(Intent.INFORM, slot, DONTCARE if self._indifferent else self._answer)
        if self._wanted and len(service.searches) == 1 and any(act.slot for act in acts):
            # A wish opens the only search by itself.
            self._wanted = [task for task in self._wanted if task not in service.searches]
        wants = [situation.act(Intent.WANT, task=task) for task in self._wanted]
        return wants + (self._with_answer(acts) if self._answer else acts)

    def _with_answer(self, acts: list[Act]) -> list[Act]:
        """Tie the yes or no to what the system has put to the user."""
        situation, slots, answers = self.situation, self.service.slots, []
        intent = Intent.AFFIRM if self._answer == "yes" else Intent.NEGATE
        last = situation.prompt[-1].intent if situation.prompt else None
        put = {act.slot: act.value for act in situation.prompted(Intent.CONFIRM)}
        if last == Intent.SELECT or (last == Intent.REQUEST and intent == Intent.AFFIRM):
            put = {}  # it answers the later question
        for act in acts:
            repeats = act.intent == Intent.INFORM and act.slot in put
            if repeats and act.value != put[act.slot]:
                answers += [situation.act(Intent.NEGATE, act.slot, put[act.slot]), act]
            else:
                answers.append(
                    situation.act(Intent.AFFIRM, act.slot, act.value) if repeats else act
                )
        if put and last != Intent.REQUEST and not any(x.slot in put and x.value for x in acts):
            answers.insert(0, situation.act(intent, *(put.popitem() if len(put) == 1 else ())))
        if not (self._wanted or any(x.task or (x.value and slots[x.slot].is_detail) for x in acts)):
            proposals = situation.prompted(Intent.PROPOSE)
            answers += [situation.act(intent, task=each.task) for each in proposals]
        return answers
