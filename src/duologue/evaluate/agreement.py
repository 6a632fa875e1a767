"""How well a user's turns agree with people's, in the same recorded contexts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from duologue.domain.acts import Act
from duologue.domain.dialogues import Dialogue
from duologue.engine.catalog import Catalog
from duologue.engine.players import Player
from duologue.engine.rehearsal import predict_user_turns
from duologue.errors import InputError
from duologue.evaluate.intervals import Floats, Interval, bootstrap


class Pair(NamedTuple):
    """What a person said at one turn, and what the user would have."""

    recorded: Sequence[Act]
    predicted: Sequence[Act]
    prompt: Sequence[Act] = ()
    """The system's reply before it."""


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval
    """At 95%, by drawing the dialogues anew."""


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Over the (intent, service, slot) of the acts that name a slot."""

    precision: Estimate
    recall: Estimate
    f1: Estimate
    turn_accuracy: Estimate
    """The share of turns with just the person's acts, which may be none."""
    acts_per_turn: Estimate
    human_acts_per_turn: Estimate


def paired_turns(
    catalog: Catalog, dialogues: Sequence[Dialogue], user: Player, seed: int
) -> list[list[Pair]]:
    """The turns of each dialogue that gives the user any."""
    predictions = predict_user_turns(catalog, dialogues, user, seed)
    pairs = [
        [_pair(dialogue, turn, acts) for turn, acts in predicted.items()]
        for dialogue, predicted in zip(dialogues, predictions, strict=True)
        if predicted
    ]
    if not pairs:
        raise InputError("these dialogues hold no user turns to compare with; choose others")
    return pairs


def _pair(dialogue: Dialogue, turn: int, predicted: Sequence[Act]) -> Pair:
    prompt = dialogue.turns[turn - 1].system.acts if turn else []
    return Pair(dialogue.turns[turn].user.acts, predicted, prompt)


def slot_acts(acts: Iterable[Act]) -> set[tuple[str, str, str]]:
    return {(act.intent, act.service, act.slot) for act in acts if act.slot}


def agreement(dialogues: Sequence[Sequence[Pair]], seed: int = 0) -> Agreement:
    counts = np.array([np.sum([_count(pair) for pair in each], 0) for each in dialogues], float)
    both, said, wanted, exact, turns = counts.T
    return Agreement(
        precision=ratio(both, said, seed),
        recall=ratio(both, wanted, seed),
        f1=ratio(2 * both, said + wanted, seed),
        turn_accuracy=ratio(exact, turns, seed),
        acts_per_turn=ratio(said, turns, seed),
        human_acts_per_turn=ratio(wanted, turns, seed),
    )


def _count(pair: Pair) -> tuple[int, ...]:
    wanted, said = slot_acts(pair.recorded), slot_acts(pair.predicted)
    return len(said & wanted), len(said), len(wanted), said == wanted, 1


def ratio(above: Floats, below: Floats, seed: int) -> Estimate:
    """Of two sums over dialogues. It is 0 where there is nothing to count."""

    def divided(sums: Floats) -> float:
        return float(sums[0] / sums[1]) if sums[1] else 0.0

    counts = np.stack([above, below], axis=1)
    return Estimate(divided(counts.sum(0)), bootstrap(counts, divided, seed))
