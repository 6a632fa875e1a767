"""The system's side of many dialogues, as one environment that steps a turn at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.engine.arena import Arena
from duologue.engine.codes import PASS
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, TURN_REWARD
from duologue.engine.observing import Observation, appraise, join, observe, respond
from duologue.engine.players import Absent
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.learn.learner import Setup, Step

Floats = NDArray[np.float32]


class Feedback(NamedTuple):
    reward: Floats
    """The judge's."""
    progress: Floats
    """The change in how much of the goal is honestly met."""
    ended: NDArray[np.bool_]


class Dialogues:
    """Rows are shared evenly among the users. One that ends begins anew within the same step."""

    def __init__(self, setup: Setup, rows: int) -> None:
        catalog, share = setup.conditions.codec.catalog, -(-rows // len(setup.users))
        capacity = share * (catalog.domain.max_turns + 1)  # no two rows' results can collide
        self._world, self._rows = catalog.world, np.arange(share)
        self.arenas = []
        for index, user in enumerate(setup.users):
            arena = Arena(setup.conditions, user.player, Absent(), rows=share, capacity=capacity)
            arena.job.next, arena.job.stop = (index << 48) + setup.start, (index + 1) << 48
            self.arenas.append(arena)
        self.tally = Step()
        self._play_users()

    def observe(self) -> Observation:
        return join([observe(arena.systems, self._rows) for arena in self.arenas])

    def step(self, main: Ints, moves: Ints) -> Feedback:
        """Reply in every row."""
        count = len(self.arenas)
        for arena, *reply in zip(
            self.arenas, np.split(main, count), np.split(moves, count), strict=True
        ):
            respond(arena.systems, self._rows, *reply)
        return self.advance()

    def advance(self) -> Feedback:
        """Let the users answer the replies that have been given."""
        numbers, before = (
            [arena.systems.numbers.copy() for arena in self.arenas],
            self.insights[:, 0],
        )
        self._play_users()
        ends = [
            arena.systems.numbers != old for arena, old in zip(self.arenas, numbers, strict=True)
        ]
        places = [
            (arena.batch.results, old[ended] % len(arena.batch.results))
            for arena, old, ended in zip(self.arenas, numbers, ends, strict=True)
        ]

        def final(field: str) -> Any:
            return np.concatenate([results[field][place] for results, place in places])

        ended, passed = np.concatenate(ends), final("outcome") == PASS
        reward = np.full(len(ended), TURN_REWARD, np.float32)
        reward[ended] += np.where(passed, PASS_REWARD, FAIL_REWARD)
        after = self.insights[:, 0].copy()
        after[ended] = final("progress") * final("honest")
        self.tally.add(Step(len(ended), len(passed), int(passed.sum()), int(final("turns").sum())))
        return Feedback(reward, after - before, ended)

    def take_tally(self) -> Step:
        tally, self.tally = self.tally, Step()
        return tally

    def _play_users(self) -> None:
        for arena in self.arenas:
            arena.advance()
            while len(arena.prompt(arena.users)):
                arena.advance()
                errors = arena.users.errors
                if len(errors) > 100 + arena.job.finished // 10:
                    raise InputError(f"the user keeps failing: {errors[min(errors)]}")
        self.insights = np.concatenate([appraise(self._world, each.batch) for each in self.arenas])
        """What the judge knows of each row, for a critic."""
