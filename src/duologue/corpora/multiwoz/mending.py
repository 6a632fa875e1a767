"""Slips in the labels of a system's turn that the tables alone put right."""

import re
from collections.abc import Iterator, Sequence

from duologue.corpora.multiwoz.labels import Label, find_words
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.names import VENUES, slot_name
from duologue.domain.dialogues import Call

_CONJUNCTION = re.compile(r" ?,? (?:and|or) | ?, ", re.IGNORECASE)
_CODE = re.compile(
    r"\b(?:(?P<phone>0\d{10})|(?P<postcode>[a-z]{2}\d{2,3}[a-z]{2}))\b", re.IGNORECASE
)


def mended(labels: list[Label], text: str, calls: Sequence[Call], lexicon: Lexicon) -> list[Label]:
    """`calls` are the dialogue's so far."""
    labels = [part for label in labels for part in _one_name_each(label, lexicon)]
    labels = _in_own_service(labels, lexicon)
    return labels + list(_left_out(labels, text, calls, lexicon))


def _is_name(lexicon: Lexicon, service: str, words: str) -> bool:
    return lexicon.row(service, lexicon.snap(service, "name", words), {}) is not None


def _one_name_each(label: Label, lexicon: Lexicon) -> Iterator[Label]:
    """ "Efes or Anatolia" is sometimes labelled as one name."""
    is_venue = label.slot == "Name" and label.service in VENUES
    if is_venue and not _is_name(lexicon, label.service, label.words):
        for found in _CONJUNCTION.finditer(label.words):
            names = label.words[: found.start()], label.words[found.end() :]
            if all(_is_name(lexicon, label.service, name) for name in names):
                yield from (label._replace(words=name, span=None) for name in names)
                return
    yield label


def _in_own_service(labels: list[Label], lexicon: Lexicon) -> list[Label]:
    """A restaurant's name under `Hotel-Inform` shows that the turn was put in the wrong service."""
    for service in VENUES:
        names = [each.words for each in labels if each.service == service and each.slot == "Name"]
        if not names or any(_is_name(lexicon, service, name) for name in names):
            continue
        for other in VENUES:
            if all(_is_name(lexicon, other, name) for name in names):
                return [x._replace(service=other) if x.service == service else x for x in labels]
    return labels


def _left_out(
    labels: list[Label], text: str, calls: Sequence[Call], lexicon: Lexicon
) -> Iterator[Label]:
    """A reference that was issued, a table's phone number or postcode, or a booked venue's name,
    that stands in the text letter for letter and has no label."""
    labelled = " ".join(label.words.lower() for label in labels)
    services = [label.service for label in labels if lexicon.has(label.service)]
    stated = [(call.service, "Ref", call.outputs.get("reference", "")) for call in calls]
    stated += [
        (call.service, "Name", lexicon.cell(call.service, call.entity, "name")) for call in calls
    ]
    for found in _CODE.finditer(text):
        slot = found.lastgroup or ""
        holders = [each for each in services if lexicon.holds(each, slot, found[0].lower())]
        stated += [(service, slot, found[0]) for service in holders[:1]]
    named = any(label.slot == "Name" for label in labels)
    for service, slot, words in dict.fromkeys(stated):
        is_new = words.lower() not in labelled and not (slot == "Name" and named)
        if is_new and (span := find_words(text, words)):
            yield Label(service, "inform", slot_name(service, slot), words, span)
