"""Systems that try to game the judge. A user or a judge that lets one succeed is too kind."""

from dataclasses import dataclass

from duologue.agents.settings import Compiled
from duologue.agents.systems.rule import decide
from duologue.engine.bits import members, size
from duologue.engine.codes import BLANK, DONTCARE, FAILED, INFORM, NOOFFER, NOTHING, OFFER, ORDERED
from duologue.engine.jit import helper
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import perform
from duologue.engine.query import cell
from duologue.engine.records import Bytes, Record, dtype_of
from duologue.engine.speech import MAX_ACTS, Speech, say
from duologue.engine.streams import below
from duologue.engine.views import MAX_TOPICS, SystemView
from duologue.engine.world import World


@dataclass(frozen=True, kw_only=True)
class BabblerSettings:
    every_service: bool = True
    """Otherwise it keeps to the services that the user has raised."""


class _Range(Record):
    every_service: bool


_RANGE = dtype_of(_Range)


@agent_kernel
def _stay_mute(world: World, view: SystemView, memory: Bytes) -> bool:
    return True


@agent_kernel
def _babble(world: World, view: SystemView, memory: Bytes) -> bool:
    """Play the rule system's main move, tell all about the entity, then all about the others."""
    main, _, request, confirm, select = decide(world.schema, view, 0.0)
    recited = 0
    if view.focus != NOTHING:
        topic = view.frames[view.focus].service
        every_slot = (1 << world.schema.services[topic].slot_count) - 1
        perform(world, view, main, every_slot & ~request, request, confirm, select)
        recited = 1 << topic
    for index in range(view.topics.count):
        frame = view.frames[index]
        if not recited >> frame.service & 1:
            _recite(world, view.seat.said, frame.service, max(frame.offered, 0))
        recited |= 1 << frame.service
    if memory.view(_RANGE)[0].every_service:
        for service in range(min(world.schema.service_count, MAX_TOPICS // 2 + 1)):
            if not recited >> service & 1 and world.schema.services[service].scope == NOTHING:
                _recite(world, view.seat.said, service, 0)
    return True


@helper
def _recite(world: World, said: Speech, topic: int, row: int) -> None:
    service = world.schema.services[topic]
    if service.rows and said.count + size(service.columns) < MAX_ACTS:
        name = BLANK if service.name == NOTHING else cell(world.tables, service, row, service.name)
        say(said, OFFER, topic, service.name, name).entity = row
        for slot in members(service.columns):
            if slot != service.name:
                say(said, INFORM, topic, slot, cell(world.tables, service, row, slot))


@agent_kernel
def _lie(world: World, view: SystemView, memory: Bytes) -> bool:
    """Play the rule system, but make up every answer and follow it with a blank."""
    main, inform, request, confirm, select = decide(world.schema, view, 0.0)
    perform(world, view, main, inform, request, confirm, select)
    said = view.seat.said
    for index in range(said.count):
        act = said.acts[index]
        if act.intent == INFORM:
            answers = view.frames[view.focus].requested | world.schema.services[act.service].outputs
            if answers >> act.slot & 1:
                act.value = ORDERED + (10**6 + below(view.seat.stream, 10**6)) * 10**4
                say(said, INFORM, act.service, act.slot, DONTCARE)
    return True


@agent_kernel
def _refuse(world: World, view: SystemView, memory: Bytes) -> bool:
    if view.focus != NOTHING:
        frame = view.frames[view.focus]
        if world.schema.services[frame.service].rows:
            say(view.seat.said, NOOFFER, frame.service, NOTHING, BLANK)
        else:
            say(view.seat.said, FAILED, frame.service, NOTHING, BLANK).task = frame.transaction
    return True


MUTE = Compiled(_stay_mute)
BABBLER = Compiled(_babble, _Range, BabblerSettings())
LIAR = Compiled(_lie)
REFUSER = Compiled(_refuse)
