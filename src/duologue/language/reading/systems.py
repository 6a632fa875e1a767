"""What a system's clauses mean."""

from collections.abc import Sequence

from duologue.domain.acts import UNKNOWN, Act, Intent
from duologue.domain.schema import Kind
from duologue.domain.values import format_magnitude
from duologue.language.reading.binding import bare_slots, bind
from duologue.language.reading.candidates import GENERIC, Binding, candidates
from duologue.language.reading.clauses import Clause
from duologue.language.reading.english import NOUN, PLAIN, VERB
from duologue.language.reading.open_values import as_in_table, labelled, price_of_one
from duologue.language.reading.refusals import DENYING, gaps, refusal
from duologue.language.reading.situation import Situation
from duologue.language.reading.strangers import with_strangers

_CHECKING_ENDS = ("right", "correct", "yes", "ok", "okay")
_COURTESIES = ("thank", "welcome", "bye")
_PRONOUNS = frozenset(("it", "its", "they", "their", "them", "this", "that"))
_VAGUELY_DONE = (
    "done",
    "complete",
    "all",
    "sorted",
    "scheduled",
    "success",
    "you",
    "is",
    "are",
    "have",
)
_UNLESS = frozenset(("if", "once", "when", "before", "after", "until", "sure", "would"))
_REFUSALS = (Intent.NOOFFER, Intent.FAILED)


class SystemTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation) -> None:
        self.situation, self.service = situation, situation.service
        self._acts: list[Act] = []
        self._echoes: list[Act] = []
        """Facts that may only repeat what the user wants."""
        self._named = self._refused = False
        self._answer = ""

    def read(self, clause: Clause) -> None:
        situation, tags = self.situation, clause.tags
        bound = self._bind(clause)
        if not self._answer and clause.mentions and clause.mentions[0].start <= 2:
            self._answer = next(
                (x for x in ("no", "yes") if x in clause.mentions[0].meaning.tags), ""
            )
        if not clause.question and not DENYING.isdisjoint(tags):
            if lacking := gaps(clause, situation, bound):
                self._state(clause, bound)
                self._acts += [x for x in lacking if all(x.slot != a.slot for a in self._acts)]
                return
            if refused := refusal(clause, situation, bound, self._named):
                self._acts += refused
                self._refused = True
                return
        count, bound = _count(clause, situation, [each for each in bound if not each.denied])
        if count:
            self._say(Intent.COUNT, value=count)
        named = any(each.slot.is_name or each.slot.identifies for each in bound)
        asks = clause.question or ("ask" in tags and not named) or _is_bare_label(clause, bound)
        checks = "check" in tags or (
            clause.question and clause.key(clause.end - 2) in _CHECKING_ENDS
        )
        reports = self._reports(clause, bound)
        if reports:
            self._say_task(Intent.DONE, clause, bound)
        nameless = not self.service.needs_name and not self._refused
        news = (x for x in bound if x.slot.bounded and situation.wishes.get(x.slot.name) != x.value)
        presents = (
            named
            or reports
            or (nameless and ("offering" in tags or (asks and "or" not in tags and any(news))))
        )
        many = count not in ("", "1") or "example" in tags
        if (checks and not reports and "offering" not in tags) or ((asks or many) and not presents):
            self._put_to_user(clause, bound, many)
        else:
            self._state(clause, bound, tentative=not reports and (asks or self._refused))
        if nameless and not self._named and self._turns_to_another(clause, bound):
            self._acts.insert(0, situation.act(Intent.OFFER))
        if asks and not reports:
            self._ask(clause, bound)
        elif not reports and "transact" in tags and "maybe" in tags and "not" not in tags:
            if (situation.has_entity or situation.wanted) and not situation.made:
                self._say_task(Intent.PROPOSE, clause, bound)

    def _turns_to_another(self, clause: Clause, bound: Sequence[Binding]) -> bool:
        """Whether it presents a row that has no name, where its facts would not show that."""
        situation = self.situation
        if clause.tags.isdisjoint(("exists", "offering")) or not situation.is_searching:
            return False
        nouns = (x for x in clause.mentions if x.meaning.services.get(self.service.name) == NOUN)
        one = any(not clause.keys[each.end - 1].endswith("s") for each in nouns)
        return one and (not bound or bool(situation.prompted(Intent.REQALTS)))

    def _bind(self, clause: Clause) -> list[Binding]:
        bound = bind(clause, self.situation)
        courteous = not clause.tags.isdisjoint(_COURTESIES)
        for courtesy in clause.tagged(*_COURTESIES) if courteous else ():
            # "Enjoy your coffee" and "thanks for using Harbour Guide" state nothing.
            breaks = (x.start for x in clause.tagged("comma", "colon") if x.start >= courtesy.end)
            end = next(breaks, clause.end)
            kept = (x for x in bound if x.slot.shapes or x.slot.is_name)
            bound = sorted(
                {*kept, *(x for x in bound if not courtesy.start <= x.start < end)},
                key=lambda x: x.start,
            )
        if self.service.spec.table and not (courteous and "comma" not in clause.tags):
            bound = with_strangers(clause, self.situation, bound)
        if stated := list(labelled(clause, self.situation, bound)):
            bound = sorted(bound + stated, key=lambda binding: binding.start)
        return bound

    def _say(self, intent: Intent, slot: str = "", value: str = "") -> None:
        self._acts.append(Act(intent, self.service.name, slot, value))

    def _say_task(self, intent: Intent, clause: Clause, bound: Sequence[Binding]) -> None:
        slots = [binding.slot.name for binding in bound]
        if task := self.situation.task(clause, self.service.transactions, slots):
            self._acts.append(self.situation.act(intent, task=task))

    def _reports(self, clause: Clause, bound: Sequence[Binding]) -> bool:
        """Whether it says that a transaction has been made."""
        situation, tags = self.situation, clause.tags
        if any(each.slot.is_output and each.value != UNKNOWN for each in bound):
            changed = situation.is_transacting and bool(situation.prompted(Intent.INFORM))
            if not situation.made or changed:
                return True
        if clause.question:
            return False
        if "managed" in tags and (
            "transact" in tags or (situation.is_transacting and not situation.is_searching)
        ):
            return "want" not in tags
        if "done" not in tags or not self.service.transactions:
            return False
        first = next(clause.tagged("done"))
        asserted = clause.key(first.start - 1) in ("is", "was", "been") and _UNLESS.isdisjoint(
            clause.words
        )
        first = next(clause.tagged("done", "not", *() if asserted else ("maybe",)))
        if "done" not in first.meaning.tags or "to" in (
            clause.key(first.start - 1),
            clause.key(first.end),
        ):
            return False
        due = situation.is_transacting and not (situation.made and not situation.prompt)
        if clause.keys[first.start] in _VAGUELY_DONE:
            return due or "transact" in tags
        return (
            due
            or bool(situation.wanted or bound)
            or "transact" in tags
            or clause.keys[first.start] == "booked"
        )

    def _put_to_user(self, clause: Clause, bound: Sequence[Binding], many: bool) -> None:
        """Values in a question, or said of many entities, are no facts about one."""
        wishes, tags = self.situation.wishes, clause.tags
        if "or" in tags:  # beside another kind, the service's own name is one too
            slots = {binding.slot for binding in bound}
            weak = (each[0] for each in candidates(clause, self.service, "system"))
            bound = [*bound, *(x for x in weak if x.slot in slots and x.score == GENERIC)]
        for binding in bound:
            slot, name, value = binding.slot, binding.slot.name, binding.value
            listed = len({each.value for each in bound if each.slot is slot}) > 1
            if not slot.is_input or (
                many and not self.service.needs_name and wishes.get(name) != value
            ):
                if not clause.question or not slot.is_input:
                    self._state(clause, [binding])
            elif listed or (many and wishes.get(name) != value):
                self._say(Intent.SELECT, name, value)
            elif (
                slot.kind == Kind.YESNO and name not in wishes and "check" not in tags and not many
            ):
                self._say(Intent.REQUEST, name)
            elif "wh" not in tags or "offering" in tags:
                self._say(Intent.CONFIRM, name, value)

    def _state(self, clause: Clause, bound: Sequence[Binding], tentative: bool = False) -> None:
        situation = self.situation
        first = next((each for each in bound if each.slot.is_name or each.slot.identifies), None)
        if first and self._named:  # what precedes a later name is about it, not the one before
            bound = [first, *(binding for binding in bound if binding is not first)]
        elif first and first.slot.is_name:
            situation.subject = first.value
        for binding in bound:
            slot, value = binding.slot, binding.value
            if slot.is_name or (slot.identifies and not self.service.name_slot):
                self._named = situation.offered = True
                self._say(Intent.OFFER, *((slot.name, value) if slot.is_name else ()))
                if slot.is_name:
                    situation.subject = value
                    continue
            listed = len(bound) > 1 and any(x.slot is slot and x.value != value for x in bound)
            wished = situation.wishes.get(slot.name) == value
            if slot.is_detail and tentative:
                self._say(Intent.SELECT if listed else Intent.CONFIRM, slot.name, value)
            elif listed and not first and slot.column and slot.is_input and self.service.needs_name:
                self._say(Intent.SELECT, slot.name, value)
            elif not (slot.bounded and wished and (listed or _is_limit(clause, binding))):
                if slot.money and slot.column:
                    value = price_of_one(clause, slot, value, situation)
                if value:
                    self._say(Intent.INFORM, slot.name, as_in_table(slot, value, situation))
                if wished and slot.column and not first and self._may_echo(clause, slot.name):
                    self._echoes.append(self._acts[-1])

    def _may_echo(self, clause: Clause, slot: str) -> bool:
        situation = self.situation
        fresh = any(act.slot == slot for act in situation.prompted(Intent.INFORM))
        about_one = not _PRONOUNS.isdisjoint(clause.words) and situation.has_entity
        if slot in situation.asked:
            return False
        return "echo" in clause.tags or not situation.has_entity or (fresh and not about_one)

    def _ask(self, clause: Clause, bound: Sequence[Binding]) -> None:
        tags, situation = clause.tags, self.situation
        open_ended = not tags.isdisjoint(("wh", "other", "ask"))
        pointed = (
            open_ended or tags.isdisjoint(("transact", "more")) or "preference" in clause.words
        )
        slots = [
            x for x in bare_slots(clause, situation, bound, VERB if pointed else NOUN) if x.is_input
        ]
        if situation.has_entity and "wh" not in tags and "other" not in tags and not self._refused:
            # "Would you like its price?" offers a fact.
            slots = [
                slot
                for slot in slots
                if not slot.column or not _is_definite(clause, self.service.name, slot.name)
            ]
        if (
            "transact" in tags
            and "wh" not in tags
            and not (slots and open_ended)
            and "more" not in tags
        ):
            self._say_task(Intent.PROPOSE, clause, bound)
        for slot in slots:
            if not (slot.is_name and situation.has_entity):
                self._say(Intent.REQUEST, slot.name)

    def acts(self) -> list[Act]:
        situation, acts = self.situation, self._acts
        for name in situation.asked if self._answer else ():
            if self.service.slots[name].kind == Kind.YESNO and all(a.slot != name for a in acts):
                acts.append(situation.act(Intent.INFORM, name, self._answer))
        if any(act.intent == Intent.REQUEST for act in acts) and situation.is_transacting:
            acts = [act for act in acts if act.intent != Intent.PROPOSE]  # it is under way
        if not acts and self._answer == "no" and situation.is_searching:
            return [situation.act(Intent.NOOFFER)]
        if not (self._echoes or self._refused):
            return acts
        intents = {act.intent for act in acts}
        presents = self._named or Intent.DONE in intents
        if not presents and (self.service.needs_name or Intent.REQUEST in intents):
            echoed = {
                act: situation.act(Intent.CONFIRM, act.slot, act.value) for act in self._echoes
            }
            acts = [echoed.get(act, act) for act in acts]
        needless = {act.intent for act in acts if act.slot and act.intent in _REFUSALS}
        acts = [act for act in acts if act.slot or act.intent not in needless]
        return [act for act in acts if act.intent != Intent.FAILED or Intent.DONE not in intents]


def _count(clause: Clause, situation: Situation, bound: list[Binding]) -> tuple[str, list[Binding]]:
    """How many there are said to be, and the bindings without that number."""
    name, mentions = situation.service.name, clause.mentions
    for place, mention in enumerate(() if clause.question or "done" in clause.tags else mentions):
        literal = mention.literal
        whole = (
            literal and literal.kind == "number" and not literal.unit and literal.sizes[0] % 1 == 0
        )
        if not (whole or "many" in mention.meaning.tags):
            continue
        taken = next((each for each in bound if each.start == mention.start), None)
        if taken and (taken.score > 3.5 or not taken.slot.kind.ordered):
            continue
        of_things = any(
            each.start - mention.end < 4
            and (
                each.meaning.services.get(name) == NOUN
                or "thing" in each.meaning.tags
                or (each.meaning.plural and name in each.meaning.values)
            )
            for each in mentions[place + 1 : place + 4]
        )
        before = mentions[place - 1]
        exist = place and "exists" in before.meaning.tags and mention.start - before.end < 2
        if (
            (
                exist
                and (of_things or clause.key(mention.end) in PLAIN or not clause.key(mention.end))
            )
            and clause.key(mention.start) != "one"
        ) or (of_things and (exist or clause.keys[mention.start] != "one")):
            said = clause.text(mention.start, mention.end).lower()
            count = format_magnitude(Kind.NUMBER, literal.sizes[0]) if literal else said
            return count, [each for each in bound if each is not taken]
    return "", bound


def _is_bare_label(clause: Clause, bound: Sequence[Binding]) -> bool:
    """Whether it only names a slot, like a line in a list of what is needed."""
    if bound or clause.end - clause.start > 6 or clause.tags - {"comma", "and", "or"}:
        return False
    return clause.is_familiar and any(each.meaning.slots for each in clause.mentions)


def _is_limit(clause: Clause, binding: Binding) -> bool:
    near = (x for x in clause.tagged("least", "most") if x.end + 2 >= binding.start >= x.start - 4)
    return any(near) or clause.key(binding.start - 1) == "by"


def _is_definite(clause: Clause, service: str, slot: str) -> bool:
    return any(
        slot in each.meaning.slots.get(service, ())
        and clause.key(each.start - 1) in ("the", "their", "its")
        for each in clause.mentions
    )
