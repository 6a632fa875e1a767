"""The corpus's services, with tables rebuilt from the results of its searches."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from duologue.corpora.outline import Outline, TaskOutline
from duologue.corpora.rows import Row, Rows
from duologue.corpora.sgd.records import IntentSchema, Record, Schema, intents_named
from duologue.domain.schema import Match

_NAME = re.compile(r"title|(?!.*(station|airport|theater)).*_name")
_BOUNDS = {"rating": Match.AT_LEAST, "pickup_time": Match.AT_MOST}  # a car may be ready early


def outline_services(
    schemas: Mapping[str, Schema], records: Iterable[Record]
) -> Iterator[tuple[str, Outline]]:
    """Only the intents that the dialogues mention: nothing else says what their values are."""
    mentioned = defaultdict[str, set[str]](set)
    results = defaultdict[tuple[str, str], list[Row]](list)
    for record in records:
        for turn in record.dialogue.turns:
            for frame in turn.frames:
                mentioned[frame.service].update(intents_named(frame))
                if frame.service_call:
                    results[frame.service, frame.service_call.method] += frame.service_results
    for name, schema in schemas.items():
        if intents := [intent for intent in schema.intents if intent.name in mentioned[name]]:
            searches = [intent for intent in intents if not intent.is_transactional]
            rows = [row for search in searches for row in results[name, search.name]]
            yield name, _outline(schema, intents, rows)


def _outline(schema: Schema, intents: list[IntentSchema], rows: list[Row]) -> Outline:
    searches = [intent for intent in intents if not intent.is_transactional]
    sought = {slot for s in searches for slot in (*s.required_slots, *s.optional_slots)}
    # An option of a transaction, such as subtitles, is no fact about a row, though results echo it.
    options = {slot for i in intents if i.is_transactional for slot in i.optional_slots} - sought
    slots = (slot.name for slot in schema.slots if slot.name not in options)
    matches = _BOUNDS | {slot.name: slot.match for slot in schema.slots if slot.match}
    bounds = {slot: x for slot, x in matches.items() if slot in sought and x != Match.EQUAL}
    table = Rows.of(slots, rows, bounds)
    names = (s for s in table.columns if _NAME.fullmatch(s) and all(s in row for row in rows))
    name_slot = next(names, None)
    if schema.name_slot is not None:
        name_slot = schema.name_slot if schema.name_slot in table.columns else None
    return Outline(
        description=schema.description,
        tasks={intent.name: _task(intent, table.columns, name_slot) for intent in intents},
        table=table if rows else None,
        name_slot=name_slot,
        descriptions={slot.name: slot.description for slot in schema.slots},
    )


def _task(intent: IntentSchema, columns: list[str], name_slot: str | None) -> TaskOutline:
    """A transaction's inputs that are columns say which row is meant, so they go to the search."""
    # With no results to search, a search is a transaction whose answers are generated.
    transaction = intent.is_transactional or not columns

    def own(slots: Iterable[str]) -> list[str]:
        return [slot for slot in slots if (slot in columns) != transaction]

    inputs = [*intent.required_slots, *intent.optional_slots]
    untold = inputs if transaction else [*intent.required_slots, name_slot]
    return TaskOutline(
        transaction=transaction,
        description=intent.description,
        required=own(intent.required_slots),
        optional=own(intent.optional_slots),
        answers=[slot for slot in own(intent.result_slots) if slot not in untold],
    )
