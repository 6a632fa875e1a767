"""The dialogue as a game of two players, each with a private view and a reward of its own.

The roles' rewards are those of Takanobu et al. 2020. Both sides also share the judge's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.agents.users import tokens as t
from duologue.agents.users.choices import speak_choices
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import Tokens
from duologue.engine import features
from duologue.engine.codes import PASS, USER_FAULT
from duologue.engine.conditions import Conditions
from duologue.engine.moves import INFORM_MOVE, NO_MOVE
from duologue.engine.observing import INSIGHTS, Observation
from duologue.engine.players import Absent, Player
from duologue.engine.records import Ints
from duologue.learn.rollout import Dialogues, Feedback, Floats

EMPTY_TURN, OMISSION, ROLE_MET, ROLE_MISSED = -5.0, -1.0, 20.0, -5.0
STATE_SIZE = t.THIS_TURN + features.DIALOGUE_FEATURES + INSIGHTS


class Rewards(NamedTuple):
    user: Floats
    system: Floats
    shared: Feedback


class Game:
    """A turn is `user_view`, `speak`, then `system_view` and `reply` if no system is given, and
    `end_turn`. A `faithful` user can only say what its goal holds and still needs.
    """

    def __init__(
        self,
        conditions: Conditions,
        rows: int,
        start: int = 0,
        system: Player | None = None,
        faithful: bool = False,
    ) -> None:
        self.dialogues = Dialogues(conditions, [Absent()], system or Absent(), rows, start)
        self._arena, self._rows = self.dialogues.arenas[0], np.arange(rows)
        self._tokeniser = Tokeniser(self._arena.users, faithful)
        self._last_seen = np.zeros((rows, features.DIALOGUE_FEATURES), np.float32)
        self._system_reward = np.zeros(rows, np.float32)
        self._begin_turn(np.ones(rows, np.bool_))

    def _begin_turn(self, new: NDArray[np.bool_]) -> None:
        self._tokeniser.reset(self._rows[new])
        self._last_seen[new] = 0
        self.new, self.user_view = new, self._tokeniser.read(self._rows)
        self.leaving = self._tokeniser.recalls["finished"] | self._arena.users.views["refused"]
        """Where the user says goodbye, whatever it chooses."""

    def state(self) -> Floats:
        """Both sides' views and the judge's, as the turn begins. It is for critics only."""
        parts = self.user_view.digest(), self._last_seen, self.dialogues.insights
        return np.concatenate(parts, 1)

    def speak(self, choices: Ints) -> None:
        """The user's `[dialogue, token]` choices. One that cannot be put into acts is silence."""
        choices = choices * (self.user_view.choices >> choices & 1) * ~self.leaving[:, None]
        self.spoken = choices
        self._say(self._rows, choices)
        self._user_reward, self._expressed = _judge_user(self.user_view, choices, self.leaving)

    def _say(self, rows: Ints, choices: Ints) -> None:
        logits, side = np.eye(len(t.CHOICES), dtype=np.float32)[choices] * 100, self._arena.users
        speak_choices(side.world, side.views, self._tokeniser.recalls, rows, logits, True)

    def system_view(self) -> Observation:
        self._arena.settle()
        while len(rows := self._arena.users.to_speak()):  # an overflow began these rows anew
            self._tokeniser.reset(rows)
            self._say(rows, np.zeros(self._tokeniser.read(rows).choices.shape, np.int64))
            self._arena.settle()
        self._observation = self.dialogues.observe()
        self._last_seen = self._observation.whole.copy()
        return self._observation

    def reply(self, main: Ints, moves: Ints) -> None:
        """The system's moves. One that cannot be put into acts is none."""
        seen = self._observation
        main = main * seen.main_allowed[main, self._rows]
        moves = moves * np.take_along_axis(seen.slot_allowed, moves[None], 0)[0]
        self.dialogues.reply(main, moves)
        unanswered = (seen.slots[..., features.REQUESTED] * (moves != INFORM_MOVE)).sum(1)
        empty = (main == NO_MOVE) & ~moves.any(1) & ~self.leaving
        self._system_reward = (OMISSION * unanswered + EMPTY_TURN * empty).astype(np.float32)

    def end_turn(self) -> Rewards:
        shared, user, system = (
            self.dialogues.end_turn(),
            self._user_reward,
            self._system_reward.copy(),
        )
        # The system has done its part if the goal was met as the user put it.
        served = (shared.outcome == PASS) | (shared.outcome == USER_FAULT)
        system[shared.ended] += np.where(served, ROLE_MET, ROLE_MISSED)
        user[shared.ended] += np.where(self._expressed[shared.ended], ROLE_MET, ROLE_MISSED)
        self._begin_turn(shared.ended)
        return Rewards(user, system, shared)


def _judge_user(
    view: Tokens, choices: Ints, leaving: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_]]:
    """The user's reward for a turn, and whether it has now expressed its whole goal."""
    unstated = view.has(t.TO_STATE) & (choices != t.GOAL) & (choices != t.WAIVE)
    unasked = view.has(t.TO_ASK) & ~view.has(t.ASKED) & (choices != t.ASK)
    asks = ((choices == t.ASK) & ~view.has(t.IS_TASK)).any(1)
    early = asks * (unstated & view.has(t.CURRENT)).sum(1)
    reward = OMISSION * early + EMPTY_TURN * (~choices.any(1) & ~leaving)
    return reward.astype(np.float32), ~(unstated | unasked).any(1)
