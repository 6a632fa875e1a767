"""Agents written as plain Python classes, which read and say `Act`s.

A class needs one method, `act(turn)`, that returns a list of acts. Each dialogue gets a new
instance, so state kept on `self` cannot leak between dialogues.
"""

import random
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from duologue.domain.acts import Act
from duologue.domain.dialogues import Call
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import Domain
from duologue.domain.values import tidy
from duologue.engine.backend import Backend, CodedCall, new_call, take_effect, transact
from duologue.engine.bits import members
from duologue.engine.codes import NOTHING
from duologue.engine.jit import Kernel, helper
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.engine.speech import MAX_ACTS, put
from duologue.engine.world import World
from duologue.errors import InputError, choices


class Entity(dict[str, str]):
    """A row of a table, by slot."""

    row: int


class _Turn:
    """Valid only during the call of `act` that it is given to."""

    def __init__(self, side: Side, row: int, domain: Domain) -> None:
        self._side, self._row = side, row
        self.domain = domain
        self.number: int = int(side.turns[row])
        """Counted from 0."""
        self.heard: list[Act] = side.heard(row)
        """The other side's last acts. Under noise these are hypotheses, with confidences."""

    @cached_property
    def _view(self) -> Any:
        return self._side.views[self._row]

    @cached_property
    def random(self) -> random.Random:
        """Seeded by the run, the dialogue and the turn."""
        return random.Random(f"{self._view.seat.stream.state} {self.number}")


class UserTurn(_Turn):
    """What a user knows. Its `domain` has no tables."""

    @cached_property
    def goal(self) -> Goal:
        """As it stands: a fallback takes the place of a first choice once that is refused."""
        codec, tasks = self._side.codec, []
        for wish in self._view.wishes[: self._view.wish_count]:
            service, slots = int(wish.service), codec.catalog.slots[wish.service].names
            tasks.append(
                GoalTask(
                    codec.catalog.services.names[service],
                    codec.catalog.tasks[service].names[wish.task],
                    codec.decode_values(service, wish.values),
                    tuple(slots[slot] for slot in members(wish.requests)),
                )
            )
        return Goal(tuple(tasks))

    @property
    def refused(self) -> bool:
        """Whether something was refused for which the goal has no fallback."""
        return bool(self._view.refused)


class SystemTurn(_Turn):
    """What a system knows, and what it can do besides speaking."""

    @cached_property
    def state(self) -> dict[str, dict[str, str]]:
        """The built-in tracker's likeliest values, by service and slot."""
        codec, frames = self._side.codec, self._view.frames[: self._view.topics.count]
        names = codec.catalog.services.names
        return {
            names[each.service]: codec.decode_values(each.service, each.best) for each in frames
        }

    def search(
        self, service: str, constraints: Mapping[str, str] | None = None, limit: int | None = 100
    ) -> list[Entity]:
        """Rows that match the constraints; by default, the columns in `state`."""
        codec = self._side.codec
        number = codec.catalog.services[service]
        spec = self.domain.services.get(codec.catalog.services.names[number])
        if spec is None or spec.table is None:
            raise InputError(f"{service!r} has no table to search")
        if constraints is None:
            known = self.state.get(spec.name, {})
            constraints = {slot: known[slot] for slot in known if slot in spec.table.columns}
        if spec.scope_slot:
            scope = codec.text(
                number, codec.catalog.slots[number][spec.scope_slot], self._view.scope
            )
            constraints = {**constraints, spec.scope_slot: scope}
        entities = []
        for row in codec.catalog.search(spec.name, constraints, limit):
            entities.append(Entity(spec.table.row(row)))
            entities[-1].row = row
        return entities

    def transact(
        self,
        service: str,
        task: str,
        values: Mapping[str, str],
        entity: Entity | int | None = None,
        *,
        replace: bool = False,
    ) -> Call:
        """Make a transaction, or with `replace` amend the last one. The user hears nothing yet."""
        codec = self._side.codec
        number = codec.catalog.services[service]
        if number == NOTHING:
            raise InputError("a transaction needs a service")
        task_number = codec.transaction(number, task)
        spec = self.domain.services[codec.catalog.services.names[number]]
        task_spec = spec.tasks[codec.catalog.tasks[number].names[task_number]]
        label, coded = f"{spec.name}.{task_spec.name}", codec.encode_values(number, values)
        given = [codec.catalog.slots[number].names[slot] for slot in coded]
        if strays := [name for name in given if name not in task_spec.inputs]:
            raise InputError(f"{label} takes no {strays[0]!r}; {choices('', task_spec.inputs)}")
        if lacking := [name for name in task_spec.required if name not in given]:
            raise InputError(f"{label} needs {', '.join(lacking)}")
        row = entity.row if isinstance(entity, Entity) else entity
        if spec.table and row is None:
            raise InputError(f"{label} needs the entity that it acts on")
        target = codec.row(number, row)
        head = np.array([number, task_number, target, replace, self.number], np.int64)
        backend = self._view.backend
        _transact(self._side.world, backend, head, np.array([*coded.items()], np.int64).ravel())
        call = backend.calls[backend.call_count - 1]
        details = codec.decode_values(number, call.values)
        outputs = {name: details.pop(name) for name in task_spec.answers if call.ok}
        return Call(spec.name, task_spec.name, details, row, bool(call.ok), outputs, replace)


def record_call(side: Side, row: int, call: Call) -> None:
    """Note a transaction that was made elsewhere, with its own result and outputs."""
    codec, number = side.codec, side.codec.catalog.services[call.service]
    task, target = codec.transaction(number, call.task), codec.row(number, call.entity)
    head = np.array([number, task, target, call.replaces, side.turns[row], call.ok], np.int64)
    coded = codec.encode_values(number, call.values | call.outputs)
    _record(side.views[row].backend, head, np.array([*coded.items()], np.int64).ravel())


@helper
def _filled_call(backend: Backend, head: Ints, values: Ints) -> CodedCall:
    call = new_call(backend, head[0], head[1], head[2], head[3] == 1)
    for index in range(0, len(values), 2):
        put(call.values, values[index], values[index + 1])
    return call


@Kernel
def _transact(world: World, backend: Backend, head: Ints, values: Ints) -> None:
    transact(world, backend, _filled_call(backend, head, values), head[4])


@Kernel
def _record(backend: Backend, head: Ints, values: Ints) -> None:
    call = _filled_call(backend, head, values)
    call.ok = head[5] == 1
    if call.ok:
        take_effect(backend, call, head[4])


class PlainPlayer:
    """Lifts a class to the players' protocol. An exception costs one dialogue."""

    batch_size = 64

    def __init__(self, agent: type, domain: Domain, *, is_user: bool) -> None:
        if not callable(getattr(agent, "act", None)):
            raise InputError(f"{agent.__name__} needs a method `act(turn)` that returns acts")
        if is_user:
            services = {name: replace(each, table=None) for name, each in domain.services.items()}
            domain = replace(domain, services=services, folder=None)
        self._agent, self._domain = agent, domain
        self._turn = UserTurn if is_user else SystemTurn
        self._instances: WeakKeyDictionary[Side, dict[int, Any]] = WeakKeyDictionary()

    def reset(self, side: Side, rows: Ints) -> None:
        instances = self._instances.setdefault(side, {})
        for row in rows.tolist():
            instances.pop(row, None)

    def act(self, side: Side, rows: Ints) -> None:
        instances = self._instances.setdefault(side, {})
        for row in rows.tolist():
            try:
                if row not in instances:
                    instances[row] = self._agent()
                reply = instances[row].act(self._turn(side, row, self._domain))
                acts: Iterable[Any] = [reply] if isinstance(reply, Act | str) else reply or ()
                side.say(row, islice(acts, MAX_ACTS + 1))  # a generator may never end
            except (Exception, SystemExit) as error:
                side.fail(row, describe_error(self._agent, error))


def describe_error(agent: type, error: BaseException) -> str:
    """The error, at the last line of the agent's own code that it passed through."""
    own = [
        f" ({frame.f_code.co_filename}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == agent.__module__
    ]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{agent.__name__}: {kind}{tidy(str(error))}{own[-1] if own else ''}"
