"""A trained `seq2seq`, `word-rl`, `larl` or `lava` as a model of replies."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from duologue.agents.end_to_end.atlas import Atlas
from duologue.agents.end_to_end.facts import facts
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.agents.saved import saved_settings
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.language.delexical import COUNT, PLACEHOLDER
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.responders import Direct, Latent, LatentShape, Responder, Shape, Turns
from duologue.nn.sequences.batches import Padded, Sequences
from duologue.nn.sequences.decoder import Given
from duologue.nn.sequences.search import generate, unsayable
from duologue.nn.sequences.words import PAD, Vocabulary
from duologue.nn.weights import arrays_of, restore
from duologue.runs.folder import Arrays, Run
from duologue.runs.hardware import Hardware

MAX_WORDS = 50
"""Of an utterance, read or written."""
_PREFIX, _FACTS = "system.", "facts"


class Generator:
    def __init__(
        self,
        desk: Desk,
        shape: Shape,
        vocabulary: Vocabulary,
        known_facts: Vocabulary,
        hardware: Hardware,
        dropout: float = 0.0,
    ) -> None:
        self.desk, self.vocabulary, self.facts = desk, vocabulary, known_facts
        self.device, self._threads = find_device(hardware.device), (hardware.threads, shape.width)
        sizes = len(vocabulary), len(known_facts), dropout
        self.network: Responder = (
            Latent(shape, *sizes) if isinstance(shape, LatentShape) else Direct(shape, *sizes)
        ).to(self.device)
        self.banned = unsayable(len(vocabulary), self.device)
        self.atlas: Atlas | None = None

    def write(self, given: Given, temperature: float = 0.0) -> Padded:
        given = given._replace(banned=self.banned)
        return generate(self.network.decoder, given, MAX_WORDS, temperature=temperature)

    def words(self, written: Padded) -> list[list[str]]:
        return [self.vocabulary.decode(ids) for ids in written.tolist()]

    def turns(self, situations: Sequence[Situation]) -> Turns:
        return Coded(self, situations).take(np.arange(len(situations)))

    def replies(self, situations: Sequence[Situation]) -> list[Reply]:
        self.network.eval()
        with torch.no_grad(), using_threads(*self._threads):
            turns = self.turns(situations)
            if not isinstance(self.network, Latent):
                return list(map(Reply, self.words(self.write(self.network.likeliest(turns)))))
            actions = self.network.choices(turns).mode()
            given = self.network.given(actions)
            written = self.words(self.write(given))
        usual = self.atlas.explain(given.vector.numpy(force=True)) if self.atlas else None
        codes = actions.argmax(2).tolist() if actions.ndim == 3 else None
        return [
            Reply(
                words,
                ({"latent_action": "-".join(map(str, codes[n]))} if codes else {})
                | (usual[n] if usual else {}),
            )
            for n, words in enumerate(written)
        ]

    def arrays(self) -> Arrays:
        names = self.vocabulary.arrays() | self.facts.arrays(_FACTS)
        return (
            arrays_of(self.network, _PREFIX) | names | (self.atlas.arrays() if self.atlas else {})
        )

    def load_weights(self, run: Run) -> None:
        restore(run, {_PREFIX: self.network})


class Coded:
    """Situations as numbers."""

    def __init__(self, generator: Generator, situations: Iterable[Situation]) -> None:
        encode, numbers = generator.vocabulary.encode, generator.facts.numbers
        words, known = [], []
        for each in situations:
            before = each.history[-2].words if len(each.history) > 1 else []
            words += [encode(before[-MAX_WORDS:]), encode(each.history[-1].words[-MAX_WORDS:])]
            known.append([numbers.get(fact, PAD) for fact in facts(generator.desk.domain, each)])
        self._words, self._facts = Sequences(words), Sequences(known)
        self._device = generator.device

    def take(self, turns: Ints) -> Turns:
        utterances = (2 * turns[:, None] + np.arange(2)).ravel()
        words = self._words.take(utterances, self._device)
        return Turns(words, self._facts.take(turns, self._device).ids)


def check_services(run: Run, vocabulary: Vocabulary, desk: Desk) -> None:
    """A model that speaks in placeholders must know some of this domain's."""
    learnt = set(filter(PLACEHOLDER.fullmatch, vocabulary.words)) - {COUNT}
    if learnt and learnt.isdisjoint(desk.placeholders):
        raise InputError(
            f"{run.folder} speaks only of the services of {run.config.domain}; train one on "
            f"{desk.domain.name}"
        )


def load_generator(run: Run, desk: Desk, hardware: Hardware, dropout: float = 0.0) -> Generator:
    shape = saved_settings(LatentShape if "latent" in run.config.settings else Shape, run)
    vocabulary = Vocabulary.load(run)
    check_services(run, vocabulary, desk)
    generator = Generator(desk, shape, vocabulary, Vocabulary.load(run, _FACTS), hardware, dropout)
    generator.load_weights(run)
    generator.atlas = Atlas.load(run)
    return generator


def load(run: Run, domain: Domain, hardware: Hardware) -> EndToEndPlayer:
    return EndToEndPlayer(load_generator(run, Desk(Catalog(domain)), hardware))
