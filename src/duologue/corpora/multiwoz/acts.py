"""The corpus's act labels as our acts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from duologue.corpora.multiwoz.labels import Label, find_words, read_labels
from duologue.corpora.multiwoz.lexicon import Lexicon, number
from duologue.corpora.multiwoz.mending import mended
from duologue.corpora.multiwoz.names import BOOK, FIND, slot_name
from duologue.corpora.multiwoz.records import SourceTurn
from duologue.corpora.spans import Span
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Call

State = dict[str, dict[str, str]]

_COURTESIES = {
    "greet": Intent.GREET,
    "thank": Intent.THANK,
    "welcome": Intent.THANK,
    "reqmore": Intent.REQMORE,
    "bye": Intent.BYE,
}
_BOOKED = {("booking", "book"), ("train", "offerbooked")}
_PROPOSED = {("booking", "inform"), ("train", "offerbook")}
_LAST_IN_TURN = (Intent.PROPOSE, Intent.REQUEST, Intent.THANK, Intent.REQMORE, Intent.BYE)
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)")
_AMENITIES = {
    "parking": re.compile("parking", re.IGNORECASE),
    "internet": re.compile("internet|wi ?-? ?fi", re.IGNORECASE),
}
_JUST_DENIED = re.compile(r"\b(is|'s) (not|n't)( (an?|in|the|located))* $", re.IGNORECASE)
_ENDS_IN_DENIAL = re.compile(r"(\bno|\bnot|n't|\bwithout)\b((?!\bbut\b)[^.,?!])*$", re.IGNORECASE)


@dataclass
class ActReader:
    """Reads one dialogue, keeping the context that the corpus's labels leave out."""

    lexicon: Lexicon
    skip: Callable[[Label, str], None]
    _topic: str = ""
    """The service with bookings that was talked about last."""
    _offered: dict[str, int | None] = field(default_factory=dict)
    """The row last named in each service."""
    _wanted: set[str] = field(default_factory=set)
    _untold: set[str] = field(default_factory=set)
    """Services whose latest booking the system has not yet reported."""
    _calls: list[Call] = field(default_factory=list)
    _asked: set[str] = field(default_factory=set)
    """The slots that the user has just asked for."""

    def user_acts(self, turn: SourceTurn) -> list[Act]:
        acts = []
        for label in read_labels(turn):
            self._follow_topic(label.service)
            for act in self._acts(label, label.service, turn.text):
                if act.intent == Intent.INFORM and not act.slot:
                    act = Act(Intent.WANT, act.service, task=FIND)
                if act.intent == Intent.INFORM and act.slot == "name":
                    self._offered[act.service] = self.lexicon.row(act.service, act.value, {})
                if self._is_about_booking(act):
                    acts += self.want_booking(act.service)
                if act.intent != Intent.WANT or act.service != "taxi":
                    acts.append(act)
        self._asked = {act.slot for act in acts if act.intent == Intent.REQUEST}
        return list(dict.fromkeys(acts))

    def want_booking(self, service: str) -> list[Act]:
        """The act that opens a service's booking, unless the user has opened it already."""
        if service in self._wanted:
            return []
        self._wanted.add(service)
        return [Act(Intent.WANT, service, task=BOOK)]

    def system_acts(self, turn: SourceTurn, state: State, calls: list[Call]) -> list[Act]:
        self._calls += calls
        labels = mended(list(read_labels(turn)), turn.text, self._calls, self.lexicon)
        for service in [*(label.service for label in labels), *(call.service for call in calls)]:
            self._follow_topic(service)
        self._untold.update(call.service for call in calls)
        booking = self._booking_service(labels, calls)
        acts: list[Act] = []
        for label in labels:
            label = _as_offer(label, labels)
            service = booking if label.service == "booking" else label.service
            for act in self._acts(label, service, turn.text):
                if not _is_denied(act, label, turn.text):
                    acts += self._as_system(act, label, state)
        # A reference or a car reports the booking, whatever the label.
        for service in sorted(self._untold):
            if any(a.service == service and self._is_output(a) for a in acts):
                acts.append(Act(Intent.DONE, service, task=BOOK))
        self._untold -= {act.service for act in acts if act.intent == Intent.DONE}
        acts = self._tie_to_entities(self._in_order(acts, turn.text, state), state, calls)
        return list({replace(act, span=None): act for act in acts}.values())

    def _acts(self, label: Label, service: str, text: str) -> Iterator[Act]:
        """What the label says for either side: a courtesy, a request, a count or an inform."""
        if label.service == "general" and label.kind in _COURTESIES:
            yield Act(_COURTESIES[label.kind])
            return
        slot = slot_name(service, label.slot)
        if not self.lexicon.has(service):
            self.skip(label, "acts about no service of the domain")
        elif slot == "choice":
            span = self._span(label, text, number)
            yield Act(Intent.COUNT, service, value=number(label.words.lower()), span=span)
        elif slot and not self.lexicon.has(service, slot):
            self.skip(label, "acts about a slot that their service does not have")
        elif label.kind == "request" and slot:
            yield Act(Intent.REQUEST, service, slot)
        elif slot and (value := self.lexicon.snap(service, slot, label.words)):
            span = self._span(label, text, lambda words: self.lexicon.snap(service, slot, words))
            yield Act(Intent.INFORM, service, slot, value, span=span)
        elif slot in _AMENITIES:
            # The system's labels say that parking or internet came up, but not which way.
            denied = _ENDS_IN_DENIAL.search(text, 0, _mention(slot, text) or 0)
            yield Act(Intent.INFORM, service, slot, "no" if denied else "yes")
        else:
            yield Act(Intent.INFORM, service)

    def _span(self, label: Label, text: str, meaning: Callable[[str], str]) -> Span | None:
        if label.span and meaning(text[slice(*label.span)].lower()) == meaning(label.words.lower()):
            return label.span
        return find_words(text, label.words)

    def _as_system(self, act: Act, label: Label, state: State) -> Iterator[Act]:
        service, kind = act.service, (label.service, label.kind)
        if kind in _BOOKED:
            yield Act(Intent.DONE, service, task=BOOK)
        elif kind in _PROPOSED:
            yield Act(Intent.PROPOSE, service, task=BOOK)
        elif label.kind == "nobook":
            about = act if self._is_about_booking(act) else Act(Intent.FAILED, service)
            yield replace(about, intent=Intent.FAILED, task=BOOK)
            if about is act:
                return

        if label.kind == "nooffer":
            named = self.lexicon.is_column(service, act.slot)
            yield replace(act, intent=Intent.NOOFFER) if named else Act(Intent.NOOFFER, service)
        elif act.intent != Intent.INFORM:
            yield act
        elif not act.slot:
            if kind not in _BOOKED | _PROPOSED and label.kind != "nobook":
                self.skip(label, "informs and selects that give no value")
        elif label.kind == "select":
            yield replace(act, intent=Intent.SELECT)
        elif self.lexicon.is_vague(service, act.slot, act.value):
            self.skip(label, "facts too vague to be a value")
        elif act.slot == "name":
            yield replace(act, intent=Intent.OFFER)
        elif kind in _PROPOSED and self._is_about_booking(act) and not self._is_output(act):
            yield replace(act, intent=Intent.CONFIRM)
        else:
            if (
                act.slot == "id"
                and (row := self.lexicon.row(service, act.value, state)) is not None
            ):
                yield Act(Intent.OFFER, service, entity=row, span=act.span)
            yield act

    def _in_order(self, acts: list[Act], text: str, state: State) -> list[Act]:
        """Facts as the text has them, so that each follows its name; then bookings and the rest."""
        placed, start = [], 0
        for act in acts:
            start = act.span[0] if act.span else _mention(act.slot, text) or start
            placed.append((start, len(_SENTENCE_END.findall(text, 0, start)), act))
        counting = {n for _, n, act in placed if act.intent == Intent.COUNT and act.value != "1"}
        listed = Counter(
            (n, act.service, act.slot)
            for _, n, act in placed
            if act.intent == Intent.INFORM and act.slot != "address"
        )
        counting |= {n for (n, _, _), values in listed.items() if values > 1}
        counting -= {n for _, n, act in placed if act.intent == Intent.OFFER}
        placed.sort(key=lambda entry: (self._rank(entry[2]), entry[0]))
        # A refusal that names a constraint needs no bare one beside it.
        detailed = {(act.intent, act.service) for act in acts if act.slot}
        return [
            self._about_many(act, state) if sentence in counting else act
            for _, sentence, act in placed
            if act.slot
            or act.intent not in (Intent.NOOFFER, Intent.FAILED)
            or (act.intent, act.service) not in detailed
        ]

    def _rank(self, act: Act) -> int:
        if act.intent in _LAST_IN_TURN:
            return 3 + _LAST_IN_TURN.index(act.intent)
        if act.intent in (Intent.DONE, Intent.FAILED):
            return 1
        return 2 if self._is_about_booking(act) else -1 if act.intent == Intent.GREET else 0

    def _about_many(self, act: Act, state: State) -> Act:
        """In "nine guesthouses in the north", `north` is no fact about one entity."""
        if act.intent != Intent.INFORM or not self.lexicon.is_column(act.service, act.slot):
            return act
        if state.get(act.service, {}).get(act.slot) == act.value:
            return replace(act, intent=Intent.CONFIRM)
        return act if act.service == "train" else replace(act, intent=Intent.SELECT)

    def _tie_to_entities(self, acts: list[Act], state: State, calls: list[Call]) -> list[Act]:
        """Note the rows named, and spell each fact as its row does where they are one value."""

        def row_of(offer: Act) -> int | None:
            return (
                self.lexicon.row(offer.service, offer.value, state) if offer.slot else offer.entity
            )

        self._offered.update((call.service, call.entity) for call in calls)
        self._offered.update((a.service, row_of(a)) for a in acts[::-1] if a.intent == Intent.OFFER)
        tied = []
        for act in acts:
            if act.intent == Intent.OFFER:
                self._offered[act.service] = row_of(act)
                act = act if act.slot else replace(act, span=None)
            elif act.intent == Intent.INFORM and (row := self.row(act.service, state)) is not None:
                people = state.get(act.service, {}).get("people", "")
                value = self.lexicon.snap_to_row(act.service, act.slot, act.value, row, people)
                act = replace(act, value=value)
                if self._is_loosely_said(act, row):
                    continue
            tied.append(act)
        return tied

    def _is_loosely_said(self, act: Act, row: int) -> bool:
        """People call a guesthouse "the hotel". That states its type only if the type was asked."""
        is_hotel = (act.slot, act.value) == ("type", "hotel") and "type" not in self._asked
        return is_hotel and self.lexicon.cell(act.service, row, "type") == "guesthouse"

    def row(self, service: str, state: State) -> int | None:
        """The row under discussion: the one that either side named last."""
        if (row := self._offered.get(service)) is not None:
            return row
        return self.lexicon.row(service, state.get(service, {}).get("name", ""), state)

    def _booking_service(self, labels: list[Label], calls: list[Call]) -> str:
        """The service that this turn's `Booking-*` acts are about."""
        own = [label for label in labels if label.service == "booking"]
        for service in ("restaurant", "hotel"):
            if any(call.service == service for call in calls):
                return service
        for label in own:
            for service, slot in (("hotel", "Stay"), ("restaurant", "Time")):
                name = (
                    self.lexicon.snap(service, "name", label.words) if label.slot == "Name" else ""
                )
                if label.slot == slot or self.lexicon.row(service, name, {}) is not None:
                    return service
        return self._topic

    def _follow_topic(self, service: str) -> None:
        if self.lexicon.has(service, "reference"):
            self._topic = service

    def _is_about_booking(self, act: Act) -> bool:
        if act.service == "taxi":
            return True
        return bool(act.slot) and not self.lexicon.is_column(act.service, act.slot)

    def _is_output(self, act: Act) -> bool:
        outputs = ("car", "phone") if act.service == "taxi" else ("reference",)
        return act.intent == Intent.INFORM and act.slot in outputs


def _as_offer(label: Label, labels: list[Label]) -> Label:
    """A `Select` that names an entity, or gives one train's details, offers it."""
    selected = [each.slot for each in labels if each.kind == "select"]
    one_train = label.service == "train" and len(set(selected)) == len(selected) > 1
    offers = "Name" in selected or "Id" in selected or one_train
    return label._replace(kind="inform") if label.kind == "select" and offers else label


def _is_denied(act: Act, label: Label, text: str) -> bool:
    """In "it is not in the centre", the label gives the value without the "not"."""
    if label.kind != "inform" or act.slot not in ("area", "price", "type", "food") or not act.span:
        return False
    return _JUST_DENIED.search(text, 0, act.span[0]) is not None


def _mention(slot: str, text: str) -> int | None:
    """Where the text speaks of an amenity, whose yes or no has no words of its own."""
    found = _AMENITIES[slot].search(text) if slot in _AMENITIES else None
    return found.start() if found else None
