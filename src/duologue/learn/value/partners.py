"""Playing an exact number of whole dialogues with a user, real or imagined."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from duologue.agents.systems.actions import Repertoire
from duologue.engine.conditions import Conditions
from duologue.engine.judge import PASS_REWARD
from duologue.engine.players import Absent, Player, Side
from duologue.engine.records import Ints
from duologue.learn.rollout import Dialogues
from duologue.learn.value.replay import Transitions, joined

Answer = tuple[np.ndarray, NDArray[np.bool_]]
"""The rewards, in units of that for a pass, and which dialogues ended."""


class Partner(Protocol):
    side: Side
    """The system's."""

    def waves(self, count: int) -> Iterator[Ints]:
        """Rows whose dialogues have just opened, until there have been `count`."""

    def answer(self, rows: Ints, states: np.ndarray, actions: Ints) -> Answer: ...


class RealUser:
    def __init__(
        self, conditions: Conditions, user: Player, repertoire: Repertoire, rows: int, start: int
    ) -> None:
        self.dialogues = Dialogues(conditions, [user], Absent(), rows, start)
        self.side, self._repertoire = self.dialogues.arenas[0].systems, repertoire

    def waves(self, count: int) -> Iterator[Ints]:
        rows = len(self.side.views)
        return (np.arange(min(rows, count - played)) for played in range(0, count, rows))

    def answer(self, rows: Ints, states: np.ndarray, actions: Ints) -> Answer:
        self.speak(rows, actions)
        return self.listen(rows)

    def speak(self, rows: Ints, actions: Ints) -> None:
        self.dialogues.reply(*self._repertoire.spell(self.side, rows, actions), rows)

    def listen(self, rows: Ints) -> Answer:
        feedback = self.dialogues.end_turn()
        return feedback.reward[rows] / np.float32(PASS_REWARD), feedback.ended[rows]


def converse(
    partner: Partner,
    repertoire: Repertoire,
    count: int,
    choose: Callable[[np.ndarray], Ints] | None,
    discount: float,
) -> Transitions:
    """With nothing to choose the actions, they are the rule system's, and are there to imitate."""
    side, steps = partner.side, []
    for rows in partner.waves(count):
        states = repertoire.look(side, rows)
        while len(rows):
            actions = choose(states) if choose else repertoire.advice(side, rows)
            rewards, ended = partner.answer(rows, states, actions)
            after, carry = repertoire.look(side, rows), np.float32(discount) * ~ended
            shown = np.full(len(rows), choose is None)
            steps.append(Transitions(states, actions, rewards, carry, after, shown))
            rows, states = rows[~ended], after[~ended]
    return joined(steps)
