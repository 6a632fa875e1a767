"""A user that has one entity in mind, and deals with one guess or one question a turn."""

from duologue.engine.bits import bit, first, members
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    CONFIRM,
    DONTCARE,
    INFORM,
    NEGATE,
    NOOFFER,
    NOTHING,
    OFFER,
    REQALTS,
    REQUEST,
    SELECT,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.speech import get, say
from duologue.engine.views import UserView, Wish
from duologue.engine.world import Schema, ServiceSpec, satisfies


@helper
def keep_secret(schema: Schema, view: UserView, wish: Wish, new: bool) -> bool:
    """Speak, and return True, unless the entity has been found and all is told of it."""
    service, ground = schema.services[wish.service], view.grounds[wish.topic]
    said, heard, told = view.seat.said, view.seat.heard, ground.told
    wrong = 0
    for slot in members(wish.values.slots & told.slots):
        wrong |= (not satisfies(service.slots[slot], told.of[slot], wish.values.of[slot])) << slot
    guessed = wrong & ground.fresh != 0
    for index in range(heard.count):
        guessed |= heard.acts[index].intent == OFFER and heard.acts[index].service == wish.service

    if ground.offered and not wrong and not new:
        to_ask = (_telling_slots(service, wish) | wish.requests) & ~told.slots
        for slot in members(first(to_ask, schema.acts_per_turn)):
            say(said, REQUEST, wish.service, slot, BLANK)
        return to_ask != 0
    if guessed and not new:
        say(said, REQALTS, wish.service, NOTHING, BLANK)
    elif new or not _answer(service, view, wish):
        say(said, WANT, wish.service, NOTHING, BLANK).task = wish.task
        if ground.offered:
            say(said, REQALTS, wish.service, NOTHING, BLANK)
    return True


@helper
def _telling_slots(service: ServiceSpec, wish: Wish) -> int:
    """What it must hear to be sure of a guess: the name if no two rows share one, or else all."""
    name = wish.values.slots & bit(service.name)
    unique = name and service.slots[service.name].distinct_count == service.rows
    return name if unique else wish.values.slots


@helper
def _answer(service: ServiceSpec, view: UserView, wish: Wish) -> bool:
    """Answer the first question, or put a refusal's misheard value right. It gives no name."""
    said, heard = view.seat.said, view.seat.heard
    for index in range(heard.count):
        act = heard.acts[index]
        if act.service != wish.service or not service.columns & bit(act.slot):
            continue
        value = DONTCARE if act.slot == service.name else get(wish.values, act.slot) or DONTCARE
        asks, misheard = act.intent == REQUEST or act.intent == SELECT, act.value != value
        if act.intent == CONFIRM and value != DONTCARE:
            say(said, NEGATE if misheard else AFFIRM, act.service, act.slot, act.value)
        if asks or (misheard and (act.intent == CONFIRM or act.intent == NOOFFER)):
            say(said, INFORM, act.service, act.slot, value)
        if said.count:
            return True
    return False
