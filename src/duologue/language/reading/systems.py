"""What a system's clauses mean."""

from collections import Counter

from duologue.domain.acts import UNKNOWN, Act, Intent
from duologue.domain.schema import Kind
from duologue.domain.values import format_magnitude, magnitude
from duologue.language.reading.binding import Binding, bare_slots, bind
from duologue.language.reading.english import NOUN, VERB
from duologue.language.reading.scanning import Clause
from duologue.language.reading.situation import Situation
from duologue.language.reading.strangers import as_in_table, with_strangers

_REFUSING = frozenset(("lack", "full", "not"))
_CHECKING_ENDS = ("right", "correct", "yes", "ok", "okay")


class SystemTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation, background: frozenset[str]) -> None:
        self.situation, self.service = situation, situation.service
        self._background = background
        self._acts: list[Act] = []
        self._echoes: list[Act] = []
        """Facts that may only repeat what the user wants."""
        self._named = self._refused = False
        self._answer: bool | None = None

    def read(self, clause: Clause) -> None:
        situation, tags = self.situation, clause.tags
        bound = with_strangers(clause, situation, bind(clause, situation), self._background)
        count = self._count(clause, bound)
        if self._answer is None and clause.mentions and clause.mentions[0].start == 0:
            opening = clause.mentions[0].meaning.tags
            self._answer = True if "yes" in opening else False if "no" in opening else None
        if "unknown" in tags or "lack" in tags:
            if self._admits_ignorance(clause, bound):
                return
        if not clause.question and not _REFUSING.isdisjoint(tags) and self._refuse(clause, bound):
            return
        bound = [binding for binding in bound if not binding.negated]
        names = [binding for binding in bound if binding.slot.is_name or binding.slot.identifies]
        checks = "check" in tags or (
            clause.question and clause.key(clause.end - 2) in _CHECKING_ENDS
        )
        asks = clause.question or ("ask" in tags and not names)
        reports = not asks and self._reports(clause, bound)
        if count:
            self._say(Intent.COUNT, value=count)
        if reports:
            task = situation.task(clause, self.service.transactions, [b.slot.name for b in bound])
            self._say(Intent.DONE, task=task)
        presents = names or (
            "offering" in tags and not self.service.needs_name and not self._refused
        )
        if (
            checks
            and not reports
            or (asks and not presents)
            or (count not in ("", "1") and not names and self.service.needs_name)
        ):
            self._put_to_user(clause, bound, many=bool(count))
        else:
            self._state(clause, bound, tentative=asks or (self._refused and not names))
        if asks:
            self._ask(clause, bound)
        elif not reports and "transact" in tags and "maybe" in tags and self._offers_to(clause):
            self._propose(clause)

    def _say(self, intent: Intent, slot: str = "", value: str = "", task: str = "") -> None:
        self._acts.append(self.situation.act(intent, slot, value, task))

    def _count(self, clause: Clause, bound: list[Binding]) -> str:
        """How many there are said to be. A number that is taken for it is no slot's value."""
        name, mentions = self.service.name, clause.mentions
        for place, mention in enumerate(mentions):
            literal = mention.literal
            counted = (
                literal
                and literal.kind == "number"
                and not literal.unit
                and literal.sizes[0] % 1 == 0
            )
            if not (counted or "many" in mention.meaning.tags) or clause.question:
                continue
            taken = next((b for b in bound if b.place == place and literal), None)
            if (
                taken and (taken.score > 3.5 or not taken.slot.kind.ordered)
            ) or "done" in clause.tags:
                continue
            follows = any(
                each.start - mention.end < 4
                and (
                    each.meaning.services.get(name) == NOUN
                    or "thing" in each.meaning.tags
                    or each.meaning.plural
                    and name in each.meaning.values
                )
                for each in mentions[place + 1 : place + 4]
            )
            leads = (
                place
                and "exists" in mentions[place - 1].meaning.tags
                and mention.start - mentions[place - 1].end < 2
            )
            if leads or (follows and clause.key(mention.start) != "one"):
                if taken:
                    bound.remove(taken)
                return (
                    format_magnitude(Kind.NUMBER, literal.sizes[0])
                    if literal
                    else clause.text(mention.start, mention.end).lower()
                )
        return ""

    def _admits_ignorance(self, clause: Clause, bound: list[Binding]) -> bool:
        situation = self.situation
        if clause.question or not (situation.offered or situation.subject or self._named):
            return False
        slots = [slot for slot in bare_slots(clause, situation, bound) if slot.column]
        if "unknown" in clause.tags:
            slots += [b.slot for b in bound if b.slot.kind == Kind.YESNO]
            if not slots and not any(not b.slot.is_name for b in bound):
                slots = [self.service.slots[name] for name in situation.asked]
        else:
            slots = [slot for slot in slots if slot.name in situation.asked or not slot.is_input]
        said = {act.slot for act in self._acts}
        slots = [slot for slot in slots if slot.column and slot.name not in said]
        if not slots:
            return False
        self._state(clause, [b for b in bound if b.slot not in slots], tentative=False)
        for slot in slots:
            free = "there" in clause.keys and "unknown" not in clause.tags and slot.money
            self._say(Intent.INFORM, slot.name, _free(slot.values) if free else UNKNOWN)
        return True

    def _refuse(self, clause: Clause, bound: list[Binding]) -> bool:
        """Read the clause as a refusal, if it is one."""
        situation, tags, name = self.situation, clause.tags, self.service.name
        if "repeat" in tags or (tags & {"maybe", "more"} and clause.key(clause.start) == "if"):
            return False
        mentions = clause.mentions
        place = next(
            n
            for n, each in enumerate(mentions)
            if not _REFUSING.isdisjoint(each.meaning.tags)
            and (clause.key(each.end) or "no" not in each.meaning.tags or n + 1 == len(mentions))
            or n + 1 == len(mentions)
        )
        later = [each for each in mentions[place + 1 :] if each.start - mentions[place].end < 7]
        things = any(
            "thing" in each.meaning.tags or each.meaning.services.get(name) == NOUN
            for each in later
        )
        denied = [b for b in bound if b.slot.kind == Kind.YESNO and b.value != "yes"]
        details = [b for b in bound if b.slot.is_detail]
        acting = tags & {"transact", "done"} and self.service.transactions
        strong = "lack" in tags or "full" in tags
        if denied and not details and not (things and ("lack" in tags or "no" in tags)):
            return False
        if not strong:
            opens = "no" in mentions[place].meaning.tags and clause.key(mentions[place].end)
            about_values = any(b.place == place + 1 for b in bound) and not self._named
            tried = (
                acting
                and ("sorry" in tags or situation.is_transacting)
                and not tags & {"ask", "want"}
                and "yet" not in clause.keys
                and "without" not in clause.keys
            )
            if not (
                tried
                or (
                    opens
                    and (things or about_values or (situation.is_transacting and "sorry" in tags))
                )
                or ("sorry" in tags and (things or details))
            ):
                return False
        elif "lack" in tags and self._named and not acting and not things and not bound:
            return False
        searched = any(b.slot.column and not b.slot.is_name for b in bound)
        fails = (
            self.service.transactions
            and (details or not searched)
            and (
                situation.is_transacting
                or (
                    situation.wanted
                    and (details or acting)
                    and situation.wanted[-1] in self.service.transactions
                )
            )
        )
        self._refused = True
        if fails:
            task = situation.task(clause, self.service.transactions, [b.slot.name for b in details])
            for slot, value in [(b.slot.name, b.value) for b in details] or [("", "")]:
                self._say(Intent.FAILED, slot, value, task)
        elif acting and not searched and "lack" not in tags:
            return False
        else:
            grounds = [
                b
                for b in bound
                if b.slot.column
                and not (b.slot.is_name and situation.wishes.get(b.slot.name) != b.value)
            ]
            for slot, value in [(b.slot.name, b.value) for b in grounds] or [("", "")]:
                self._say(Intent.NOOFFER, slot, value)
        return True

    def _reports(self, clause: Clause, bound: list[Binding]) -> bool:
        """Whether it says that a transaction has been made."""
        situation, service = self.situation, self.service
        if not service.transactions:
            return False
        if any(b.slot.is_output and b.value != UNKNOWN for b in bound):
            return (
                not situation.made
                or situation.is_transacting
                and bool(situation.prompted(Intent.INFORM))
            )
        if "managed" in clause.tags and "transact" in clause.tags:
            return True
        if "done" not in clause.tags or not (
            situation.is_transacting
            or situation.wanted
            or clause.tags & {"transact", "definite"}
            or bound
        ):
            return False
        for mention in clause.mentions:
            tags = mention.meaning.tags
            if "done" in tags:
                vague = clause.key(mention.start) in (
                    "done",
                    "complete",
                    "all",
                    "sorted",
                    "scheduled",
                    "success",
                )
                return clause.key(mention.end) != "to" and (
                    not vague
                    or situation.is_transacting
                    and not situation.made
                    or "transact" in clause.tags
                )
            if "maybe" in tags or "not" in tags:
                return False
        return False

    def _put_to_user(self, clause: Clause, bound: list[Binding], many: bool) -> None:
        """Values in a question, or said of many entities, are no facts about one."""
        wishes, listed = self.situation.wishes, Counter(b.slot.name for b in bound)
        for binding in bound:
            name, value = binding.slot.name, binding.value
            if not binding.slot.is_input:
                if not clause.question:
                    self._say(Intent.INFORM, name, value)
            elif (
                binding.slot.kind == Kind.YESNO
                and clause.question
                and name not in wishes
                and "check" not in clause.tags
                and listed[name] == 1
            ):
                self._say(Intent.REQUEST, name)
            elif listed[name] > 1 or (many and wishes.get(name) != value):
                self._say(Intent.SELECT, name, value)
            elif "wh" not in clause.tags or "offering" in clause.tags:
                self._say(Intent.CONFIRM, name, value)

    def _state(self, clause: Clause, bound: list[Binding], tentative: bool) -> None:
        situation, tags = self.situation, clause.tags
        first = next((b for b in bound if b.slot.is_name or b.slot.identifies), None)
        if first and self._named:  # what precedes a later name is about it, not the one before
            bound = [first, *(binding for binding in bound if binding is not first)]
        elif first and first.slot.is_name:
            situation.subject = first.value
        listed = Counter(binding.slot.name for binding in bound)
        for binding in bound:
            slot, value = binding.slot, binding.value
            if slot.is_name:
                self._named, situation.subject = True, value
                self._say(Intent.OFFER, slot.name, value)
                continue
            if slot.identifies and not self.service.name_slot:
                self._named = True
                self._say(Intent.OFFER)
            wished = situation.wishes.get(slot.name) == value
            if slot.is_detail and tentative:
                self._say(
                    Intent.SELECT if listed[slot.name] > 1 else Intent.CONFIRM, slot.name, value
                )
            elif (
                slot.column
                and listed[slot.name] > 1
                and not first
                and slot.is_input
                and self.service.needs_name
                and len({b.value for b in bound if b.slot is slot}) > 1
            ):
                self._say(Intent.SELECT, slot.name, value)
            elif not (slot.bounded and wished and self._is_bound(clause, binding)):
                if slot.money and (value := self._each(clause, binding)) == "":
                    continue
                binding.value = value
                self._say(Intent.INFORM, slot.name, as_in_table(binding, situation))
                if wished and slot.column and slot.name not in situation.asked and "it" not in tags:
                    self._echoes.append(self._acts[-1])

    def _is_bound(self, clause: Clause, binding: Binding) -> bool:
        near = clause.mentions[max(binding.place - 2, 0) : binding.place + 3]
        return any("bound" in each.meaning.tags or clause.key(each.start) == "by" for each in near)

    def _each(self, clause: Clause, binding: Binding) -> str:
        """The price of one, where the sum for all is given. Another sum is no fact."""
        slot, size = binding.slot, magnitude(Kind.NUMBER, binding.value)
        total = "total" in clause.tags
        if size is None or not slot.column or (size in slot.sizes and not total):
            return binding.value
        for name, wish in self.situation.wishes.items():
            each = self.service.slots[name]
            if (
                each.is_detail
                and each.kind == Kind.NUMBER
                and (count := magnitude(Kind.NUMBER, wish))
            ):
                if known := slot.sizes.get(round(size / count, 2)):
                    return known
        return "" if total and size not in slot.sizes else binding.value

    def _ask(self, clause: Clause, bound: list[Binding]) -> None:
        tags = clause.tags
        pointed = (
            "wh" in tags or "other" in tags or "any" in tags or not tags & {"transact", "more"}
        )
        slots = bare_slots(clause, self.situation, bound, VERB if pointed else NOUN)
        slots = [slot for slot in slots if slot.is_input]
        offers_facts = self.situation.offered or self._named
        if offers_facts and "wh" not in tags and "other" not in tags and not self._refused:
            told = [
                slot
                for slot in slots
                if slot.column
                and any(
                    slot.name in each.meaning.slots.get(self.service.name, ())
                    and clause.key(each.start - 1) in ("the", "their", "its")
                    for each in clause.mentions
                )
            ]
            slots = [slot for slot in slots if slot not in told]
        if (
            "transact" in tags
            and not (slots and ("wh" in tags or "other" in tags or "ask" in tags))
            and "wh" not in tags
        ):
            self._propose(clause)
        for slot in slots:
            self._say(Intent.REQUEST, slot.name)

    def _offers_to(self, clause: Clause) -> bool:
        return (
            "not" not in clause.tags
            and (self.situation.offered or self._named)
            and "if" in clause.keys
            or "can" in clause.keys
            and "i" in clause.keys
            and self._named
        )

    def _propose(self, clause: Clause) -> None:
        if self.service.transactions:
            self._say(Intent.PROPOSE, task=self.situation.task(clause, self.service.transactions))

    def acts(self) -> list[Act]:
        situation, acts = self.situation, self._acts
        said = {act.slot for act in acts}
        if self._answer is not None:
            for name in situation.asked:
                if name not in said and self.service.slots[name].kind == Kind.YESNO:
                    acts.append(situation.act(Intent.INFORM, name, "yes" if self._answer else "no"))
        intents = {act.intent for act in acts}
        if self._echoes and not self._named and Intent.DONE not in intents:
            if self.service.needs_name or Intent.REQUEST in intents:
                acts = [
                    situation.act(Intent.CONFIRM, a.slot, a.value) if a in self._echoes else a
                    for a in acts
                ]
        if self._refused:
            detailed = {act.intent for act in acts if act.slot}
            acts = [
                act
                for act in acts
                if act.slot or act.intent not in detailed & {Intent.NOOFFER, Intent.FAILED}
            ]
            if Intent.DONE in intents:
                acts = [act for act in acts if act.intent != Intent.FAILED]
        return acts


def _free(values: tuple[str, ...]) -> str:
    return next((value for value in values[:200] if value.lower() == "free"), "free")
