"""A domain made ready for the engine: its numbering, its world and its search."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from duologue.domain.schema import Domain
from duologue.domain.values import fold
from duologue.engine.build import build_recipes, build_world
from duologue.engine.codes import BLANK, FOREIGN
from duologue.engine.goals import Recipes
from duologue.engine.jit import Kernel
from duologue.engine.lexicon import Lexicon, Words
from duologue.engine.query import Query, collect, start_query
from duologue.engine.records import Ints, blank
from duologue.engine.speech import Values, get
from duologue.engine.world import World
from duologue.errors import InputError, choices


class Numbering:
    """Names in a fixed order. Letter case does not matter."""

    def __init__(self, names: Iterable[str], what: str) -> None:
        self.names = [*names, ""]  # so that -1, for none, is the empty name
        self._numbers = {name: number for number, name in enumerate(self.names[:-1])} | {"": -1}
        self._what = what

    def __getitem__(self, name: str) -> int:
        if (number := self._numbers.get(name)) is not None:
            return number
        for number, known in enumerate(self.names[:-1]):
            if fold(known) == fold(str(name)):
                return number
        raise InputError(f"{self._what} {name!r}; {choices(str(name), self.names[:-1])}")


class Catalog:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        services, words = domain.services.values(), Words()
        self.services = Numbering(domain.services, f"{domain.name} has no service")
        self.slots = [Numbering(each.slots, f"{each.name} has no slot") for each in services]
        self.tasks = [Numbering(each.tasks, f"{each.name} has no task") for each in services]
        self.lexicons = [
            [Lexicon(slot, words) for slot in each.slots.values()] for each in services
        ]
        self.world = build_world(domain, self.lexicons)
        self.numbered_acts: dict[tuple[str, str, str, str], tuple[int, int, int, int]] = {}
        """The intents, services, slots and tasks that its codecs have met together."""

    @cached_property
    def recipes(self) -> Recipes:
        if not self.domain.services:
            raise InputError(f"{self.domain.name} has only dialogues, and no tasks to play")
        return build_recipes(self.domain)

    def search(
        self, service: str, constraints: Mapping[str, str], limit: int | None = None
    ) -> list[int]:
        """The rows that satisfy the constraints, in table order; at most `limit` of them."""
        number = self.services[service]
        spec = self.world.schema.services[number]
        if number < 0 or not spec.rows:
            raise InputError(f"{service!r} has no table to search")
        wishes = blank(Values)
        for name, text in constraints.items():
            slot = self.slots[number][name]
            if slot < 0 or not spec.columns >> slot & 1:
                raise InputError(f"{service}.{name} is not a column, so it cannot be searched by")
            value = self.lexicons[number][slot].code(str(text))
            wishes.slots |= 1 << slot
            wishes.of[slot] = FOREIGN if value is None else value
        found = np.empty(spec.rows if limit is None else min(max(limit, 0), spec.rows), np.int64)
        count = _search(self.world, number, wishes, blank(Query), found)
        return sorted(found[:count].tolist())


@Kernel
def _search(world: World, service: int, wishes: Values, query: Query, found: Ints) -> int:
    spec = world.schema.services[service]
    start_query(query, spec, wishes, get(wishes, spec.scope) if spec.scope >= 0 else BLANK)
    return collect(world.tables, spec, query, found)
