"""Judging finished dialogues, with the kernels that judge live ones."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from msgspec.structs import replace

from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import MAX_TURNS, Domain
from duologue.domain.verdicts import Cause, Ending
from duologue.engine.backend import new_call, take_effect
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.codes import CRASHED, GOODBYE, NOTHING, code
from duologue.engine.decoding import decode_verdict
from duologue.engine.encoding import EventFields, encode_goal, encode_turns, event_array
from duologue.engine.events import CALL, CALL_VALUE, USER_HEARD, USER_SAID, WORDED, Event, read_goal
from duologue.engine.jit import Kernel, helper
from duologue.engine.judge import Result, judge
from duologue.engine.listening import note_reply, note_user, seat_user
from duologue.engine.records import Ints, Rows, blank, zeros
from duologue.engine.referee import Referee
from duologue.engine.speech import MAX_ACTS, Speech, put, say
from duologue.engine.views import SystemView, UserView
from duologue.engine.world import World
from duologue.errors import InputError

_CHUNK = 256


def regrade(domain: Domain, dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """The same dialogues, each with the default judge's verdict."""
    catalog, remaining = Catalog(domain), iter(dialogues)
    state = blank(Referee), blank(UserView), blank(SystemView)
    while chunk := list(islice(remaining, _CHUNK)):
        codec, results = Codec(catalog), zeros(Result, len(chunk))
        log: list[EventFields] = []
        starts = []
        for dialogue in chunk:
            starts.append(len(log))
            log += _encode(codec, dialogue)
        results["turns"] = [len(dialogue.turns) for dialogue in chunk]
        results["ending"] = [
            NOTHING if each.ending is None else code(each.ending) for each in chunk
        ]
        _replay(catalog.world, event_array(log), np.array(starts), *state, results)
        faults = zip(results["outcome"].tolist(), results["fault"].tolist(), strict=True)
        for dialogue, (outcome, fault) in zip(chunk, faults, strict=True):
            verdict = decode_verdict(catalog, outcome, fault)
            if dialogue.ending == Ending.ERROR and not dialogue.error:
                verdict = replace(verdict, cause=Cause.OVERFLOW)
            yield replace(dialogue, verdict=verdict)


def _encode(codec: Codec, dialogue: Dialogue) -> list[EventFields]:
    try:
        if dialogue.goal is None:
            raise InputError("it has no goal to be judged against")
        if len(dialogue.turns) > MAX_TURNS:
            raise InputError(f"it has more than {MAX_TURNS} turns")
        return [
            *encode_goal(codec, dialogue.goal),
            *encode_turns(codec, dialogue, misreadings=True),
        ]
    except InputError as error:
        raise InputError(f"dialogue {dialogue.id}: {error}") from None


@Kernel
def _replay(
    world: World,
    events: Rows[Event],
    starts: Ints,
    referee: Referee,
    user: UserView,
    system: SystemView,
    results: Rows[Result],
) -> None:
    """Each result comes in with its dialogue's length and its recorded ending, if any."""
    backend = system.backend
    for number in range(len(starts)):
        result = results[number]
        stop = starts[number + 1] if number + 1 < len(starts) else len(events)
        index = read_goal(events, starts[number], referee.goal)
        seat_user(referee, user)
        backend.effect_count, backend.overflowed, referee.overflowed = 0, False, False
        for turn in range(result.turns):
            user.seat.said.count = system.seat.said.count = backend.call_count = 0
            referee.worded, referee.understood.count = False, 0
            while index < stop and events[index].turn == turn:
                if events[index].kind == WORDED:
                    referee.worded = True
                elif events[index].kind == USER_HEARD:
                    _load_act(events[index], referee.understood)
                else:
                    load_event(events[index], user, system)
                index += 1
            referee.overflowed |= max(user.seat.said.count, system.seat.said.count) > MAX_ACTS
            if referee.overflowed or (result.ending == CRASHED and turn + 1 == result.turns):
                break
            for call in range(backend.call_count):
                if backend.calls[call].ok:
                    take_effect(backend, backend.calls[call], turn)
            referee.ending = NOTHING
            note_user(world, referee, user)
            note_reply(world, referee, user, system.seat.said, backend)
            referee.overflowed |= backend.overflowed or user.topics.overflowed
        # Whoever ran out of patience or turns did so live; a transcript is not cut short here.
        referee.ending = GOODBYE if result.ending == NOTHING else result.ending
        if referee.overflowed:
            referee.ending = CRASHED
        judge(world, referee, user, backend, result)


@helper
def load_event(event: Event, user: UserView, system: SystemView) -> None:
    backend, service, task = system.backend, int(event.service), int(event.task)
    if event.kind == CALL:
        call = new_call(backend, service, task, int(event.entity), event.intent > 1)
        call.ok = event.intent & 1 == 1
    elif event.kind == CALL_VALUE:
        put(backend.calls[backend.call_count - 1].values, int(event.slot), event.value)
    else:
        _load_act(event, user.seat.said if event.kind == USER_SAID else system.seat.said)


@helper
def _load_act(event: Event, speech: Speech) -> None:
    act = say(speech, int(event.intent), int(event.service), int(event.slot), event.value)
    act.task, act.entity = int(event.task), event.entity
