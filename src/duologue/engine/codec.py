"""Readable acts and values as integers, and back."""

from collections.abc import Iterable, Mapping
from copy import copy
from numbers import Integral
from typing import Any

from duologue.domain.acts import Act, Intent
from duologue.domain.values import fold, tidy
from duologue.engine.bits import members
from duologue.engine.catalog import Catalog
from duologue.engine.codes import BLANK, DONE, FAILED, FOREIGN, GENERATED, NOTHING, OFFER, PROPOSE
from duologue.engine.speech import Values
from duologue.errors import InputError, choices

ActFields = tuple[int, int, int, int, int, int, float]
"""In the order of `CodedAct`."""

_INTENTS = list(Intent)
_INTENT_CODES = {intent: number for number, intent in enumerate(_INTENTS)}
_ABOUT_TRANSACTIONS = (DONE, FAILED, PROPOSE)


class Codec:
    """It keeps each text from outside the domain that it meets, so use one for few dialogues."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._foreign_codes: dict[str, int] = {}
        self.foreign_texts: list[str] = []

    def fork(self, further: Iterable[str] = ()) -> "Codec":
        """One that has met the same texts, and then the `further` ones."""
        other = copy(self)
        other._foreign_codes, other.foreign_texts = {**self._foreign_codes}, [*self.foreign_texts]
        for text in further:
            other._foreign_code(text)
        return other

    def code(self, service: int, slot: int, text: str) -> int:
        known = self.catalog.lexicons[service][slot].code(text) if slot != NOTHING else None
        if known is not None or not text:
            return known or BLANK
        return self._foreign_code(text)

    def _foreign_code(self, text: str) -> int:
        code = self._foreign_codes.setdefault(fold(text), FOREIGN + len(self.foreign_texts))
        if code == FOREIGN + len(self.foreign_texts):
            self.foreign_texts.append(tidy(text))
        return code

    def text(self, service: int, slot: int, code: int) -> str:
        if FOREIGN <= code < GENERATED:
            return self.foreign_texts[code - FOREIGN]
        return self.catalog.lexicons[service][slot].text(code) if code else ""

    def encode_values(self, service: int, values: Mapping[str, Any]) -> dict[int, int]:
        slots = self.catalog.slots[service]
        coded = {
            slots[name]: self.code(service, slots[name], str(text)) for name, text in values.items()
        }
        return {slot: value for slot, value in coded.items() if value != BLANK and slot != NOTHING}

    def decode_values(self, service: int, values: Values) -> dict[str, str]:
        names, codes = self.catalog.slots[service].names, values.of.tolist()
        return {
            names[slot]: self.text(service, slot, codes[slot]) for slot in members(values.slots)
        }

    def encode_act(self, act: Act) -> ActFields:
        if not isinstance(act, Act):
            raise InputError(f"expected an Act, not {act!r}")
        known, names = self.catalog.numbered_acts, (act.intent, act.service, act.slot, act.task)
        intent, service, slot, task = known.get(names) or known.setdefault(names, self._number(act))
        if not 0 <= act.confidence <= 1:
            raise InputError(f"{act} has a confidence outside 0 to 1")
        if service == NOTHING:
            return intent, NOTHING, NOTHING, BLANK, NOTHING, NOTHING, act.confidence
        if intent == OFFER and slot == NOTHING and act.value:
            slot = int(self.catalog.world.schema.services[service].name)
        entity = NOTHING if act.entity is None else self.row(service, act.entity)
        value = BLANK if act.value == "" else self.code(service, slot, str(act.value))
        return intent, service, slot, value, task, entity, act.confidence

    def _number(self, act: Act) -> tuple[int, int, int, int]:
        """Its intent, service, slot and task."""
        if (intent := _INTENT_CODES.get(act.intent)) is None:
            raise InputError(
                f"there is no intent {act.intent!r}; {choices(str(act.intent), map(str, Intent))}"
            )
        catalog, service = self.catalog, self.catalog.services[act.service]
        if service == NOTHING:
            if act.slot or act.task or intent in _ABOUT_TRANSACTIONS:
                raise InputError(f"{act} needs a service")
            return intent, NOTHING, NOTHING, NOTHING
        slot, task = catalog.slots[service][act.slot], catalog.tasks[service][act.task]
        if intent in _ABOUT_TRANSACTIONS:
            task = self.transaction(service, act.task)
        return intent, service, slot, task

    def decode_act(
        self, intent: int, service: int, slot: int, value: int, task: int, entity: int, sure: float
    ) -> Act:
        if service == NOTHING:
            return Act(_INTENTS[intent], confidence=round(sure, 4))
        catalog = self.catalog
        return Act(
            _INTENTS[intent],
            catalog.services.names[service],
            catalog.slots[service].names[slot],
            self.text(service, slot, value),
            catalog.tasks[service].names[task],
            None if entity == NOTHING else entity,
            round(sure, 4),
        )

    def transaction(self, service: int, name: str) -> int:
        """The number of the named transaction; with no name, of the service's only one."""
        tasks = self.catalog.tasks[service]
        spec = self.catalog.domain.services[self.catalog.services.names[service]]
        known = [task.name for task in spec.tasks.values() if task.transaction]
        number = tasks[name or (known[0] if len(known) == 1 else "")]
        if tasks.names[number] not in known:
            raise InputError(f"{spec.name} has no transaction {name!r}; {choices(name, known)}")
        return number

    def row(self, service: int, entity: int | None) -> int:
        """Kernels index tables by row numbers unchecked, so each from outside passes here."""
        if entity is None:
            return NOTHING
        rows = self.catalog.world.schema.services[service].rows
        if not isinstance(entity, (int, Integral)) or not 0 <= entity < rows:
            known = f"its rows are numbered 0 to {rows - 1}" if rows else "it has no table"
            raise InputError(
                f"{self.catalog.services.names[service]} has no row {entity!r}; {known}"
            )
        return int(entity)
