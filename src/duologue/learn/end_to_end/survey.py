"""A survey of the latent actions that a model takes."""

from collections import Counter

import numpy as np
import torch
from numpy.typing import NDArray

from duologue.agents.end_to_end.atlas import Atlas, Region, nearest
from duologue.agents.end_to_end.generator import Generator
from duologue.language.delexical import joined
from duologue.learn.end_to_end.likelihood import Corpus

_TURNS, _REGIONS, _ROUNDS, _POINTS, _USUAL = 3000, 40, 20, 40, 3


@torch.no_grad()
def survey(generator: Generator, corpus: Corpus) -> Atlas:
    """Group the actions taken in held-out turns by what the decoder is given for them."""
    turns = np.arange(min(len(corpus.examples), _TURNS))
    given = generator.network.eval().likeliest(corpus.situations.take(turns))
    replies = [joined(words) for words in generator.words(generator.write(given))]
    vectors = given.vector.numpy(force=True)
    centres = _centres(vectors)
    owners, centred = nearest(vectors, centres), vectors - vectors.mean(0)
    places = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
    regions = []
    for number, _ in Counter(owners.tolist()).most_common():
        members = np.flatnonzero(owners == number)
        acts = Counter(
            name
            for turn in members
            for name in dict.fromkeys(
                f"{act.intent}({'.'.join(filter(None, (act.service, act.slot or act.task)))})"
                for act in corpus.examples[turn].acts
            )
        )
        regions.append(
            Region(
                centre=centres[number].astype(float).round(3).tolist(),
                share=len(members) / len(turns),
                replies=[x for x, _ in Counter(replies[n] for n in members).most_common(_USUAL)],
                acts=[name for name, _ in acts.most_common(_USUAL)],
                points=[(round(x, 3), round(y, 3)) for x, y in places[members[:_POINTS]].tolist()],
            )
        )
    return Atlas(regions)


def _centres(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """By k-means, started from distinct actions."""
    centres = np.random.default_rng(0).permutation(np.unique(vectors, axis=0))[:_REGIONS]
    for _ in range(_ROUNDS):
        owners = nearest(vectors, centres)
        centres = np.stack([vectors[owners == each].mean(0) for each in np.unique(owners)])
    return centres
