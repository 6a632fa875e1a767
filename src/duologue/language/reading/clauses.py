"""A sentence as clauses of mentions. Nothing in them depends on the dialogue."""

import re
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from operator import attrgetter
from typing import Any

from msgspec import Struct

from duologue.language.reading.english import PLAIN
from duologue.language.reading.literals import Literal
from duologue.language.reading.profiles import SlotProfile
from duologue.language.reading.vocabulary import Meaning

ENOUGH, NEVER = 2.0, -9.0
"""The score at which words count as a value, and one that no evidence can lift so far."""
_QUESTION = re.compile(
    r"(?:(?:and|so|also|or|but|then|now|ok|okay|please|for|on|at|in|from|to|by) ){0,2}"
    r"(?:(?:what|which|where|when|who)(?! a | is more)|how|whats"
    r"|(?:do|does|did|would|will|can|could|shall|should|may|is|are|was) "
    r"(?:i|you|we|it|they|there|that|this|the|any|either)|want me|anything else)\b"
)
_SLIGHT = PLAIN | {"", *map(chr, range(128))}
_TAGS = attrgetter("meaning.tags")
_NO_TAGS: set[str] = set()
_LONGEST = 120
"""In mentions. Cutting a clause there keeps the work on endless text linear."""


class Mention(Struct, gc=False):
    start: int
    end: int
    """Its tokens, as a slice."""
    meaning: Meaning
    literal: Literal | None = None


class Binding(Struct, frozen=True, gc=False):
    """Some tokens, read as a slot's value."""

    start: int
    end: int
    slot: SlotProfile
    value: str
    score: float = ENOUGH
    denied: bool = False


class Clause(Struct, gc=False):
    parts: list[str]
    """The sentence's gaps and tokens in turn, as written."""
    keys: list[str]
    """Of the sentence's tokens. That of a punctuation mark is empty."""
    start: int
    end: int
    question: bool
    mentions: list[Mention] = []
    tags: set[str] = set()
    notes: dict[object, Any] = {}
    """What has been worked out from it, for when the same sentence comes again."""

    def text(self, start: int, end: int) -> str:
        return "".join(self.parts[2 * start + 1 : 2 * end])

    def key(self, place: int) -> str:
        return self.keys[place] if 0 <= place < len(self.keys) else ""

    @property
    def words(self) -> list[str]:
        return self.keys[self.start : self.end]

    def before(self, words: Mention | Binding) -> str:
        return self.keys[words.start - 1] if words.start else ""

    def after(self, words: Mention | Binding) -> str:
        return self.keys[words.end] if words.end < len(self.keys) else ""

    def says(self, words: Set[str]) -> bool:
        return not words.isdisjoint(self.keys[self.start : self.end])

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def cueing(self, service: str, slot: str) -> Iterator[Mention]:
        return (each for each in self.mentions if slot in each.meaning.slots.get(service, ()))

    def tagged(self, *tags: str) -> Iterator[Mention]:
        return (each for each in self.mentions if not each.meaning.tags.isdisjoint(tags))

    @property
    def is_familiar(self) -> bool:
        """Whether each word is plain or part of a mention."""
        ends = [self.start, *(mention.end for mention in self.mentions)]
        starts = [*(mention.start for mention in self.mentions), self.end]
        return all(map(self.is_plain, ends, starts))

    def is_plain(self, start: int, end: int) -> bool:
        return _SLIGHT.issuperset(self.keys[start:end])


def in_order(bindings: Iterable[Binding]) -> list[Binding]:
    return sorted(bindings, key=lambda binding: binding.start)


@lru_cache(1 << 14)
def _asks(*words: str) -> bool:
    return _QUESTION.match(" ".join(words)) is not None


def divide(parts: list[str], keys: list[str], mentions: list[Mention]) -> list[Clause]:
    """At "but", at a semicolon, and where a statement runs into a question."""

    def asks(place: int) -> bool:
        return _asks(*keys[place : place + 4])

    marked = "?" in parts[-6:]
    opening = mentions[0] if mentions and mentions[0].start == 0 else None
    titled = opening is not None and opening.end > 1 and bool(opening.meaning.values)
    opens = not titled and asks(0) and (marked or keys[0] != "when")
    tags = _NO_TAGS.union(*map(_TAGS, mentions))
    joined = (
        not opens
        and ("comma" in tags or "and" in tags)
        and (marked or "wh" in tags or "you" in keys or "can" in keys)
    )
    if not joined and "but" not in tags and "semicolon" not in tags and len(mentions) < _LONGEST:
        return [Clause(parts, keys, 0, len(keys), opens or marked, mentions, tags)]
    clause = Clause(parts, keys, 0, len(keys), opens)
    clauses = [clause]
    for place, mention in enumerate(mentions):
        tags = mention.meaning.tags
        asking = ("comma" in tags or "and" in tags) and not clause.question and asks(mention.end)
        if asking and keys[mention.end] in ("which", "where", "when", "who", "is", "and"):
            asking = marked and any(
                "wh" in each.meaning.tags for each in mentions[place : place + 3]
            )
            asking |= marked and keys[mention.end] == "is"
        if marked and "comma" in tags and not clause.question and clause.has("lack", "full"):
            asking |= "," not in parts[2 * mention.end :]  # "nothing there, try another?"
        turns = "but" in tags and clause.key(mention.end) not in ("with", "without", "no")
        if turns and "sorry" in clause.tags and mention.start - clause.start < 6:
            turns = asks(mention.end)  # "I am sorry, but" leads into what it is sorry for
        parting = asking or turns or "semicolon" in tags
        if parting or len(clause.mentions) >= _LONGEST:
            start = mention.end if parting else mention.start
            clause.end, clause = mention.start, Clause(parts, keys, start, len(keys), asks(start))
            clauses.append(clause)
        if not parting:
            clause.tags |= tags
            clause.mentions.append(mention)
    clause.question |= marked
    return clauses
