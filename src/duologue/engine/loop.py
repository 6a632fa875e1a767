"""The turn loop. Each row plays on, dialogue after dialogue, until it must wait for an agent."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_type_hints

import numba
from numba import types

from duologue.engine.bits import members
from duologue.engine.codes import BLANK, CRASHED, NOTHING
from duologue.engine.events import (
    RELAXED,
    SYSTEM_HEARD,
    SYSTEM_SAID,
    USER_HEARD,
    USER_SAID,
    Event,
    log_calls,
    log_event,
    log_goal,
    log_speech,
    read_goal,
)
from duologue.engine.goals import Recipes, draw_goal
from duologue.engine.jit import Kernel, helper
from duologue.engine.judge import judge
from duologue.engine.listening import note_reply, note_user, seat_user
from duologue.engine.noise import Noise, mishear
from duologue.engine.records import Bytes, Ints, Record, Rows, dtype_of
from duologue.engine.referee import Referee
from duologue.engine.speech import MAX_ACTS, assign, repeat
from duologue.engine.streams import (
    GOAL_STREAM,
    NOISE_STREAM,
    SERVICE_STREAM,
    SYSTEM_STREAM,
    USER_STREAM,
    stream_key,
)
from duologue.engine.tracker import track_system, track_user
from duologue.engine.views import (
    ERRORED,
    LISTENING,
    RELAYED,
    SPOKEN,
    TO_SPEAK,
    Seat,
    SystemView,
    UserView,
)
from duologue.engine.world import Schema, World

UserKernel = Callable[[World, UserView, Bytes], bool]
SystemKernel = Callable[[World, SystemView, Bytes], bool]


class Job(Record):
    seed: int
    noise: Noise
    words: bool
    refusals: bool
    training: bool
    next: int
    stop: int
    finished: int


class Batch(NamedTuple):
    """Results and logs are indexed by dialogue number, modulo their length; the rest by row."""

    referees: Rows[Referee]
    users: Rows[UserView]
    systems: Rows[SystemView]
    user_memory: Any
    system_memory: Any
    results: Any
    logs: Any


class GivenGoals(NamedTuple):
    events: Rows[Event]
    starts: Ints


def advance(
    world: World,
    recipes: Recipes,
    given: GivenGoals,
    job: Job,
    batch: Batch,
    play_user: UserKernel,
    play_system: SystemKernel,
) -> None:
    """An agent's kernel speaks and returns True, or returns False to be answered for in Python."""
    tableless = World(world.schema, world.pools, world.tables[:0])
    ready = RELAYED if job.words else SPOKEN
    for row in range(len(batch.referees)):
        referee, user, system = batch.referees[row], batch.users[row], batch.systems[row]
        while referee.playing or job.next < job.stop:
            if not referee.playing:
                _begin(world, recipes, given, job, referee, user, system)
            log = batch.logs[referee.number % len(batch.logs)]
            if len(log) and not referee.logged:
                log_goal(log, referee)

            if user.seat.status == TO_SPEAK and play_user(tableless, user, batch.user_memory[row]):
                user.seat.status = SPOKEN
            if user.seat.status == ready:
                _after_user(world, job.noise, referee, user, system, log)
            if system.seat.status == TO_SPEAK and play_system(
                world, system, batch.system_memory[row]
            ):
                system.seat.status = SPOKEN
            if system.seat.status == ready:
                _after_system(world, referee, user, system, log)
            elif _waits(system.seat) or _waits(user.seat):
                break

            referee.overflowed |= user.topics.overflowed | system.topics.overflowed
            referee.overflowed |= system.backend.overflowed
            if referee.overflowed or user.seat.status == ERRORED or system.seat.status == ERRORED:
                referee.ending, user.seat.status = CRASHED, LISTENING
            if referee.ending != NOTHING and user.seat.status == LISTENING:
                result = batch.results[referee.number % len(batch.results)]
                judge(world, referee, user, system.backend, result)
                referee.playing, system.seat.status = False, LISTENING
                job.finished += 1


@helper
def _waits(seat: Seat) -> bool:
    return seat.status == TO_SPEAK or seat.status == SPOKEN


@helper
def _begin(
    world: World,
    recipes: Recipes,
    given: GivenGoals,
    job: Job,
    referee: Referee,
    user: UserView,
    system: SystemView,
) -> None:
    number, seed = job.next, job.seed * 2 + job.training
    job.next += 1
    referee.playing, referee.number, referee.logged = True, number, 0
    referee.overlaps = referee.overflowed = False
    if len(given.starts):
        read_goal(given.events, given.starts[number % len(given.starts)], referee.goal)
    else:
        referee.stream.state = stream_key(seed, number, GOAL_STREAM)
        referee.overlaps = draw_goal(
            world, recipes, referee.goal, referee.query, referee.stream, job.training
        )
    for position in range(0 if job.refusals else referee.goal.count):
        task = referee.goal.tasks[position]
        if world.schema.services[task.service].tasks[task.task].transaction:
            task.first.slots = 0
    referee.worded = job.words
    referee.stream.state = stream_key(seed, number, NOISE_STREAM)
    user.seat.stream.state = stream_key(seed, number, USER_STREAM)
    system.seat.stream.state = stream_key(seed, number, SYSTEM_STREAM)
    system.backend.stream.state = stream_key(seed, number, SERVICE_STREAM)
    user.seat.number = system.seat.number = number
    seat_user(referee, user)
    _seat_system(world.schema, referee, system)
    _give_floor(user.seat, 0)


@helper
def _seat_system(schema: Schema, referee: Referee, system: SystemView) -> None:
    backend = system.backend
    system.scope, system.focus, system.doubt = referee.goal.scope, NOTHING, 0.0
    system.topics.count = system.said_intents = 0
    backend.call_count = backend.effect_count = backend.sold_out_count = 0
    system.topics.overflowed = backend.overflowed = False
    for position in range(referee.goal.count):
        task = referee.goal.tasks[position]
        if task.first.slots and schema.services[task.service].tasks[task.task].transaction:
            gone = backend.sold_out[backend.sold_out_count]
            backend.sold_out_count += 1
            gone.service, gone.task = task.service, task.task
            assign(gone.values, task.first)


@helper
def _give_floor(seat: Seat, turn: int) -> None:
    seat.status, seat.turn, seat.said.count = TO_SPEAK, turn, 0


@helper
def _after_user(
    world: World,
    noise: Noise,
    referee: Referee,
    user: UserView,
    system: SystemView,
    log: Rows[Event],
) -> None:
    said, heard = user.seat.said, system.seat.heard
    user.seat.status = LISTENING
    if referee.worded:
        heard.count = 0
        for index in range(referee.understood.count):
            repeat(heard, referee.understood.acts[index])
    else:
        mishear(world, said, heard, noise, referee.stream)
    if len(log):
        log_speech(log, referee, USER_SAID, said, referee.turn)
        log_speech(log, referee, SYSTEM_HEARD, heard, referee.turn)
    if max(said.count, heard.count) > MAX_ACTS:
        referee.overflowed = True
        return
    note_user(world, referee, user)
    track_user(world, system)
    system.backend.call_count = 0
    _give_floor(system.seat, referee.turn)


@helper
def _after_system(
    world: World, referee: Referee, user: UserView, system: SystemView, log: Rows[Event]
) -> None:
    said, turn, relaxed = system.seat.said, referee.turn, referee.relaxed
    system.seat.status = LISTENING
    if len(log):
        log_calls(log, referee, system.backend)
        log_speech(log, referee, SYSTEM_SAID, said, turn)
    if said.count > MAX_ACTS:
        referee.overflowed = True
        return
    track_system(world, system)
    note_reply(world, referee, user, said, system.backend)
    if len(log):
        log_speech(log, referee, USER_HEARD, user.seat.heard, turn)
        for position in members(referee.relaxed & ~relaxed):
            event = log_event(log, referee, RELAXED, NOTHING, BLANK)
            event.task, event.turn = position, turn
    if referee.ending == NOTHING:
        _give_floor(user.seat, referee.turn)


_WORLD = types.NamedTuple(
    [numba.from_dtype(dtype_of(Schema)), types.int64[::1], types.int64[::1]], World
)


def agent_signature(view: type[Record]) -> Any:
    return types.boolean(_WORLD, numba.from_dtype(dtype_of(view)), types.uint8[::1])


def agent_kernel(function: Callable[[World, Any, Bytes], bool]) -> Kernel[Any, bool]:
    """Compile a user or a system, as its second parameter's type says, for the loop to call."""
    view = list(get_type_hints(function).values())[1]
    return Kernel(function, agent_signature(view))
