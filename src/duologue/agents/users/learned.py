"""What all learned users share: tokens in, a model's scores, acts out."""

from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from duologue.agents.users import tokens
from duologue.agents.users.choices import speak_choices
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import MAX_TOKENS, Tokens
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.runs.folder import Run

PREFIX = "user."

Scores = NDArray[np.float32]


class UserModel(Protocol):
    @property
    def state_size(self) -> int:
        """How many numbers it carries from turn to turn. They start as zeros."""

    def scores(self, tokens: Tokens, state: Scores, seed: int) -> Scores:
        """Logits as `[dialogue, token, choice]`. It updates `state[dialogue]` in place."""


class LearnedUser:
    batch_size = 1024

    def __init__(
        self, model: UserModel, *, mindful: bool = True, faithful: bool = False, styles: int = 0
    ) -> None:
        """See `speak_choices` for `mindful`, and `Tokeniser` for `faithful`."""
        self._model, self._mindful, self._faithful, self._styles = model, mindful, faithful, styles
        self._batches: WeakKeyDictionary[Side, tuple[Tokeniser, Scores]] = WeakKeyDictionary()

    def reset(self, side: Side, rows: Ints) -> None:
        if side not in self._batches:
            states = np.zeros((len(side.views), self._model.state_size), np.float32)
            self._batches[side] = Tokeniser(side, self._faithful), states
        tokeniser, states = self._batches[side]
        tokeniser.reset(rows)
        states[rows] = 0
        if self._styles:
            states[rows, tokeniser.recalls["salt"][rows] % self._styles] = 1

    def recall(self, side: Side, rows: Ints, tokens: Tokens, state: Scores) -> Scores:
        """The state that the model is given."""
        return state

    def act(self, side: Side, rows: Ints) -> None:
        tokeniser, states = self._batches[side]
        batch = tokeniser.read(rows)
        state = self.recall(side, rows, batch, states[rows])
        seed = int(side.views["seat"]["stream"]["state"][rows[0]]) & (1 << 62) - 1
        logits = np.ascontiguousarray(self._model.scores(batch, state, seed), np.float32)
        states[rows] = state
        speak_choices(side.world, side.views, tokeniser.recalls, rows, logits, self._mindful)
        for row in rows[tokeniser.recalls["overflowed"][rows]].tolist():
            side.fail(row, f"a learned user follows at most {MAX_TOKENS} tasks and slots at once")


def check_version(run: Run) -> None:
    if run.config.versions.get("tokens") != str(tokens.VERSION):
        raise InputError(f"{run.folder} was trained on other tokens than this version's")
