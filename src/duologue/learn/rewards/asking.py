"""Which pairs of dialogues to put to a person next."""

from collections.abc import Sequence

import msgspec
import numpy as np
import torch

from duologue.domain.dialogues import Dialogue
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.files import PathLike
from duologue.learn.rewards.choices import Choice
from duologue.learn.rewards.ensemble import Ensemble, Labels, random_pairs
from duologue.learn.rewards.turns import Episodes
from duologue.nn.hardware import seeded, using_threads

_CANDIDATES = 1000


def next_pairs(
    domain: PathLike | Domain,
    dialogues: Sequence[Dialogue],
    choices: Sequence[Choice] = (),
    n: int = 10,
    *,
    seed: int = 0,
) -> list[tuple[int, int]]:
    """Up to `n` pairs of places in `dialogues`, the most disputed first.

    An ensemble is fitted to the `choices` so far. No pair among them comes again, and while
    others are left, no dialogue comes twice.
    """
    catalog, random = Catalog(load_domain(domain)), np.random.default_rng([seed, len(choices)])
    pairs = random_pairs(len(dialogues), _CANDIDATES + len(choices) + n, random)
    if labels := Labels.chosen(catalog, choices, random):
        with using_threads(1), seeded(seed, cpu := torch.device("cpu")):
            ensemble = Ensemble(cpu)
            ensemble.fit(labels, random)
            pairs = ensemble.most_disputed(Episodes.recorded(catalog, dialogues), pairs)
    keys = [_key(dialogue) for dialogue in dialogues]
    settled = {frozenset((_key(choice.a), _key(choice.b))) for choice in choices}
    fresh: list[tuple[int, int]] = []
    spare: list[tuple[int, int]] = []
    shown: set[bytes] = set()
    for pair in random.permuted(pairs, axis=1).tolist():  # so that neither place is favoured
        both = frozenset(keys[index] for index in pair)
        if len(both) == 2 and both not in settled:
            settled.add(both)
            if shown & both:
                spare.append(tuple(pair))
            else:
                fresh.append(tuple(pair))
                shown |= both
    return [*fresh, *spare][: max(n, 0)]


def _key(dialogue: Dialogue) -> bytes:
    """Ids repeat from one file to the next, so a dialogue is known by its turns."""
    return msgspec.json.encode(dialogue.turns)
