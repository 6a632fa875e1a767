"""Many dialogues as one environment, which steps a turn at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from duologue.engine.arena import Arena
from duologue.engine.codes import NOTHING, PASS, UNDECIDED
from duologue.engine.conditions import Conditions
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, TURN_REWARD
from duologue.engine.observing import INSIGHTS, Observation, appraise, join, observe, respond
from duologue.engine.players import Absent, Player
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.learn.learner import Rewarded, Step

Floats = NDArray[np.float32]


class Feedback(NamedTuple):
    reward: Floats
    """The judge's, unless the conditions bring another."""
    progress: Floats
    """The change in how much of the goal is honestly met."""
    ended: NDArray[np.bool_]
    outcome: Ints
    """Like `cause`, for the rows that ended."""
    cause: Ints


class Dialogues:
    """An `Absent` player's seat is the learner's. A row that ends begins anew in the same step.

    Rows are shared evenly among the users. Dialogues are numbered from `start`.
    Under a reward that has no judge in it, progress, insights, outcomes and causes are all blank.
    """

    def __init__(
        self, conditions: Conditions, users: Sequence[Player], system: Player, rows: int, start: int
    ) -> None:
        catalog, share = conditions.codec.catalog, -(-rows // len(users))
        capacity = share * (catalog.domain.max_turns + 1)  # no two rows' results can collide
        absent = [isinstance(player, Absent) for player in (system, *users)]
        for_system = conditions.training and absent[0] and not any(absent[1:])
        reward = conditions.reward if isinstance(conditions, Rewarded) and for_system else None
        self._judge_weight = reward.judge_weight if reward else 1.0
        self._record = bool(reward and reward.reads_transcripts)
        self._world, self._rows, self.arenas = catalog.world, np.arange(share), []
        for index, user in enumerate(users):
            arena = Arena(
                conditions, user, system, rows=share, capacity=capacity, record=self._record
            )
            arena.job.next, arena.job.stop = (index << 48) + start, (index + 1) << 48
            self.arenas.append(arena)
        self._tally, self._playing = Step(), np.ones(share * len(users), np.bool_)
        self._begin_turn()
        self._account = reward.open([arena.systems for arena in self.arenas]) if reward else None

    def observe(self) -> Observation:
        return join([observe(arena.systems, self._rows) for arena in self.arenas])

    def reply(self, main: Ints, moves: Ints, rows: Ints | None = None) -> None:
        """Speak for the system in every row or, with one user, in `rows`. The rest sit out."""
        if rows is not None:
            (arena,), self._playing = self.arenas, np.isin(self._rows, rows, kind="table")
            respond(arena.systems, rows, main, moves)
            return
        self._playing[:] = True
        parts = (np.split(each, len(self.arenas)) for each in (main, moves))
        for arena, *reply in zip(self.arenas, *parts, strict=True):
            respond(arena.systems, self._rows, *reply)

    def end_turn(self) -> Feedback:
        """Play on until every row waits for the learner again."""
        numbers, before = self._numbers, self.insights[:, 0]
        if self._account:
            for arena in self.arenas:
                arena.prompt(arena.systems)  # a reply of words alone has no acts until it is read
            self._account.note_replies()
        self._begin_turn()
        ends = [new != old for new, old in zip(self._numbers, numbers, strict=True)]

        def final(*path: str) -> Any:
            parts = []
            for arena, old, over in zip(self.arenas, numbers, ends, strict=True):
                results = arena.batch.results
                for field in path:
                    results = results[field]
                parts.append(results[old[over] % len(results)])
            return np.concatenate(parts)

        ended, outcome = np.concatenate(ends), final("outcome")
        reward = self._playing * np.float32(TURN_REWARD)
        reward[ended] += np.where(outcome == PASS, PASS_REWARD, FAIL_REWARD)
        after = self.insights[:, 0].copy()
        after[ended] = final("progress") * final("honest")
        passes, turns = int((outcome == PASS).sum()), int(final("turns").sum())
        self._tally.add(Step(int(self._playing.sum()), len(outcome), passes, turns))
        cause = final("fault", "cause")
        if self._account:
            finished = zip(self.arenas, numbers, ends, strict=True) if self._record else ()
            played = [arena.played(old[over]) for arena, old, over in finished if over.any()]
            transcripts = [dialogue for each in played for dialogue in each]
            reward = self._account.pay(np.flatnonzero(self._playing), ended, reward, transcripts)
        if not self._judge_weight:
            outcome, cause = np.full_like(outcome, UNDECIDED), np.full_like(cause, NOTHING)
        progress = (after - before) * np.float32(self._judge_weight)
        return Feedback(reward, progress, ended, outcome, cause)

    def take_tally(self) -> Step:
        tally, self._tally = self._tally, Step()
        return tally

    def _begin_turn(self) -> None:
        for arena in self.arenas:
            arena.advance()
            while arena.prompt(arena.users) | arena.prompt(arena.systems):
                arena.advance()
                for role, side in (("user", arena.users), ("system", arena.systems)):
                    if len(side.errors) > 100 + arena.job.finished // 2:
                        raise InputError(
                            f"the {role} keeps failing: {side.errors[min(side.errors)]}"
                        )
        self._numbers = [arena.systems.numbers.copy() for arena in self.arenas]
        self.insights = (
            np.concatenate([appraise(self._world, each.batch) for each in self.arenas])
            if self._judge_weight
            else np.zeros((len(self._playing), INSIGHTS), np.float32)
        )
        """What the judge knows of each row, for a critic."""
