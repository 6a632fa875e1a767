"""What the schema and the tables show of each slot: its role, and what its values are like."""

import re
from datetime import date
from functools import cached_property, lru_cache

import numpy as np

from duologue.domain.schema import Kind, Match, Service, Slot
from duologue.domain.values import format_magnitude, is_currency, magnitude, parse_number
from duologue.language.headers import as_noun, spelt_out
from duologue.language.reading.english import CONCEPTS, PLAIN, name_words
from duologue.language.reading.literals import MONEY, Literal, span_minutes
from duologue.language.reading.text import squash, unaccented

FEW = 5000
"""A slot with more values than this is not studied value by value."""
_SAMPLE = 200
SAME_UNITS = (
    ("minutes", "minute", "mins", "min"),
    ("hours", "hour", "hrs", "hr"),
    ("years", "year", "yrs", "yr"),
    ("km", "kilometres", "kilometers"),
    ("kg", "kilos", "kilograms"),
    ("g", "grams"),
    ("m", "metres", "meters"),
    ("cm", "centimetres", "centimeters"),
    ("miles", "mile", "mi"),
    ("%", "percent"),
)
_LITERAL = ("area", "city", "origin", "destination", "venue", "day", "price")
_formatted = lru_cache(1 << 12)(format_magnitude)


@lru_cache(1 << 12)
def shape(text: str) -> str:
    """
    >>> shape("CB2 1AB"), shape("01223 412299"), shape("a@b.org")
    ('mixed6', 'digits11', 'email')
    """
    if "@" in text or re.match(r"https?:|www\.", text):
        return "email" if "@" in text else "link"
    key = squash(text).replace(".", "")
    return f"{'digits' if key.isdigit() else 'letters' if key.isalpha() else 'mixed'}{len(key)}"


def _are_mixed_spans(texts: tuple[str, ...]) -> bool:
    """As "50m", "1h 05m" and "2h" are. Without any hours, they could be metres."""
    spans = [text.lower() for text in texts if span_minutes(text)]
    mixed = any("h" in text for text in spans) and any(re.search(r"m|h\d", x) for x in spans)
    return mixed and len(spans) > len(texts) / 2


class SlotProfile:
    def __init__(self, service: Service, slot: Slot) -> None:
        self.name, self.kind, self.spec = slot.name, slot.kind, slot
        self.ordered = slot.kind.ordered
        self.column = service.table.columns.get(slot.name) if service.table else None
        tasks = service.tasks.values()
        self.is_name = slot.name == service.name_slot
        self.is_input = self.is_name or any(slot.name in task.inputs for task in tasks)
        self.is_detail = self.is_input and not self.column
        self.is_output = not self.is_input and not self.column
        self.is_answer = any(slot.name in task.answers for task in tasks)
        self.bounded = slot.match != Match.EQUAL
        self.values = (*(self.column.values if self.column else ()), *slot.values)
        self.header = as_noun(spelt_out(slot.name), slot.kind)
        self.is_compound = len(set(name_words(self.header)) - (PLAIN - {"free"})) > 1
        self.concepts = self._find_concepts()
        self.by_key: dict[str, str] = {}
        """Its values by their letters and digits. The vocabulary fills it in."""
        sample = self.values[:: len(self.values) // _SAMPLE + 1]
        numbers = [number for text in sample if (number := parse_number(text))]
        units = [number.unit for number in numbers if number.unit]
        self.unit = max(dict.fromkeys(units), key=units.count, default="")
        measured = len(units) > len(sample) / 2 and units.count(self.unit) > len(units) / 2
        self.numeric = slot.kind == Kind.NUMBER or (measured and not slot.kind.ordered)
        """Its values are amounts, though perhaps kept as text."""
        if not self.numeric:
            self.unit = ""
        elif not self.unit and (noted := re.search(r"\((.{1,12})\)", slot.name)):
            self.unit = noted[1].lower()
        self._mixes_units = not self.ordered and not self.is_name and _are_mixed_spans(sample)
        if self._mixes_units:
            self.numeric, self.unit = True, "minutes"
        self.is_span = self.unit in (*SAME_UNITS[0], *SAME_UNITS[1])
        priced = "price" in self.concepts and (self.numeric or bool(numbers))
        priced |= not self.is_name and sum(map(is_currency, units)) > len(sample) / 4
        self.money = priced or is_currency(self.unit) or self.unit.startswith("pound")
        self.money |= self.numeric and bool(re.search("money|amount|balance|salary", self._about))
        self.numeric |= priced
        if slot.pattern:
            sample = (slot.pattern.replace("#", "1").replace("?", "A"),)
        coded = [text for text in sample if text.count(" ") < 4 and re.search(r"[\d@]|://", text)]
        codes = len(coded) > len(sample) / 2 and not (self.numeric or slot.kind.ordered)
        self.shapes = {*map(shape, coded)} if codes and "address" not in self.concepts else set()
        self.identifies = bool(self.shapes and self.column and not self.concepts - {"id"})
        """It is a code by which a row without a name is known."""
        self.identifies &= not service.name_slot
        self.is_open = slot.kind in (Kind.TEXT, Kind.CATEGORY) and not self.numeric
        """Any words could be a value."""
        self.is_wordy = bool(self.column) and slot.kind == Kind.CATEGORY and not self.is_name
        """Its values may be ordinary words, which figures of speech hold too."""
        self.is_wordy &= self.concepts.isdisjoint(_LITERAL)

    @property
    def _about(self) -> str:
        return " ".join(name_words(f"{self.name} {self.spec.description}"))

    def _find_concepts(self) -> set[str]:
        """The name says most. The description counts where the name says nothing."""
        for about in (" ".join(name_words(spelt_out(self.name))), self._about):
            found = {
                name
                for name, concept in CONCEPTS.items()
                if concept.named.search(about) and self.kind in (concept.kinds or Kind)
            }
            if found - {"time"} or self.is_name:
                break
        if found & {"postcode", "reference", "phone"}:
            found -= {"id"}
        return {"name"} if self.is_name else found

    @cached_property
    def sizes(self) -> dict[float, str]:
        """The domain's own spelling of each amount, time or date."""
        if self._mixes_units:
            spans = ((span_minutes(text), text) for text in reversed(self.values[:FEW]))
            return {size: text for size, text in spans if size is not None}
        kind = self.kind if self.kind.ordered else Kind.NUMBER
        many = self.kind.ordered and len(self.values) > FEW  # any spelling of those will do
        texts = reversed(self.values[:_SAMPLE] if many else self.values)
        return {size: text for text in texts if (size := magnitude(kind, text)) is not None}

    @cached_property
    def free(self) -> str:
        """How it says that something costs nothing."""
        said = (value for value in self.values[:FEW] if value.lower() == "free")
        return next(said, None) or self.sizes.get(0, "free")

    @cached_property
    def words_of_values(self) -> list[tuple[str, set[str]]]:
        return [
            (value, set(re.findall(r"[^\W_]+", unaccented(value)))) for value in self.values[:FEW]
        ]

    @cached_property
    def name_words(self) -> set[str]:
        return set().union(*(words for _, words in self.words_of_values)) - PLAIN

    @cached_property
    def _range(self) -> tuple[float, float]:
        return min(self.sizes, default=0), max(self.sizes, default=0)

    def size_of(self, literal: Literal) -> float | None:
        """The likeliest reading of a literal as a value of this slot, if it can be one."""
        sizes = literal.sizes
        if literal.kind == "number" and not literal.unit and self.kind == Kind.TIME:
            hour, minute = divmod(round(sizes[0] * 100) if sizes[0] < 25 else sizes[0], 100)
            if not (0 <= hour <= 24 and minute < 60):
                return None
            sizes = (hour * 60 + minute, hour * 60 + minute + 720)[: 1 + (hour < 12)]
        elif literal.kind == "number":
            if not self.numeric or (literal.unit == MONEY and not self.money):
                return None
            if literal.unit == "hours" and self.money:
                return None
            if literal.unit == "hours" and self.unit in SAME_UNITS[0]:
                sizes = (round(sizes[0] * 60),)
        elif literal.kind != self.kind:
            return None
        elif self.kind == Kind.DATE and (day := date.fromordinal(int(sizes[0]))).year == 4:
            first, last = (date.fromordinal(int(end) or 730120).year for end in self._range)
            years = [y for y in range(first, last + 1) if y % 4 == 0 or day != date(4, 2, 29)]
            sizes = tuple(day.replace(year=year).toordinal() for year in years or [2000])
        if len(sizes) == 1:
            return sizes[0]
        low, high = self._range
        if self.kind == Kind.TIME:
            return next((size for size in sizes if low - 60 <= size <= high + 60), sizes[0])
        return next((size for size in sizes if size in self.sizes), sizes[0])

    def satisfies(self, value: str, wish: str) -> bool:
        if self.bounded:
            size, limit = magnitude(self.kind, value), magnitude(self.kind, wish)
            if size is None or limit is None:
                return True
            return size >= limit if self.spec.match == Match.AT_LEAST else size <= limit
        return value.casefold() == wish.casefold()

    def is_plausible(self, size: float) -> bool:
        return self._range[0] <= size <= self._range[1]

    def spell(self, size: float, said: str) -> str:
        return self.sizes.get(size) or (_formatted(self.kind, size) if self.ordered else said)

    def spell_code(self, said: str) -> str:
        """With the table's or the pattern's own spacing, if it is of either."""
        if known := self.by_key.get(squash(said)):
            return known
        pattern, marks = self.spec.pattern, [mark for mark in said if mark.isalnum()]
        places = [mark.isalnum() or mark in "#?" for mark in pattern]
        if sum(places) != len(marks) or all(places):
            return said
        return "".join(
            marks.pop(0) if free else mark for mark, free in zip(pattern, places, strict=True)
        )


class ServiceProfile:
    def __init__(self, service: Service, background: frozenset[str]) -> None:
        self.name, self.spec, self.background = service.name, service, background
        own = name_words(service.name)
        self.words = {form for word in own for form in (word, word.removesuffix("s"), word + "s")}
        self.slots = {name: SlotProfile(service, slot) for name, slot in service.slots.items()}
        counts = [slot for slot in self.slots.values() if "people" in slot.concepts]
        for slot in counts if any(each.is_detail for each in counts) else ():
            if slot.column:  # "for 4 people" is the party, and not a row's seats
                slot.concepts ^= {"people", "room"}
        self.literal_slots = [
            slot
            for slot in self.slots.values()
            if slot.kind.ordered or slot.numeric or slot.shapes or "day" in slot.concepts
        ]
        self.time_slots = [slot for slot in self.literal_slots if slot.kind == Kind.TIME]
        self.open_details = [
            slot
            for slot in self.slots.values()
            if slot.is_detail and slot.is_open and (slot.kind == Kind.TEXT or len(slot.values) > 7)
        ]
        """Those whose lists of values are likely to be incomplete."""
        self.open_wishes = [
            slot
            for slot in self.slots.values()
            if slot.is_input
            and slot.is_open
            and slot.kind == Kind.CATEGORY
            and len(slot.values) > 12
        ]
        """Likewise."""
        self.name_slot = service.name_slot or ""
        self.searches = [task.name for task in service.tasks.values() if not task.transaction]
        self.transactions = [task.name for task in service.tasks.values() if task.transaction]
        self.needs_name = bool(self.name_slot and service.table and len(service.table) > 1)
        names = self.slots[self.name_slot].column if self.needs_name else None
        self.has_nameless = bool(names and (names.cells < 0).any())
        """Whether some rows lack the name that the others have."""
        own_slots = self.slots.values()
        self.has_cue_values = False
        """Whether a value is also a word for an outcome. The vocabulary finds out."""
        codes = (s for s in own_slots if s.is_output and s.shapes and "phone" not in s.concepts)
        self.receipt = next(codes, None)
        """The code that a transaction returns."""
        self.stock = next((s for s in own_slots if s.column and "stock" in s.concepts), None)
        self.address = next((s.name for s in own_slots if "address" in s.concepts), "")

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        if self.name_slot and (column := self.slots[self.name_slot].column):
            for row in np.flatnonzero(column.cells >= 0).tolist():
                rows.setdefault(column[row], []).append(row)
        return rows

    def has_row(self, wishes: dict[str, str], besides: list[str]) -> bool:
        """Whether one that has none of these names meets the wishes."""
        fits = np.ones(len(self.spec.table or ()), bool)
        for name, wish in wishes.items():
            if name in self.slots and (column := (slot := self.slots[name]).column):
                met = [slot.satisfies(value, wish) for value in column.values]
                fits &= np.array([*met, False])[column.cells]  # a blank is -1
        fits[[row for name in besides for row in self._rows.get(name, [])]] = False
        return bool(fits.any())

    def cells(self, name: str, slot: str) -> list[str]:
        """What the first rows of this name hold."""
        column = self.slots[slot].column
        if not column:
            return []
        rows = [0] if len(column.cells) == 1 else self._rows.get(name, [])[:20]
        return [column[row] for row in rows]
