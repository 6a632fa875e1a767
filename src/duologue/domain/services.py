"""Building a service from its keys and its table."""

import codecs
from collections.abc import Iterable, Iterator
from functools import cached_property
from os.path import isfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from duologue.domain import roles
from duologue.domain.columns import Typed, nameless_rows, type_column
from duologue.domain.kinds import Conventions
from duologue.domain.problems import DomainError, Place
from duologue.domain.schema import MAX_SLOTS, MAX_TASKS, Kind, Match, Service, Slot, Table
from duologue.domain.sheets import Sheet, column_key, read_sheet, slot_name
from duologue.domain.spec import ServiceSpec, SlotSpec, TaskSpec
from duologue.domain.tasks import build_task, inferred_search, mentions
from duologue.domain.values import is_unknown
from duologue.domain.wording import check_slot_wording
from duologue.errors import choices


def build_service(
    name: str, spec: ServiceSpec, linked: Iterable[str], folder: Path, at: Place
) -> Service | None:
    """The service, with its slots' values still to fill in; None if it has faults.

    `linked` names the slots that links and `values_from` read, which no task need mention.
    """
    if set(name) & set(".,"):
        at.error(f"a service's name cannot hold a dot or a comma; rename {name!r}")
    try:
        sheet = _open_table(spec, folder, at) if at.sound else None
    except DomainError as error:
        at.add(*error.problems)
        return None
    service = _Builder(spec, sheet, at).build(name, linked) if at.sound else None
    at.add(*sheet.warnings if sheet else ())
    return service if at.sound else None


def _open_table(spec: ServiceSpec, folder: Path, at: Place) -> Sheet | None:
    if not spec.table:
        searches = [name for name, task in spec.tasks.items() if not task.transaction]
        for name in searches:
            remedy = "give the service a `table`, or the task `kind: transaction`"
            at["tasks"][name].error(f"the search {name!r} has no table to search; {remedy}")
        if not spec.tasks:
            at.error("this service does nothing; give it a `table` or `tasks`")
        for key, column in (("name", spec.name), ("scope", spec.scope)):
            if column and column.lower() != "none":
                at[key].error(f"`{key}` names a column; give the service a `table`, or remove it")
        return None
    path = folder / spec.table.replace("\\", "/")
    if not isfile(path):  # noqa: PTH113 (`Path.is_file` fails on a name that is too long)
        files = sorted(file.name for file in folder.iterdir() if file.suffix != ".yaml")
        at["table"].error(f"there is no file {spec.table!r}; {choices(spec.table, files)}")
        return None
    try:
        codecs.lookup(spec.encoding or "utf-8")
    except (LookupError, ValueError):
        at["encoding"].error(f"{spec.encoding!r} is no encoding; name one such as cp1252")
        return None
    return read_sheet(path, spec.sheet, spec.encoding)


class _Builder:
    """Binds slots to columns, and infers what the keys leave out."""

    def __init__(self, spec: ServiceSpec, sheet: Sheet | None, at: Place) -> None:
        self.spec = spec
        self.sheet = sheet
        self.at = at
        self.headers = {key: raw.header for key, raw in sheet.columns.items()} if sheet else {}
        self.slots = dict(spec.slots)
        self.tasks = dict(spec.tasks)
        self.details = {
            slot: (name, key)
            for name, task in spec.tasks.items()
            if task.transaction
            for slot, key in mentions(task).items()
        }
        """Each slot of a transaction, with the task and the key that list it."""
        self.bound: dict[str, str] = {}
        """The key of the column that each slot reads."""
        self.typed: dict[str, Typed] = {}

    def build(self, name: str, linked: Iterable[str]) -> Service | None:
        self.bind_mentioned(linked)
        scope = self.named_column("scope", self.spec.scope)
        name_slot = self.named_column("name", self.spec.name)
        self.read_columns(self.bound)
        if not self.at.sound:
            return None
        if self.sheet and self.spec.name is None:
            name_slot = self.infer_name(scope)
        if self.sheet:
            self.infer_searches(name_slot, scope)
        tasks = {
            task: build_task(task, spec, name_slot, self.at["tasks"][task])
            for task, spec in self.tasks.items()
        }
        used = [slot for task in self.tasks.values() for slot in mentions(task)]
        names = dict.fromkeys([*filter(None, [name_slot]), *used, *self.bound, *self.slots])
        for slot in self.spec.slots.keys() - {*used, *linked, name_slot, scope}:
            self.at["slots"][slot].warn(f"no task uses {slot!r}; add it to one, or remove it")
        self.check_sizes(names)
        self.check_filled()
        self.warn_of_nameless_rows(name_slot)
        self.warn_of_unused_columns()
        self.at.add(*filter(None, (self.typed[slot].doubt for slot in self.bound)))
        columns = {slot: self.typed[slot].column for slot in names if slot in self.bound}
        return Service(
            name=name,
            description=self.spec.description,
            slots={slot: self.slot(slot) for slot in names},
            tasks=tasks,
            table=Table(columns) if self.sheet else None,
            name_slot=name_slot,
            scope_slot=scope,
        )

    def key_of(self, slot: str) -> str:
        return column_key(self.slots.get(slot, SlotSpec()).column or slot)

    def bind(self, slot: str, at: Place, hint: str = "") -> None:
        if slot in self.details:
            task, key = self.details[slot]
            cause = f"{slot!r} is both a column and part of a transaction"
            remedy = "it acts on the row found, so remove the slot here, or give it another name"
            self.at["tasks"][task][key][slot].error(f"{cause}; {remedy}")
        elif (key := self.key_of(slot)) in self.headers:
            self.bound[slot] = key
        else:
            known = choices(key, map(slot_name, self.headers.values()))
            at.error(f"{self.spec.table or 'the service'} has no column {key!r}; {known}{hint}")

    def bind_mentioned(self, linked: Iterable[str]) -> None:
        declared = [slot for slot, spec in self.slots.items() if spec.column]
        for slot in declared:
            self.bind(slot, self.at["slots"][slot]["column"])
        for name, task in self.tasks.items():
            lost = task.inputs and not any(self.key_of(s) in self.headers for s in task.inputs)
            hint = " (or does the task need `kind: transaction`?)" if lost else ""
            for slot, key in mentions(task).items():
                if not task.transaction and slot not in declared:
                    self.bind(slot, self.at["tasks"][name][key][slot], hint)
        for slot in (*self.slots, *linked):
            if slot not in self.details and self.key_of(slot) in self.headers:
                self.bound[slot] = self.key_of(slot)

    def named_column(self, key: str, written: str | None) -> str | None:
        """The slot for the column that `name` or `scope` names, by its slot or by its header."""
        if not written or written.lower() == "none":
            return None
        readers = [slot for slot, bound in self.bound.items() if bound == column_key(written)]
        slot = readers[0] if readers and written not in self.bound else written
        self.bind(slot, self.at[key])
        return slot

    def read_columns(self, slots: Iterable[str]) -> None:
        conventions = Conventions(self.spec.decimal, self.spec.dates)
        for slot in slots:
            if self.sheet and slot not in self.typed:
                spec = self.slots.get(slot, SlotSpec())
                raw = self.sheet.columns[self.key_of(slot)]
                ordered = spec.match != Match.EQUAL
                try:
                    self.typed[slot] = type_column(self.sheet, raw, conventions, spec.kind, ordered)
                except DomainError as error:
                    self.at.add(*error.problems)

    @cached_property
    def every_column(self) -> dict[str, Typed]:
        """All the columns by slot name, for inference to choose from."""
        readers = {key: slot for slot, key in self.bound.items()}
        slots = [readers.get(key, slot_name(header)) for key, header in self.headers.items()]
        taken = (self.details.keys() | self.slots.keys()) - self.bound.keys()
        slots = [slot for slot in dict.fromkeys(slots) if slot not in taken]
        self.read_columns(slots)
        return {slot: self.typed[slot] for slot in slots}

    def infer_name(self, scope: str | None) -> str | None:
        inputs = {slot for task in self.tasks.values() for slot in task.inputs} - {"name"}
        free = {s: typed for s, typed in self.every_column.items() if s not in {*inputs, scope}}
        if name := roles.find_name(free):
            self.bound[name] = self.key_of(name)
        return name

    def infer_searches(self, name_slot: str | None, scope: str | None) -> None:
        """Fill in each search that mentions no slot, after adding one if there is none."""
        if all(task.transaction for task in self.tasks.values()):
            self.tasks = {"search" if "find" in self.tasks else "find": TaskSpec()} | self.tasks
        for name, task in self.tasks.items():
            if task.transaction or mentions(task):
                continue
            columns = {slot: typed for slot, typed in self.every_column.items() if slot != scope}
            found = roles.assign_roles(columns, name_slot)
            optional, answers = inferred_search(found)
            if task.kind == "identify":  # the user knows values, not limits, and asks for nothing
                self.tasks[name] = replace(task, optional=dict.fromkeys(optional))
                self.bound |= {slot: self.key_of(slot) for slot in optional}
                continue
            self.tasks[name] = replace(
                task, optional=dict.fromkeys(optional), answers=dict.fromkeys(answers)
            )
            for slot in (*optional, *answers):
                self.bound[slot] = self.key_of(slot)
                self.slots.setdefault(slot, SlotSpec(match=found[slot].match))

    def slot(self, name: str) -> Slot:
        spec = self.slots.get(name, SlotSpec())
        check_slot_wording(name, spec.wording, self.at["slots"][name]["wording"])
        return Slot(
            name=name,
            kind=self.typed[name].kind if name in self.bound else spec.kind or Kind.CATEGORY,
            match=spec.match,
            description=spec.description,
            wording={intent: tuple(phrases) for intent, phrases in spec.wording.items()},
        )

    def check_sizes(self, slots: dict[str, None]) -> None:
        for what, size, limit in (
            ("slots", len(slots), MAX_SLOTS),
            ("tasks", len(self.tasks), MAX_TASKS),
        ):
            if size > limit:
                self.at[what].error(
                    f"{size} {what} are over the limit of {limit}; split the service"
                )
        seen: dict[str, str] = {}
        for slot in slots:
            if (twin := seen.setdefault(column_key(slot), slot)) != slot:
                self.at["slots"][slot].error(f"{slot!r} is also spelt {twin!r}; use one spelling")

    def check_filled(self) -> None:
        """A goal is drawn from a row, so some row must hold what every goal needs."""
        for name, task in self.searches():
            at = self.at["tasks"][name]
            known = {slot: self.typed[slot].column.cells >= 0 for slot in mentions(task)}
            for slot, key in mentions(task).items():
                if not known[slot].any():
                    at[key][slot].warn(f"the column {slot!r} is empty; fill it, or leave it out")
                elif key != "answers" and roles.holds_lists(self.typed[slot]):
                    cause = f"{slot!r} holds lists, which a search matches only whole"
                    at[key][slot].warn(f"{cause}; give each item a column of yes and no")
            needed = [known[slot] for slot in task.required]
            if task.one_of:
                needed.append(np.logical_or.reduce([known[slot] for slot in task.one_of]))
            if needed and not np.logical_and.reduce(needed).any():
                at.error("no row holds all that this search requires; fill them in, or ask less")

    def warn_of_nameless_rows(self, name_slot: str | None) -> None:
        if self.sheet and name_slot:
            raw = self.sheet.columns[self.bound[name_slot]]
            self.at.add(*nameless_rows(self.sheet, raw, self.typed[name_slot].column))

    def searches(self) -> Iterator[tuple[str, TaskSpec]]:
        return ((name, task) for name, task in self.tasks.items() if not task.transaction)

    def warn_of_unused_columns(self) -> None:
        columns = self.sheet.columns if self.sheet else {}
        if unused := [
            repr(raw.header)
            for key, raw in columns.items()
            if key not in self.bound.values()
            and not roles.names_an_id(key)
            and not all(map(is_unknown, raw.texts))
        ]:
            listed = ", ".join(unused[:10]) + (f" and {len(unused) - 10} more" * (len(unused) > 10))
            self.at["table"].warn(f"no task uses {listed}; list under `answers` any that users ask")
