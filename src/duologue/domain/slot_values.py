"""Giving each slot its values, which may come from the slots of other services."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from duologue.domain import kinds
from duologue.domain.details import REFERENCE, default_detail
from duologue.domain.links import find_slot, parse_ref
from duologue.domain.problems import Place
from duologue.domain.schema import Column, Kind, Match, Ref, Service, Slot
from duologue.domain.spec import DomainSpec, SlotSpec
from duologue.domain.tasks import weights
from duologue.domain.values import comparison_key, fold
from duologue.errors import choices

MAX_PATTERN = 100
_MOST_REMEDIES = 20
"""In one list, since finding the nearest value is slow."""


def fill_slots(services: Mapping[str, Service], spec: DomainSpec, top: Place) -> dict[str, Service]:
    """The services with every slot's kind, values, pattern and synonyms settled."""
    filler = _Filler(services, spec, top)
    try:
        return {
            name: replace(each, slots={slot: filler.slot(Ref(name, slot)) for slot in each.slots})
            for name, each in services.items()
        }
    except RecursionError:
        top["services"].error("slots draw values through too many others; name the first source")
        return dict(services)


class _Filler:
    def __init__(self, services: Mapping[str, Service], spec: DomainSpec, top: Place) -> None:
        self.services = services
        self.spec = spec
        self.top = top
        self.filled: dict[Ref, Slot] = {}

    def slot(self, ref: Ref) -> Slot:
        if ref not in self.filled:
            # Until it is filled it has no values, which is what slots that draw on each other see.
            self.filled[ref] = self.services[ref.service].slots[ref.name]
            self.filled[ref] = self.fill(ref)
        return self.filled[ref]

    def column(self, ref: Ref) -> Column | None:
        table = self.services[ref.service].table
        return table.columns.get(ref.name) if table else None

    def fill(self, ref: Ref) -> Slot:
        service, column = self.services[ref.service], self.column(ref)
        spec = self.spec.services[ref.service].slots.get(ref.name, SlotSpec())
        at = self.top["services"][ref.service]["slots"][ref.name]
        slot = service.slots[ref.name]
        kind = slot.kind if column else spec.kind
        sources = [find_slot(text, self.services, at["values_from"]) for text in spec.values_from]
        kind, values = self.drawn_from(filter(None, sources), kind)
        values |= weights(spec.values)
        if values and not any(values.values()):
            at["values"].error("every weight is 0; give at least one value more")
        for text in spec.values.keys() - kinds.known_texts(spec.values).keys():
            at["values"][text].error(f"{text!r} means that there is no value; remove it")

        transactions = [task for task in service.tasks.values() if task.transaction]
        given_in = [task.name for task in transactions if ref.name in task.inputs]
        returned = any(ref.name in task.answers for task in transactions)
        pattern = spec.pattern
        if given_in and not values:
            if default := default_detail(ref.name, kind):
                kind, values = default[0], dict.fromkeys(default[1], 1.0)
            else:
                kind, values = self.drawn_from(self.linked_to(ref, at), kind)
        elif returned and not values and not pattern:
            default = default_detail("", kind)
            values, pattern = (dict.fromkeys(default[1], 1.0), "") if default else ({}, REFERENCE)

        conventions = kinds.Conventions("point", self.spec.services[ref.service].dates)
        kind, values = _settle(slot, kind, values, column, conventions, at["values"])
        slot = replace(slot, kind=Kind.TEXT if pattern and not spec.kind else kind, values=values)
        if given_in and not values and at.sound:
            remedy = f"under `slots`, write `{ref.name}: {{values: [a, b]}}` or give it a `kind`"
            self.top["services"][ref.service]["tasks"][given_in[0]].error(
                f"users have no values to give for {ref.name!r}; {remedy} such as number or time"
            )
        if len(values) == 1 and any(task.fails.get(ref.name) for task in transactions):
            at["values"].error(f"{ref.name!r} can fail, so users need a second choice; add a value")
        if slot.match != Match.EQUAL and not slot.kind.ordered:
            cause = f"only numbers, times and dates have an order, and {ref.name!r} is {slot.kind}"
            at["match"].error(f"{cause}; remove `match`, or mend the values and set `kind`")
        if spec.pattern:
            _check_pattern(slot, spec.pattern, bool(column or given_in), at["pattern"])
        return replace(slot, pattern=pattern, synonyms=_synonyms(slot, spec, column, at))

    def linked_to(self, target: Ref, at: Place) -> Iterator[Ref]:
        """The sources of the links that set this slot."""
        for index, link in enumerate(self.spec.links):
            for written, source in link.set.items():
                if parse_ref(written) == target and self.top["links"][index].sound:
                    yield parse_ref(source)
                elif parse_ref(written) == target:
                    at.spoil()

    def drawn_from(
        self, sources: Iterable[Ref], kind: Kind | None
    ) -> tuple[Kind | None, dict[str, float]]:
        """The values of other slots, and their kind unless there is one already."""
        values: dict[str, float] = {}
        for source in sources:
            slot, column = self.slot(source), self.column(source)
            if found := slot.values or dict.fromkeys(column.values if column else (), 1.0):
                values |= found
                kind = kind or slot.kind
        return kind, values


def _settle(
    slot: Slot,
    kind: Kind | None,
    values: dict[str, float],
    column: Column | None,
    conventions: kinds.Conventions,
    at: Place,
) -> tuple[Kind, dict[str, float]]:
    """Read the values as one kind, and spell each once, as the column does."""
    known = kinds.known_texts(text for text, weight in values.items() if weight)
    declared = kind is not None
    kind = kind or kinds.likely_kind(slot.name, known.values()) or Kind.CATEGORY
    try:
        read = kinds.read_as(kind, known, conventions)
    except kinds.MisfitError as misfit:
        if not declared:
            at[misfit.text].warn(f"{misfit} (until then, the values are read as text)")
            return _settle(slot, Kind.CATEGORY, values, column, conventions, at)
        at[misfit.text].error(str(misfit))
        return kind, {}
    spellings = _spellings(kind, column.values if column and read else ())
    merged: dict[str, float] = {}
    remedy = _remedies(column.values if column else ())
    for text, value in read.items():
        if column and slot.match == Match.EQUAL and value.key not in spellings:
            at[text].warn(f"no row holds {text!r}; {remedy(text)}")
        spelling = spellings.setdefault(value.key, value.text)
        merged[spelling] = merged.get(spelling, 0.0) + values[text]
    return kind, merged


def _remedies(known: Sequence[str]) -> Callable[[str], str]:
    given = count()
    return lambda text: choices(text, known[:1000]) if next(given) < _MOST_REMEDIES else "mend it"


def _spellings(kind: Kind, texts: Iterable[str]) -> dict[str | float | None, str]:
    return {comparison_key(kind, text): text for text in texts}


def _synonyms(
    slot: Slot, spec: SlotSpec, column: Column | None, at: Place
) -> dict[str, tuple[str, ...]]:
    if not spec.synonyms:
        return {}
    texts = [*slot.values, *(column.values if column else ())]
    spellings = _spellings(slot.kind, texts)
    synonyms, meanings, remedy = {}, dict(spellings), _remedies(texts)
    for text, others in spec.synonyms.items():
        if value := spellings.get(comparison_key(slot.kind, text)):
            synonyms[value] = tuple(others)
            for other in others:
                key = comparison_key(slot.kind, other) or fold(other)
                if (meant := meanings.setdefault(key, value)) != value:
                    at["synonyms"][text].warn(f"{other!r} also means {meant!r}; remove it here")
        else:
            cause = f"{text!r} is not a value of {slot.name!r}, so its synonyms are left out"
            at["synonyms"][text].warn(f"{cause}; {remedy(text)}")
    return synonyms


def _check_pattern(slot: Slot, pattern: str, given: bool, at: Place) -> None:
    sample = pattern.replace("#", "1").replace("?", "A")
    if given:
        at.error("only a transaction's answers are generated; remove `pattern`, or list `values`")
    elif len(pattern) > MAX_PATTERN:
        at.error(f"a pattern has at most {MAX_PATTERN} characters; shorten it")
    elif slot.values:
        at.error("an answer comes from `pattern` or from `values`; keep one")
    elif comparison_key(slot.kind, sample) is None:
        at.error(f"this makes values such as {sample!r}, which is no {slot.kind}; mend it")
    elif sample == pattern:
        remedy = "write # for a digit and ? for a letter, all in quotes"
        at.warn(f"every answer will be {pattern!r}; {remedy}")
