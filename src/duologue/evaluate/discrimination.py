"""Whether a classifier can tell a user's dialogues from people's.

A dialogue comes in two versions, with the recorded and with the predicted user turns, so the goal
and the system's side give nothing away. Only acts that name a slot are read: whether `want`,
`affirm` or `thank` is labelled at all differs from corpus to corpus.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.evaluate.agreement import Estimate, Pair, ratio, slot_acts
from duologue.evaluate.intervals import Floats

FOLDS = 5
_MANY_ACTS, _PENALTY, _NEWTON_STEPS = 5, 10.0, 10


def discrimination(dialogues: Sequence[Sequence[Pair]], seed: int = 0) -> Estimate | None:
    """The cross-validated accuracy of a logistic regression. Too few dialogues give None."""
    if len(dialogues) < FOLDS:
        return None
    bags = [_bag(turns, human) for turns in dialogues for human in (True, False)]
    columns = {name: number for number, name in enumerate(sorted(set().union(*bags)))}
    cells = _Cells(
        np.repeat(np.arange(len(bags)), [len(bag) for bag in bags]),
        np.array([columns[name] for bag in bags for name in sorted(bag)], np.int64),
        np.array([bag[name] for bag in bags for name in sorted(bag)]),
    )
    # Were the versions of a dialogue split, one would be taken for its twin in the training folds.
    folds = np.random.default_rng(seed).permutation(len(dialogues)) % FOLDS
    right, labels = np.zeros(len(dialogues)), np.tile([1.0, 0.0], len(dialogues))
    for fold in range(FOLDS):
        inputs = _Standardised(cells, len(columns), np.repeat(folds != fold, 2) * 1.0)
        seems_human = inputs.scores(_fit(inputs, labels)).reshape(-1, 2)[folds == fold] > 0
        right[folds == fold] = (seems_human == [True, False]).mean(1)
    return ratio(right, np.ones(len(dialogues)), seed)


def _bag(turns: Sequence[Pair], human: bool) -> dict[str, float]:
    """How often each cue occurs in a turn."""
    counts, earlier = Counter[str](), set[tuple[str, str, str]]()
    for turn in turns:
        counts.update(_cues(turn.recorded if human else turn.predicted, turn.prompt, earlier))
        earlier |= slot_acts(turn.recorded)
    return {cue: count / len(turns) for cue, count in counts.items()}


def _cues(
    acts: Sequence[Act], prompt: Sequence[Act], earlier: set[tuple[str, str, str]]
) -> Iterator[str]:
    said = slot_acts(acts)
    yield f"{min(len(said), _MANY_ACTS)} acts"
    yield f"{len({service for _, service, _ in said})} services"
    yield "intents: " + " ".join(sorted({intent for intent, _, _ in said}))
    yield from ("dontcare" for act in acts if act.slot and act.value == DONTCARE)
    for intent, service, slot in said:
        yield from (intent, f"{intent} {service}.{slot}")
        if (intent, service, slot) in earlier:
            yield f"{intent} again"
    for heard, service, slot in slot_acts(prompt):
        if (Intent.INFORM, service, slot) in said:
            yield f"inform after {heard}"
        elif heard == Intent.REQUEST:
            yield "question ignored"


class _Cells(NamedTuple):
    """Those of a matrix that are not zero: a dialogue has few of a large domain's cues."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: Floats


class _Standardised:
    """The matrix scaled by its `training` rows, with a last column of ones."""

    def __init__(self, cells: _Cells, width: int, training: Floats) -> None:
        self._cells, self.width, self.training = cells, width, training
        shares = cells.values * training[cells.rows] / training.sum()
        self._mean = np.bincount(cells.columns, shares, width)
        variance = np.bincount(cells.columns, shares * cells.values, width) - self._mean**2
        self._scale = np.where(variance > 1e-12, variance, np.inf) ** -0.5

    def scores(self, weights: Floats) -> Floats:
        (rows, columns, values), scaled = self._cells, weights[:-1] * self._scale
        sums = np.bincount(rows, values * scaled[columns], len(self.training))
        return sums - self._mean @ scaled + weights[-1]

    def gradient(self, errors: Floats, weights: Floats) -> Floats:
        """From the training rows' errors, and the penalty on the weights."""
        (rows, columns, values), errors = self._cells, errors * self.training
        sums = np.bincount(columns, values * errors[rows], self.width) - self._mean * errors.sum()
        return np.append(sums * self._scale, errors.sum()) + _PENALTY * weights


def _fit(inputs: _Standardised, labels: Floats) -> Floats:
    """Newton's method. Each step is found by conjugate gradients, with no matrix of curvatures."""
    weights = np.zeros(inputs.width + 1)
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(inputs.scores(weights) / 2)) / 2
        direction = left = inputs.gradient(chances - labels, weights)
        size = float(left @ left)
        enough = max(size * 1e-3, 1e-12)
        while size > enough:
            bent = inputs.gradient(chances * (1 - chances) * inputs.scores(direction), direction)
            step = size / (direction @ bent)
            weights, left = weights - step * direction, left - step * bent
            direction, size = left + left @ left / size * direction, float(left @ left)
    return weights
