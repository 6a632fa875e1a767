"""The system's belief about what the user wants, accumulated over noisy turns."""

from duologue.engine.bits import bit, members, nth
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    CONFIRM,
    DONE,
    DONTCARE,
    FAILED,
    INFORM,
    NEGATE,
    NOOFFER,
    NOTHING,
    OFFER,
    PROPOSE,
    REQALTS,
    REQUEST,
    SELECT,
    WANT,
)
from duologue.engine.jit import helper
from duologue.engine.query import collect, start_query, violations
from duologue.engine.records import Ints
from duologue.engine.speech import CodedAct, get, put
from duologue.engine.views import CANDIDATES, Belief, Frame, SystemView, topic_of
from duologue.engine.world import Schema, ServiceSpec, World

CREDIBLE = 0.2
"""Below this, a value is not searched by and a request is not answered."""


@helper
def frame_of(schema: Schema, view: SystemView, service: int) -> int:
    index, new = topic_of(view.topics, service)
    if new:
        frame, spec = view.frames[index], schema.services[service]
        frame.service, frame.offered, frame.match_count = service, NOTHING, NOTHING
        frame.weighed = frame.touched = frame.requested = frame.informed = 0
        frame.asked = frame.confirming = frame.conflicts = frame.best.slots = 0
        frame.ever_requested = frame.ever_asked = 0
        frame.search, frame.transaction = nth(spec.searches, 0), nth(spec.transactions, 0)
        frame.wanted = 0.0 if spec.searches else 1.0
        frame.proposing = frame.wants_other = frame.turned_down = False
    return index


@helper
def track_user(world: World, view: SystemView) -> None:
    """Take in what was heard. Evidence about a slot displaces as much of the old belief."""
    heard = view.seat.heard
    view.heard_intents = 0
    for index in range(view.topics.count):
        view.frames[index].touched = 0
    for index in range(heard.count):
        act = heard.acts[index]
        view.doubt += 0.2 * (1 - act.confidence - view.doubt)
        view.heard_intents |= (act.confidence >= CREDIBLE) << act.intent
        if act.service != NOTHING:
            view.focus = frame_of(world.schema, view, act.service)
            if act.intent == INFORM and act.slot != NOTHING and act.value != BLANK:
                _touch(view.frames[view.focus], act.slot).heard += act.confidence
    for index in range(heard.count):
        act = heard.acts[index]
        topic = view.focus if act.service == NOTHING else topic_of(view.topics, act.service)[0]
        if topic != NOTHING:
            frame = view.frames[topic]
            _hear(world.schema.services[frame.service], frame, act)
    for index in range(view.topics.count):
        frame = view.frames[index]
        if frame.touched or frame.match_count == NOTHING:
            _conclude(world.tables, world.schema.services[frame.service], frame, view.scope)


@helper
def _touch(frame: Frame, slot: int) -> Belief:
    belief = frame.beliefs[slot]
    if not frame.weighed >> slot & 1:
        belief.heard = 0.0
        for index in range(CANDIDATES):
            belief.values[index], belief.odds[index] = BLANK, 0.0
    frame.weighed |= 1 << slot
    frame.touched |= 1 << slot
    return belief


@helper
def _hear(service: ServiceSpec, frame: Frame, act: CodedAct) -> None:
    confidence, credible = act.confidence, act.confidence >= CREDIBLE
    if act.intent == INFORM and act.slot != NOTHING and act.value != BLANK:
        belief = frame.beliefs[act.slot]
        # Of two certain values in one turn, the later stands.
        _reweigh(belief, act.value, 0.0 if confidence >= 1 else 1 - belief.heard, confidence)
        belief.heard = 0.0
        if service.details >> act.slot & 1 and act.value != DONTCARE:
            _want(service, frame, _task_taking(service, frame, act.slot), confidence)
    elif act.intent == REQUEST and act.slot != NOTHING:
        frame.requested |= credible << act.slot
        frame.ever_requested |= frame.requested
    elif act.intent == WANT and act.task != NOTHING:
        _want(service, frame, act.task, confidence)
    elif act.intent == REQALTS:
        frame.wants_other |= credible
    elif act.intent == AFFIRM or act.intent == NEGATE:
        _hear_answer(service, frame, act)


@helper
def _hear_answer(service: ServiceSpec, frame: Frame, act: CodedAct) -> None:
    """A bare yes or no answers everything that the last reply put to the user."""
    bare = act.slot == NOTHING and act.task == NOTHING
    if act.task != NOTHING or (bare and frame.proposing):
        if act.intent == AFFIRM:
            _want(service, frame, frame.transaction if bare else act.task, act.confidence)
        elif bare or act.task == frame.transaction:
            frame.wanted *= 1 - act.confidence
    slots = frame.confirming if bare else bit(act.slot)
    for slot in members(slots):
        value = act.value
        if value == BLANK and frame.confirming >> slot & 1:
            value = frame.beliefs[slot].put_to_user
        if value == BLANK:
            continue
        belief = _touch(frame, slot)
        if act.intent == AFFIRM:
            _reweigh(belief, value, 1 - act.confidence, act.confidence)
            continue
        for index in range(CANDIDATES):
            if belief.values[index] == value:
                _reweigh(belief, value, 1.0, -act.confidence * belief.odds[index])
                break


@helper
def _task_taking(service: ServiceSpec, frame: Frame, detail: int) -> int:
    if not service.tasks[frame.transaction].inputs >> detail & 1:
        for task in members(service.transactions):
            if service.tasks[task].inputs >> detail & 1:
                return task
    return frame.transaction


@helper
def _want(service: ServiceSpec, frame: Frame, task: int, confidence: float) -> None:
    if task == frame.transaction:
        frame.wanted += confidence * (1 - frame.wanted)
    elif confidence >= CREDIBLE and service.tasks[task].transaction:
        frame.transaction, frame.wanted, frame.turned_down = task, confidence, False
    elif confidence >= CREDIBLE:
        frame.search = task


@helper
def _reweigh(belief: Belief, value: int, keep: float, gain: float) -> None:
    """Scale all odds by `keep`, add `gain` to those of `value`, and sort."""
    values, odds = belief.values, belief.odds
    place = CANDIDATES - 1
    for index in range(CANDIDATES):
        odds[index] *= max(keep, 0.0)
        if values[index] == value:
            place = index
    if values[place] == value:
        odds[place] = min(odds[place] + gain, 1.0)
    elif gain > odds[place]:
        values[place], odds[place] = value, gain
    for _ in range(CANDIDATES - 1):
        for index in range(CANDIDATES - 1):
            if odds[index] < odds[index + 1]:
                odds[index], odds[index + 1] = odds[index + 1], odds[index]
                values[index], values[index + 1] = values[index + 1], values[index]


@helper
def _conclude(tables: Ints, service: ServiceSpec, frame: Frame, scope: int) -> None:
    """Settle on the likeliest values, and search again if they have changed."""
    changed = 0
    for slot in members(frame.touched):
        belief = frame.beliefs[slot]
        value = belief.values[0] if belief.odds[0] >= CREDIBLE else BLANK
        changed |= (value != get(frame.best, slot)) << slot
        put(frame.best, slot, value)
        frame.best.slots &= ~((value == BLANK) << slot)
    frame.turned_down &= not changed & service.details
    if changed & service.columns or frame.match_count == NOTHING:
        query = frame.query
        start_query(query, service, frame.best, scope)
        frame.match_count = collect(tables, service, query, query.rows[:])
        if frame.offered != NOTHING:
            frame.conflicts = violations(tables, service, query, query.slots, frame.offered)


@helper
def track_system(world: World, view: SystemView) -> None:
    """Note what the system has just said, whoever chose it."""
    said = view.seat.said
    view.said_intents = 0
    for index in range(view.topics.count):
        frame = view.frames[index]
        frame.asked = frame.confirming = 0
        frame.proposing = False
    for index in range(said.count):
        act = said.acts[index]
        view.said_intents |= 1 << act.intent
        if act.service == NOTHING:
            continue
        frame = view.frames[frame_of(world.schema, view, act.service)]
        service = world.schema.services[act.service]
        slot = bit(act.slot)
        describes = act.intent == INFORM and service.columns & slot and frame.offered == NOTHING
        if act.intent == OFFER or describes:
            _note_offer(world.tables, service, frame, act.entity)
        if act.intent == OFFER or act.intent == INFORM:
            frame.informed |= slot
            frame.requested &= ~slot
        elif act.intent == REQUEST or act.intent == SELECT:
            frame.asked |= slot
            frame.ever_asked |= slot
        elif act.intent == CONFIRM and slot:
            frame.confirming |= slot
            frame.beliefs[act.slot].put_to_user = act.value
        elif act.intent == NOOFFER:
            frame.wants_other = False
        elif act.intent == PROPOSE:
            frame.proposing = frame.transaction != NOTHING
        elif act.intent == DONE:
            frame.informed &= service.columns
        elif act.intent == FAILED:
            frame.turned_down = True


@helper
def _note_offer(tables: Ints, service: ServiceSpec, frame: Frame, row: int) -> None:
    """Where no row is given, as in a human reply, take it to be one that matches."""
    if not 0 <= row < service.rows:
        suits = frame.offered != NOTHING and not frame.conflicts
        row = frame.offered if suits or frame.match_count <= 0 else frame.query.rows[0]
    if row != frame.offered:
        frame.informed &= ~service.columns
    frame.offered, frame.wants_other = row, False
    if row != NOTHING and frame.match_count != NOTHING:
        frame.conflicts = violations(tables, service, frame.query, frame.query.slots, row)
