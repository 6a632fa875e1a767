"""A domain's own phrases: those of its slots, and those of a wording file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from duologue.domain.acts import DONTCARE, ROLES, UNKNOWN, Act, Intent, Role
from duologue.domain.problems import DomainError, Place
from duologue.domain.schema import Domain, Kind, Service, Slot
from duologue.domain.spec import WordingSpec, read_record
from duologue.domain.values import STAND_INS, tidy, yes_or_no
from duologue.domain.yaml_files import read_yaml
from duologue.errors import choices

FILE_NAME = "wording.yaml"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")

_ACT = re.compile(r"(\w+)(?: ?\(([^.]*?)(?:\.(.*?))?(?: ?= ?(\w+))?\))?")
_BETWEEN_ACTS = re.compile(r" ?\+ ?(?=\w+ ?\(|\w+(?: \+|$))")
_SYSTEM_ONLY = ("offer", "nooffer", "count", "confirm", "select", "propose", "done", "failed")
_WITH_VALUES = ("inform", "affirm", "negate", *_SYSTEM_ONLY)


class Shape(NamedTuple):
    """An act without its value, unless that is one which only the words can hold."""

    intent: str
    service: str = ""
    name: str = ""
    value: str = ""
    placeholder: str = ""

    def __str__(self) -> str:
        subject = ".".join(filter(None, (self.service, self.name)))
        return f"{self.intent}({subject}{'=' * bool(self.value)}{self.value})"


Shapes = tuple[Shape, ...]
"""In sorted order."""


class Wording(NamedTuple):
    turns: dict[tuple[Role, Shapes], Sequence[str]]
    """Phrases for utterances of exactly these acts."""
    acts: dict[tuple[Role, Shape], Sequence[str]]
    """Phrases for an act, whatever is said with it."""


def shape_of(act: Act, domain: Domain) -> Shape:
    if not act.slot:
        bare = not act.task and act.intent not in ("count", "reqalts", "offer", "nooffer", "want")
        held = "count" if act.intent == Intent.COUNT else ""
        return Shape(act.intent, "" if bare else act.service, act.task, "", held)
    if act.intent not in _WITH_VALUES:
        return Shape(act.intent, act.service, act.slot)
    service = domain.services.get(act.service)
    slot = service.slots.get(act.slot) if service else None
    if act.value in STAND_INS or (slot and slot.kind == Kind.YESNO):
        value = yes_or_no(act.value) or (DONTCARE if act.value == DONTCARE else UNKNOWN)
        return Shape(act.intent, act.service, act.slot, value)
    return Shape(act.intent, act.service, act.slot, "", act.slot)


def check_slot_wording(slot: str, wording: Mapping[str, Iterable[str]], at: Place) -> None:
    for key, phrases in wording.items():
        speaker, _, intent = key.rpartition(" ")
        if intent not in set(Intent) or speaker not in ("", *ROLES):
            at[key].error(f"{key!r} is not an intent; {choices(intent, map(str, Intent))}")
            continue
        for number, phrase in enumerate(phrases):
            if fault := _fault(phrase, [slot] if intent in _WITH_VALUES else []):
                at[key][number].warn(f"this phrase is never used: {fault}")


def load_wording(domain: Domain, file: Path | None = None) -> Wording:
    """The slots' phrases, then the domain folder's file, then `file`: the later overrides."""
    wording = Wording({}, {})
    for service in domain.services.values():
        for slot in service.slots.values():
            _add_slot(wording, service, slot)
    own = domain.folder / FILE_NAME if domain.folder else None
    for path in filter(None, (own if own and own.is_file() else None, file)):
        _add_file(wording, path, domain)
    return wording


def _add_slot(wording: Wording, service: Service, slot: Slot) -> None:
    is_input = any(slot.name in task.inputs for task in service.tasks.values())
    for key, phrases in sorted(slot.wording.items(), key=lambda item: " " in item[0]):
        speaker, _, intent = key.rpartition(" ")
        by_system = intent in _SYSTEM_ONLY or (
            intent == (Intent.REQUEST if is_input else Intent.INFORM)
        )
        role: Role = "system" if speaker == "system" or (by_system and not speaker) else "user"
        held = [slot.name] if intent in _WITH_VALUES else []
        if sound := [_plain(phrase, held) for phrase in phrases if not _fault(phrase, held)]:
            values = ("yes", "no") if held and slot.kind == Kind.YESNO else ("",)
            for value in values:
                shape = Shape(
                    intent, service.name, slot.name, value, "" if value else "".join(held)
                )
                filled = [PLACEHOLDER.sub(value, phrase) for phrase in sound] if value else sound
                wording.acts[role, shape] = filled


def _add_file(wording: Wording, path: Path, domain: Domain) -> None:
    document, top = read_yaml(path)
    spec = read_record(document, WordingSpec, top)
    if top.sound and not (spec.user or spec.system):
        top.error("there are no phrases; list some under `user` or `system`")
    for role in ROLES:
        for key, phrases in getattr(spec, role).items():
            at = top[role][key]
            shapes = [_read_shape(text, domain, at) for text in _BETWEEN_ACTS.split(tidy(key))]
            held = [shape.placeholder for shape in shapes if shape.placeholder]
            for number, phrase in enumerate(phrases if at.sound else ()):
                if fault := _fault(phrase, held):
                    at[number].error(fault)
            if phrases:
                plain = [_plain(phrase, held) for phrase in phrases]
                wording.turns[role, tuple(sorted(shapes))] = plain
                if len(shapes) == 1 and spec.use == "anywhere":
                    wording.acts[role, shapes[0]] = plain
    if not top.sound:
        raise DomainError(*(problem for problem in top.found() if problem.fatal))


def _read_shape(text: str, domain: Domain, at: Place) -> Shape:
    if not (parts := _ACT.fullmatch(text)):
        at.error(f"{text!r} is not an act; write it as `inform(service.slot)` or `greet()`")
        return Shape("")
    intent = _known(parts[1], Intent, "an intent", at)
    name = _known(parts[2], domain.services, "a service", at) if parts[2] else ""
    slot = task = ""
    if parts[3] and (service := domain.services.get(name)):
        by_task = intent in ("want", "propose", "done")
        found = _known(parts[3], [*service.slots, *service.tasks], f"a slot or task of {name}", at)
        is_task = found in service.tasks and (by_task or found not in service.slots)
        slot, task = ("", found) if is_task else (found, "")
        if (
            slot
            and intent in _WITH_VALUES
            and service.slots[slot].kind == Kind.YESNO
            and not parts[4]
        ):
            at.error(f"{slot!r} is yes or no; end it with `=yes` or `=no`")
    elif intent in ("inform", "request", "confirm", "select") and at.sound:
        at.error(f"{text!r} names no slot; write it as `{intent}(service.slot)`")
    value = parts[4] and _known(parts[4], ("yes", "no", DONTCARE, UNKNOWN), "a fixed value", at)
    if not at.sound:
        return Shape("")
    return shape_of(Act(Intent(intent), name, slot, value or "any", task), domain)


def _known(name: str, names: Iterable[str], what: str, at: Place) -> str:
    spelt = {each.casefold(): str(each) for each in names}
    if (found := spelt.get(name.strip().casefold())) is None:
        at.error(f"{name!r} is not {what}; {choices(name, spelt.values())}")
    return found or ""


def _plain(phrase: str, held: Sequence[str]) -> str:
    """With each placeholder spelt as its slot is. A lone one may be called {value}."""
    spelt = {name.casefold(): name for name in held} | (
        {"value": held[0]} if len(held) == 1 else {}
    )
    return PLACEHOLDER.sub(
        lambda found: f"{{{spelt.get(found[1].strip().casefold(), found[1])}}}", tidy(phrase)
    )


def _fault(phrase: str, held: Sequence[str]) -> str:
    if len(set(held)) < len(held):
        return "two of these acts have the same slot; give each its own entry"
    if sorted(PLACEHOLDER.findall(_plain(phrase, held))) == sorted(held):
        return "" if tidy(phrase) else "the phrase is empty; write it, or remove it"
    if not held:
        return "there is no value to fill in; remove the braces"
    return f"it must hold {' and '.join(f'{{{name}}}' for name in held)} once, and no other braces"
