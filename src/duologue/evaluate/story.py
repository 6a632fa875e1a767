"""A dialogue's wishes, offers and transactions, laid out for finding where it went wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from duologue.agents.remote.bookings import Bookings
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call, Dialogue, Utterance, meant
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec


class Wish(NamedTuple):
    turn: int
    value: str


class Offer(NamedTuple):
    turn: int
    row: int


class Story:
    def __init__(self, catalog: Catalog, dialogue: Dialogue) -> None:
        self.catalog, self.domain, self.turns = catalog, catalog.domain, dialogue.turns
        self._codec, self._scope = Codec(catalog), dialogue.goal.scope if dialogue.goal else ""
        self.asks = [self._spelt(turn.user) for turn in self.turns]
        self.replies = [self._spelt(turn.system) for turn in self.turns]
        self._wishes: defaultdict[str, dict[str, list[Wish]]] = defaultdict(dict)
        self.offers: defaultdict[str, list[Offer]] = defaultdict(list)
        self.calls: dict[tuple[str, str], tuple[int, Call]] = {}
        """The last that succeeded of each transaction, with its turn."""
        listener = Bookings(catalog, self._scope)
        for number, (asked, reply) in enumerate(zip(self.asks, self.replies, strict=True)):
            self._note_wishes(number, asked)
            listener.hear(asked, from_user=True)
            listener.hear(reply, from_user=False)
            for service, act in {x.service: x for x in reply if self._is_offer(x)}.items():
                row = listener.subject(service) if act.entity is None else act.entity
                if row is not None:
                    self.offers[service].append(Offer(number, row))
            for call in self.turns[number].calls:
                if call.ok and call.service in self.domain.services:
                    self.calls[call.service, call.task] = number, call

    def _spelt(self, utterance: Utterance) -> list[Act]:
        """In the domain's own spelling, which a typed file need not have."""
        return [self._codec.decode_act(*self._codec.encode_act(act)) for act in meant(utterance)]

    def _note_wishes(self, turn: int, acts: Sequence[Act]) -> None:
        for act in acts:
            if act.intent in (Intent.INFORM, Intent.AFFIRM) and act.slot and act.value:
                given = self._wishes[act.service].setdefault(act.slot, [])
                if not given or given[-1].value != act.value:
                    given.append(Wish(turn, act.value))

    def _is_offer(self, act: Act) -> bool:
        if not act.service or act.intent not in (Intent.OFFER, Intent.INFORM, Intent.DONE):
            return False
        return act.intent == Intent.OFFER or act.slot == self.domain.services[act.service].name_slot

    def wishes(self, service: str, turn: int) -> dict[str, list[Wish]]:
        """For each slot that the user cares about by this turn, the values it has given."""
        so_far = {
            slot: [wish for wish in given if wish.turn <= turn]
            for slot, given in self._wishes[service].items()
        }
        return {slot: each for slot, each in so_far.items() if each and each[-1].value != DONTCARE}

    def constraints(self, service: str, turn: int) -> dict[str, list[Wish]]:
        table = self.domain.services[service].table
        wishes = self.wishes(service, turn)
        return {slot: wishes[slot] for slot in wishes if table and slot in table.columns}

    def matches(self, service: str, values: Mapping[str, str], limit: int | None = 1) -> list[int]:
        slot = self.domain.services[service].scope_slot
        scope = {slot: self._scope} if slot and self._scope else {}
        return self.catalog.search(service, {**values, **scope}, limit)

    def suits(self, service: str, row: int, slot: str, value: str) -> bool:
        name = self.domain.services[service].name_slot
        narrowed = {name: self.cell(service, row, name)} if name else {}
        return row in self.matches(service, narrowed | {slot: value}, None)

    def cell(self, service: str, row: int, slot: str) -> str:
        table = self.domain.services[service].table
        assert table is not None
        return table.columns[slot][row]

    def name(self, service: str, row: int) -> str:
        slot = self.domain.services[service].name_slot
        return self.cell(service, row, slot) if slot else f"row {row}"

    def subject(self, service: str, turn: int) -> int | None:
        """The row last offered by this turn."""
        return next((each.row for each in self.offers[service][::-1] if each.turn <= turn), None)

    def quote(self, turn: int, role: str) -> str:
        utterance: Utterance = getattr(self.turns[turn], role)
        words = " ".join(utterance.text.split()) or " ".join(map(str, meant(utterance)))
        return f"“{words if len(words) <= 160 else words[:160] + '…'}”"
