"""Learning to word acts, from people's dialogues and from the templates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from random import Random
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.registry import Role, load_agent
from duologue.domain.acts import ROLES, Act
from duologue.domain.dialogues import Dialogue, Utterance
from duologue.domain.splits import Lessons, has_lessons, hold_out
from duologue.engine.records import Ints
from duologue.engine.runner import Runner
from duologue.errors import InputError
from duologue.evaluate.phrasing import overlap
from duologue.language.channel import Channel
from duologue.language.context import Context
from duologue.language.neural_writer import LONGEST, PREFIX, ActsToWords, NeuralWriter, load_network
from duologue.language.sketches import Meaning, meaning_of, sketch_of
from duologue.language.slot_errors import SlotCheck
from duologue.learn.end_to_end.material import in_words
from duologue.learn.learner import Positive, Setup
from duologue.learn.supervised import Schedule, WordSupervised
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.words import Vocabulary
from duologue.runs.folder import Run

_MOST_WORDS = 3000
_MEASURED = 1000
_NOISE = 0.2
"""Of the acts in demonstrations, so that they hold confirmations and corrections."""
_THINNED = 0.3
"""The share of their utterances that lose some acts, since a policy may say any few of them."""
_ERRATIC = 8
"""One in so many is played by the random system, which says what no other does."""
_MOST_ACTS = 8


@dataclass(frozen=True, kw_only=True)
class Settings(Schedule):
    epochs: Positive = 8
    batch: Annotated[int, Field(ge=1)] = 64
    """In utterances."""
    learning_rate: Positive = 6e-3
    width: Annotated[int, Field(ge=8, le=1024, multiple_of=4)] = 128
    demonstrations: Annotated[int, Field(ge=0, le=100_000)] = 800
    """Dialogues to play and to word with `--writer`, besides the domain's own."""


class Line(NamedTuple):
    speaker: Role
    said: Utterance
    context: Context


class Sketches:
    """Each utterance counts as a dialogue of one turn."""

    def __init__(self, pairs: Sequence[tuple[Meaning, list[str]]], vocabulary: Vocabulary) -> None:
        self.meanings = Sequences(vocabulary.encode(meaning.tokens) for meaning, _ in pairs)
        self.words = Sequences(vocabulary.encode(sketch) for _, sketch in pairs)
        self.lengths = np.ones(len(pairs), np.int64)

    def losses(self, network: ActsToWords, rows: Ints, device: torch.device) -> Tensor:
        given = network(self.meanings.take(rows, device))
        return network.decoder.loss(given, self.words.take(rows, device))


class WriterTraining(WordSupervised):
    roles: ClassVar[tuple[Role, ...]] = ()
    prefix = PREFIX
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return {"width": run.config.settings["width"]}

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        self.domain = setup.only_domain()
        self.slots = SlotCheck(self.domain)
        sources = list(_sources(setup, settings))
        pairs = [[self._pairs(lines) for lines in source] for source in sources]
        if not (pairs := [source for source in pairs if all(source)]):
            raise InputError(
                f"{self.domain.name} has no dialogues with both acts and text; import a corpus, or "
                "raise `demonstrations` to learn from the templates"
            )
        self.unseen = next(held_out for _, held_out in sources if held_out)[:_MEASURED]
        if init:
            network, vocabulary = load_network(init, settings.dropout)
        else:
            vocabulary = _vocabulary([pair for training, _ in pairs for pair in training])
            network = ActsToWords(len(vocabulary), settings.width, settings.dropout)
        training, held_out = ([Sketches(x[part], vocabulary) for x in pairs] for part in (0, 1))
        super().__init__(setup, settings, network, training, held_out, vocabulary)

    def _pairs(self, lines: Iterable[Line]) -> list[tuple[Meaning, list[str]]]:
        pairs = []
        for speaker, said, context in lines:
            meaning = meaning_of(self.slots, speaker, said.acts, context)
            if (sketch := sketch_of(self.slots, said, meaning)) and len(sketch) < LONGEST:
                pairs.append((meaning, sketch))
        return pairs

    def sizes(self, examples: Sketches) -> Ints:
        return examples.words.lengths

    def measure(self) -> dict[str, float]:
        """The slot error rate is that of the likeliest sketch, before any reranking."""
        self.keep_best()
        assert isinstance(self.network, ActsToWords)
        writer, random = NeuralWriter(self.network, self.vocabulary, self.domain), Random(0)
        lines = self.unseen
        meanings = [meaning_of(self.slots, x.speaker, x.said.acts, x.context) for x in lines]
        beams = writer.drafts(meanings, [line.context for line in lines])
        errors = sum(
            meaning.errors(beam[0].sketch if beam else ())
            for meaning, beam in zip(meanings, beams, strict=True)
        )
        texts = [
            writer.write(speaker, [said.acts], [context], [random])[0].text
            for speaker, said, context in lines
        ]
        return {
            "bleu": overlap(texts, [line.said.text for line in lines]),
            "slot_error_rate": errors / max(sum(len(each.blanks) for each in meanings), 1),
            "template_fallbacks": writer.fallbacks / writer.attempts,
        }


def _vocabulary(pairs: Sequence[tuple[Meaning, list[str]]]) -> Vocabulary:
    """With every token of the acts, however rare."""
    words = Vocabulary.counted((sketch for _, sketch in pairs), _MOST_WORDS, min_count=2)
    tags = {token for meaning, _ in pairs for token in meaning.tokens} - words.numbers.keys()
    return Vocabulary([*words.decode(range(len(words))), *sorted(tags)])


def _sources(setup: Setup, settings: Settings) -> Iterator[tuple[list[Line], list[Line]]]:
    """The lines to learn from and to hold out: people's, and then those of the demonstrations."""
    if has_lessons(setup.only_domain()):
        for _, lessons in setup.lessons(settings.without):
            training, held_out = (
                [line for line in _lines(part) if line.said.text] for part in lessons[:2]
            )
            yield training, held_out
    if settings.demonstrations:
        played = _demonstrations(setup, settings.demonstrations)
        setup.sources.append(f"{played.source} ({len(played.training):,} dialogues)")
        random = Random(setup.conditions.seed)
        yield _worded(setup, played.training, random), _worded(setup, played.held_out, random)


def _lines(dialogues: Iterable[Dialogue]) -> Iterator[Line]:
    for dialogue in dialogues:
        context = Context(scope=dialogue.goal.scope if dialogue.goal else "")
        for turn in dialogue.turns:
            for speaker, said in zip(ROLES, (turn.user, turn.system), strict=True):
                if said.acts:
                    yield Line(speaker, said, replace(context, history=list(context.history)))
                context.note(speaker, said.acts, said.text)


def _demonstrations(setup: Setup, count: int) -> Lessons:
    domain = setup.only_domain()
    system = setup.system or load_agent("system", "rule", domain, setup.hardware)
    erratic, conditions = (
        load_agent("system", "random", domain, setup.hardware),
        setup.conditions,
    )
    conditions = conditions if conditions.channel else replace(conditions, noise=_NOISE)
    shares = [(system, count - count // _ERRATIC), (erratic, count // _ERRATIC)]
    played: list[Dialogue] = []
    for user, (agent, share) in product(setup.users, shares):
        start, stop = len(played), len(played) + -(-share // len(setup.users))
        if share:
            played += chain(*Runner(conditions, user.player, agent.player, stop, 1, True, start))
    return Lessons(*hold_out(played), f"{domain.name}: dialogues played by {system.name}")


def _worded(setup: Setup, dialogues: Iterable[Dialogue], random: Random) -> list[Line]:
    channel = in_words(setup).channel
    assert isinstance(channel, Channel)
    lines, worded = list(_lines(dialogues)), []
    for speaker in ROLES:
        own = [line for line in lines if line.speaker == speaker]
        meanings, contexts = [_thinned(x.said.acts, random) for x in own], [x.context for x in own]
        written = channel.writers[speaker].write(speaker, meanings, contexts, [random] * len(own))
        worded += [Line(speaker, *each) for each in zip(written, contexts, strict=True)]
    random.shuffle(worded)
    return worded


def _thinned(acts: Sequence[Act], random: Random) -> list[Act]:
    """The first, which the others lean on, is kept more often."""
    count = min(len(acts), _MOST_ACTS)
    if random.random() < _THINNED:
        count = random.randint(1, count)
    ranks = sorted(range(len(acts)), key=lambda place: random.random() - 0.5 * (place == 0))
    return [acts[place] for place in sorted(ranks[:count])]
