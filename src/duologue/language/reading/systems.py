"""What a system's clauses mean."""

from collections.abc import Sequence

from duologue.domain.acts import Act, Intent
from duologue.domain.schema import Kind
from duologue.language.reading import asides, guesses, moods, receipts
from duologue.language.reading.binding import bare_slots
from duologue.language.reading.candidates import generic_kinds
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.condensing import ending_with
from duologue.language.reading.english import NOUN, VERB, any_of
from duologue.language.reading.open_values import (
    as_in_table,
    price_of_one,
    true_reading,
    with_compounds,
)
from duologue.language.reading.refusals import DENYING, gaps, refusal, without_valued_cues
from duologue.language.reading.situation import Situation
from duologue.language.reading.statements import values_given

_PRONOUNS = any_of("it its they their them this that")
_OUTCOMES = (Intent.DONE, Intent.FAILED)
_REFUSALS = (Intent.NOOFFER, Intent.FAILED)


class SystemTurn:
    """The acts about one service, gathered clause by clause."""

    def __init__(self, situation: Situation, clauses: Sequence[Clause]) -> None:
        self.situation, self.service, self._clauses = situation, situation.service, clauses
        self._acts: list[Act] = []
        self._echoes: list[Act] = []
        """Facts that may only repeat what the user wants."""
        self._named = self._refused = False
        self._answer = ""
        """The yes or no with which it opens."""
        self._recommended = self._advertised = ""
        self._may_advertise = bool(situation.subject) and not situation.is_searching
        for clause in clauses:
            self._read(clause)

    def _read(self, clause: Clause) -> None:
        situation = self.situation
        bound = values_given(clause, situation, self._clauses, self._named)
        if self.service.has_cue_values:
            clause = without_valued_cues(clause, situation, bound)
        tags = clause.tags
        if bound and self._may_advertise and not self._refused and self._passes_over(clause, bound):
            return
        if not self._answer and clause.mentions and clause.mentions[0].start <= 2:
            opening = clause.mentions[0].meaning.tags
            self._answer = "no" if "no" in opening else "yes" if "yes" in opening else ""
        if not clause.question and not DENYING.isdisjoint(tags) and self._deny(clause, bound):
            return
        bound = [each for each in bound if not each.denied] if bound else bound
        count, bound = moods.count(clause, situation, bound)
        if count:
            self._say(*(Intent.NOOFFER,) if count == "0" else (Intent.COUNT, "", count))
        if moods.reports(clause, situation, bound):
            self._say_task(Intent.DONE, clause, bound)
            self._state(clause, bound)
            return
        if self.service.has_nameless and not self._refused:
            bound = moods.with_blank_name(clause, situation, bound, self._clauses)
        named = _first_name(bound) is not None
        asks = moods.asks(clause, bound, named)
        nameless = not self.service.needs_name and not self._refused
        presents = named or (nameless and moods.presents_row(clause, situation, bound, asks))
        many = count not in ("", "1") or "example" in tags
        earlier = situation.subject if self._named else ""
        if moods.checks(clause) or ((asks or many) and not presents):
            self._put_to_user(clause, bound, many)
        else:
            self._state(clause, bound, tentative=asks or self._refused)
        if named or (earlier and "offering" in tags):
            self._note_preference(clause, bound, earlier)
        if nameless and not self._named and moods.turns_to_row(clause, situation, bound):
            self._acts.insert(0, situation.act(Intent.OFFER))
        if asks:
            self._ask(clause, bound)
        elif moods.offers_to_transact(clause, situation):
            self._say_task(Intent.PROPOSE, clause, bound)

    def _passes_over(self, clause: Clause, bound: Sequence[Binding]) -> bool:
        """What is true of an advertised entity is dropped. What is false is left to be judged."""
        situation = self.situation
        if any(each.slot.is_name or each.slot.name in situation.asked for each in bound):
            self._advertised = asides.advertised(clause, situation, bound, self._acts)
        if not self._advertised or not all(each.slot.column for each in bound):
            return False
        if asides.is_true_of(self._advertised, situation, bound):
            return True
        self._recommended, name = situation.subject, self.service.name_slot
        self._acts.insert(0, situation.act(Intent.OFFER, name, situation.subject))
        self._say(Intent.OFFER, name, self._advertised)
        self._named, situation.subject, self._advertised = True, self._advertised, ""
        return False

    def _note_preference(self, clause: Clause, bound: Sequence[Binding], earlier: str) -> None:
        """Which of several entities it favours. `earlier` is the one named before this clause."""
        names = [each for each in bound if each.slot.is_name]
        if "former" in clause.tags:
            offers = (act.value for act in self._acts if act.intent == Intent.OFFER)
            self._recommended = next(offers, "")
        elif names and asides.is_yardstick(clause, names[-1]):
            self._recommended = names[0].value if names[1:] else self._recommended or earlier
        elif names and (earlier or "offering" in clause.tags) and asides.is_besides(clause):
            self._recommended = self._recommended or earlier
        elif names and "offering" in clause.tags:
            self._recommended = self.situation.subject

    def _say(self, intent: Intent, slot: str = "", value: str = "") -> None:
        self._acts.append(Act(intent, self.service.name, slot, value))

    def _say_task(self, intent: Intent, clause: Clause, bound: Sequence[Binding]) -> None:
        slots = [binding.slot.name for binding in bound]
        if task := self.situation.task(clause, self.service.transactions, slots):
            self._acts.append(self.situation.act(intent, task=task))

    def _deny(self, clause: Clause, bound: Sequence[Binding]) -> bool:
        """Read the clause as a denial, if it is one."""
        if lacking := gaps(clause, self.situation, bound):
            self._state(clause, bound)
            stated = {act.slot for act in self._acts[-2 * len(bound) - 4 :]}
            self._acts += [act for act in lacking if act.slot not in stated]
            return True
        refused = refusal(clause, self.situation, with_compounds(clause, list(bound)), self._named)
        self._acts += refused
        self._refused |= bool(refused)
        return bool(refused)

    def _put_to_user(self, clause: Clause, bound: Sequence[Binding], many: bool) -> None:
        """Values in a question, or said of many entities, are no facts about one."""
        wishes, tags = self.situation.wishes, clause.tags
        if "or" in tags:  # beside another kind, the service's own name is one too
            slots = {binding.slot for binding in bound}
            bound = [*bound, *(x for x in generic_kinds(clause, self.service) if x.slot in slots)]
        for binding in bound:
            slot, name, value = binding.slot, binding.slot.name, binding.value
            varies = many and wishes.get(name) != value
            if not slot.is_input or (varies and not self.service.needs_name):
                self._state(clause, [binding])
            elif varies or _is_listed(binding, bound):
                self._say(Intent.SELECT, name, value)
            elif moods.has_unknown_rival(clause, binding) or (
                slot.kind == Kind.YESNO and not (name in wishes or "check" in tags)
            ):
                self._say(Intent.REQUEST, name)
            elif "wh" not in tags or "offering" in tags:
                self._say(Intent.CONFIRM, name, value)

    def _state(self, clause: Clause, bound: Sequence[Binding], tentative: bool = False) -> None:
        """Details that are `tentative` are only suggested."""
        situation = self.situation
        first = _first_name(bound)
        if first and self._named:  # what precedes a later name is about it, not the one before
            bound = [first, *(binding for binding in bound if binding is not first)]
        elif first and first.slot.is_name:
            situation.subject = first.value
        repeats = len(bound) > 1 and len({each.slot for each in bound}) < len(bound)
        for binding in bound:
            slot, value = binding.slot, binding.value
            if slot.is_name or slot.identifies:
                self._named = situation.offered = True
                self._say(Intent.OFFER, *((slot.name, value) if slot.is_name else ()))
            listed = repeats and _is_listed(binding, bound)
            if slot.is_name:
                situation.subject = value
            elif slot.is_detail and tentative:
                self._say(Intent.SELECT if listed else Intent.CONFIRM, slot.name, value)
            elif listed and not first and slot.column and slot.is_input and self.service.needs_name:
                self._say(Intent.SELECT, slot.name, value)
            else:
                self._inform(clause, binding, listed, named=first is not None)

    def _inform(self, clause: Clause, binding: Binding, listed: bool, named: bool) -> None:
        situation, slot, value = self.situation, binding.slot, binding.value
        if slot.kind == Kind.DATE:
            value = true_reading(clause, binding, situation)
        wished = situation.wishes.get(slot.name) == value
        if wished and slot.bounded and (listed or moods.is_limit(clause, binding)):
            return  # the user's own limit is no fact
        if self._refused and not self._named and moods.is_of_the_range(clause, slot, situation):
            return
        if listed and moods.is_conversion(clause, binding):
            return
        if slot.money and slot.column and not (value := price_of_one(clause, binding, situation)):
            return
        self._say(Intent.INFORM, slot.name, as_in_table(slot, value, situation))
        if wished and slot.column and not named and slot.name not in situation.asked:
            fresh = any(act.slot == slot.name for act in situation.prompted(Intent.INFORM))
            about_wish = "echo" in clause.tags or (fresh and not clause.says(_PRONOUNS))
            if about_wish or not situation.has_entity:
                self._echoes.append(self._acts[-1])

    def _ask(self, clause: Clause, bound: Sequence[Binding]) -> None:
        situation, open_ended = self.situation, clause.has("wh", "other", "ask")
        pointed = open_ended or not clause.has("transact", "more") or "preference" in clause.words
        slots = bare_slots(clause, situation, bound, VERB if pointed else NOUN)
        slots = [x for x in slots if x.is_input and not (x.is_name and situation.has_entity)]
        if situation.has_entity and not (clause.has("wh", "other") or self._refused):
            slots = [slot for slot in slots if not moods.offers_fact(clause, situation, slot)]
        if moods.offers_units(clause, situation, slots):
            self._say_task(Intent.PROPOSE, clause, bound)
            return
        if "transact" in clause.tags and not (clause.has("wh", "more") or (slots and open_ended)):
            self._say_task(Intent.PROPOSE, clause, bound)
        for slot in slots:
            self._say(Intent.REQUEST, slot.name)

    def _guessed(self) -> list[Act]:
        """The acts as they stand, or what words that say nothing outright must mean."""
        situation, clauses, acts = self.situation, self._clauses, self._acts
        if not acts and guesses.is_refusal(clauses, situation, self._answer):
            return [situation.act(Intent.NOOFFER)]
        if all(act.intent == Intent.COUNT for act in acts):
            acts = acts + guesses.requests(clauses, situation)
        echoes = self._echoes if self.service.needs_name else ()  # else they present a row
        if guesses.finds_nothing(clauses, situation, acts, echoes):
            return [situation.act(Intent.NOOFFER)]
        return acts

    def _is_gathering(self, acts: Sequence[Act]) -> bool:
        """Whether it asks for a detail that a transaction lacks, and so has yet to try it."""
        asked = {act.slot for act in acts if act.intent == Intent.REQUEST}
        if not asked or asked.isdisjoint(self.situation.missing_details):
            return False
        slots = self.service.slots
        if any(act.slot and slots[act.slot].is_output for act in acts):
            return False
        return not any(moods.claims_transaction(x) or "full" in x.tags for x in self._clauses)

    def acts(self) -> list[Act]:
        situation = self.situation
        for name in situation.asked if self._answer else ():
            unsaid = all(act.slot != name for act in self._acts)
            if self.service.slots[name].kind == Kind.YESNO and unsaid:
                self._say(Intent.INFORM, name, self._answer)
        acts = self._acts if self._named or self._refused else self._guessed()
        acts = receipts.with_outcome(acts, self._clauses, situation)
        if len(acts) < 2 and not self._echoes:
            return acts
        if self._is_gathering(acts):
            acts = [act for act in acts if act.slot or act.intent not in _OUTCOMES]
        intents = {act.intent for act in acts}
        asks, reports = Intent.REQUEST in intents, Intent.DONE in intents
        if asks and situation.asked:  # "The price? It is cheap."
            told = {act.slot for act in acts if act.intent == Intent.INFORM} & {*situation.asked}
            acts = [act for act in acts if act.intent != Intent.REQUEST or act.slot not in told]
        if asks and Intent.PROPOSE in intents and situation.is_transacting:
            acts = [act for act in acts if act.intent != Intent.PROPOSE]  # it is under way
        if self._echoes and not (self._named or reports) and (self.service.needs_name or asks):
            echoed = {x: situation.act(Intent.CONFIRM, x.slot, x.value) for x in self._echoes}
            acts = [echoed.get(act, act) for act in acts]
        if self._recommended and sum(act.intent == Intent.OFFER for act in acts) > 1:
            situation.subject = self._recommended
            acts = ending_with(self._recommended, acts, situation)
        if Intent.INFORM in intents and len(self._clauses) > 1 and not self._named:
            acts = _with_choices(acts, situation)
        if self._refused:
            detailed = {act.intent for act in acts if act.slot and act.intent in _REFUSALS}
            acts = [act for act in acts if act.slot or act.intent not in detailed]
            acts = [act for act in acts if not (reports and act.intent == Intent.FAILED)]
        return acts


def _with_choices(acts: list[Act], situation: Situation) -> list[Act]:
    """Several values of one wish, on lines of their own and of no entity, are there to choose."""
    stated = [act.slot for act in dict.fromkeys(acts) if act.intent == Intent.INFORM]
    if len(set(stated)) == len(stated) or not situation.service.needs_name:
        return acts
    slots = situation.service.slots
    listed = {x for x in stated if slots[x].column and slots[x].is_input and stated.count(x) > 1}
    return [
        situation.act(Intent.SELECT, x.slot, x.value)
        if x.intent == Intent.INFORM and x.slot in listed
        else x
        for x in acts
    ]


def _first_name(bound: Sequence[Binding]) -> Binding | None:
    for each in bound:
        if each.slot.is_name or each.slot.identifies:
            return each
    return None


def _is_listed(binding: Binding, bound: Sequence[Binding]) -> bool:
    return any(each.slot is binding.slot and each.value != binding.value for each in bound)
