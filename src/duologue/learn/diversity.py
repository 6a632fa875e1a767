"""A population of users in one network, told apart by a latent style (Eysenbach et al. 2019)."""

from math import log

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from duologue.agents.users import tokens as t
from duologue.agents.users.neural import HINTS
from duologue.agents.users.tokens import Tokens
from duologue.engine.records import Ints
from duologue.learn.learner import Setup
from duologue.nn.weights import arrays_of, restore
from duologue.runs.folder import Arrays, Run

ACT_TYPES = 2 * len(t.CHOICES)


def act_counts(view: Tokens, choices: Ints) -> Ints:
    """For each turn, how many acts it has of each type: a choice, for a slot or for a task."""
    kinds = choices + len(t.CHOICES) * view.has(t.IS_TASK)
    turns, places = np.nonzero(choices)
    counts = np.bincount(turns * ACT_TYPES + kinds[turns, places], minlength=len(kinds) * ACT_TYPES)
    return counts.reshape(-1, ACT_TYPES)


class Styles:
    """Each dialogue draws a style, and a turn is rewarded for giving it away to a guesser."""

    def __init__(self, count: int, rows: int, setup: Setup) -> None:
        self.count, self._device, self._drawn = count, setup.device, np.zeros(rows, np.int64)
        self._random = np.random.default_rng([setup.conditions.seed, setup.start])
        layers = nn.Linear(ACT_TYPES, 32), nn.ReLU(), nn.Linear(32, max(count, 1))
        self._guesser = nn.Sequential(*layers)
        self._optimiser = torch.optim.Adam(self._guesser.parameters(), 3e-3)
        self._seen: list[tuple[Tensor, Tensor]] = []

    @torch.no_grad()
    def set_apart(self, user: nn.Module) -> None:
        """Styles that begin alike give the guesser nothing to reward."""
        if not (hint := user.get_parameter("hint")).any():
            hint.normal_()

    def hints(self, new: NDArray[np.bool_]) -> Tensor:
        self._drawn[new] = self._random.integers(max(self.count, 1), size=new.sum())
        flags = np.eye(HINTS, dtype=np.float32)[self._drawn] * bool(self.count)
        return torch.from_numpy(flags).to(self._device)

    @torch.no_grad()
    def reward(self, view: Tokens, choices: Ints, leaving: NDArray[np.bool_]) -> np.ndarray:
        """It is never above zero, or dragging a dialogue out would pay."""
        if self.count < 2:
            return np.zeros(len(choices))
        acts, styles = (
            torch.from_numpy(act_counts(view, choices)).float(),
            torch.tensor(self._drawn),
        )
        speaking = torch.from_numpy(~leaving)
        self._seen.append((acts[speaking], styles[speaking]))
        surprise = nn.functional.cross_entropy(self._guesser(acts), styles, reduction="none")
        return -(surprise.clamp(max=2 * log(self.count)) * speaking).numpy()

    def learn(self) -> dict[str, float]:
        seen, self._seen, right = [each for each in self._seen if len(each[0])], [], 0
        for acts, styles in seen:
            logits = self._guesser(acts)
            right += int((logits.argmax(1) == styles).sum())
            self._optimiser.zero_grad()
            nn.functional.cross_entropy(logits, styles).backward()  # type: ignore[no-untyped-call]
            self._optimiser.step()
        return {"style_accuracy": right / sum(len(styles) for _, styles in seen)} if seen else {}

    def arrays(self) -> Arrays:
        return arrays_of(self._guesser, "guesser.")

    def resume(self, run: Run) -> None:
        restore(run, {"guesser.": self._guesser})
