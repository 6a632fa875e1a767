"""Building a task from its keys."""

from collections import Counter
from collections.abc import Mapping

from duologue.domain.problems import Place
from duologue.domain.roles import Role, Use
from duologue.domain.schema import Identification, Task
from duologue.domain.spec import Chances, TaskSpec, Weights
from duologue.errors import choices

BY_NAME = 0.1
RELAX = 0.1
FAILS = 0.1
KNOWS = 0.75
MOST_SLOTS_A_GOAL = 3
"""On average, from a list that gives no chances."""


def mentions(task: TaskSpec) -> dict[str, str]:
    """Each slot of the task, with the key that first lists it."""
    keys: dict[str, str] = {}
    for key in ("required", "one_of", "optional", "answers"):
        for slot in getattr(task, key):
            keys.setdefault(slot, key)
    return keys


def inferred_search(roles: Mapping[str, Role]) -> tuple[list[str], list[str]]:
    """The optional slots and the answers of a search over columns with these roles."""
    optional = [slot for slot, role in roles.items() if role.use == Use.SEARCH]
    answers = [slot for slot, role in roles.items() if role.use == Use.ANSWER]
    # A limit leaves the exact value to be asked for; any value does, if nothing else can be asked.
    return optional, answers + [s for s in optional if not answers or roles[s].match != "equal"]


def weights(written: Weights) -> dict[str, float]:
    return {key: 1.0 if weight is None else weight for key, weight in written.items()}


def build_task(name: str, spec: TaskSpec, name_slot: str | None, at: Place) -> Task:
    _check(name, spec, name_slot, at)
    search, identifies = spec.kind == "search", spec.kind == "identify"
    by_name = (BY_NAME if spec.inputs else 1.0) if search and name_slot else 0.0
    relax = RELAX if search and spec.inputs else 0.0
    known = {slot: KNOWS if chance is None else chance for slot, chance in spec.optional.items()}
    return (Identification if identifies else Task)(
        name=name,
        transaction=spec.transaction,
        description=spec.description,
        required=tuple(spec.required),
        one_of=weights(spec.one_of),
        optional=known if identifies else _chances(spec.optional),
        answers=_chances(spec.answers),
        by_name=by_name if spec.by_name is None else spec.by_name,
        relax=relax if spec.relax is None else spec.relax,
        fails=_chances(spec.fails, FAILS),
    )


def _chances(written: Chances, default: float = 0.5) -> dict[str, float]:
    default = min(default, round(MOST_SLOTS_A_GOAL / max(len(written), 1), 2))
    return {slot: default if chance is None else chance for slot, chance in written.items()}


def _check(name: str, spec: TaskSpec, name_slot: str | None, at: Place) -> None:
    if "," in name:
        at.error(f"a task's name cannot hold a comma; rename {name!r}")
    for slot, count in Counter(spec.inputs).items():
        if count > 1:
            at.error(f"{slot!r} is listed twice; keep it in one of required, one_of and optional")
    if spec.one_of and not any(weights(spec.one_of).values()):
        at["one_of"].error("every weight is 0; give at least one slot more")
    for key, chance in (("by_name", spec.by_name), ("relax", spec.relax)):
        if chance and spec.kind != "search":
            at[key].error(f"only a search has `{key}`; move it to the service's search")
    if spec.transaction:
        for slot in spec.fails:
            if slot not in spec.inputs:
                cause = f"{slot!r} is not a detail of {name!r}"
                at["fails"][slot].error(f"{cause}; {choices(slot, spec.inputs)}")
        return
    if spec.fails:
        at["fails"].error("only a transaction can fail; use `relax`, or `kind: transaction`")
    if spec.by_name and not name_slot:
        at["by_name"].error(
            "the table has no name column; set the service's `name`, or remove this"
        )
    if spec.kind == "identify" and name_slot in spec.inputs:
        at.error(f"the user never gives the name away; take {name_slot!r} out of {name!r}")
    if not spec.inputs and (not name_slot or spec.kind == "identify"):
        at.error(f"users have nothing to search by in {name!r}; list columns under `optional`")
