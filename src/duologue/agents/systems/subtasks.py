"""A dialogue as subtasks: a search and a transaction for each service, and the closing.

All is read from the system's tracker, so the internal critic never sees the goal.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from duologue.engine.codes import BYE, FAILED, NOOFFER, NOTHING, THANK
from duologue.engine.features import DIALOGUE_FEATURES, SLOT_FEATURES, describe
from duologue.engine.jit import Kernel, helper
from duologue.engine.moves import is_settled
from duologue.engine.observing import widest_service
from duologue.engine.players import Side
from duologue.engine.records import Ints, Rows
from duologue.engine.views import MAX_TOPICS, SystemView
from duologue.engine.world import Schema
from duologue.nn.values import Layout, pack

CLOSING = 0
"""The other subtasks are numbered `1 + KINDS * topic + kind`."""
SEARCH, TRANSACTION = range(KINDS := 2)
_IN_FOCUS, _MET, _OPEN = DIALOGUE_FEATURES, DIALOGUE_FEATURES + 1, DIALOGUE_FEATURES + 1 + KINDS
LAYOUT = Layout(1, 1, _OPEN + KINDS, KINDS)
"""Of the top policy's state, whose items are the services spoken of."""


def survey(side: Side, rows: Ints) -> np.ndarray:
    """The top policy's states. A subtask is allowed if the state is in its start set."""
    topics = min(int(side.world.schema.service_count), MAX_TOPICS)
    closing = np.zeros((len(rows), 1), np.float32)
    services = np.zeros((len(rows), topics, LAYOUT.item), np.float32)
    unread = np.zeros((widest_service(side.world), SLOT_FEATURES), np.float32)
    _survey(side.world.schema, side.views, rows, closing, services, unread)
    return pack(closing, services)


def review(side: Side, rows: Ints, subtasks: Ints) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The internal critic, once the user has answered: which subtasks stop, and which are met."""
    stopped, met = np.zeros((2, len(rows)), np.bool_)
    _review(side.world.schema, side.views, rows, subtasks, stopped, met)
    return stopped, met


def at_hand(states: np.ndarray) -> Ints:
    """The first open subtask of the service that the user speaks of, as the rule system has it."""
    services = LAYOUT.items(states)
    flags = services[..., _OPEN:] * services[..., _IN_FOCUS, None]
    return pack(states[:, : LAYOUT.whole], flags).argmax(1)


@helper
def _is_met(schema: Schema, view: SystemView, topic: int, kind: int) -> bool:
    frame = view.frames[topic]
    service = schema.services[frame.service]
    if kind == TRANSACTION:
        return is_settled(service, view, frame, frame.offered) and not frame.requested
    unsuited = frame.offered == NOTHING or frame.conflicts != 0 or frame.wants_other
    return not unsuited and not frame.requested & service.columns


@helper
def _stops(schema: Schema, view: SystemView, topic: int, kind: int) -> bool:
    """The user has turned to another service, or from a met search to its transaction."""
    if view.focus != topic or view.heard_intents >> BYE & 1:
        return True
    frame = view.frames[topic]
    going_on = frame.transaction != NOTHING and frame.wanted >= 0.5
    return kind == SEARCH and going_on and _is_met(schema, view, topic, kind)


@Kernel
def _survey(
    schema: Schema, views: Rows[SystemView], rows: Ints, closing: Any, services: Any, unread: Any
) -> None:
    for index in range(len(rows)):
        view, out = views[rows[index]], services[index]
        focus, any_open = view.focus, False
        for topic in range(0 if view.heard_intents >> BYE & 1 else view.topics.count):
            view.focus = topic
            describe(schema, view, unread, out[topic])
            view.focus, out[topic, _IN_FOCUS] = focus, topic == focus
            frame = view.frames[topic]
            wanted = frame.search != NOTHING, frame.transaction != NOTHING and frame.wanted > 0
            for kind in range(KINDS):
                met = wanted[kind] and _is_met(schema, view, topic, kind)
                is_open = wanted[kind] and not (met and _stops(schema, view, topic, kind))
                out[topic, _MET + kind], out[topic, _OPEN + kind] = met, is_open
                any_open |= is_open
        closing[index, 0] = not any_open


@Kernel
def _review(
    schema: Schema, views: Rows[SystemView], rows: Ints, subtasks: Ints, stopped: Any, met: Any
) -> None:
    for index in range(len(rows)):
        view = views[rows[index]]
        topic, kind = divmod(subtasks[index] - 1, KINDS)
        stopped[index] = subtasks[index] == CLOSING or _stops(schema, view, topic, kind)
        refused = view.said_intents & (1 << NOOFFER | 1 << FAILED) != 0
        gave_up = refused and view.heard_intents & (1 << BYE | 1 << THANK) == 1 << BYE
        met[index] = subtasks[index] != CLOSING and _is_met(schema, view, topic, kind)
        met[index] &= not gave_up
