"""Reading a user's view as tokens."""

from typing import Any

import numpy as np

from duologue.agents.users.faithful import faithful_choices
from duologue.agents.users.needs import open_items
from duologue.agents.users.tokens import (
    ALL_STATED,
    ASK,
    ASKED,
    ASKED_FOR_MORE,
    BEGUN,
    CONFIRMED_RIGHTLY,
    CONFIRMED_WRONGLY,
    CONTRADICTED,
    CURRENT,
    ECHO,
    EXISTS,
    FINISHED,
    GOAL,
    HAS_VALUE,
    IN_TRANSACTION,
    INFORMED,
    IS_NAME,
    IS_REQUIRED,
    IS_TASK,
    IS_WANTED_FACT,
    JUST_RAISED,
    LEFT_TO_ASK,
    LEFT_TO_STATE,
    MAX_TOKENS,
    MISSTATED,
    NEXT,
    NO,
    OFFERED,
    ON_OFFER,
    OPENING,
    OUTSIDE_GOAL,
    PROPOSED,
    QUESTIONED,
    RANDOM,
    REFUSED,
    REFUSED_FOR,
    REPORTED,
    REQUESTED,
    SELECTED,
    SERVED,
    SERVICE_NUMBER,
    SERVICE_NUMBERS,
    SILENT,
    SLOT_NUMBER,
    SLOT_NUMBERS,
    STATED,
    SYSTEM_ON_TOPIC,
    TO_ASK,
    TO_STATE,
    TOLD,
    UNSETTLED,
    USER_ON_TOPIC,
    WAIVE,
    WAIVED,
    YES,
    Recall,
    Token,
    Tokens,
)
from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.bits import members, size
from duologue.engine.codes import (
    BLANK,
    CONFIRM,
    DONE,
    DONTCARE,
    FAILED,
    INFORM,
    NOOFFER,
    NOTHING,
    OFFER,
    PROPOSE,
    REQMORE,
    REQUEST,
    SELECT,
    UNKNOWN,
)
from duologue.engine.jit import Kernel, helper
from duologue.engine.players import Side
from duologue.engine.records import Ints, Rows, zeros
from duologue.engine.speech import get
from duologue.engine.streams import mix
from duologue.engine.views import Ground, UserView, topic_of
from duologue.engine.world import Schema, ServiceSpec, satisfies

_LOW = (1 << 32) - 1


@helper
def tokenise(schema: Schema, view: UserView, recall: Recall) -> None:
    recall.count, recall.overflowed = 0, False
    current = NOTHING
    for position in range(view.wish_count):
        wish = view.wishes[position]
        service, ground = schema.services[wish.service], view.grounds[wish.topic]
        task = service.tasks[wish.task]
        to_state, to_ask, served = open_items(service, view, position)
        finished = served and not to_state | to_ask
        if current == NOTHING and not finished:
            current = position
        own = task.inputs if task.transaction else service.columns
        shared = _service_flags(view, wish.topic) | task.transaction << IN_TRANSACTION
        shared |= (position == current) << CURRENT | finished << FINISHED | served << SERVED
        shared |= (current != NOTHING and position == current + 1) << NEXT
        shared |= (ground.wanted >> wish.task & 1 or ground.stated.slots & own != 0) << BEGUN
        shared |= (to_state == 0) << ALL_STATED
        shared |= (1 << min(size(to_state), 4)) - 1 << LEFT_TO_STATE
        shared |= (1 << min(size(to_ask), 3)) - 1 << LEFT_TO_ASK
        _add_task(view, recall, wish.topic, wish.task, shared)
        held = wish.values.slots | wish.requests | to_state | to_ask
        for slot in members(held | own & _raised(view, wish.service)):
            flags = shared | (wish.requests >> slot & 1) << IS_WANTED_FACT
            flags |= (to_state >> slot & 1) << TO_STATE | (to_ask >> slot & 1) << TO_ASK
            flags |= ((task.required | task.one_of) >> slot & 1) << IS_REQUIRED
            _add_slot(service, view, recall, wish.topic, slot, get(wish.values, slot), flags)
    recall.finished = current == NOTHING
    _add_strays(schema, view, recall)
    _remember(view, recall)


@helper
def _raised(view: UserView, service: int) -> int:
    """The slots that the system has just asked about, or refused for."""
    heard, slots = view.seat.heard, 0
    for index in range(heard.count):
        act = heard.acts[index]
        if act.service == service and act.slot != NOTHING:
            slots |= (act.intent != INFORM and act.intent != OFFER) << act.slot
    return slots


@helper
def _service_flags(view: UserView, topic: int) -> int:
    ground, heard = view.grounds[topic], view.seat.heard
    flags = 1 << EXISTS | 1 << SERVICE_NUMBER + min(topic, SERVICE_NUMBERS - 1)
    flags |= ground.offered << ON_OFFER | (ground.raised != 0) << USER_ON_TOPIC
    opening = True
    for index in range(view.topics.count):
        other = view.grounds[index]
        opening &= not other.wanted | other.asked | other.stated.slots
    flags |= opening << OPENING
    for index in range(heard.count):
        intent = heard.acts[index].intent
        flags |= (intent == REQMORE) << ASKED_FOR_MORE
        if heard.acts[index].service == view.topics.services[topic]:
            flags |= 1 << SYSTEM_ON_TOPIC | (intent == OFFER) << OFFERED
            flags |= (intent == NOOFFER or intent == FAILED) << REFUSED
            flags |= (intent == DONE) << REPORTED | (intent == PROPOSE) << PROPOSED
            flags |= (intent == REQUEST or intent == SELECT or intent == CONFIRM) << QUESTIONED
    return flags


@helper
def _add(view: UserView, recall: Recall, topic: int, slot: int, task: int) -> Token:
    recall.overflowed |= recall.count == MAX_TOKENS
    recall.count = min(recall.count + 1, MAX_TOKENS)
    token = recall.tokens[recall.count - 1]
    token.service, token.slot, token.task = view.topics.services[topic], slot, task
    token.value = token.put = BLANK
    token.history = topic * (MAX_SLOTS + MAX_TASKS) + (
        slot if slot != NOTHING else MAX_SLOTS + task
    )
    return token


@helper
def _add_task(view: UserView, recall: Recall, topic: int, task: int, flags: int) -> None:
    token = _add(view, recall, topic, NOTHING, task)
    token.flags, token.choices = flags | 1 << IS_TASK, 1 << SILENT
    token.choices |= (not flags >> OUTSIDE_GOAL & 1) << GOAL
    if not flags >> IN_TRANSACTION & 1:
        token.choices |= (flags >> ON_OFFER & 1) << ASK
    elif flags >> PROPOSED & 1:
        token.choices |= 1 << YES | 1 << NO


@helper
def _add_slot(
    service: ServiceSpec,
    view: UserView,
    recall: Recall,
    topic: int,
    slot: int,
    value: int,
    flags: int,
) -> None:
    token, heard = _add(view, recall, topic, slot, NOTHING), view.seat.heard
    token.value, token.put = value, get(view.grounds[topic].told, slot)
    flags |= (slot == service.name) << IS_NAME | _standing(
        service, view.grounds[topic], slot, value
    )
    flags |= 1 << SLOT_NUMBER + (mix(recall.salt, token.history) & SLOT_NUMBERS - 1)
    for index in range(heard.count):
        act = heard.acts[index]
        if act.service != token.service or act.slot != slot:
            continue
        flags |= (act.intent == INFORM or act.intent == OFFER) << INFORMED
        flags |= (act.intent == REQUEST) << REQUESTED | (act.intent == SELECT) << SELECTED
        flags |= (act.intent == NOOFFER or act.intent == FAILED) << REFUSED_FOR
        if act.intent == CONFIRM:
            right = act.value == (value or DONTCARE)
            flags |= 1 << (CONFIRMED_RIGHTLY if right else CONFIRMED_WRONGLY)
        if act.value != BLANK and (act.intent == CONFIRM or act.intent == SELECT):
            token.put = act.value
    givable = (service.searchable | service.details) >> slot & 1
    confirmed = flags >> CONFIRMED_RIGHTLY & 3 != 0
    token.flags = flags
    token.choices = 1 << SILENT | ((service.askable | service.columns) >> slot & 1) << ASK
    token.choices |= (givable or flags >> TO_STATE & 1) << WAIVE | givable << RANDOM
    token.choices |= (value != BLANK) << GOAL | (givable and token.put > UNKNOWN) << ECHO
    token.choices |= confirmed << YES | confirmed << NO


@helper
def _standing(service: ServiceSpec, ground: Ground, slot: int, value: int) -> int:
    stated, told = get(ground.stated, slot), get(ground.told, slot)
    flags = (value > DONTCARE) << HAS_VALUE | (stated == DONTCARE) << WAIVED
    flags |= (stated > DONTCARE) << (STATED if stated == value else MISSTATED)
    if told != BLANK:
        fits = value <= DONTCARE or satisfies(service.slots[slot], told, value)
        flags |= 1 << TOLD | (not fits) << CONTRADICTED
    flags |= (ground.asked >> slot & 1) << ASKED | (ground.raised >> slot & 1) << JUST_RAISED
    return flags | (ground.unsettled >> slot & 1) << UNSETTLED


@helper
def _add_strays(schema: Schema, view: UserView, recall: Recall) -> None:
    """Give tokens to what the system has just brought up outside the goal."""
    heard = view.seat.heard
    for index in range(heard.count):
        act = heard.acts[index]
        asks = act.intent == REQUEST or act.intent == SELECT or act.intent == CONFIRM
        if act.service == NOTHING or not (act.intent == PROPOSE or (asks and act.slot != NOTHING)):
            continue
        slot, task = (act.slot, NOTHING) if asks else (NOTHING, act.task)
        new = True
        for other in range(recall.count):
            token = recall.tokens[other]
            new &= token.service != act.service or token.slot != slot or token.task != task
        if new:
            topic, service = topic_of(view.topics, act.service)[0], schema.services[act.service]
            flags = _service_flags(view, topic) | 1 << OUTSIDE_GOAL
            if asks:
                flags |= (service.details >> slot & 1) << IN_TRANSACTION
                _add_slot(service, view, recall, topic, slot, BLANK, flags)
            else:
                _add_task(view, recall, topic, task, flags | 1 << IN_TRANSACTION)


@helper
def _remember(view: UserView, recall: Recall) -> None:
    """Swap each token's place in the histories for its history, and add this turn to that."""
    seen = recall.seen
    for index in range(recall.count):
        token = recall.tokens[index]
        place = token.history
        topic, bit = divmod(place, MAX_SLOTS + MAX_TASKS)
        token.history = recall.histories[place] if seen[topic] >> bit & 1 else 0
        recall.histories[place] = token.history << 32 | token.flags >> 32 & _LOW
        seen[topic] |= 1 << bit


@Kernel
def _tokenise_rows(
    schema: Schema, views: Rows[UserView], recalls: Rows[Recall], rows: Ints, faithful: bool
) -> int:
    """Return the length of the longest sequence."""
    longest = 0
    for row in rows:
        tokenise(schema, views[row], recalls[row])
        for place in range(recalls[row].count if faithful else 0):
            token = recalls[row].tokens[place]
            kept = token.choices & faithful_choices(token.flags, recalls[row].browsed)
            token.choices = kept or 1 << SILENT
        longest = max(longest, recalls[row].count)
    return longest


@Kernel
def _copy_tokens(recalls: Rows[Recall], rows: Ints, words: Any, choices: Any) -> None:
    for index in range(len(rows)):
        recall = recalls[rows[index]]
        for place in range(recall.count):
            token = recall.tokens[place]
            words[index, place, 0], words[index, place, 1] = token.flags, token.history
            choices[index, place] = token.choices


class Tokeniser:
    """Reads the users' views of one batch of dialogues, turn after turn.

    A `faithful` user is left only the choices that are true to its goal and do not stall.
    """

    def __init__(self, side: Side, faithful: bool = False) -> None:
        self._faithful = faithful
        self._schema, self._views = side.world.schema, side.views
        self.recalls = zeros(Recall, len(side.views))

    def reset(self, rows: Ints) -> None:
        self.recalls["seen"][rows] = self.recalls["browsed"][rows] = 0
        self.recalls["salt"][rows] = self._views["seat"]["stream"]["state"][rows]

    def read(self, rows: Ints) -> Tokens:
        shape = (
            len(rows),
            _tokenise_rows(self._schema, self._views, self.recalls, rows, self._faithful),
        )
        tokens = Tokens(np.zeros((*shape, 2), np.int64), np.ones(shape, np.uint8))
        _copy_tokens(self.recalls, rows, *tokens)
        return tokens
