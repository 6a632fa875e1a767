"""Whether a classifier can tell a user's dialogues from people's.

A dialogue comes in two versions, with the recorded and with the predicted user turns, so the goal
and the system's side give nothing away. Only acts that name a slot are read: whether `want`,
`affirm` or `thank` is labelled at all differs from corpus to corpus.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.evaluate.agreement import Estimate, Pair, ratio, slot_acts
from duologue.evaluate.intervals import Floats

FOLDS = 5
_MANY_ACTS, _PENALTY, _NEWTON_STEPS = 5, 10.0, 10


def discrimination(dialogues: Sequence[Sequence[Pair]], seed: int = 0) -> Estimate | None:
    """The cross-validated accuracy of a logistic regression. Too few dialogues give None."""
    if len(dialogues) < FOLDS:
        return None
    bags = [[_bag(turns, human) for human in (True, False)] for turns in dialogues]
    names = sorted({name for versions in bags for bag in versions for name in bag})
    features = np.array([[[bag.get(name, 0.0) for name in names] for bag in each] for each in bags])
    # Were the versions of a dialogue split, one would be taken for its twin in the training folds.
    folds = np.random.default_rng(seed).permutation(len(bags)) % FOLDS
    right = np.zeros(len(bags))
    for fold in range(FOLDS):
        training = features[folds != fold].reshape(-1, len(names))
        mean, spread = training.mean(0), training.std(0)
        scaled = (features - mean) / np.where(spread > 1e-9, spread, np.inf)
        inputs = np.concatenate([scaled, np.ones((len(bags), 2, 1))], axis=2)
        labels = np.tile([1.0, 0.0], len(training) // 2)
        weights = _fit(inputs[folds != fold].reshape(len(labels), -1), labels)
        seems_human = (inputs[folds == fold] * weights).sum(2) > 0
        right[folds == fold] = (seems_human == [True, False]).mean(1)
    return ratio(right, np.ones(len(bags)), seed)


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


def _fit(inputs: Floats, labels: Floats) -> Floats:
    weights = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        gradient = inputs.T @ (chances - labels) + _PENALTY * weights
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + _PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, gradient)
    return weights
