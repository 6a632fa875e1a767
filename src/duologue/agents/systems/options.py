"""A system of options: a top policy picks a subtask, and an inner one speaks until that stops."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.systems import actions, subtasks
from duologue.agents.systems.actions import Repertoire
from duologue.agents.systems.policy import PREFIX
from duologue.agents.systems.subtasks import CLOSING, KINDS, review, survey
from duologue.agents.systems.values import load_network
from duologue.domain.schema import Domain
from duologue.engine.observing import respond
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.nn.hardware import using_threads
from duologue.nn.values import QNetwork, Shape
from duologue.runs.folder import Run

TOP_PREFIX = "top."
_HINTS = 1 + KINDS
LAYOUT = actions.LAYOUT._replace(whole=_HINTS + actions.LAYOUT.whole)
"""Of the inner policy's state. It is told the kind of its subtask, and whether that is in focus."""


@contextmanager
def attending(side: Side, rows: Ints, chosen: Ints, repertoire: Repertoire) -> Iterator[np.ndarray]:
    """Turn each row's focus to its subtask's service, and give the inner policy's states."""
    focus, (topics, kinds) = side.views["focus"], np.divmod(chosen - 1, KINDS)
    before, going = focus[rows], chosen != CLOSING
    hints = np.stack([topics == before, *(kinds == kind for kind in range(KINDS))], 1)
    focus[rows] = np.where(going, topics, before)
    yield np.concatenate([hints & going[:, None], repertoire.look(side, rows)], 1)
    focus[rows] = before


class OptionPlayer:
    batch_size = 1024

    def __init__(self, top: QNetwork, inner: QNetwork, repertoire: Repertoire) -> None:
        self._top, self._inner, self._repertoire = top, inner, repertoire
        self._chosen: WeakKeyDictionary[Side, Ints] = WeakKeyDictionary()

    def reset(self, side: Side, rows: Ints) -> None:
        """The closing stops at once, so the top policy will choose."""
        self._chosen.setdefault(side, np.zeros(len(side.views), np.int64))[rows] = CLOSING

    def act(self, side: Side, rows: Ints) -> None:
        chosen, repertoire = self._chosen[side], self._repertoire
        with using_threads(1):
            if len(free := rows[review(side, rows, chosen[rows])[0]]):
                chosen[free] = self._top.best(survey(side, free))
            with attending(side, rows, chosen[rows], repertoire) as states:
                respond(side, rows, *repertoire.spell(side, rows, self._inner.best(states)))


def load(run: Run, domain: Domain, hardware: Hardware) -> OptionPlayer:
    return OptionPlayer(
        load_network(run, TOP_PREFIX, subtasks.LAYOUT, hardware),
        load_network(run, PREFIX, LAYOUT, hardware),
        Repertoire(domain, saved_settings(Shape, run).compound),
    )
