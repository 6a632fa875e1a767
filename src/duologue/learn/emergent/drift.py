"""How far a speaker has left the language of its captions, by judges that never played with it."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from duologue.domain.schema import Domain
from duologue.learn.emergent.captions import Captions, write_captions
from duologue.learn.emergent.pointing import Pointing, Scenes
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.words import detokenise
from duologue.nn.speakers import preference

GAMES = 1000
_SHOWN = 30


class Hearing(NamedTuple):
    scenes: Scenes
    messages: Padded
    stated: Tensor
    """`[game, value]`: what the outside listener takes each message to say."""
    own: Tensor
    """Whether the speaker's own listener finds the target. A tie is a half."""
    outside: Tensor


@torch.no_grad()
def hear(game: Pointing) -> Hearing:
    """Games about unseen objects. Every speaker with the same unseen objects gets the same."""
    random, objects = np.random.default_rng(0), game.objects
    targets = random.choice(np.flatnonzero(objects.held_out), GAMES)
    scenes = Scenes.draw(objects.cells, targets, random, game.device)
    messages = game.speak(scenes, torch.Generator(game.device).manual_seed(0))
    stated = (game.pretrained.reader(messages) > 0).float()
    own, outside = (
        (preference(scores, *scenes).sign() + 1) / 2
        for scores in (game.players.listener(messages), stated)
    )
    return Hearing(scenes, messages, stated, own, outside)


@torch.no_grad()
def measure_drift(game: Pointing, hearing: Hearing, domain: Domain) -> dict[str, float]:
    def surprise(words: Padded) -> float:
        return float(game.pretrained.language(words).sum() / words.lengths.sum())

    written = write_captions(domain, game.objects, game.objects.unseen, GAMES, Random(0))
    captions = Captions(written, game.objects, game.vocabulary)
    usual = surprise(captions.words.take(np.arange(GAMES), game.device))
    true = hearing.stated.gather(1, hearing.scenes.targets).sum(1)
    fits = (true > 0) & (true == hearing.stated.sum(1))
    own, outside = hearing.own.mean().item(), hearing.outside.mean().item()
    return {
        "accuracy": own,
        "outside_accuracy": outside,
        "structural_drift": surprise(hearing.messages) - usual,
        "semantic_drift": 1 - fits.float().mean().item(),
        "pragmatic_drift": own - outside,
    }


def sample_messages(game: Pointing, hearing: Hearing) -> Iterator[str]:
    describe, verdicts = game.objects.describe, {0.0: "wrong", 0.5: "undecided", 1.0: "right"}
    targets, distractors, stated, own, outside = (
        each.numpy(force=True) for each in (*hearing.scenes, *hearing[2:])
    )
    for row, words in enumerate(hearing.messages.tolist()[:_SHOWN]):
        yield (
            f"target      {describe(targets[row])}\n"
            f"distractor  {describe(distractors[row])}\n"
            f"message     {detokenise(game.vocabulary.decode(words), capitals=True)}\n"
            f"read as     {describe(np.flatnonzero(stated[row])) or 'nothing'}\n"
            f"listeners   own {verdicts[own[row]]}, outside {verdicts[outside[row]]}\n"
        )
