"""A sentence as clauses of mentions. Nothing here depends on the dialogue, so it can be cached."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from duologue.domain.acts import Role
from duologue.language.reading.english import PLAIN
from duologue.language.reading.literals import STARTERS, Literal, literal_at
from duologue.language.reading.text import TOKEN, squash
from duologue.language.reading.vocabulary import CACHED, Meaning, Vocabulary

NOTHING = Meaning()
_MARKS = {
    mark: Meaning({"comma"})
    for mark in (",", "(", ")", "|", "-", "--", "\u2013", "\u2014", "\u00b7")
}
_MARKS |= {":": Meaning({"colon"}), "=": Meaning({"colon"}), ";": Meaning({"comma", "semicolon"})}
_QUESTION = re.compile(
    r"(?:(?:and|so|also|or|but|then|now|ok|okay|please|for|on|at|in|from|to|by) ){0,2}"
    r"(?:(?:what|which|where|when|who)(?! a | is more)|how|whats"
    r"|(?:do|does|did|would|will|can|could|shall|should|may|is|are|was) "
    r"(?:i|you|we|it|they|there|that|this|the|any|either)|want me|anything else)\b"
)
_RELATIVE = ("which", "where", "when", "who", "is")
_SHORTEST_TYPO = {"user": 4, "system": 7}
"""What a system states is judged, so less of it is put down to typing."""
_LONGEST_CLAUSE = 120


class Word(NamedTuple):
    key: str
    meaning: Meaning | None
    goes_on: bool
    may_be_literal: bool


@dataclass(slots=True)
class Mention:
    start: int
    end: int
    """Its tokens, as a slice."""
    meaning: Meaning
    literal: Literal | None = None


@dataclass(slots=True)
class Clause:
    parts: list[str]
    """The sentence's gaps and tokens in turn, as written."""
    keys: list[str]
    """Of the sentence's tokens. That of a punctuation mark is empty."""
    start: int
    end: int = 0
    mentions: list[Mention] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)
    question: bool = False

    def text(self, start: int, end: int) -> str:
        return "".join(self.parts[2 * start + 1 : 2 * end])

    def key(self, place: int) -> str:
        return self.keys[place] if 0 <= place < len(self.keys) else ""

    def is_plain(self, start: int, end: int) -> bool:
        return all(key in PLAIN or len(key) < 2 for key in self.keys[start:end])


class Scanner:
    def __init__(self, vocabulary: Vocabulary, speaker: Role) -> None:
        self._vocabulary, self._shortest_typo = vocabulary, _SHORTEST_TYPO[speaker]
        self._word = lru_cache(CACHED)(self._study)

    def _study(self, token: str) -> Word:
        key = self._vocabulary.corrected(squash(token), self._shortest_typo)
        meaning, goes_on = self._vocabulary.step(key) if key else (_MARKS.get(token), False)
        literal = key in STARTERS or token in STARTERS or any(map(str.isdigit, key))
        return Word(key, meaning, goes_on, literal)

    def scan(self, sentence: str) -> list[Clause]:
        parts = TOKEN.split(sentence)
        words = list(map(self._word, parts[1::2]))
        keys = [word.key for word in words]
        lowered = sentence.lower()
        if len(lowered) != len(sentence):
            lowered = "".join(letter.lower()[0] for letter in sentence)
        starts = list(accumulate(map(len, parts)))[::2]
        coded = "@" in sentence or "-" in sentence
        mentions, place = [], 0
        while place < len(words):
            _, meaning, goes_on, may_be_literal = words[place]
            end, literal = place + 1, None
            if goes_on:
                meaning, end = self._longest(parts, keys, place, meaning)
            if may_be_literal or (coded and _starts_code(parts, place)):
                literal = literal_at(lowered, starts[place])
            if literal:
                literal_end = bisect_left(starts, literal.end, place + 1, len(words))
                if meaning is None or literal_end > end:
                    meaning, end = NOTHING, literal_end
                elif literal_end < end:
                    literal = None
            if meaning:
                mentions.append(Mention(place, end, meaning, literal))
            place = end
        return _clauses(parts, keys, mentions)

    def _longest(
        self, parts: list[str], keys: list[str], start: int, meaning: Meaning | None
    ) -> tuple[Meaning | None, int]:
        key, end, marks, step = keys[start], start + 1, "", self._vocabulary.step
        for place in range(start + 1, min(len(keys), start + 80)):
            if not keys[place]:
                marks += parts[2 * place + 1]
                continue
            key += keys[place]
            found, goes_on = step(key)
            if found and not (found.plural and keys[place] == "s"):
                if not marks or _may_hold(found, key, marks):
                    meaning, end = found, place + 1
            if not goes_on:
                break
        return meaning, end


def _starts_code(parts: list[str], place: int) -> bool:
    """Whether letters lead on to digits, as in "BK-1234", or to an address's "@"."""
    ahead = "".join(parts[2 * place + 1 : 2 * place + 12]).partition(" ")[0]
    return "@" in ahead or (parts[2 * place + 1].isupper() and parts[2 * place + 2] == "-")


def _may_hold(meaning: Meaning, key: str, marks: str) -> bool:
    """Whether the phrase can have these punctuation marks inside it."""
    values = [each[0] for slots in meaning.values.values() for each in slots.values()]
    if not values or marks == "/":
        return marks == "/"
    return len(key) > 14 or key.isdigit() or any(marks[0] in value for value in values)


def _clauses(parts: list[str], keys: list[str], mentions: list[Mention]) -> list[Clause]:
    def asks(place: int) -> bool:
        return _QUESTION.match(" ".join(keys[place : place + 4])) is not None

    marked = "?" in parts[-6:]
    clause = Clause(parts, keys, 0, question=asks(0) and (marked or keys[0] not in _RELATIVE[2:3]))
    clauses = [clause]
    for mention in mentions:
        tags = mention.meaning.tags
        if tags:
            joins = "comma" in tags or "and" in tags
            asking = joins and not clause.question and asks(mention.end)
            if asking and clause.key(mention.end) in _RELATIVE:
                asking = marked and clause.key(mention.end + 1) not in ("is", "has", "serves")
            if asking or "but" in tags or "semicolon" in tags:
                clause.end = mention.start
                clause = Clause(parts, keys, mention.end, question=asking or asks(mention.end))
                clauses.append(clause)
                continue
        if len(clause.mentions) >= _LONGEST_CLAUSE:  # this keeps the work on endless text linear
            clause.end = mention.start
            clause = Clause(parts, keys, mention.start, question=clause.question)
            clauses.append(clause)
        clause.tags |= tags
        clause.mentions.append(mention)
    clause.end = len(keys)
    clause.question |= marked
    return clauses
