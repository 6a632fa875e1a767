"""A domain's searches and transactions as functions that a language model can call."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from duologue.agents.remote.conversation import Tools, whole
from duologue.domain.dialogues import Call
from duologue.domain.schema import Domain, Kind, Match, Service, Slot, Task
from duologue.domain.values import is_dontcare, yes_or_no
from duologue.errors import InputError, choices

ROWS_SHOWN, MOST_MATCHES, _VALUES_LISTED = 5, 1000, 40
_PROMPT = (
    "You help customers in a chat. {purpose} Look everything up with the functions, and state "
    "only what they return. Offer one option at a time, by name. Ask for the details that a "
    "transaction needs, make it once, and confirm it with those details and its results. If "
    "nothing matches or a transaction fails, say so. Reply in one or two plain sentences."
)
_ROW, _AMEND = "row_id", "amend_last"
_HINTS = {
    Match.AT_LEAST: "matches this or more",
    Match.AT_MOST: "matches this or less",
    Kind.TIME: "as HH:MM",
    Kind.DATE: "as YYYY-MM-DD",
    Kind.YESNO: "yes or no",
}


class _Function(NamedTuple):
    service: Service
    transaction: Task | None


class Toolbox:
    def __init__(self, domain: Domain | None) -> None:
        self._functions: dict[str, _Function] = {}
        self.schemas: list[dict[str, Any]] = []
        self.names: dict[tuple[str, str], str] = {}
        """By service and transaction, which is empty for a search."""
        for service in domain.services.values() if domain else ():
            if service.table:
                self._add_search(service, list(service.table.columns))
            for task in service.tasks.values():
                if task.transaction:
                    self._add_transaction(service, task)
        self.instructions = (
            _PROMPT.format(purpose=domain.description) if domain and self.schemas else ""
        )

    @staticmethod
    def arguments(call: Call) -> dict[str, Any]:
        """Those that make this call."""
        extras = {_ROW: call.entity, _AMEND: call.replaces or None}
        return call.values | {name: value for name, value in extras.items() if value is not None}

    def _add_search(self, service: Service, columns: list[str]) -> None:
        slots = [name for name in columns if name != service.scope_slot]
        purpose = (
            f"Search the {service.name} table. {service.description} Give only what the customer "
            f"asked for. Returns the number of matches and the first {ROWS_SHOWN} in full."
        )
        asked = {slot for task in service.tasks.values() for slot in task.inputs}
        parameters = {n: _parameter(service, service.slots[n], listed=n in asked) for n in slots}
        self._add(f"search_{service.name}", _Function(service, None), purpose, parameters, [])

    def _add_transaction(self, service: Service, task: Task) -> None:
        purpose = f"{task.description or task.name} ({service.name}). This really takes effect."
        if task.one_of:
            purpose += f" Give one of: {', '.join(task.one_of)}."
        parameters = {name: _parameter(service, service.slots[name]) for name in task.inputs}
        required = list(task.required)
        if service.table:
            parameters[_ROW] = {"type": "integer", "description": "from the search results"}
            required.append(_ROW)
        parameters[_AMEND] = {"type": "boolean", "description": "change the one already made"}
        name = f"{task.name}_{service.name}"
        self._add(name, _Function(service, task), purpose, parameters, required)

    def _add(
        self,
        name: str,
        function: _Function,
        purpose: str,
        parameters: dict[str, Any],
        required: list[str],
    ) -> None:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:60]  # all that the API allows
        if name in self._functions:
            name += f"_{len(self._functions)}"
        self._functions[name] = function
        self.names[
            function.service.name, function.transaction.name if function.transaction else ""
        ] = name
        schema = {"type": "object", "properties": parameters, "required": required}
        described = {"name": name, "description": " ".join(purpose.split()), "parameters": schema}
        self.schemas.append({"type": "function", "function": described})

    def call(self, tools: Tools, name: str, arguments: Any) -> str:
        """The result as JSON. A bad call gets an error that the model can act on."""
        try:
            if name not in self._functions:
                raise InputError(f"there is no function {name!r}; {choices(name, self._functions)}")
            result = _run(tools, self._functions[name], _read(arguments))
        except InputError as error:
            result = {"error": str(error)}
        return json.dumps(result, ensure_ascii=False)


def _parameter(service: Service, slot: Slot, listed: bool = False) -> dict[str, Any]:
    notes = [slot.description or slot.name, _HINTS.get(slot.kind), _HINTS.get(slot.match)]
    values = service.table.columns[slot.name].values if listed and service.table else ()
    if slot.kind == Kind.CATEGORY and 0 < len(values) <= _VALUES_LISTED:
        notes.append(f"one of: {', '.join(values)}")  # no enum: a customer may want another
    return {"type": "string", "description": "; ".join(filter(None, notes))}


def _read(arguments: Any) -> dict[str, str]:
    try:
        given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError("the arguments must be one JSON object")
    return {
        whole(name): whole(str(value)) for name, value in given.items() if value not in (None, "")
    }


def _run(tools: Tools, function: _Function, given: dict[str, str]) -> dict[str, Any]:
    service, task = function
    if task is None:
        wishes = {name: value for name, value in given.items() if not is_dontcare(value)}
        rows = tools.search(service.name, wishes, limit=MOST_MATCHES)
        return search_result(len(rows), {each.row: each for each in rows[:ROWS_SHOWN]})
    row, amend = given.pop(_ROW, ""), yes_or_no(given.pop(_AMEND, "")) == "yes"
    if service.table and not re.fullmatch(r"[0-9]{1,9}", row):
        raise InputError(f"give the {_ROW} of a search result")
    entity = int(row) if service.table else None
    return call_result(tools.transact(service.name, task.name, given, entity, replace=amend))


def search_result(matches: int, rows: Mapping[int, Mapping[str, str]]) -> dict[str, Any]:
    return {"matches": matches, "rows": [{_ROW: row, **cells} for row, cells in rows.items()]}


def call_result(call: Call) -> dict[str, Any]:
    if not call.ok:
        return {"ok": False, "reason": "not available with these details"}
    return {"ok": True, **call.values, **call.outputs}
