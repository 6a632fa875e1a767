"""The rule system as a form: one question at a time, always in the domain's order."""

from duologue.agents.settings import Compiled
from duologue.agents.systems.rule import decide
from duologue.engine.bits import bit, first
from duologue.engine.codes import NOTHING
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import MAKE_OFFER, NO_MOVE, perform
from duologue.engine.records import Bytes
from duologue.engine.views import SystemView
from duologue.engine.world import World

_CONFIRM_BELOW = 0.3


@agent_kernel
def speak(world: World, view: SystemView, memory: Bytes) -> bool:
    main, inform, request, confirm, select = decide(world.schema, view, _CONFIRM_BELOW)
    if main == MAKE_OFFER and 2 * view.seat.turn < world.schema.max_turns:
        frame = view.frames[view.focus]
        service = world.schema.services[frame.service]
        unasked = service.tasks[frame.search].inputs & ~frame.best.slots & ~bit(service.name)
        if unasked and frame.offered == NOTHING and frame.match_count > 1 and not frame.requested:
            main, inform, request = NO_MOVE, 0, unasked
    perform(world, view, main, inform, first(request, 1), confirm, select)
    return True


FORM = Compiled(speak)
