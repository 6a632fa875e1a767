"""A trained `wen` as a model of replies. It reads no state but that of its own trackers."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch

from duologue.agents.end_to_end.beliefs import Belief, Exchange, Mentions, Spellings, numbered
from duologue.agents.end_to_end.facts import MOST_MATCHES
from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.agents.end_to_end.weighted import Due, decode
from duologue.agents.saved import saved_settings
from duologue.domain.acts import DONTCARE
from duologue.domain.schema import Domain, Ref
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.language.delexical import placeholder
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Given
from duologue.nn.sequences.search import unsayable
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.trackers import POINTER_BINS, SUMMARY, Summaries, Wen, WenShape
from duologue.nn.weights import arrays_of, restore
from duologue.runs.folder import Arrays, Run
from duologue.runs.hardware import Hardware

PREFIX = "system."
_SPELLINGS, _SLOTS = "spellings", "slots"
_BATCH, _SHOWN = 128, 3


class Summary(NamedTuple):
    """One turn, as the generator is told it."""

    belief: Belief
    words: tuple[list[int], list[int]]
    slots: list[int]
    rows: list[list[float]]
    """A SUMMARY of each of those slots."""
    matches: int | None
    """None without a table."""
    told: set[str]
    """The slots that replies have given since the search last changed."""


class Modular:
    def __init__(
        self,
        desk: Desk,
        shape: WenShape,
        vocabulary: Vocabulary,
        mentions: Mentions,
        hardware: Hardware,
        dropout: float = 0.0,
    ) -> None:
        self.desk, self.shape, self.vocabulary, self.mentions = desk, shape, vocabulary, mentions
        self.device, self._threads = find_device(hardware.device), (hardware.threads, shape.width)
        sizes = len(vocabulary), len(mentions.slots), len(mentions.services)
        self.network = Wen(shape, *sizes, dropout).to(self.device)
        self._banned = unsayable(len(vocabulary), self.device)

    @torch.no_grad()
    def track(self, dialogues: Sequence[Sequence[Exchange]]) -> list[list[Belief]]:
        trackers, found = self.network.trackers.eval(), []
        for start in range(0, len(dialogues), _BATCH):
            batch = dialogues[start : start + _BATCH]
            found += self.mentions.beliefs(
                batch, trackers(numbered(batch, self.vocabulary, self.device))
            )
        return found

    def summary(self, now: Situation, exchange: Exchange, beliefs: Sequence[Belief]) -> Summary:
        """`beliefs` has one for each turn so far."""
        belief, replies = beliefs[-1], now.history[1::2]
        service = self.desk.domain.services[belief.service]
        values = belief.state.get(service.name, {})
        matches = self.desk.matches(service.name, values, now.scope)
        entity = now.entity if now.entity in matches else next(iter(matches), None)
        facts = service.table.row(entity) if service.table and entity is not None else {}
        searched = [Ref(service.name, slot) for slot in facts or service.slots]
        since = max(
            (n for n, x in enumerate(beliefs) if not x.changed.isdisjoint(searched)), default=0
        )
        said = {word for reply in replies[since:] for word in reply.words}
        told = {slot for slot in service.slots if placeholder(service.name, slot) in said}
        refs = [Ref(service.name, slot) for slot in service.slots]
        rows = [
            [
                values.get(ref.name, DONTCARE) != DONTCARE,
                values.get(ref.name) == DONTCARE,
                ref.name not in values,
                ref in belief.changed,
                belief.asked[self.mentions.numbers[ref]],
                ref.name in told,
                facts.get(ref.name) == "yes",
                facts.get(ref.name) == "no",
            ]
            for ref in refs
        ]
        encode, last = self.vocabulary.encode, replies[-1].words[-MAX_WORDS:] if replies else []
        slots = [self.mentions.numbers[ref] for ref in refs]
        count = len(matches) if service.table else None
        return Summary(belief, (encode(last), encode(exchange.user)), slots, rows, count, told)

    def action(self, turns: Sequence[Summary]) -> Given:
        slots = Padded.of([turn.slots for turn in turns], self.device)
        rows = np.array([row for turn in turns for row in turn.rows], np.float32)
        bins = [
            POINTER_BINS - 1 if x.matches is None else min(x.matches, MOST_MATCHES) for x in turns
        ]
        return self.network.action(
            Summaries(
                Padded.of([each for turn in turns for each in turn.words], self.device),
                slots,
                slots.spread(torch.from_numpy(rows).view(-1, len(SUMMARY)).to(self.device)),
                torch.tensor(bins, device=self.device),
            )
        )

    def replies(self, situations: Sequence[Situation]) -> list[Reply]:
        self.network.eval()
        histories = [self.mentions.exchanges(now.history) for now in situations]
        with torch.no_grad(), using_threads(*self._threads):
            known = zip(situations, histories, self.track(histories), strict=True)
            turns = [self.summary(now, history[-1], beliefs) for now, history, beliefs in known]
            given, dues = self.action(turns), [self._due(turn) for turn in turns]
            written = decode(
                self.network.decoder, given._replace(banned=self._banned), dues, self.shape
            )
            attention = self.network.attention(given, written).tolist()
        return [
            Reply(self.vocabulary.decode(ids), self._explain(turn, weights), turn.belief.state)
            for turn, ids, weights in zip(turns, written.tolist(), attention, strict=True)
        ]

    def _due(self, turn: Summary) -> Due:
        """What was requested, with the row's name if that is news; and what else a search asks."""
        service = self.desk.domain.services[turn.belief.service]
        name = {service.name_slot} if service.name_slot else set()
        asked = {ref.name for ref in self._asked(turn)} if turn.matches != 0 else set()
        answers = asked and asked | (name - turn.told)
        known = turn.belief.state.get(service.name, {})
        inputs = {slot for x in service.tasks.values() if not x.transaction for slot in x.inputs}
        details = {slot for slot in inputs if known.get(slot, DONTCARE) == DONTCARE}

        def numbers(slots: set[str]) -> list[int]:
            found = (self.vocabulary.numbers.get(placeholder(service.name, x)) for x in slots)
            return list(filter(None, found))

        named = max(numbers(name), default=-1)
        return Due(numbers(answers), numbers(details - turn.told - answers), named)

    def _asked(self, turn: Summary) -> list[Ref]:
        return [self.mentions.slots[slot] for slot in turn.slots if turn.belief.asked[slot] > 0.5]

    def _explain(self, turn: Summary, attention: list[float]) -> dict[str, object]:
        state = turn.belief.state.items()
        most = sorted(zip(attention, turn.slots, strict=False), reverse=True)[:_SHOWN]
        return {
            "belief": [
                f"{name}.{slot}={x}" for name, values in state for slot, x in values.items()
            ],
            "requested": [str(ref) for ref in self._asked(turn)],
            **({} if turn.matches is None else {"matches": turn.matches}),
            "attended": [f"{weight:.2f} {self.mentions.slots[slot]}" for weight, slot in most],
        }

    def arrays(self) -> Arrays:
        return (
            arrays_of(self.network, PREFIX)
            | self.vocabulary.arrays()
            | Vocabulary(self.desk.placeholders).arrays(_SLOTS)
            | {_SPELLINGS: np.frombuffer(msgspec.json.encode(self.mentions.spellings), np.uint8)}
        )


def load_modular(run: Run, desk: Desk, hardware: Hardware, dropout: float = 0.0) -> Modular:
    if Vocabulary.load(run, _SLOTS).words != Vocabulary(desk.placeholders).words:
        raise InputError(
            f"{run.folder} has trackers only for the slots of {run.config.domain}; train one on "
            f"{desk.domain.name}"
        )
    spellings = msgspec.json.decode(run.load(_SPELLINGS)[0][""].tobytes(), type=Spellings)
    shape, mentions = saved_settings(WenShape, run), Mentions(desk, spellings)
    model = Modular(desk, shape, Vocabulary.load(run), mentions, hardware, dropout)
    restore(run, {PREFIX: model.network})
    return model


def load(run: Run, domain: Domain, hardware: Hardware) -> EndToEndPlayer:
    return EndToEndPlayer(load_modular(run, Desk(Catalog(domain)), hardware))
