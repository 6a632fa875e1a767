"""ConvLab-3's unified format. Further keys hold what it has no place for, so nothing is lost."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec.json import encode

from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.goals import Goal
from duologue.domain.schema import Service
from duologue.engine.catalog import Catalog
from duologue.generation.formats import WriteSplit
from duologue.generation.formats.frames import (
    categories,
    known_cells,
    named_services,
    searches,
    states,
    surface,
)
from duologue.language.writing.goals import goal_describer

GENERAL = "general"
_KINDS = "categorical", "non-categorical", "binary"


@contextmanager
def writer(folder: Path, catalog: Catalog) -> Iterator[WriteSplit]:
    domain, corpus = catalog.domain, _Corpus(catalog)
    with ZipFile(folder / "data.zip", "w", ZIP_DEFLATED, compresslevel=3) as archive:
        with archive.open("data/dialogues.json", "w", force_zip64=True) as file:
            file.write(b"[")
            yield lambda dialogue, split: file.write(
                (b",\n" if corpus.counts else b"") + encode(corpus.dialogue(dialogue, split))
            )
            file.write(b"]\n")
        archive.writestr("data/ontology.json", encode(corpus.ontology()))
        for name, service in domain.services.items():
            if service.table:
                rows = [known_cells(service, row) for row in range(len(service.table))]
                archive.writestr(f"data/{name}_db.json", encode(rows))


class _Corpus:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._domain = catalog, catalog.domain
        self._name = re.sub(r"\W", "_", self._domain.name)  # ids are split at hyphens
        self._categories = {
            (name, slot): categories(service, slot)
            for name, service in self._domain.services.items()
            for slot in service.slots
        }
        self._describe = goal_describer(self._domain)
        self._blank = {
            name: {slot: "" for task in service.tasks.values() for slot in task.inputs}
            for name, service in self._domain.services.items()
        }
        self._speakers = defaultdict[tuple[str, str, str, str], set[str]](set)
        self.counts = Counter[str]()

    def dialogue(self, dialogue: Dialogue, split: str) -> dict[str, Any]:
        split, turns = split.replace("val", "validation"), list[dict[str, Any]]()
        for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
            if turn.user.text or turns:
                turns.append(
                    self._turn("user", turn.user, len(turns)) | {"state": self._state(state)}
                )
            results = {
                service.name: [known_cells(service, row) for row in rows]
                for service, _, rows in searches(self._catalog, dialogue, turn, state, 3)
            }
            extras = {"db_results": results, "calls": turn.calls}
            turns.append(self._turn("system", turn.system, len(turns)) | extras)
        named = named_services(dialogue)
        tasks = dialogue.goal.tasks if dialogue.goal else ()
        self.counts[split] += 1
        return {
            "dataset": self._name,
            "data_split": split,
            "dialogue_id": f"{self._name}-{split}-{self.counts[split] - 1}",
            "original_id": dialogue.id,
            "domains": list(dict.fromkeys([*named, *(task.service for task in tasks)])),
            "goal": _goal(dialogue, self._describe),
            "turns": turns,
        }

    def _state(self, state: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        blank = self._blank
        return blank | {name: blank[name] | each for name, each in state.items() if name in blank}

    def _turn(self, speaker: str, utterance: Utterance, index: int) -> dict[str, Any]:
        groups: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _KINDS}
        for order, act in enumerate(meant(utterance)):
            fields: dict[str, Any] = {
                "intent": act.intent,
                "domain": act.service or GENERAL,
                "slot": act.slot,
                "order": order,
            }
            extras = {"task": act.task or None, "row": act.entity, "canonical": act.value or None}
            fields |= {key: value for key, value in extras.items() if value is not None}
            kind = "binary"
            if act.value and act.slot:
                kind = _KINDS[not self._categories[act.service, act.slot]]
                fields["value"] = (
                    act.value if kind == "categorical" else surface(act, utterance.text)
                )
            if act.span:
                fields["start"], fields["end"] = act.span
            groups[kind].append(fields)
            self._speakers[kind, str(act.intent), fields["domain"], act.slot].add(speaker)
        return {
            "speaker": speaker,
            "utterance": utterance.text,
            "utt_idx": index,
            "dialogue_acts": groups,
        }

    def ontology(self) -> dict[str, Any]:
        acts: dict[str, list[str]] = {kind: [] for kind in _KINDS}
        for (kind, intent, service, slot), speakers in sorted(self._speakers.items()):
            sides = {side: side in speakers for side in ("user", "system")}
            acts[kind].append(repr(sides | {"intent": intent, "domain": service, "slot": slot}))
        services = {name: self._service(each) for name, each in self._domain.services.items()}
        return {
            "domains": {GENERAL: {"description": "no service", "slots": {}}} | services,
            "intents": {str(intent): {"description": str(intent)} for intent in Intent},
            "state": self._state({}),
            "dialogue_acts": acts,
        }

    def _service(self, service: Service) -> dict[str, Any]:
        slots = {
            name: {
                "description": slot.description or name,
                "is_categorical": bool(values := self._categories[service.name, name]),
                "possible_values": values,
                "match": slot.match,
            }
            for name, slot in service.slots.items()
        }
        tasks = {
            name: {
                "transaction": task.transaction,
                "description": task.description,
                "required": task.required,
                "optional": [*task.one_of, *task.optional],
                "answers": list(task.answers),
            }
            for name, task in service.tasks.items()
        }
        return {
            "description": service.description or service.name,
            "slots": slots,
            "tasks": tasks,
            "name_slot": service.name_slot,
            "scope_slot": service.scope_slot,
        }


def _goal(dialogue: Dialogue, describe: Callable[[Goal], str]) -> dict[str, Any]:
    inform, request = defaultdict[str, dict[str, str]](dict), defaultdict[str, dict[str, str]](dict)
    for task in dialogue.goal.tasks if dialogue.goal else ():
        first = {
            slot: f"{x}|{task.values[slot]}"
            for slot, x in task.first.items()
            if slot in task.values
        }
        inform[task.service] |= task.values | first
        request[task.service] |= dict.fromkeys(task.requests, "")
    description = describe(dialogue.goal) if dialogue.goal else ""
    return {
        "description": description,
        "inform": inform,
        "request": request,
        "exact": dialogue.goal,
    }
