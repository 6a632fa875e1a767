"""Playing and wording dialogues: all of generation that does not depend on what has been kept."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from duologue.agents.registry import Agent
from duologue.domain.acts import ROLES, Role
from duologue.domain.dialogues import Dialogue
from duologue.engine.codes import ERROR, PASS
from duologue.engine.played import Played
from duologue.engine.runner import Runner
from duologue.evaluate.match import Match
from duologue.evaluate.sharding import Pair
from duologue.generation.challenge import Portion, WordPairs, word_pairs
from duologue.generation.formats import renderer
from duologue.generation.formats.frames import states
from duologue.generation.selection import Splitter, said_in, traits_of, with_flows
from duologue.language.channel import Channel
from duologue.language.context import Context
from duologue.language.protocols import Writer
from duologue.language.writing import load_writer
from duologue.runs.hardware import Hardware
from duologue.workers.needs import under

FAILURES = "failures"
BATCH = 128
_ENDLESS = 1 << 40


class Brief(Struct, frozen=True, kw_only=True):
    portion: Portion
    split: list[float]
    format: str
    keep_failures: bool
    with_pairs: bool
    meta: dict[str, Any]


class Outline(NamedTuple):
    traits: set[str]
    dialogue: Dialogue


class Draft(Struct, array_like=True, gc=False):
    """A finished dialogue, as what decides whether it is kept, and what is then written."""

    traits: set[str]
    said: int
    pairs: WordPairs
    split: str
    turns: int
    content: bytes


class Drafter:
    """Outlines are played in acts and worded afterwards, unless a player needs the words."""

    def __init__(
        self, match: Match, agents: Sequence[Agent], brief: Brief, device: str, root: str = ""
    ) -> None:
        self._brief, self._splitter, self._domain = brief, Splitter(brief.split), match.domain
        self._seed, self._writers, portion = match.conditions.seed, {}, brief.portion
        hardware = Hardware(device, match.threads)
        if isinstance(channel := match.conditions.channel, Channel):
            writers = channel.writers
        else:
            loaded = load_writer(under(root, portion.writer), match.domain, hardware)
            writers = self._writers = dict.fromkeys(ROLES, loaded)
        if portion.user_writer:
            writers["user"] = load_writer(portion.user_writer, match.domain, hardware)
        self._render = renderer(brief.format, match.conditions.codec.catalog)
        conditions, (user, system) = replace(match.conditions, training=True), agents
        self.runner = Runner(
            conditions, user.player, system.player, _ENDLESS, 1, True, portion.start
        )
        self.error = ""
        """The first that a dialogue has ended in."""

    def outlines(self, played: Played) -> Iterator[Outline | str]:
        """Or, in the place of one, why it is dropped."""
        self.error = self.error or next(iter(played.errors.values()), "")
        outcomes, keeps_failures = played.results["outcome"], self._brief.keep_failures
        usable = np.not_equal(outcomes, ERROR) if keeps_failures else np.equal(outcomes, PASS)
        for index, is_usable in enumerate(usable.tolist()):
            if not is_usable:
                yield FAILURES
                continue
            dialogue = played.dialogue(index)
            objection = self._brief.portion.objection(dialogue, self._domain, self._splitter)
            yield objection or Outline(traits_of(dialogue), dialogue)

    def finished(self, outlines: Sequence[Outline]) -> list[Draft]:
        if self._writers and outlines:
            _put_in_words([each.dialogue for each in outlines], self._writers, self._seed)
        return [self._draft(*each) for each in outlines]

    def _draft(self, traits: set[str], dialogue: Dialogue) -> Draft:
        dialogue.meta |= self._brief.meta
        if patterns := self._brief.portion.patterns:
            dialogue.meta.setdefault("groups", {})["challenge"] = list(patterns)
        for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
            turn.state = state
        pairs = word_pairs(dialogue) if self._brief.with_pairs else set()
        split, turns = self._splitter.of(dialogue), len(dialogue.turns)
        return Draft(traits, said_in(dialogue), pairs, split, turns, self._render(dialogue))


class Drafts(Struct):
    """A shard. Its worker cannot know which will be kept, so it has finished them all."""

    offers: list[Draft | str]
    error: str


class Drafting(Struct, frozen=True):
    pair: Pair
    services: list[str]
    flows: list[str]
    brief: Brief

    def prepare(self, root: str) -> Callable[[int], Drafts]:
        domain = with_flows(self.pair.domain(root), self.services, self.flows)
        match, *agents = self.pair.load(root, domain, 1)
        drafter = Drafter(match, agents, self.brief, self.pair.device, root)

        def draft(index: int) -> Drafts:
            stream = (x for played in drafter.runner.part(index) for x in drafter.outlines(played))
            offers: list[Draft | str] = []
            while batch := list(islice(stream, BATCH)):
                drafts = iter(drafter.finished([x for x in batch if isinstance(x, Outline)]))
                offers += [x if isinstance(x, str) else next(drafts) for x in batch]
            return Drafts(offers, drafter.error.replace(root, ""))

        return draft


def _put_in_words(dialogues: Sequence[Dialogue], writers: Mapping[Role, Writer], seed: int) -> None:
    talks = [
        (
            each.turns,
            Context(scope=each.goal.scope if each.goal else ""),
            Random(f"{seed} {each.id}"),
        )
        for each in dialogues
    ]
    for number in range(max(len(each.turns) for each in dialogues)):
        talks = [talk for talk in talks if number < len(talk[0])]
        _, contexts, randoms = zip(*talks, strict=True)
        for speaker in ROLES:
            utterances = [getattr(turns[number], speaker) for turns, _, _ in talks]
            written = writers[speaker].write(
                speaker, [each.acts for each in utterances], contexts, randoms
            )
            for utterance, words, context in zip(utterances, written, contexts, strict=True):
                utterance.acts, utterance.text = words.acts, words.text
                context.note(speaker, words.acts, words.text)
