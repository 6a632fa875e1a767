"""Drawing goals. Constraints come from a real row, so every goal can be met."""

from typing import Annotated, NamedTuple

from duologue.domain.schema import MAX_SLOTS, MAX_TASKS
from duologue.engine.bits import bit, members
from duologue.engine.codes import AT_LEAST, BLANK, EQUAL, FOREIGN, NOTHING, UNKNOWN
from duologue.engine.jit import helper
from duologue.engine.query import (
    Query,
    cell,
    constrain,
    first_match,
    pin,
    random_match,
    start_query,
)
from duologue.engine.records import Ints, Record, Rows
from duologue.engine.speech import Values, put
from duologue.engine.streams import Stream, any_of, below, mix, uniform
from duologue.engine.world import (
    ServiceSpec,
    SlotSpec,
    TaskSpec,
    World,
    draw_other,
    draw_value,
    rank,
    satisfies,
)

_TRIES = 8
_SPLIT_TRIES = 24
_SAMPLES = 64


class Source(Record):
    position: int
    """Of a task in the goal."""
    slot: int


class CodedTask(Record):
    service: int
    task: int
    requests: int
    linked: int
    """The slots whose values depend on the entity chosen in an earlier task."""
    values: Values
    first: Values
    sources: Annotated[Rows[Source], MAX_SLOTS]


class CodedGoal(Record):
    count: int
    scope: int
    tasks: Annotated[Rows[CodedTask], MAX_TASKS]


class Step(Record):
    """One task of a flow, with the run of `Recipes.links` that can apply to it."""

    service: int
    task: int
    links_from: int
    links_to: int


class Flow(Record):
    count: int
    rarer_half: int
    """One more than the sampled goals that fell in the smaller half; 0 before sampling."""
    steps: Annotated[Rows[Step], MAX_TASKS]


class LinkPart(Record):
    """One slot of a link. A link's parts stand together, and each says how many they are."""

    parts: int
    chance: float
    target: int
    source: Source


class Recipes(NamedTuple):
    flows: Rows[Flow]
    totals: Ints
    """Running totals of the flows' weights."""
    links: Rows[LinkPart]


@helper
def add_task(goal: CodedGoal, service: int, task: int) -> CodedTask:
    added = goal.tasks[goal.count]
    goal.count += 1
    added.service, added.task = service, task
    added.requests = added.linked = added.values.slots = added.first.slots = 0
    return added


@helper
def draw_goal(
    world: World, recipes: Recipes, goal: CodedGoal, query: Query, stream: Stream, training: bool
) -> bool:
    """Draw a goal from the training or the evaluation half of all goals.

    The flow is kept while its content is redrawn, so both halves have the same mix of tasks.
    Return whether the other half may hold the goal too, because the flow has so few.
    """
    count = len(recipes.totals)
    flow = recipes.flows[rank(recipes.totals, 0, count, below(stream, recipes.totals[-1]) + 1)]
    if not flow.rarer_half:
        # The sample is always the same, so it does not matter which dialogue or thread takes it.
        state, stream.state, odd = stream.state, 0, 0
        for _ in range(_SAMPLES):
            _draw_tasks(world, recipes.links, flow, goal, query, stream)
            odd += content_hash(goal) & 1
        flow.rarer_half, stream.state = 1 + min(odd, _SAMPLES - odd), state
    borrowed = True
    for _ in range(_SPLIT_TRIES):
        whole = _draw_tasks(world, recipes.links, flow, goal, query, stream)
        borrowed = (content_hash(goal) & 1) != training
        if whole and not borrowed:
            break
    for position in range(goal.count):
        _draw_setback(world, goal, goal.tasks[position], query, stream)
    return borrowed or flow.rarer_half <= _SAMPLES // 8


@helper
def _draw_tasks(
    world: World, links: Rows[LinkPart], flow: Flow, goal: CodedGoal, query: Query, stream: Stream
) -> bool:
    """Return False if the goal stops short, at a table with no row in the scope drawn earlier."""
    goal.count, goal.scope = 0, BLANK
    for position in range(flow.count):
        step = flow.steps[position]
        service = world.schema.services[step.service]
        if service.scope != NOTHING and goal.scope != BLANK:
            query.slots = 0
            pin(query, service.scope, goal.scope)
            if first_match(world.tables, service, query) == NOTHING:
                return False
        task = add_task(goal, step.service, step.task)
        _link(world.schema.services, links, step, goal, stream)
        if service.tasks[step.task].transaction:
            _draw_details(world.pools, service, task, stream)
            continue
        _draw_constraints(world, goal, task, query, stream)
        followed = position + 1 < flow.count and flow.steps[position + 1].service == step.service
        some = not followed and not service.tasks[step.task].identifies
        _draw_requests(world.tables, service, task, query, stream, some)
    return True


@helper
def content_hash(goal: CodedGoal) -> int:
    """Of what the user ends up wanting: goals that differ only in a first choice are alike."""
    digest = goal.scope
    for position in range(goal.count):
        task = goal.tasks[position]
        digest = mix(mix(digest, task.service * MAX_TASKS + task.task), task.requests)
        for slot in members(task.values.slots):
            digest = mix(digest + slot, task.values.of[slot])
    return digest


@helper
def _link(
    services: Rows[ServiceSpec], links: Rows[LinkPart], step: Step, goal: CodedGoal, stream: Stream
) -> None:
    task = goal.tasks[goal.count - 1]
    spec = services[task.service].tasks[task.task]
    start = step.links_from
    while start < step.links_to:
        stop = start + links[start].parts
        applies = uniform(stream) < links[start].chance
        for index in range(start, stop):
            part = links[index]
            origin, taken = goal.tasks[part.source.position], task.values.slots | task.linked
            service = services[origin.service]
            available = origin.values.slots
            if spec.transaction:
                available |= service.columns & ~service.patchy
            applies &= (available >> part.source.slot & 1) == 1 and not taken >> part.target & 1
            applies &= not (spec.one_of >> part.target & 1 and spec.one_of & taken)
            for slot in members(taken):
                used = task.sources[slot]
                applies &= used.position != part.source.position or used.slot != part.source.slot
        for index in range(start, stop if applies else start):
            part = links[index]
            origin, slot = goal.tasks[part.source.position], part.source.slot
            task.sources[part.target] = part.source
            if origin.values.slots >> slot & 1:
                put(task.values, part.target, origin.values.of[slot])
            else:
                task.linked |= 1 << part.target
                origin.requests |= (slot != services[origin.service].name) << slot
        start = stop


@helper
def _draw_slots(spec: TaskSpec, taken: int, stream: Stream) -> int:
    """The inputs that a goal holds besides those in `taken`."""
    slots = spec.required
    for slot in members(spec.inputs & ~spec.required & ~spec.one_of):
        slots |= (uniform(stream) < spec.holds[slot]) << slot
    if spec.one_of and not spec.one_of & taken:
        ticket, chosen = uniform(stream), 0
        for slot in members(spec.one_of):
            if ticket >= 0:
                chosen = slot
            ticket -= spec.holds[slot]
        slots |= 1 << chosen
    if spec.inputs and not slots | taken:
        slots = 1 << any_of(stream, spec.inputs)
    return slots & ~taken


@helper
def _draw_details(pools: Ints, service: ServiceSpec, task: CodedTask, stream: Stream) -> None:
    spec = service.tasks[task.task]
    for slot in members(_draw_slots(spec, task.values.slots | task.linked, stream)):
        value = draw_value(pools, service.slots[slot], stream)
        for other in members(task.values.slots):
            # A ride should not end where it starts.
            if task.values.of[other] == value and value < FOREIGN:
                value = draw_other(pools, service.slots[slot], stream, value)
        put(task.values, slot, value)
    for slot in members(spec.answers):
        task.requests |= (uniform(stream) < spec.asks[slot]) << slot


@helper
def _draw_constraints(
    world: World, goal: CodedGoal, task: CodedTask, query: Query, stream: Stream
) -> None:
    """Leave `query` holding the constraints."""
    service = world.schema.services[task.service]
    spec = service.tasks[task.task]
    start_query(query, service, task.values, goal.scope)
    row = random_match(world.tables, service, query, stream)
    if row == NOTHING:  # no row fits the linked values
        task.values.slots = 0
        start_query(query, service, task.values, goal.scope)
        row = random_match(world.tables, service, query, stream)
    if service.name != NOTHING and not task.values.slots and uniform(stream) < spec.by_name:
        slots = 1 << service.name
    else:
        slots = _draw_slots(spec, task.values.slots, stream)
    needed = bit(service.name) if spec.identifies else slots
    slots |= needed
    for _ in range(_TRIES if needed & service.patchy else 0):
        if not _unknowns(world.tables, service, row, needed):
            break
        row = random_match(world.tables, service, query, stream)
    for slot in members(slots & ~_unknowns(world.tables, service, row, slots)):
        value = cell(world.tables, service, row, slot)
        if not spec.identifies:
            value = _wish_for(world.pools, service.slots[slot], value, stream)
        put(task.values, slot, value)
    if service.scope != NOTHING:
        goal.scope = cell(world.tables, service, row, service.scope)
    start_query(query, service, task.values, goal.scope)


@helper
def _unknowns(tables: Ints, service: ServiceSpec, row: int, slots: int) -> int:
    found = 0
    for slot in members(slots & service.patchy):
        found |= (cell(tables, service, row, slot) == UNKNOWN) << slot
    return found


@helper
def _wish_for(pools: Ints, spec: SlotSpec, actual: int, stream: Stream) -> int:
    """A value that `actual` satisfies: itself, or a nearby bound."""
    if spec.match == EQUAL:
        return actual
    if spec.match == AT_LEAST:
        index = rank(pools, spec.pool, spec.pool_size, actual + 1) - 1 - below(stream, 3)
    else:
        index = rank(pools, spec.pool, spec.pool_size, actual) + below(stream, 3)
    bound = pools[spec.pool + min(max(index, 0), spec.pool_size - 1)]
    return bound if satisfies(spec, actual, bound) else actual


@helper
def _draw_requests(
    tables: Ints, service: ServiceSpec, task: CodedTask, query: Query, stream: Stream, some: bool
) -> None:
    """Ask only for what every matching row can answer; with `some`, for at least one thing."""
    spec = service.tasks[task.task]
    untried = spec.answers & ~task.values.slots
    drawn = 0
    for slot in members(untried):
        drawn |= (uniform(stream) < spec.asks[slot]) << slot
    while drawn or (some and untried and not task.requests):
        drawn = drawn or 1 << any_of(stream, untried)
        for slot in members(drawn):
            answerable = True
            if service.patchy >> slot & 1:
                pin(query, slot, UNKNOWN)
                answerable = first_match(tables, service, query) == NOTHING
                query.slots &= ~(1 << slot)
            task.requests |= answerable << slot
        untried, drawn = untried & ~drawn, 0


@helper
def _draw_setback(
    world: World, goal: CodedGoal, task: CodedTask, query: Query, stream: Stream
) -> None:
    """Perhaps give the task a first choice that will be refused."""
    service = world.schema.services[task.service]
    spec = service.tasks[task.task]
    if spec.transaction:
        ticket = uniform(stream)
        for slot in members(task.values.slots):
            if 0 <= ticket < spec.fails[slot]:
                other = draw_other(world.pools, service.slots[slot], stream, task.values.of[slot])
                put(task.first, slot, other)
            ticket -= spec.fails[slot]
    elif task.values.slots & spec.inputs and uniform(stream) < spec.relax:
        for _ in range(_TRIES):
            slot = any_of(stream, task.values.slots & spec.inputs)
            other = draw_other(world.pools, service.slots[slot], stream, task.values.of[slot])
            start_query(query, service, task.values, goal.scope)
            constrain(query, service, slot, other)
            if first_match(world.tables, service, query) == NOTHING:
                put(task.first, slot, other)
                return
