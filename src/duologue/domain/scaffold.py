"""Starting a domain, from a table or from an example."""

import re
import shutil

from msgspec import Struct

from duologue.domain.columns import nameless_rows, type_column
from duologue.domain.kinds import Conventions
from duologue.domain.load import BUILTIN, FILE_NAME
from duologue.domain.problems import Problem, counted, fault
from duologue.domain.roles import Use, assign_roles, find_name, named_as
from duologue.domain.schema import Kind, Match
from duologue.domain.sheets import read_sheet, slot_name
from duologue.domain.tasks import inferred_search
from duologue.domain.text_files import typed_path
from duologue.domain.yaml_files import quoted
from duologue.errors import InputError
from duologue.files import PathLike, atomic_folder, check_free

_EXAMPLE_TABLE = BUILTIN / "cafes" / "cafes.csv"

_TEMPLATE = """\
# Edit freely. `duologue check` on this folder says whether all is well.
format: 1

services:
  {service}:
    table: {table}
    name: {name}  # the column that names a row, or `none`
    slots:  # only those that need a match, a kind, a description or synonyms
{slots}
    tasks:
      find:
        optional: {optional}  # what users search by
        answers: {answers}  # what they ask for
{skipped}{booking}"""
_SLOT_EXAMPLE = "# area: {description: the part of town, synonyms: {centre: [downtown]}}"
_BOOKING = (
    "book:",
    "  kind: transaction",
    "  required: [people, day, time]  # what users give; none of these is a column",
    "  answers: [reference]  # what they get back",
)


class Choice(Struct, frozen=True):
    """What became of one column."""

    slot: str
    kind: Kind
    use: Use
    match: Match
    reason: str


class Scaffold(Struct, frozen=True):
    """What `init` wrote, and why."""

    file: str
    service: str
    table: str
    rows: int
    columns: tuple[Choice, ...]
    warnings: tuple[Problem, ...]

    def __str__(self) -> str:
        lines = [f"Wrote {self.file}: {self.service!r} has {counted('row', self.rows)}."]
        for use, heading in (
            (Use.NAME, "Rows are named by"),
            (Use.SEARCH, "Users search by"),
            (Use.ANSWER, "Users ask for"),
            (Use.SKIP, "Left out"),
        ):
            chosen = [choice for choice in self.columns if choice.use == use]
            if chosen:
                lines += [f"{heading}:", *map(_describe, chosen[:20])]
                lines += [f"  ... and {len(chosen) - 20} more"] * (len(chosen) > 20)
            elif use == Use.NAME:
                lines += ["No column names the rows, so they are offered by their facts."]
        return "\n".join([*lines, *map(str, self.warnings)])


def init(directory: PathLike, table: PathLike | None = None, *, force: bool = False) -> Scaffold:
    """Write a domain that works as it is: for a copy of `table`, or for some example cafes."""
    folder = typed_path(directory)
    source = _EXAMPLE_TABLE if table is None else typed_path(table)
    file, copy = folder / FILE_NAME, folder / source.name
    if file == copy:
        raise InputError(f"{source} is not a table; give a CSV, TSV, xlsx or JSON file")
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is a file, or inside one; name a folder to write")
    check_free(file, force)
    in_place = copy.exists() and source.exists() and copy.samefile(source)
    if not in_place:
        check_free(copy, force)

    sheet = read_sheet(source)
    raws = {slot_name(raw.header): raw for raw in sheet.columns.values()}
    columns = {slot: type_column(sheet, raw, Conventions()) for slot, raw in raws.items()}
    name = find_name(columns) or named_as(source.stem, columns)
    roles = assign_roles(columns, name)
    optional, answers = inferred_search(roles)
    if not name and not optional:
        raise fault(source, None, "no column tells the rows apart; add names, or more rows")
    choices = tuple(
        Choice(slot, columns[slot].kind, role.use, role.match, role.reason)
        for slot, role in roles.items()
    )
    service = "_".join(re.findall(r"[^\s.,]+", source.stem.lower())) or "table"
    text = _render(service, copy.name, name, optional, answers, choices, booking=table is None)

    with atomic_folder(folder) as scratch:
        if not in_place:
            shutil.copyfile(source, scratch / copy.name)
        (scratch / file.name).write_text(text, encoding="utf-8")
    warnings = (*sheet.warnings, *filter(None, (typed.doubt for typed in columns.values())))
    if name:
        warnings += (*nameless_rows(sheet, raws[name], columns[name].column),)
    return Scaffold(str(file), service, str(copy), len(sheet.lines), choices, warnings)


def _describe(choice: Choice) -> str:
    limit = "" if choice.match == Match.EQUAL else f", {choice.match.replace('_', ' ')}"
    return f"  {choice.slot} ({choice.kind}{limit}): {choice.reason}"


def _render(
    service: str,
    table: str,
    name: str | None,
    optional: list[str],
    answers: list[str],
    choices: tuple[Choice, ...],
    booking: bool,
) -> str:
    limits = [
        f"{_scalar(choice.slot)}: {{kind: {choice.kind}, match: {choice.match}}}"
        for choice in choices
        if choice.match != Match.EQUAL
    ]
    skipped = [choice.slot for choice in choices if choice.use == Use.SKIP]
    listed = _list(skipped[:10]) + " and more" * (len(skipped) > 10)
    commented = [
        f"# {line}" for line in ("To take bookings too, uncomment these lines:", *_BOOKING)
    ]
    return _TEMPLATE.format(
        service=_scalar(service),
        table=_scalar(table),
        name=_scalar(name or "none"),
        slots="\n".join(f"      {line}" for line in (*limits, _SLOT_EXAMPLE)),
        optional=_list(optional),
        answers=_list(answers),
        skipped=f"        # Left out: {listed}\n" if skipped else "",
        booking="".join(f"      {line}\n" for line in (_BOOKING if booking else commented)),
    )


def _list(names: list[str]) -> str:
    return f"[{', '.join(map(_scalar, names))}]"


def _scalar(text: str) -> str:
    """The text in YAML, quoted only if it has to be."""
    if re.fullmatch(r"\w(?:[\w ./()-]*[\w)])?", text) and text != "null":
        return text
    return quoted(text)
