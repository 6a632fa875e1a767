"""The groups that success is given for: a dialogue's `meta["groups"]`, and its goal's type."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from duologue.agents.users.agenda import AGENDA, Mind
from duologue.domain.dialogues import Dialogue
from duologue.domain.goals import Goal
from duologue.engine.arena import Arena
from duologue.engine.conditions import Conditions
from duologue.engine.players import Absent, CompiledPlayer, Player
from duologue.engine.records import dtype_of

_BLOCK = 256


def noted_groups(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
    """Each dimension has a name, or a list of them."""
    noted = dialogue.meta.get("groups")
    for dimension, names in noted.items() if isinstance(noted, dict) else ():
        for name in names if isinstance(names, list) else [names]:
            yield dimension, str(name)


def goal_types(goal: Goal) -> Iterator[str]:
    """
    >>> from duologue import GoalTask
    >>> list(goal_types(Goal((GoalTask("inn", "find", first={"a": "b"}), GoalTask("inn", "book")))))
    ['find, book', 'needs a fallback']
    """
    yield ", ".join(dict.fromkeys(task.task for task in goal.tasks))
    if len({task.service for task in goal.tasks}) > 1:
        yield "several services"
    if any(task.first for task in goal.tasks):
        yield "needs a fallback"


class Personas:
    """Names the traits that `agenda:mixed` draws, after the personas that have them."""

    def __init__(self, conditions: Conditions, user: Player) -> None:
        self._conditions, self._user = replace(conditions, channel=None), user
        self.vary = False
        if isinstance(user, CompiledPlayer) and user.kernel is AGENDA.kernel:
            self.vary = bool(np.frombuffer(user.memory, dtype_of(Mind))["mixed"][0])
        self._minds = lru_cache(2)(self._draw)

    def of(self, number: int) -> list[str]:
        mind = self._minds(number // _BLOCK)[number % _BLOCK]
        traits = {
            "terse": mind["initiative"] <= 2,
            "talkative": mind["initiative"] >= 5,
            "impatient": mind["patience"] <= 2,
            "fickle": mind["change_mind"] >= 1 / 3,
            "methodical": mind["change_mind"] < 1 / 6 and not mind["shuffle"],
        }
        return [name for name, holds in traits.items() if holds] or ["average"]

    def _draw(self, block: int) -> Any:
        """The user makes up its mind as it first speaks, whoever the system is."""
        arena = Arena(self._conditions, self._user, Absent(), rows=_BLOCK, capacity=_BLOCK)
        arena.job.next, arena.job.stop = block * _BLOCK, (block + 1) * _BLOCK
        arena.advance()
        return arena.batch.user_memory.view(dtype_of(Mind))[:, 0]
