"""What a model's latent actions stand for: regions of like actions, and their usual replies."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from duologue.runs.folder import Arrays, Run

_NAME = "atlas"


class Region(msgspec.Struct):
    centre: list[float]
    share: float
    """Of the held-out turns."""
    replies: list[str]
    """What the model says most often here."""
    acts: list[str]
    """What the recorded replies to those turns did most often."""
    points: list[tuple[float, float]]
    """Some of its actions, on the two principal axes."""


class Atlas:
    def __init__(self, regions: list[Region]) -> None:
        self.regions = regions
        self._centres = np.array([region.centre for region in regions], np.float32)

    def explain(self, vectors: NDArray[np.float32]) -> list[dict[str, Any]]:
        return [
            {
                "region": n,
                "usual_replies": self.regions[n].replies,
                "usual_acts": self.regions[n].acts,
            }
            for n in nearest(vectors, self._centres).tolist()
        ]

    def arrays(self) -> Arrays:
        return {_NAME: np.frombuffer(msgspec.json.encode(self.regions), np.uint8)}

    @classmethod
    def load(cls, run: Run) -> "Atlas | None":
        """Only a finished run of a latent-action model has one."""
        if (stored := run.load(_NAME)[0].get("")) is None:
            return None
        return cls(msgspec.json.decode(stored.tobytes(), type=list[Region]))


def nearest(vectors: NDArray[np.float32], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    return ((centres**2).sum(1) - 2 * vectors @ centres.T).argmin(1)
