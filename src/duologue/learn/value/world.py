"""Teaching the world model from real dialogues."""

from typing import Any, NamedTuple

import numpy as np
import torch

from duologue.agents.systems.actions import Repertoire
from duologue.agents.users.choices import label_choices
from duologue.agents.users.neural import Inputs
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import MAX_TOKENS, Tokens
from duologue.agents.users.world_model import REPEATS, SITUATION, WorldModel, situations
from duologue.domain.dialogues import Dialogue
from duologue.engine.catalog import Catalog
from duologue.engine.conditions import Conditions
from duologue.engine.players import Player, Side
from duologue.engine.records import Bytes, Ints
from duologue.engine.rehearsal import prompted
from duologue.learn.user_lessons import user_turns
from duologue.learn.value.partners import Answer, RealUser
from duologue.learn.value.replay import Replay, Transitions


class Lessons(NamedTuple):
    """What the user saw and said in a turn, and what came of the reply."""

    words: Ints
    choices: Bytes
    labels: Bytes
    situation: np.ndarray
    reward: np.ndarray
    ended: np.ndarray


class History:
    """The last actions in each row, since users tire of repeats and no state shows them."""

    def __init__(self, rows: int) -> None:
        self._actions = np.zeros((rows, REPEATS + 2), np.int64)

    def situations(self, rows: Ints, turns: Ints, states: np.ndarray, actions: Ints) -> np.ndarray:
        """Note the actions, and return what the model makes its forecast from."""
        self._actions[rows[turns == 0]] = -1 - np.arange(REPEATS + 2)
        last = self._actions[rows] = np.column_stack([actions, self._actions[rows, :-1]])
        repeats = (last[:, :-2] == last[:, 1:-1]) | (last[:, :-2] == last[:, 2:])
        return np.concatenate([situations(states, actions), repeats], 1)


def _widened(tokens: Tokens) -> Tokens:
    """With room for every token, and without their histories, which the model does not read."""
    return Tokens(_padded(tokens.words[..., :1]), _padded(tokens.choices))


def _padded(array: np.ndarray) -> np.ndarray:
    whole = np.zeros((len(array), MAX_TOKENS, *array.shape[2:]), array.dtype)
    whole[:, : array.shape[1]] = array
    return whole


def lesson_loss(model: WorldModel, lessons: Lessons, device: torch.device) -> torch.Tensor:
    tokens = Tokens(lessons.words, lessons.choices).take(np.arange(len(lessons.ended)))
    inputs = Inputs(tokens, device)
    labels = inputs.tensor(lessons.labels[:, : tokens.choices.shape[1]])[inputs.real].long()
    acts, summary = model.speaker(inputs)
    outcomes = map(inputs.tensor, lessons[3:])
    return model.forecast_loss(summary, *outcomes) - acts.log_probability((labels,)).mean()


def saved_lessons(
    catalog: Catalog, dialogues: list[Dialogue], turns: Transitions, owners: Ints
) -> Lessons:
    said, replies = user_turns(catalog, dialogues, 0), np.bincount(owners)
    numbers = np.arange(len(owners)) - (np.cumsum(replies) - replies)[owners]
    history = History(len(dialogues))
    seen = np.zeros((len(owners), SITUATION + REPEATS), np.float32)
    for now in (numbers == number for number in range(replies.max())):
        seen[now] = history.situations(
            owners[now], numbers[now], turns.state[now], turns.action[now]
        )
    # Where the system opens, its first reply follows no turn of the user's.
    kept = numbers >= (replies - said.lengths)[owners]
    outcomes = seen[kept], turns.reward[kept], turns.carry[kept] == 0
    return Lessons(*_widened(said.tokens), _padded(said.labels), *outcomes)


class _Witness:
    """A user, with a record of what each row saw before it last spoke."""

    def __init__(self, user: Player, rows: int) -> None:
        self._user = prompted(user)
        self._tokeniser: Any = None
        self.batch_size = self._user.batch_size
        self._seen = _widened(
            Tokens(np.zeros((rows, 0, 1), np.int64), np.zeros((rows, 0), np.uint8))
        )

    def reset(self, side: Side, rows: Ints) -> None:
        self._tokeniser = self._tokeniser or Tokeniser(side)
        self._tokeniser.reset(rows)
        self._user.reset(side, rows)

    def act(self, side: Side, rows: Ints) -> None:
        self._seen.words[rows], self._seen.choices[rows] = _widened(self._tokeniser.read(rows))
        self._user.act(side, rows)

    def testify(self, side: Side, rows: Ints) -> tuple[Ints, Bytes, Bytes]:
        """The tokens and their labels. Words have no acts until the system has heard them."""
        labels = np.zeros((len(rows), MAX_TOKENS), np.uint8)
        label_choices(side.views, self._tokeniser.recalls, rows, labels)
        return self._seen.words[rows], self._seen.choices[rows], labels


class WatchedUser(RealUser):
    """Every turn with it is a lesson."""

    def __init__(
        self,
        conditions: Conditions,
        user: Player,
        repertoire: Repertoire,
        rows: int,
        start: int,
        lessons: Replay[Lessons],
    ) -> None:
        self._witness, self._history, self._lessons = _Witness(user, rows), History(rows), lessons
        super().__init__(conditions, self._witness, repertoire, rows, start)

    def answer(self, rows: Ints, states: np.ndarray, actions: Ints) -> Answer:
        said = self._witness.testify(self.dialogues.arenas[0].users, rows)
        seen = self._history.situations(rows, self.side.turns[rows], states, actions)
        answer = super().answer(rows, states, actions)
        self._lessons.add(Lessons(*said, seen, *answer))
        return answer
