"""What a user's clauses mean."""

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.schema import Kind
from duologue.language.reading.binding import Binding, bare_slots, bind
from duologue.language.reading.english import NOUN, VERB
from duologue.language.reading.scanning import Clause
from duologue.language.reading.situation import Situation
from duologue.language.reading.strangers import unknown_wish


class UserTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation) -> None:
        self.situation, self.service = situation, situation.service
        self._acts: list[Act] = []
        self._wanted: list[str] = []
        self._answer: bool | None = None
        """Its yes or no."""
        self._indifferent = False

    def read(self, clause: Clause) -> None:
        situation, tags = self.situation, clause.tags
        bound = bind(clause, situation)
        if not bound and (stranger := unknown_wish(clause, situation)):
            bound = [stranger]
        answer = _yes_or_no(clause)
        if self._answer is None:
            self._answer = answer
        waives = "dontcare" in tags or (
            "any" in tags and not clause.question and self._is_any(clause)
        )
        asks = clause.question or "ask" in tags
        flags = [b for b in bound if b.slot.kind == Kind.YESNO]
        enquires = flags and not waives and self._enquires(clause)
        for binding in bound:
            slot = binding.slot.name
            if binding in flags and (waives or enquires):
                self._say(Intent.REQUEST, slot) if enquires else self._say(
                    Intent.INFORM, slot, DONTCARE
                )
            else:
                self._say(Intent.NEGATE if binding.negated else Intent.INFORM, slot, binding.value)
        if waives:
            slots = [
                slot
                for slot in bare_slots(clause, situation, bound)
                if slot.is_input or slot.column
            ]
            self._indifferent |= not slots and not flags
            for each in slots:
                self._say(Intent.INFORM, each.name, DONTCARE)
        elif "same" in tags and not (asks and "wh" in tags):
            self._carry_over(clause, bound)
        elif "not" not in tags or asks:
            self._request(clause, bound, asks)
        self._want(clause, bound)

    def _say(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> None:
        self._acts.append(self.situation.act(intent, slot, value, task))

    def _is_any(self, clause: Clause) -> bool:
        """Whether "any" waives a slot, as in "any area" or as a whole answer."""
        for mention, following in zip(clause.mentions, [*clause.mentions[1:], None], strict=True):
            if "any" in mention.meaning.tags and "not" not in clause.tags:
                slots = following.meaning.slots.get(self.service.name, {}) if following else {}
                near = following and following.start - mention.end <= 2
                if (near and max(slots.values(), default=0) >= VERB) or "fine" in clause.tags:
                    return True
                return mention.start == clause.start and clause.end - clause.start < 5
        return False

    def _enquires(self, clause: Clause) -> bool:
        """Whether it asks if the entity has something, and not for one that has."""
        if not (self.situation.offered or self.situation.subject):
            return False
        words = clause.keys[clause.start : clause.end]
        if "whether" in words or ("if" in words and "ask" in clause.tags):
            return True
        wishing = (
            clause.tags & {"want", "thing", "offering", "other"}
            or "with" in words
            or "one" in words
        )
        return clause.question and not wishing

    def _carry_over(self, clause: Clause, bound: list[Binding]) -> None:
        """ "The same day" is the day last given for another service."""
        for slot in bare_slots(clause, self.situation, bound):
            said = (act for _, acts, _ in reversed(self.situation.context.history) for act in acts)
            for act in said:
                if act.slot == slot.name and act.intent == Intent.INFORM and act.value != DONTCARE:
                    if act.service != self.service.name and slot.is_input:
                        self._say(Intent.INFORM, slot.name, act.value)
                        break

    def _request(self, clause: Clause, bound: list[Binding], asks: bool) -> None:
        situation = self.situation
        pointed = "wh" in clause.tags or (asks and not bound and "want" not in clause.tags)
        for slot in bare_slots(clause, situation, bound, VERB if pointed else NOUN):
            if slot.is_detail and not ("wh" in clause.tags and situation.made):
                continue
            wish = slot.is_input and not slot.is_name
            if (
                wish
                and not asks
                and (bound or not situation.offered or slot.name in situation.asked)
            ):
                continue
            if wish and "wh" not in clause.tags and not (situation.offered or situation.subject):
                continue
            if wish and (
                "other" in clause.tags or _is_indefinite(clause, slot.name, self.service.name)
            ):
                continue
            self._say(Intent.REQUEST, slot.name)

    def _want(self, clause: Clause, bound: list[Binding]) -> None:
        situation, service, tags = self.situation, self.service, clause.tags
        slots = [binding.slot.name for binding in bound]
        details = any(binding.slot.is_detail for binding in bound)
        named = any(
            each.meaning.services.get(service.name, 0) >= VERB
            and clause.key(each.start - 1) not in ("the", "that", "this", "my")
            for each in clause.mentions
        )
        ready = situation.offered or situation.subject or not service.searches or details
        transacts = "transact" in tags and service.transactions and self._has_verb(clause)
        if transacts and "not" in tags and not details and _declines(clause):
            self._say(Intent.NEGATE, task=situation.task(clause, service.transactions))
        elif (transacts and ready) or details or (named and not service.searches):
            task = situation.task(clause, service.transactions, slots)
            if task and (task not in situation.wanted or ((transacts or named) and not details)):
                self._wanted.append(task)
        elif "other" in tags and situation.offered and self._wants_another(clause):
            self._say(Intent.REQALTS)
        elif (
            service.searches
            and (named or (not situation.known and "want" in tags))
            and "thank" not in tags
        ):
            self._wanted.append(situation.task(clause, service.searches, slots))

    def _has_verb(self, clause: Clause) -> bool:
        """Whether a transaction is called for, and not just referred to, as in "my booking"."""
        return any(
            "transact" in each.meaning.tags
            and clause.key(each.start - 1) not in ("my", "our", "your")
            and not (
                each.meaning.slots.get(self.service.name)
                and max(each.meaning.slots[self.service.name].values()) == NOUN
            )
            for each in clause.mentions
        )

    def _wants_another(self, clause: Clause) -> bool:
        closing = clause.tags & {"finished", "thank", "bye", "lack"} or (
            "not" in clause.tags and "want" in clause.tags
        )
        return not closing or clause.question

    def acts(self) -> list[Act]:
        situation, acts = self.situation, self._acts
        given = {act.slot for act in acts if act.intent == Intent.INFORM}
        for slot in dict.fromkeys(situation.asked):
            if slot in given:
                continue
            if self._indifferent:
                acts.append(situation.act(Intent.INFORM, slot, DONTCARE))
            elif self._answer is not None and self.service.slots[slot].kind == Kind.YESNO:
                acts.append(situation.act(Intent.INFORM, slot, "yes" if self._answer else "no"))
        if (
            any(act.intent in (Intent.INFORM, Intent.REQUEST) for act in acts)
            and len(self.service.searches) == 1
        ):
            self._wanted = [task for task in self._wanted if task not in self.service.searches]
        wants = [situation.act(Intent.WANT, task=task) for task in self._wanted]
        return wants + (acts if self._answer is None else self._with_answer(acts))

    def _with_answer(self, acts: list[Act]) -> list[Act]:
        """Tie the yes or no to what the system has put to the user."""
        situation, answers = self.situation, []
        intent = Intent.AFFIRM if self._answer else Intent.NEGATE
        put = {act.slot: act.value for act in situation.prompted(Intent.CONFIRM)}
        said = {act.slot: act for act in acts if act.slot in put and act.value}
        for slot, act in said.items():
            if act.intent == Intent.INFORM and act.value == put[slot]:
                acts = [
                    situation.act(Intent.AFFIRM, slot, act.value) if each is act else each
                    for each in acts
                ]
            elif act.intent == Intent.INFORM and not any(
                each.intent == Intent.NEGATE and each.slot == slot for each in acts
            ):
                answers.append(situation.act(Intent.NEGATE, slot, put[slot]))
        if len(put) == 1 and not said:
            answers.append(situation.act(intent, *next(iter(put.items()))))
        elif put and not said:
            answers.append(situation.act(intent))
        if not self._wanted and not any(act.task for act in acts) and not put:
            answers += [
                situation.act(intent, task=act.task) for act in situation.prompted(Intent.PROPOSE)
            ]
        return answers + acts


def _yes_or_no(clause: Clause) -> bool | None:
    for mention in clause.mentions[:3]:
        tags = mention.meaning.tags
        if mention.start - clause.start > 3 or clause.question and mention.start > 0:
            break
        if "no" in tags and (
            "not" not in tags
            or not clause.key(mention.end)
            or clause.key(mention.end) in ("thanks", "thank", "i", "that", "not", "it", "just")
        ):
            return False
        if "not" in tags:
            break
        if "yes" in tags or (
            "fine" in tags and clause.end - clause.start < 6 and "thank" not in clause.tags
        ):
            return True
    return None


def _declines(clause: Clause) -> bool:
    denials = [
        each.end for each in clause.mentions if "not" in each.meaning.tags and clause.key(each.end)
    ]
    verbs = [each.start for each in clause.mentions if "transact" in each.meaning.tags]
    return (
        any(0 <= verb - denial <= 5 for denial in denials for verb in verbs) and not clause.question
    )


def _is_indefinite(clause: Clause, slot: str, service: str) -> bool:
    """Whether the slot is spoken of as in "a good price" or "in that area", which ask nothing."""
    return (
        any(
            slot in each.meaning.slots.get(service, ())
            and (
                clause.key(each.start - 1) in ("that", "this", "any", "same")
                or clause.key(each.start - 2) == "in"
                or clause.key(each.start - 2) == "a"
            )
            for each in clause.mentions
        )
        and "wh" not in clause.tags
    )
