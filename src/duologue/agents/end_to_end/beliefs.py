"""Belief tracking from words alone: the values that a turn mentions, and what it does with them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.situation import Desk, Said
from duologue.domain.acts import DONTCARE
from duologue.domain.schema import Ref
from duologue.language.delexical import Delexicaliser, State, Value, placeholder, words
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.trackers import (
    ANY,
    KEEP,
    MENTION,
    MOST_MENTIONS,
    NO,
    NONE,
    YES,
    Exchanges,
    Tracked,
)

Spellings = list[tuple[str, Value]]
"""Ways to say values that the tables do not show."""

FIXED = {NONE: "", ANY: DONTCARE, YES: "yes", NO: "no"}


class Exchange(NamedTuple):
    """The last reply, and what the user said to it."""

    reply: list[str]
    user: list[str]
    mentions: list[tuple[int, int, int, int]]
    """As in `Exchanges`, for a turn on its own."""
    values: dict[tuple[int, int], str]
    """By slot and option."""


class Belief(NamedTuple):
    state: State
    changed: frozenset[Ref]
    asked: list[float]
    """The chance that each slot of the domain is requested."""
    service: str


class Mentions:
    def __init__(self, desk: Desk, spellings: Spellings) -> None:
        self.spellings, self.services = spellings, list(desk.domain.services)
        self.slots = list(desk.placeholders.values())
        self.numbers = {ref: number for number, ref in enumerate(self.slots)}
        self._finder = Delexicaliser(desk.domain, spellings)
        self._exchange = lru_cache(1 << 14)(self._read)

    def exchanges(self, history: Sequence[Said]) -> list[Exchange]:
        """Only the text is read, since a corpus's placeholders come from its labels."""
        texts = ["", *(said.text for said in history)]
        return [self._exchange(*pair) for pair in zip(texts[::2], texts[1::2], strict=True)]

    def beliefs(
        self, dialogues: Sequence[Sequence[Exchange]], tracked: Tracked
    ) -> list[list[Belief]]:
        """After each turn. Each slot takes its likeliest option."""
        chosen = (tracked.options[..., None, :] + tracked.recurrence).argmax(3).tolist()
        asked, about = tracked.requests.sigmoid().tolist(), tracked.services.argmax(1).tolist()
        turns, found = zip(chosen, asked, about, strict=True), []
        for dialogue in dialogues:
            held: dict[Ref, str] = {}
            beliefs = []
            for exchange, (options, requests, service) in zip(dialogue, turns, strict=False):
                news = dict(self._updates(exchange, options, held))
                changed = frozenset(ref for ref, x in news.items() if x != held.get(ref, ""))
                held |= news
                beliefs.append(Belief(_nested(held), changed, requests, self.services[service]))
            found.append(beliefs)
        return found

    def _updates(
        self, exchange: Exchange, options: list[list[int]], held: dict[Ref, str]
    ) -> Iterator[tuple[Ref, str]]:
        for slot, (ref, either) in enumerate(zip(self.slots, options, strict=True)):
            if (option := either[bool(held.get(ref))]) != KEEP:
                yield ref, exchange.values.get((slot, option)) or FIXED[option]

    def _read(self, reply: str, user: str) -> Exchange:
        said = [self._emptied(reply), self._emptied(user)]
        exchange = Exchange(said[0][0], said[1][0], [], {})
        for row in (1, 0):  # if there are too many, the user's count
            for place, (service, name, value) in said[row][1]:
                slot = self.numbers[Ref(service, name)]
                option = MENTION + sum(each == slot for each, _ in exchange.values)
                if option < MENTION + MOST_MENTIONS:
                    exchange.mentions.append((row, place, slot, option))
                    exchange.values[slot, option] = value
        return exchange

    def _emptied(self, text: str) -> tuple[list[str], list[tuple[int, Value]]]:
        """The words with a placeholder for each value, and all that each place could mean."""
        tokens, kept, done = words(text)[-2 * MAX_WORDS :], list[str](), 0
        found: list[tuple[int, Value]] = []
        for start, end, meanings, _ in self._finder.find(tokens):
            kept += tokens[done:start]
            found += [(len(kept), each) for each in meanings]
            kept.append(placeholder(*meanings[0][:2]))
            done = end
        return [*kept, *tokens[done:]], found


def numbered(
    dialogues: Sequence[Sequence[Exchange]], vocabulary: Vocabulary, device: torch.device
) -> Exchanges:
    turns = [exchange for dialogue in dialogues for exchange in dialogue]
    said = [vocabulary.encode(each) for turn in turns for each in (turn.reply, turn.user)]
    mentions = [(2 * n + row, *rest) for n, x in enumerate(turns) for row, *rest in x.mentions]
    return Exchanges(
        Padded.of(said, device),
        torch.from_numpy(np.array(mentions, np.int64).reshape(-1, 4)).to(device),
        np.array([len(dialogue) for dialogue in dialogues]),
    )


def _nested(values: dict[Ref, str]) -> State:
    state: dict[str, dict[str, str]] = {}
    for (service, slot), value in values.items():
        if value:
            state.setdefault(service, {})[slot] = value
    return state
