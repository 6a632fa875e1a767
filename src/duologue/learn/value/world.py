"""Teaching the world model from real dialogues, and playing against it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from duologue.agents.systems.actions import Repertoire
from duologue.agents.users.choices import label_choices, speak_choices
from duologue.agents.users.neural import Inputs
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import MAX_TOKENS, Tokens
from duologue.agents.users.world_model import REPEATS, SITUATION, WorldModel, situations
from duologue.domain.dialogues import Dialogue
from duologue.engine.arena import Arena, Conditions
from duologue.engine.catalog import Catalog
from duologue.engine.codes import OUT_OF_TURNS
from duologue.engine.observing import respond
from duologue.engine.players import Absent, Player, Side
from duologue.engine.records import Bytes, Ints
from duologue.engine.rehearsal import prompted
from duologue.engine.views import ERRORED, TO_SPEAK
from duologue.learn.user_lessons import user_turns
from duologue.learn.value.partners import Answer, RealUser
from duologue.learn.value.replay import Replay, Transitions

_ENDLESS = 1 << 30


class Lessons(NamedTuple):
    """What the user saw and said in a turn, and what came of the reply."""

    words: Ints
    choices: Bytes
    labels: Bytes
    situation: np.ndarray
    reward: np.ndarray
    ended: np.ndarray


class _History:
    """The last actions in each row, since users tire of repeats and no state shows them."""

    def __init__(self, rows: int) -> None:
        self._actions = np.zeros((rows, REPEATS + 2), np.int64)

    def situations(self, rows: Ints, turns: Ints, states: np.ndarray, actions: Ints) -> np.ndarray:
        """Note the actions, and return what the model makes its forecast from."""
        self._actions[rows[turns == 0]] = -1 - np.arange(REPEATS + 2)
        last = self._actions[rows] = np.column_stack([actions, self._actions[rows, :-1]])
        repeats = (last[:, :-2] == last[:, 1:-1]) | (last[:, :-2] == last[:, 2:])
        return np.concatenate([situations(states, actions), repeats], 1)


def _widened(tokens: Tokens, labels: Bytes) -> list[np.ndarray]:
    """With room for every token, and without their histories, which the model does not read."""
    count, width = labels.shape
    words = np.zeros((count, MAX_TOKENS, 1), np.int64)
    choices, all_labels = np.zeros((2, count, MAX_TOKENS), np.uint8)
    words[:, :width], choices[:, :width] = tokens.words[..., :1], tokens.choices
    all_labels[:, :width] = labels
    return [words, choices, all_labels]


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
    history = _History(len(dialogues))
    seen = np.zeros((len(owners), SITUATION + REPEATS), np.float32)
    for now in (numbers == number for number in range(replies.max())):
        seen[now] = history.situations(
            owners[now], numbers[now], turns.state[now], turns.action[now]
        )
    # Where the system opens, its first reply follows no turn of the user's.
    kept = numbers >= (replies - said.lengths)[owners]
    outcomes = seen[kept], turns.reward[kept], turns.carry[kept] == 0
    return Lessons(*_widened(said.tokens, said.labels), *outcomes)


class _Witness:
    """A user, with a record of what each row last saw and said."""

    def __init__(self, user: Player, rows: int) -> None:
        self._user = prompted(user)
        self._tokeniser: Any = None
        self.batch_size = self._user.batch_size
        nothing = np.zeros((rows, 0), np.uint8)
        self.last = _widened(Tokens(np.zeros((rows, 0, 1), np.int64), nothing), nothing)

    def reset(self, side: Side, rows: Ints) -> None:
        self._tokeniser = self._tokeniser or Tokeniser(side)
        self._tokeniser.reset(rows)
        self._user.reset(side, rows)

    def act(self, side: Side, rows: Ints) -> None:
        tokens = self._tokeniser.read(rows)
        self._user.act(side, rows)
        labels = np.zeros_like(tokens.choices)
        label_choices(side.views, self._tokeniser.recalls, rows, labels)
        for column, array in zip(self.last, _widened(tokens, labels), strict=True):
            column[rows] = array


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
        self._witness, self._history, self._lessons = _Witness(user, rows), _History(rows), lessons
        super().__init__(conditions, self._witness, repertoire, rows, start)

    def answer(self, rows: Ints, states: np.ndarray, actions: Ints) -> Answer:
        words, choices, labels = (column[rows] for column in self._witness.last)
        seen = self._history.situations(rows, self.side.turns[rows], states, actions)
        answer = super().answer(rows, states, actions)
        self._lessons.add(Lessons(words, choices, labels, seen, *answer))
        return answer


class ImaginedUser:
    """The model speaks, pays and hangs up. The engine lends goals, the tracker and the table.

    Neither the judge's verdict nor the engine's rule of patience plays any part.
    """

    def __init__(
        self,
        conditions: Conditions,
        model: WorldModel,
        repertoire: Repertoire,
        rows: int,
        random: np.random.Generator,
    ) -> None:
        noise = 0.0 if conditions.channel else conditions.noise  # plans are made in acts
        conditions = replace(conditions, channel=None, noise=noise)
        self._arena = Arena(conditions, Absent(), Absent(), rows=rows, capacity=rows)
        self._arena.job.next = self._arena.job.stop = int(random.integers(1 << 56, 1 << 57))
        self._model, self._repertoire, self._random = model, repertoire, random
        self._tokeniser, self.side = Tokeniser(self._arena.users), self._arena.systems
        self._device, self._history = model.speaker.hint.device, _History(rows)
        self._summaries = np.zeros((rows, model.speaker.hint.shape[1]), np.float32)

    def waves(self, count: int) -> Iterator[Ints]:
        arena, most = self._arena, len(self.side.views)
        for played in range(0, count, most):
            arena.job.stop += min(most, count - played)
            arena.advance()
            self._tokeniser.reset(rows := arena.users.to_speak())
            arena.users.views["patience"][rows] = _ENDLESS
            self._speak(rows)
            yield self.side.to_speak()

    @torch.inference_mode()
    def answer(self, rows: Ints, states: np.ndarray, actions: Ints) -> Answer:
        seen = self._history.situations(rows, self.side.turns[rows], states, actions)
        inputs = self._summaries[rows], seen
        forecast = self._model.forecast(*(torch.from_numpy(x).to(self._device) for x in inputs))
        ending, rewards = (each.numpy(force=True) for each in forecast)
        respond(self.side, rows, *self._repertoire.spell(self.side, rows, actions))
        self._arena.advance()
        users = self._arena.users
        going = (users.status[rows] == TO_SPEAK) & (self._random.random(len(rows)) > ending)
        users.status[rows[~going]] = ERRORED  # which clears the row
        self._speak(rows[going])
        ended = self.side.status[rows] != TO_SPEAK
        cut_off = self._arena.referees["ending"][rows] == OUT_OF_TURNS  # no end that it foresaw
        return np.where(ended & ~cut_off, rewards[:, 1], rewards[:, 0]), ended

    @torch.inference_mode()
    def _speak(self, rows: Ints) -> None:
        if len(rows):
            users, speaker = self._arena.users, self._model.speaker
            inputs = Inputs(self._tokeniser.read(rows), self._device)
            logits, summary = speaker.read(inputs, inputs.hints @ speaker.hint)
            self._summaries[rows] = summary.numpy(force=True)
            scores = inputs.padded(logits.T).numpy(force=True)
            speak_choices(users.world, users.views, self._tokeniser.recalls, rows, scores, False)
        self._arena.advance()
