"""What a task still needs, as far as its user can tell, and leaving when none needs more."""

from duologue.engine.bits import members
from duologue.engine.codes import BLANK, BYE, DONTCARE, NOTHING, THANK
from duologue.engine.jit import helper
from duologue.engine.speech import differences, say
from duologue.engine.views import UserView
from duologue.engine.world import ServiceSpec, satisfies


@helper
def open_items(service: ServiceSpec, view: UserView, position: int) -> tuple[int, int, bool]:
    """The slots to state, those to ask for, and whether an offer or a report answers the task."""
    wish = view.wishes[position]
    ground = view.grounds[wish.topic]
    task, values, told = service.tasks[wish.task], wish.values, ground.told
    if task.transaction and _is_behind_it(view, position):
        return 0, 0, True
    borne_out = 0
    for slot in members(values.slots & told.slots):
        if task.transaction:
            borne_out |= (told.of[slot] == values.of[slot]) << slot
        else:
            borne_out |= satisfies(service.slots[slot], told.of[slot], values.of[slot]) << slot
    wanted = 0
    for slot in members(values.slots):
        wanted |= (values.of[slot] != DONTCARE) << slot
    unstated = differences(values, ground.stated) & ~(borne_out & ~ground.stated.slots)
    to_state = wanted & (unstated | told.slots & ~borne_out)
    own = task.inputs if task.transaction else service.columns
    for slot in members(ground.stated.slots & own & ~values.slots):
        to_state |= (ground.stated.of[slot] != DONTCARE) << slot  # a first choice given up
    served = (ground.reported >> wish.task & 1) == 1 if task.transaction else ground.offered
    served &= not ground.unsettled & wanted & ~borne_out
    to_ask = wish.requests & ~told.slots
    if task.transaction and not served:
        to_ask = 0
    elif not task.transaction and not ground.offered and service.name != NOTHING:
        to_ask = to_ask if values.slots >> service.name & 1 else 1 << service.name
    return to_state, to_ask, served


@helper
def _is_behind_it(view: UserView, position: int) -> bool:
    """Whether it has gone on from this transaction to another, which may use the same slots."""
    wish = view.wishes[position]
    ground = view.grounds[wish.topic]
    for later in range(position + 1, view.wish_count):
        other = view.wishes[later]
        if other.service == wish.service and ground.wanted >> other.task & 1:
            return (ground.reported >> wish.task & 1) == 1
    return False


@helper
def say_goodbye(view: UserView) -> None:
    if not view.refused:
        say(view.seat.said, THANK, NOTHING, NOTHING, BLANK)
    say(view.seat.said, BYE, NOTHING, NOTHING, BLANK)
