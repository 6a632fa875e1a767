from itertools import pairwise
from math import log
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import duologue
from duologue.agents.chat.conversations import talks_in
from duologue.agents.chat.loading import load_speaker
from duologue.experiments.studies.seqgan import cooling, generator_nll
from duologue.learn.chat.discriminator import Discriminator
from duologue.learn.chat.seqgan import SeqGAN, Settings
from duologue.nn.sequences.batches import Padded
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_a_word_is_judged_on_what_came_before_it_in_any_batch():
    judge = Discriminator(9, [(4, 5, 6)]).eval()
    torch.nn.init.normal_(judge.pair_weights)
    together = judge([[(7, 8, 2)], []], Padded.of([(3,), (4, 5, 6, 7), (4, 5), (8,)], "cpu"))
    assert torch.allclose(together[1:3], judge([[(7, 8, 2)]], Padded.of([(4, 5)], "cpu")))
    assert torch.allclose(together[5:7], judge([[]], Padded.of([(4, 5)], "cpu")))


def test_what_is_learnt_by_heart_tells_on_new_replies():
    """People go on from each word in one way, and the speaker in any, with the same words."""
    random = np.random.default_rng(0)

    def human(count):
        return [tuple((first + np.arange(6)) % 500) for first in random.integers(500, size=count)]

    def sample(histories):
        return [*map(tuple, random.integers(500, size=(len(histories), 6)))]

    speaker, known = SimpleNamespace(sample=sample, device="cpu"), human(200)
    judge = Discriminator(500, known)
    optimiser = torch.optim.Adam(judge.parameters(), 2e-3)
    for _ in range(10):
        judge.lesson(optimiser, speaker, [[]] * len(known), known)
    new = [line for line in human(300) if line not in known]
    assert judge.accuracy(speaker, [[]] * len(new), new) > 0.9


@pytest.mark.parametrize(("rollouts", "first_is_best"), [(0, False), (8, True)])
def test_rollouts_credit_a_word_with_what_usually_follows_it(rollouts, first_is_best):
    """Only 9 is paid. It usually follows 4, but this once it followed 5."""

    def sample(contexts, copies, prefixes):
        endings = {(4,): (4, 9), (5,): (5, 3)}
        return [endings.get(prefix, prefix) for prefix in prefixes for _ in range(copies)]

    learner = SimpleNamespace(
        device="cpu",
        settings=Settings(rollouts=rollouts),
        speaker=SimpleNamespace(sample=sample),
        discriminator=lambda _, lines: (lines.flat(lines.ids) == 9) * 10.0 - 5,
    )
    worth, _ = SeqGAN.advantages(learner, [[]] * 3, [(4, 3), (5, 9), (3,)])
    assert (worth[0, 0] > worth[1, 0]) == first_is_best
    assert worth[1, 1] > 0 > worth[0, 1] and worth[2, 1] == 0


def test_a_poor_model_comes_to_join_words_as_people_do(learn, talk):
    talks = talks_in(duologue.load_domain(talk), "train")

    def share_said_by_people(run):
        speaker = load_speaker(Run(run.out), Hardware())
        coded = [[*map(speaker.encode, each)] for each in talks]
        said = {pair for each in coded for line in each for pair in pairwise(line)}
        replies = speaker.sample([each[:place] for each in coded[:100] for place in range(3)])
        return np.mean([pair in said for reply in replies for pair in pairwise(reply)])

    poor = learn("hred", updates=1, epochs=0.1)
    tuned = learn("seqgan", init=poor.out, turns=4000, batch=16, learning_rate=0.002, kl_tie=0.05)
    assert share_said_by_people(tuned) > share_said_by_people(poor) + 0.1


def test_cooling_finds_the_temperature_of_an_entropy(hred):
    speaker = load_speaker(Run(hred.out), Hardware())
    text = "1 2 3 I like tea"
    perplexity = speaker.measure([[text]])["perplexity"]
    assert generator_nll(speaker, [speaker.encode(text)], 1) == pytest.approx(log(perplexity), 1e-3)
    entropy = generator_nll(speaker, speaker.sample([[]], 500, 1.4), 1.4)
    assert cooling(speaker, entropy, 500) == pytest.approx(1.4, abs=0.15)
