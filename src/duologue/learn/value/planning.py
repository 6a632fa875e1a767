"""Playing against the world model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from duologue.agents.systems.actions import Repertoire
from duologue.agents.users.choices import speak_choices
from duologue.agents.users.neural import Inputs
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.world_model import WorldModel
from duologue.engine.arena import Arena
from duologue.engine.codes import OUT_OF_TURNS
from duologue.engine.conditions import Conditions
from duologue.engine.observing import respond
from duologue.engine.players import Absent
from duologue.engine.records import Ints
from duologue.engine.views import ERRORED, TO_SPEAK
from duologue.learn.value.partners import Answer
from duologue.learn.value.world import History

_ENDLESS = 1 << 30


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
        self._device, self._history = model.speaker.hint.device, History(rows)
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
