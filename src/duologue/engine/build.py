"""Laying a domain out as the records and flat arrays that kernels read."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from duologue.domain.schema import Domain, Identification, Ref, Service, Task
from duologue.engine.bits import bits_of
from duologue.engine.codes import NOTHING, UNKNOWN, code
from duologue.engine.goals import Flow, LinkPart, Recipes
from duologue.engine.lexicon import Lexicon
from duologue.engine.records import Floats, Ints, blank, dtype_of, zeros
from duologue.engine.world import Schema, ServiceSpec, SlotSpec, TaskSpec, World

_MOST_BITSET_WORDS = 1 << 16
"""For one column, or two words a row if that is more."""


class _Shelf:
    """Arrays to be joined into one."""

    def __init__(self) -> None:
        self._parts: list[Ints] = [np.zeros(1, np.int64)]
        self._size = 1

    def add(self, *arrays: Ints) -> int:
        """Return where the first array will start."""
        start = self._size
        self._parts += arrays
        self._size += sum(array.size for array in arrays)
        return start

    def join(self) -> Ints:
        return np.concatenate(self._parts, axis=None, dtype=np.int64)


def build_world(domain: Domain, lexicons: Sequence[Sequence[Lexicon]]) -> World:
    schema, pools, tables = blank(Schema), _Shelf(), _Shelf()
    schema.service_count = len(domain.services)
    schema.max_turns, schema.acts_per_turn = domain.max_turns, domain.acts_per_turn
    for index, service in enumerate(domain.services.values()):
        spec = schema.services[index]
        _describe_service(spec, service)
        for number, lexicon in enumerate(lexicons[index]):
            slot, slot_spec = lexicon.slot, spec.slots[number]
            slot_spec.match, slot_spec.pattern_size = code(slot.match), lexicon.pattern_size
            codes: Ints = np.zeros(0, np.int64)
            weights: Ints | Floats = np.zeros(0)
            if service.table and (column := service.table.columns.get(slot.name)):
                cells = np.array([*lexicon.learn(column.values), UNKNOWN])[column.cells]
                codes, weights = _index_column(slot_spec, cells, tables)
                spec.patchy |= int(codes[0] == UNKNOWN) << number
                codes, weights = codes[codes != UNKNOWN], weights[codes != UNKNOWN]
            if slot.values:
                codes = np.array(lexicon.learn(slot.values))
                weights = np.array([*slot.values.values()])
            if not len(codes):
                codes, weights = np.array([UNKNOWN]), np.ones(1)
            order = np.argsort(codes)
            slot_spec.pool = pools.add(codes[order], running_totals(weights[order]))
            slot_spec.pool_size = len(codes)
    return World(schema, pools.join(), tables.join())


def running_totals(weights: Iterable[float]) -> Ints:
    shares = np.cumsum(np.asarray(weights, np.float64))
    return np.round(shares / shares[-1] * 2**40).astype(np.int64)


def _describe_service(spec: ServiceSpec, service: Service) -> None:
    numbers = {name: number for number, name in enumerate(service.slots)}
    spec.slot_count = len(numbers)
    spec.name = numbers.get(service.name_slot or "", NOTHING)
    spec.scope = numbers.get(service.scope_slot or "", NOTHING)
    if service.table:
        spec.rows = len(service.table)
        spec.columns = bits_of(numbers[name] for name in service.table.columns)
    if spec.name != NOTHING:
        spec.searchable = spec.askable = 1 << spec.name
    for number, task in enumerate(service.tasks.values()):
        task_spec = spec.tasks[number]
        _describe_task(task_spec, task, numbers)
        spec.askable |= task_spec.answers
        if task.transaction:
            spec.transactions |= 1 << number
            spec.details |= task_spec.inputs
            spec.outputs |= task_spec.answers
        else:
            spec.searches |= 1 << number
            spec.searchable |= task_spec.inputs


def _describe_task(spec: TaskSpec, task: Task, numbers: Mapping[str, int]) -> None:
    spec.transaction, spec.by_name, spec.relax = task.transaction, task.by_name, task.relax
    spec.identifies = isinstance(task, Identification)
    spec.required, spec.one_of, spec.inputs, spec.answers = (
        bits_of(numbers[name] for name in names)
        for names in (task.required, task.one_of, task.inputs, task.answers)
    )
    shares = {name: weight / sum(task.one_of.values()) for name, weight in task.one_of.items()}
    for array, chances in (
        (spec.holds, {**task.optional, **shares}),
        (spec.asks, task.answers),
        (spec.fails, task.fails),
    ):
        array[[numbers[name] for name in chances]] = list(chances.values())


def _index_column(spec: SlotSpec, cells: Ints, tables: _Shelf) -> tuple[Ints, Ints]:
    """Shelve a column and its index. Return its sorted values and how many rows hold each."""
    distinct, ranks, counts = np.unique(cells, return_inverse=True, return_counts=True)
    spec.cells = tables.add(cells)
    spec.distinct, spec.distinct_count = tables.add(distinct), len(distinct)
    spec.starts = tables.add(np.concatenate([[0], np.cumsum(counts)]))
    spec.sorted_rows = tables.add(np.argsort(ranks, kind="stable"))
    spec.bitsets = NOTHING
    words = -(-len(cells) // 64)
    if len(distinct) * words <= max(_MOST_BITSET_WORDS, 2 * len(cells)):
        rows, bitsets = np.arange(len(cells)), np.zeros((len(distinct) + 1, words), np.int64)
        np.add.at(bitsets, (ranks + 1, rows >> 6), 1 << (rows & 63))
        spec.bitsets = tables.add(np.bitwise_or.accumulate(bitsets))
    return distinct, counts


def build_recipes(domain: Domain) -> Recipes:
    services = {name: number for number, name in enumerate(domain.services)}
    flows = zeros(Flow, len(domain.flows))
    parts: list[tuple[int, float, int, tuple[int, int]]] = []
    steps = flows["steps"]
    flows["count"] = [len(flow) for flow in domain.flows]
    for number, flow in enumerate(domain.flows):
        for position, task in enumerate(flow):
            start = len(parts)
            parts += _link_parts(domain, flow[:position], task)
            task_number = list(domain.services[task.service].tasks).index(task.name)
            steps[number, position] = services[task.service], task_number, start, len(parts)
    links = np.array(parts, dtype_of(LinkPart))
    return Recipes(flows, running_totals(list(domain.flows.values())), links)


def _link_parts(
    domain: Domain, earlier: Sequence[Ref], task: Ref
) -> Iterable[tuple[int, float, int, tuple[int, int]]]:
    """The links that can set this task's slots, with each source found among the earlier tasks."""
    inputs = domain.services[task.service].tasks[task.name].inputs
    for link in domain.links:
        if not all(slot.service == task.service and slot.name in inputs for slot in link.sources):
            continue
        positions = [source_position(domain, earlier, source) for source in link.sources.values()]
        if NOTHING not in positions:
            for (target, source), position in zip(link.sources.items(), positions, strict=True):
                origin = position, _slot_number(domain, source)
                yield len(positions), link.chance, _slot_number(domain, target), origin


def source_position(domain: Domain, earlier: Sequence[Ref], source: Ref) -> int:
    """The last of the earlier tasks that settles the source slot, or -1."""
    service = domain.services[source.service]
    is_column = service.table is not None and source.name in service.table.columns
    for position, ref in reversed(list(enumerate(earlier))):
        if ref.service == source.service:
            task = service.tasks[ref.name]
            if source.name in task.inputs if task.transaction else is_column:
                return position
    return NOTHING


def _slot_number(domain: Domain, slot: Ref) -> int:
    return list(domain.services[slot.service].slots).index(slot.name)
