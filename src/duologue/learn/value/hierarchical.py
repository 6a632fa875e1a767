"""Hierarchical Q-learning for composite tasks (Peng et al. 2017).

The top policy learns from the dialogue's reward, summed over each option. The inner policy learns
from an internal critic, which pays for each subtask as the judge pays for a dialogue.
"""

import numpy as np

from duologue.agents.systems import options, subtasks
from duologue.agents.systems.options import TOP_PREFIX, OptionPlayer, attending
from duologue.agents.systems.policy import PREFIX
from duologue.agents.systems.subtasks import CLOSING, at_hand, review, survey
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, TURN_REWARD
from duologue.engine.players import Player
from duologue.engine.records import Ints
from duologue.learn.learner import Setup
from duologue.learn.value.epochs import Epochs, Settings
from duologue.learn.value.partners import RealUser
from duologue.learn.value.replay import Transitions, taken
from duologue.runs.folder import Run


class Hierarchical(Epochs):
    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        super().__init__(setup, settings, init)
        self.top = self.enlist(TOP_PREFIX, subtasks.LAYOUT)
        self.inner = self.enlist(PREFIX, options.LAYOUT)

    def play(self, user: RealUser, count: int, warming: bool) -> None:
        for rows in user.waves(count):
            running = self.start_options(survey(user.side, rows), warming)
            while len(rows):
                stopped, ended = self.play_turn(user, rows, running, warming)
                if stopped.any():
                    running.after[stopped] = after = survey(user.side, rows[stopped])
                    self.top.replay.add(taken(running, stopped))
                    for old, new in zip(running, self.start_options(after, warming), strict=True):
                        old[stopped] = new
                rows, running = rows[~ended], taken(running, ~ended)

    def start_options(self, states: np.ndarray, warming: bool) -> Transitions:
        """Their rewards and discounts are gathered as they run."""
        chosen = at_hand(states) if warming else self.top.explore(states)
        nothing, shown = np.zeros(len(states), np.float32), np.full(len(states), warming)
        return Transitions(states, chosen, nothing, nothing + 1, np.zeros_like(states), shown)

    def play_turn(
        self, user: RealUser, rows: Ints, running: Transitions, warming: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return which options have stopped, and which dialogues have ended."""
        side, chosen, discount = user.side, running.action, np.float32(self.settings.discount)
        with attending(side, rows, chosen, self.repertoire) as states:
            actions = self.repertoire.advice(side, rows) if warming else self.inner.explore(states)
            user.speak(rows, actions)
        rewards, ended = user.listen(rows)
        running.reward[:] += running.carry * rewards
        running.carry[:] *= discount * ~ended

        stopped, met = review(side, rows, chosen)
        stopped, met = stopped | ended, met & ~ended  # an ended row already holds a new dialogue
        earned = (TURN_REWARD + stopped * np.where(met, PASS_REWARD, FAIL_REWARD)) / PASS_REWARD
        earned = np.where(chosen == CLOSING, rewards, earned.astype(np.float32))
        with attending(side, rows, np.where(stopped, CLOSING, chosen), self.repertoire) as after:
            turns = Transitions(states, actions, earned, discount * ~stopped, after, running.shown)
        self.inner.replay.add(turns)
        return stopped, ended

    def learn(self) -> dict[str, float]:
        return {"top_q_error": self.top.learn(), "q_error": self.inner.learn()}

    def player(self) -> Player:
        return OptionPlayer(self.top.target, self.inner.target, self.repertoire)
