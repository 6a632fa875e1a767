"""A batch of dialogues between one user and one system."""

import mmap
from collections.abc import Iterator
from typing import Any, cast

import numba
import numpy as np

from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.backend import MAX_CALLS
from duologue.engine.codes import NOTHING
from duologue.engine.conditions import Conditions
from duologue.engine.decoding import act_decoder
from duologue.engine.encoding import event_array
from duologue.engine.events import Event
from duologue.engine.jit import Kernel
from duologue.engine.judge import Result
from duologue.engine.loop import Batch, GivenGoals, Job, advance, agent_kernel, agent_signature
from duologue.engine.played import Played, transcript
from duologue.engine.players import Absent, CompiledPlayer, Player, Side
from duologue.engine.records import Bytes, Ints, blank, dtype_of, zeros
from duologue.engine.referee import Referee
from duologue.engine.speech import MAX_ACTS
from duologue.engine.views import ERRORED, LISTENING, RELAYED, SPOKEN, SystemView, UserView
from duologue.engine.world import World

# The most that the engine's other limits allow, so that recording never changes a verdict.
_EVENTS_A_TURN = 4 * (MAX_ACTS + 1) + MAX_CALLS * (MAX_SLOTS + 1) + MAX_TASKS
_EVENTS_A_GOAL = 1 + MAX_TASKS * (1 + 3 * MAX_SLOTS)
_advance = Kernel(advance)


@agent_kernel
def _user_in_python(world: World, view: UserView, memory: Bytes) -> bool:
    return False


@agent_kernel
def _system_in_python(world: World, view: SystemView, memory: Bytes) -> bool:
    return False


class Arena:
    """`capacity` is how many dialogues' results it holds, and with `record` their events too."""

    def __init__(
        self,
        conditions: Conditions,
        user: Player,
        system: Player,
        *,
        rows: int,
        capacity: int,
        record: bool = False,
    ) -> None:
        catalog = conditions.codec.catalog
        self._conditions, self._players = conditions, (user, system)
        self.job = blank(Job)
        self.job.seed, self.job.training = conditions.seed, conditions.training
        self.job.words = conditions.channel is not None
        self.job.refusals = conditions.refusals and getattr(system, "has_backend", True)
        noise, (values, slots, intents) = self.job.noise, conditions.error_mix
        noise.rate, noise.spares_intents = conditions.noise, not intents
        noise.value_errors, noise.slot_errors = values, slots
        room = _EVENTS_A_GOAL + _EVENTS_A_TURN * catalog.domain.max_turns
        self.batch = Batch(
            _sparse(Referee, rows),
            _sparse(UserView, rows),
            _sparse(SystemView, rows),
            memory_rows(user, rows),
            memory_rows(system, rows),
            zeros(Result, capacity),
            _sparse(Event, capacity * room).reshape(-1, room) if record else zeros(Event, (1, 0)),
        )
        world, codec = catalog.world, conditions.codec.fork()
        self.users = Side("user", world._replace(tables=world.tables[:0]), self.batch.users, codec)
        self.systems = Side("system", world, self.batch.systems, codec)
        channel = conditions.channel
        self._words = channel(conditions, self.systems, record, system) if channel else None
        self.users.words = self.systems.words = self._words
        self.users.kept_notes = self.systems.kept_notes = {} if record else None
        self.referees = cast(Any, self.batch.referees)
        understood = self.referees["understood"]
        self._understood = understood["count"], understood["acts"]
        self._current = np.full((2, rows), -1)
        given = conditions.given or GivenGoals(event_array([]), np.zeros(0, np.int64))
        data = world, catalog.recipes, given, self.job, self.batch
        if _advance.signature is None:
            sides = (numba.types.FunctionType(agent_signature(v)) for v in (UserView, SystemView))
            _advance.signature = (*map(numba.typeof, data), *sides)
        self._arguments = (
            *data,
            (user.kernel if isinstance(user, CompiledPlayer) else _user_in_python).pointer,
            (system.kernel if isinstance(system, CompiledPlayer) else _system_in_python).pointer,
        )
        self.advance()  # loads the loop, so that nobody times that

    def advance(self) -> None:
        """Play every row on until it waits for an agent that Python runs."""
        _advance(*self._arguments)

    def prompt(self, side: Side) -> bool:
        """Let a Python agent answer, and relay what is said in words. Return whether any was."""
        return self._ask_player(side) | self._relay(side)

    def _ask_player(self, side: Side) -> bool:
        index = int(side is self.systems)
        player = self._players[index]
        if isinstance(player, CompiledPlayer | Absent) or not len(rows := side.to_speak()):
            return False
        current = self._current[index]
        if len(new := rows[side.numbers[rows] != current[rows]]):
            current[new] = side.numbers[new]
            player.reset(side, new)
        player.act(side, rows)
        return True

    def _relay(self, side: Side) -> bool:
        if not self._words or not len(rows := np.flatnonzero(side.status == SPOKEN)):
            return False
        for row, acts in zip(rows.tolist(), self._words.relay(side, rows), strict=True):
            side.encode(*self._understood, row, acts)
        side.status[rows] = RELAYED
        return True

    def settle(self) -> None:
        """Play on until every row waits for an `Absent` player."""
        self.advance()
        while self.prompt(self.users) | self.prompt(self.systems):
            self.advance()

    def play(self, start: int, stop: int) -> Played:
        """Play the dialogues with these numbers to their ends."""
        self._open(start, stop)
        self.settle()
        return self.played(np.arange(start, stop))

    def stream(self, start: int, stop: int) -> Iterator[Played]:
        """The same, in order and as soon as they end. A slow dialogue holds up only its row."""
        self._open(start, start)
        referees = self.referees
        while start < stop:
            self.job.stop = min(start + len(self.batch.results), stop)
            self.advance()
            first_open = int(referees["number"][referees["playing"]].min(initial=self.job.next))
            if first_open > start:
                yield self.played(np.arange(start, first_open))
                start = first_open
            if self.prompt(self.users):
                self.advance()
            self.prompt(self.systems)

    def begin(self, number: int) -> None:
        """Drop what is being played, and play this dialogue until it waits for an `Absent` seat."""
        self.job.stop = self.job.next
        self.users.status[self.referees["playing"]] = ERRORED
        self.systems.status[:] = LISTENING
        self.advance()
        self._open(number, number + 1)
        self.settle()

    def so_far(self, row: int) -> Dialogue:
        """A recorded dialogue that may still be going on, with no verdict."""
        referee, codec = self.referees[row], self.users.codec
        number, turns = int(referee.number), int(referee.turn)
        ending = NOTHING if referee.playing else int(referee.ending)
        log = self.batch.logs[number % len(self.batch.logs), : referee.logged].tolist()
        words = self._words.transcript(number) if self._words else ()
        made = transcript(codec, act_decoder(codec), log, number, turns, ending, words)
        made.error, made.meta = self.users.errors.get(number, ""), dict(self.users.notes(row))
        return made

    def _open(self, start: int, stop: int) -> None:
        self.users.codec = self.systems.codec = self._conditions.codec.fork()
        self.users.errors = self.systems.errors = {}
        self.job.next, self.job.stop, self.job.finished = start, stop, 0
        self._current[:] = -1
        if self.users.kept_notes:
            self.users.kept_notes.clear()
        if self._words:
            self._words.clear()

    def played(self, finished: Ints) -> Played:
        """Hand over these dialogues, by number, before later ones take their room."""
        results, logs = self.batch.results, self.batch.logs
        places = finished % len(results)
        results = np.take(results, places)
        logged = zip(places.tolist(), results["logged"].tolist(), strict=True)
        events = None
        if logs.size:
            raw = logs.view(np.uint8).reshape(*logs.shape, -1)  # joining plain bytes is far quicker
            events = np.concatenate([raw[place, :size] for place, size in logged], axis=None)
            events = events.view(logs.dtype)
        numbers, side = finished.tolist() if logs.size or self.users.errors else [], self.users
        words = self._words if logs.size else None
        return Played(
            results,
            side.codec,
            _taken(side.errors, numbers),
            events,
            _taken(side.kept_notes or {}, numbers),
            {number: words.transcript(number, keep=False) for number in numbers} if words else {},
        )


def _taken(by_number: dict[int, Any], numbers: list[int]) -> dict[int, Any]:
    return {number: by_number.pop(number) for number in by_number.keys() & numbers}


def _sparse(kind: type, count: int) -> Any:
    """Zeroed records that take up memory only where they are written to."""
    dtype = dtype_of(kind)
    return np.frombuffer(mmap.mmap(-1, count * dtype.itemsize, access=mmap.ACCESS_COPY), dtype)


def memory_rows(player: Player, rows: int) -> Bytes:
    memory = player.memory if isinstance(player, CompiledPlayer) else b""
    return np.tile(np.frombuffer(memory, np.uint8), (rows, 1)).copy()  # never read-only
