"""What a user's clauses mean."""

from collections.abc import Sequence

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.schema import Kind
from duologue.language.reading.binding import bare_slots, bind
from duologue.language.reading.candidates import Binding
from duologue.language.reading.clauses import Clause
from duologue.language.reading.english import NOUN, VERB
from duologue.language.reading.open_values import unknown_kind, whole_answer
from duologue.language.reading.profiles import SlotProfile
from duologue.language.reading.situation import Situation

_DEFINITE = ("the", "that", "this", "my", "our", "your")
_WISHING = frozenset(("want", "thing", "offering", "other"))
_CLOSING = frozenset(("finished", "thank", "bye", "lack", "not"))


class UserTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation) -> None:
        self.situation, self.service = situation, situation.service
        self._acts: list[Act] = []
        self._wanted: list[str] = []
        self._answer = ""
        self._indifferent = self._content = False

    def read(self, clause: Clause) -> None:
        situation, tags = self.situation, clause.tags
        bound = self._bind(clause)
        self._answer = self._answer or _yes_or_no(clause)
        self._content |= (
            "fine" in tags and tags.isdisjoint(("not", "thank")) and not clause.question
        )
        waived = self._waived(clause) if "dontcare" in tags or "any" in tags else None
        for binding in bound:
            slot = binding.slot.name
            if binding.slot.kind != Kind.YESNO:
                self._say(Intent.NEGATE if binding.denied else Intent.INFORM, slot, binding.value)
            elif waived and binding.start in waived:
                self._say(Intent.INFORM, slot, DONTCARE)
            elif self._enquires(clause):
                self._say(Intent.REQUEST, slot)
            else:
                self._say(Intent.INFORM, slot, binding.value)
        if waived:
            self._waive(clause, bound)
        elif "same" in tags and "wh" not in tags:
            self._carry_over(clause, bound)
        elif "not" not in tags or clause.question or "ask" in tags or "comma" in tags:
            self._request(clause, bound)
        self._want(clause, bound)

    def _bind(self, clause: Clause) -> list[Binding]:
        situation = self.situation
        bound = bind(clause, situation)
        if len(bound) > 1:  # beside a name or another kind, the service's own word is no value
            own = self.service.words
            if any(each.slot.is_name for each in bound):
                bound = [each for each in bound if each.value.lower() not in own]
            kinds = {x.slot for x in bound if x.value.lower() not in own and not x.denied}
            bound = [
                x for x in bound if x.slot not in kinds or x.denied or x.value.lower() not in own
            ]
        stranger = unknown_kind(clause, situation, bound)
        if stranger := stranger or (None if bound else whole_answer(clause, situation)):
            bound = [*bound, stranger]
        if "alone" in clause.tags:
            party = (slot for slot in self.service.slots.values() if "people" in slot.concepts)
            bound = bound + [Binding(0, 0, slot, "1") for slot in party if slot.is_input][:1]
        return bound

    def _say(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> None:
        self._acts.append(Act(intent, self.service.name, slot, value, task))

    def _waived(self, clause: Clause) -> range | None:
        """The tokens that an "I don't mind" or an "any" is about."""
        cue = next(clause.tagged("dontcare"), None)
        if cue is None and "not" not in clause.tags:
            cue = next(clause.tagged("any"))
            after = [x for x in clause.mentions if 0 <= x.start - cue.end <= 1]
            cues = (w for x in after for w in x.meaning.slots.get(self.service.name, {}).values())
            alone = cue.start == clause.start and clause.end - clause.start < 5
            featured = any(self.service.name in each.meaning.features for each in after)
            cued = (
                max(cues, default=0) >= VERB
                and not featured
                and not any(x.literal for x in clause.mentions if 0 <= x.start - cue.end <= 3)
            )
            if not (cued or (not clause.question and (alone or "fine" in clause.tags))):
                return None
        if cue is None:
            return None
        breaks = [
            each.start
            for each in clause.tagged("comma", "and")
            if clause.key(each.end) in ("i", "it", "just")
        ]
        start = max((each for each in breaks if each < cue.start), default=clause.start)
        return range(start, min((each for each in breaks if each > cue.start), default=clause.end))

    def _waive(self, clause: Clause, bound: Sequence[Binding]) -> None:
        slots = [
            slot
            for slot in bare_slots(clause, self.situation, bound)
            if slot.is_input or (slot.column and slot.name in self.situation.asked)
        ]
        slots = slots or [
            slot for slot in bare_slots(clause, self.situation, bound, NOUN) if slot.column
        ]
        self._indifferent |= not slots and not any(x.slot.kind == Kind.YESNO for x in bound)
        for slot in slots:
            self._say(Intent.INFORM, slot.name, DONTCARE)

    def _enquires(self, clause: Clause) -> bool:
        """Whether it asks if the entity has something, and not for one that has."""
        words = clause.words
        if "whether" in words or ("if" in words and ("ask" in clause.tags or "know" in words)):
            return True
        wishing = not _WISHING.isdisjoint(clause.tags) or not {
            "one",
            "something",
            "that",
            "which",
        }.isdisjoint(words[2:])
        wishing |= ("with" in words and "come" not in words) or "without" in words
        return clause.question and not wishing and self.situation.has_entity

    def _carry_over(self, clause: Clause, bound: Sequence[Binding]) -> None:
        """ "The same day" is the day last given for another service."""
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
        if not asks and any(clause.key(each.end) == "for" for each in clause.tagged("thank")):
            return
        pointed = "wh" in tags or (asks and not bound and "want" not in tags)
        for slot in bare_slots(clause, self.situation, bound, VERB if pointed else NOUN):
            if not slot.is_input or self._asks_for(clause, slot, asks, bool(bound)):
                self._say(Intent.REQUEST, slot.name)

    def _asks_for(self, clause: Clause, slot: SlotProfile, asks: bool, informs: bool) -> bool:
        """A slot that users also give may be spoken of for other reasons."""
        situation, tags = self.situation, clause.tags
        if slot.is_detail:
            return "wh" in tags and situation.made
        if "wh" in tags or (
            slot.is_name and asks and not {"name", "called"}.isdisjoint(clause.words)
        ):
            return "other" not in tags
        if slot.is_name:
            return False
        starts = [
            x.start
            for x in clause.mentions
            if slot.name in x.meaning.slots.get(self.service.name, ())
        ]
        leads = [clause.keys[max(start - 2, 0) : start] for start in starts]
        if "other" in tags or any({"in", "that", "this", "any"} & set(lead) for lead in leads):
            return False
        listed = any(lead[-1:] in (["the"], ["its"], ["their"], ["and"], [""]) for lead in leads)
        if asks:
            return listed or (situation.has_entity and not informs)
        return situation.offered and not informs and slot.name not in situation.asked

    def _want(self, clause: Clause, bound: Sequence[Binding]) -> None:
        situation, service, tags = self.situation, self.service, clause.tags
        slots = [binding.slot.name for binding in bound]
        details = any(binding.slot.is_detail for binding in bound)
        named = any(
            each.meaning.services.get(service.name, 0) >= VERB
            and clause.key(each.start - 1) not in _DEFINITE
            for each in clause.mentions
        )
        verbs = (
            [
                each.start
                for each in clause.tagged("transact")
                if clause.key(each.start - 1) not in ("my", "our")
                and not (each.meaning.services.get(service.name) == NOUN and service.searches)
            ]
            if "transact" in tags and service.transactions
            else []
        )
        denials = () if clause.question or not verbs else clause.tagged("not")
        ready = situation.has_entity or not service.searches or service.name_slot in slots
        if not details and any(0 <= verb - x.end <= 5 for x in denials for verb in verbs):
            self._say(Intent.NEGATE, task=situation.task(clause, service.transactions))
        elif (verbs and ready) or details or (named and not service.searches):
            task = situation.task(clause, service.transactions, slots)
            if task and (task not in situation.wanted or ((verbs or named) and not details)):
                self._wanted.append(task)
        elif (
            "other" in tags
            and not any(x.value.lower() == "other" for x in bound)
            and situation.offered
            and (clause.question or _CLOSING.isdisjoint(tags))
        ):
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
        situation, answers = self.situation, []
        intent = Intent.AFFIRM if self._answer == "yes" else Intent.NEGATE
        put = {act.slot: act.value for act in situation.prompted(Intent.CONFIRM)}
        last = situation.prompt[-1].intent if situation.prompt else None
        if (last == Intent.REQUEST and self._answer == "yes") or last == Intent.SELECT:
            put = {}
        answered = False
        for act in acts:
            if act.slot in put and act.value:
                answered = True
                if act.intent == Intent.INFORM and act.value == put[act.slot]:
                    act = situation.act(Intent.AFFIRM, act.slot, act.value)
                elif act.intent == Intent.INFORM:
                    answers.append(situation.act(Intent.NEGATE, act.slot, put[act.slot]))
            answers.append(act)
        if put and not answered and last != Intent.REQUEST:
            answers.insert(0, situation.act(intent, *(put.popitem() if len(put) == 1 else ())))
        if not self._wanted and not any(
            act.task or (act.value and self.service.slots[act.slot].is_detail) for act in acts
        ):
            answers += [
                situation.act(intent, task=x.task) for x in situation.prompted(Intent.PROPOSE)
            ]
        return answers


def _yes_or_no(clause: Clause) -> str:
    for mention in clause.mentions[:3]:
        tags = mention.meaning.tags
        if mention.start - clause.start > 3 or (clause.question and mention.start > 0):
            break
        if "not" in tags:
            break
        if "no" in tags or "yes" in tags:
            return "no" if "no" in tags else "yes"
    return ""
