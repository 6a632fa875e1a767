"""The format of the Schema-Guided Dialogue corpus."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.json import encode

from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Call, Dialogue, Turn, meant
from duologue.domain.schema import Kind, Service
from duologue.engine.catalog import Catalog
from duologue.generation.formats import WriteSplit
from duologue.generation.formats.frames import (
    Row,
    categories,
    known_cells,
    named_services,
    searches,
    states,
    surface,
)

_DIALOGUES_A_FILE, _RESULTS = 128, 10
_ANSWERS = {"yes": "True", "no": "False"}
_BARE = {
    Intent.REQALTS: "REQUEST_ALTS",
    Intent.THANK: "THANK_YOU",
    Intent.BYE: "GOODBYE",
    Intent.REQMORE: "REQ_MORE",
    Intent.NOOFFER: "NOTIFY_FAILURE",
    Intent.FAILED: "NOTIFY_FAILURE",
    Intent.DONE: "NOTIFY_SUCCESS",
    Intent.AFFIRM: "AFFIRM",
    Intent.NEGATE: "NEGATE",
}
_VALUED = {
    Intent.INFORM: "INFORM",
    Intent.OFFER: "OFFER",
    Intent.CONFIRM: "CONFIRM",
    Intent.SELECT: "REQUEST",
}

Frame = dict[str, Any]


@contextmanager
def writer(folder: Path, catalog: Catalog) -> Iterator[WriteSplit]:
    held, files = defaultdict[str, list[Any]](list), defaultdict[str, int](lambda: 1)
    schema = encode([_schema(service) for service in catalog.domain.services.values()])

    def flush(split: str) -> None:
        place = folder / split.replace("val", "dev")
        place.mkdir(exist_ok=True)
        (place / "schema.json").write_bytes(schema)
        (place / f"dialogues_{files[split]:03}.json").write_bytes(encode(held.pop(split)))
        files[split] += 1

    def write(dialogue: Dialogue, split: str) -> None:
        id = f"{files[split]}_{len(held[split]):05}"
        held[split].append({"dialogue_id": id} | _Frames(catalog, dialogue).whole())
        if len(held[split]) == _DIALOGUES_A_FILE:
            flush(split)

    yield write
    for split in list(held):
        flush(split)


def _spelt(service: Service, slot: str, value: str) -> str:
    return _ANSWERS.get(value, value) if service.slots[slot].kind == Kind.YESNO else value


def _all_spelt(service: Service, values: Row) -> Row:
    return {slot: _spelt(service, slot, value) for slot, value in values.items()}


def _schema(service: Service) -> dict[str, Any]:
    """`name_slot` and `match` are ours."""
    columns = list(service.table.columns) if service.table else []
    slots = [
        {
            "name": name,
            "description": slot.description or name,
            "is_categorical": bool(values := categories(service, name)),
            "possible_values": [_spelt(service, name, value) for value in values],
            "match": slot.match,
        }
        for name, slot in service.slots.items()
    ]
    intents = [
        {
            "name": name,
            "description": task.description or name,
            "is_transactional": task.transaction,
            "required_slots": [
                *filter(None, [task.transaction and service.name_slot]),
                *task.required,
            ],
            "optional_slots": dict.fromkeys([*task.one_of, *task.optional], "dontcare"),
            "result_slots": list(dict.fromkeys([*columns, *task.inputs, *task.answers])),
        }
        for name, task in service.tasks.items()
    ]
    return {
        "service_name": service.name,
        "description": service.description or service.name,
        "slots": slots,
        "intents": intents,
        "name_slot": service.name_slot or "",
    }


def _action(act: str, slot: str = "", words: str = "", value: str = "") -> dict[str, Any]:
    values = [[each] if value else [] for each in (words or value, value)]
    return {"act": act, "slot": slot, "values": values[0], "canonical_values": values[1]}


class _Frames:
    """Of one dialogue."""

    def __init__(self, catalog: Catalog, dialogue: Dialogue) -> None:
        self._catalog, self._dialogue, self._services = catalog, dialogue, catalog.domain.services
        self._named = named_services(dialogue) or list(self._services)[:1]
        self._focus = self._named[0]
        self._active: dict[str, str] = {}
        self._wordings: dict[tuple[str, str, str], str] = {}

    def whole(self) -> dict[str, Any]:
        turns = []
        for turn, state in zip(self._dialogue.turns, states(self._dialogue), strict=True):
            turns += [
                {"speaker": "USER", "utterance": turn.user.text, "frames": self._user(turn, state)},
                {
                    "speaker": "SYSTEM",
                    "utterance": turn.system.text,
                    "frames": self._system(turn, state),
                },
            ]
        return {"services": self._named, "turns": turns}

    def _user(self, turn: Turn, state: dict[str, Row]) -> list[Frame]:
        acts = meant(turn.user)
        for act in acts:
            if act.task and act.intent != Intent.NEGATE:
                self._active[act.service] = act.task
            elif act.slot and act.service not in self._active:  # a corpus may never name the task
                self._active[act.service] = self._first_task(act.service)
            if act.span and act.intent == Intent.INFORM:
                self._wordings[act.service, act.slot, act.value] = surface(act, turn.user.text)
        frames = self._frames(acts, turn.user.text, offering=False)
        for name, frame in frames.items():
            service, wishes = self._services[name], state.get(name, {}).items()
            frame["state"] = {
                "active_intent": self._active.get(name, "NONE"),
                "requested_slots": [x["slot"] for x in frame["actions"] if x["act"] == "REQUEST"],
                "slot_values": {slot: [self._value(service, slot, x)] for slot, x in wishes},
            }
        return list(frames.values())

    def _first_task(self, service: str) -> str:
        wanted = self._dialogue.goal.tasks if self._dialogue.goal else ()
        return next((each.task for each in wanted if each.service == service), "NONE")

    def _value(self, service: Service, slot: str, value: str) -> str:
        """An open value stands as it was worded."""
        worded = (
            None if categories(service, slot) else self._wordings.get((service.name, slot, value))
        )
        return worded or _spelt(service, slot, value)

    def _system(self, turn: Turn, state: dict[str, Row]) -> list[Frame]:
        acts = meant(turn.system)
        frames = self._frames(acts, turn.system.text, any(a.intent == Intent.OFFER for a in acts))
        for service, constraints, rows in searches(
            self._catalog, self._dialogue, turn, state, _RESULTS
        ):
            finds = [name for name, task in service.tasks.items() if not task.transaction]
            active = self._active.get(service.name)
            results = [known_cells(service, row) for row in rows]
            _serve(
                frames[service.name],
                service,
                active if active in finds else finds[0],
                constraints,
                results,
            )
        for call in turn.calls:
            self._transact(frames.setdefault(call.service, _frame(call.service)), call)
        return list(frames.values())

    def _transact(self, frame: Frame, call: Call) -> None:
        service = self._services[call.service]
        cells = known_cells(service, call.entity)
        named = {slot: cell for slot, cell in cells.items() if slot == service.name_slot}
        results = [cells | call.values | call.outputs] if call.ok else []
        _serve(frame, service, call.task, named | call.values, results)

    def _frames(self, acts: list[Act], text: str, offering: bool) -> dict[str, Frame]:
        frames: dict[str, Frame] = {}
        self._focus = next((act.service for act in acts if act.service), self._focus)
        for act in acts:
            self._focus = act.service or self._focus
            frame, service = (
                frames.setdefault(self._focus, _frame(self._focus)),
                self._services[self._focus],
            )
            for action in self._actions(act, service, text, offering):
                _add(frame["actions"], action)
                if action["values"] and act.span and act.slot and not categories(service, act.slot):
                    frame["slots"].append(
                        {"slot": act.slot, "start": act.span[0], "exclusive_end": act.span[1]}
                    )
        return frames or {self._focus: _frame(self._focus)}

    def _actions(
        self, act: Act, service: Service, text: str, offering: bool
    ) -> Iterator[dict[str, Any]]:
        intent = act.intent
        if intent in (Intent.WANT, Intent.PROPOSE):
            kind = "INFORM_INTENT" if intent == Intent.WANT else "OFFER_INTENT"
            yield _action(kind, "intent", value=act.task or next(iter(service.tasks)))
        elif intent in (Intent.AFFIRM, Intent.NEGATE) and act.task:
            yield _action(f"{_BARE[intent]}_INTENT")
        elif intent in _BARE:
            yield _action(_BARE[intent])
        elif intent == Intent.REQUEST:
            yield _action("REQUEST", act.slot)
        elif intent == Intent.COUNT:
            yield _action("INFORM_COUNT", "count", value=act.value)
        if act.slot and act.value and (intent in _VALUED or intent == Intent.DONE):
            describes = offering and intent == Intent.INFORM and act.slot not in _details(service)
            value = _spelt(service, act.slot, act.value)
            words = value if categories(service, act.slot) else surface(act, text)
            yield _action(
                "OFFER" if describes else _VALUED.get(intent, "INFORM"), act.slot, words, value
            )


def _details(service: Service) -> set[str]:
    return service.slots.keys() - (service.table.columns if service.table else ())


def _frame(service: str) -> Frame:
    return {"service": service, "actions": [], "slots": []}


def _add(actions: list[dict[str, Any]], action: dict[str, Any]) -> None:
    """An act on one slot is listed once, with all its values."""
    for other in actions:
        if (other["act"], other["slot"]) == (action["act"], action["slot"]):
            if action["canonical_values"] != other["canonical_values"]:
                other["values"] += action["values"]
                other["canonical_values"] += action["canonical_values"]
            return
    actions.append(action)


def _serve(frame: Frame, service: Service, method: str, values: Row, results: list[Row]) -> None:
    frame["service_call"] = {"method": method, "parameters": _all_spelt(service, values)}
    frame["service_results"] = [_all_spelt(service, result) for result in results]
