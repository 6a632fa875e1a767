"""A turn's act labels, each with its place in the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from duologue.corpora.multiwoz.records import SourceTurn
from duologue.corpora.spans import Span

_TOKEN = re.compile(r"\S+")


class Label(NamedTuple):
    service: str
    """Also `booking` or `general`, which name no service."""
    kind: str
    slot: str
    """As the corpus spells it; empty for none."""
    words: str
    span: Span | None
    """Where the corpus says that the value stands. It can be wrong."""


def read_labels(turn: SourceTurn) -> Iterator[Label]:
    tokens = [token.span() for token in _TOKEN.finditer(turn.text)] if turn.span_info else []
    spans: dict[tuple[str, str, str], list[Span]] = {}
    for name, slot, words, first, last in turn.span_info:
        if 0 <= first <= last < len(tokens):
            spans.setdefault((name, slot, words), []).append((tokens[first][0], tokens[last][1]))
    for name, pairs in turn.dialog_act.items():
        service, _, kind = name.lower().partition("-")
        for slot, words in pairs:
            places = spans.get((name, slot, words))
            span = places.pop(0) if places else None
            yield Label(service, kind, "" if slot == "none" else slot, words, span)


def find_words(text: str, words: str) -> Span | None:
    """The one place where the words stand whole.

    >>> find_words("For 2 at 12:00", "2"), find_words("2 nights for 2", "2")
    ((4, 5), None)
    """
    lowered, words = text.lower(), words.strip().lower()
    if not words or words not in lowered or len(lowered) != len(text):
        return None
    places = list(re.finditer(rf"(?<![\w:]){re.escape(words)}(?!:?\w)", lowered))
    return places[0].span() if len(places) == 1 else None
