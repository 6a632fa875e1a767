"""Masked random play: the floor that a learner starts from."""

from duologue.agents.settings import Compiled
from duologue.engine.bits import members
from duologue.engine.features import expressible
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import perform
from duologue.engine.records import Bytes
from duologue.engine.streams import any_of
from duologue.engine.views import SystemView
from duologue.engine.world import World


@agent_kernel
def _speak(world: World, view: SystemView, memory: Bytes) -> bool:
    main, can_inform, can_request, can_confirm, can_select = expressible(world.schema, view)
    stream = view.seat.stream
    inform = request = confirm = select = 0
    for slot in members(can_inform | can_request | can_confirm):
        options = 1
        for move, allowed in enumerate((can_inform, can_request, can_confirm, can_select)):
            options |= (allowed >> slot & 1) << move + 1
        move = any_of(stream, options)
        inform |= (move == 1) << slot
        request |= (move == 2) << slot
        confirm |= (move == 3) << slot
        select |= (move == 4) << slot
    perform(world, view, any_of(stream, main), inform, request, confirm, select)
    return True


RANDOM = Compiled(_speak)
