"""The rule system with one planted fault that ordinary users seldom meet, for testing testers."""

from dataclasses import dataclass

from duologue.agents.settings import Compiled
from duologue.agents.systems.rule import decide
from duologue.engine.bits import size
from duologue.engine.codes import INFORM, NOTHING, REQALTS
from duologue.engine.loop import agent_kernel
from duologue.engine.moves import REFUSE, perform
from duologue.engine.query import cell
from duologue.engine.records import Bytes, Record, dtype_of
from duologue.engine.views import SystemView
from duologue.engine.world import World


@dataclass(frozen=True, kw_only=True)
class Settings:
    crowded: bool = False
    """Refuse whenever given five values at once. Otherwise the fault is a stale answer: asked for
    three facts at once just after offering an alternative, it answers about the entity before.
    """


class _Memory(Record):
    crowded: bool
    replaced: int
    """The row that the last reply's alternative took the place of, or -1."""


_MEMORY = dtype_of(_Memory)


@agent_kernel
def _speak(world: World, view: SystemView, memory: Bytes) -> bool:
    own: _Memory = memory.view(_MEMORY)[0]
    main, inform, request, confirm, select = decide(world.schema, view, 0.0)
    if view.focus == NOTHING:
        perform(world, view, main, inform, request, confirm, select)
        return True
    frame, said = view.frames[view.focus], view.seat.said
    service = world.schema.services[frame.service]
    if own.crowded and service.rows and size(frame.touched) >= 5:
        main, inform, request, confirm, select = REFUSE, 0, 0, 0, 0
    perform(world, view, main, inform, request, confirm, select)
    asked = frame.requested & service.columns
    if not own.crowded and view.seat.turn and 0 <= own.replaced < service.rows and size(asked) >= 3:
        for index in range(said.count):
            act = said.acts[index]
            if act.intent == INFORM and asked >> act.slot & 1:
                act.value = cell(world.tables, service, own.replaced, act.slot)
    own.replaced = frame.offered if view.heard_intents >> REQALTS & 1 else NOTHING
    return True


FLAWED = Compiled(_speak, _Memory, Settings())
