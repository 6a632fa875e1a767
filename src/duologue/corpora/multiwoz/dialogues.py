"""The corpus's dialogues, with their states and the bookings that were really made."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from duologue.corpora.multiwoz.acts import ActReader, State
from duologue.corpora.multiwoz.goals import convert_goal, instructions
from duologue.corpora.multiwoz.labels import Label
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.names import BOOK, slot_name
from duologue.corpora.multiwoz.records import DialogueRecord, SourceTurn
from duologue.corpora.summary import Skipper
from duologue.domain.acts import DONTCARE, Intent
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.verdicts import Ending

Booked = dict[str, list[dict[str, str]]]

_ALTERNATIVES = re.compile(r"[|>].*")
_ASSENT = re.compile(r"\b(book|reserv|ticket|yes|yeah|sure|ok|please)", re.IGNORECASE)
_TAG = re.compile(r"<[^>]*>")


def convert_dialogue(id: str, record: DialogueRecord, lexicon: Lexicon, skip: Skipper) -> Dialogue:
    """`skip` is told the place and the reason of each label that our acts cannot carry."""
    turns: list[Turn] = []

    def skip_label(label: Label, reason: str) -> None:
        skip(f"{id} turn {len(turns)}: {label.service}-{label.kind}({label.slot})", reason)

    reader = ActReader(lexicon, skip_label)
    booked: Booked = {}
    for user, system in zip_longest(record.log[::2], record.log[1::2], fillvalue=SourceTurn("")):
        state = _state(system, lexicon)
        calls = []
        for service, booking, replaces in _new_bookings(system, booked):
            if service == "taxi" or lexicon.has(service, "reference"):
                calls.append(_call(service, booking, replaces, state, lexicon))
            else:
                skip(f"{id} turn {len(turns)}: {service}", "bookings of a service that takes none")
        said = reader.user_acts(user)
        reply = reader.system_acts(system, state, calls)
        for service in dict.fromkeys(a.service for a in reply if a.intent == Intent.FAILED):
            details = _details(service, state, lexicon)
            calls.insert(0, Call(service, BOOK, details, reader.row(service, state), ok=False))
        # The corpus has no label for "yes, book it".
        for call in calls if _ASSENT.search(user.text) else ():
            said += reader.want_booking(call.service)
        turns.append(
            Turn(
                Utterance(said, text=user.text),
                Utterance(reply, text=system.text),
                calls,
                state=state if system.metadata else None,
            )
        )
    return Dialogue(
        format=FORMAT,
        id=id,
        goal=convert_goal(record.goal, lexicon),
        turns=turns,
        ending=Ending.GOODBYE,
        meta={"instructions": _TAG.sub("", instructions(record.goal))},
    )


def _state(turn: SourceTurn, lexicon: Lexicon) -> State:
    state: State = {}
    for service, labelled in turn.metadata.items():
        for spelling, words in (labelled.semi | labelled.book).items():
            if words and isinstance(words, str) and words != "not mentioned":
                slot = slot_name(service, spelling)
                first = _ALTERNATIVES.sub("", words)
                if lexicon.has(service, slot) and (value := lexicon.snap(service, slot, first)):
                    state.setdefault(service, {})[slot] = value
    return state


def _new_bookings(turn: SourceTurn, booked: Booked) -> Iterator[tuple[str, dict[str, str], bool]]:
    """Each booking that `booked` lacks, and whether it took an earlier one's place."""
    for service, labelled in turn.metadata.items():
        now, before = labelled.book.get("booked"), booked.get(service, [])
        if now and isinstance(now, list) and now != before:
            replaces = any(booking not in now for booking in before)
            yield from ((service, booking, replaces) for booking in now if booking not in before)
            booked[service] = now


def _call(
    service: str, booking: dict[str, str], replaces: bool, state: State, lexicon: Lexicon
) -> Call:
    outputs = {
        slot: lexicon.snap(service, slot, words)
        for spelling, words in booking.items()
        if lexicon.has(service, slot := slot_name(service, spelling))
    }
    row = lexicon.row(service, outputs.pop("name", "") or outputs.pop("id", ""), state)
    details = _details(service, state, lexicon)
    return Call(service, BOOK, details, row, outputs=outputs, replaces=replaces)


def _details(service: str, state: State, lexicon: Lexicon) -> dict[str, str]:
    return {
        slot: value
        for slot, value in state.get(service, {}).items()
        if not lexicon.is_column(service, slot) and value != DONTCARE
    }
