"""Finding the mentions in a sentence: the longest phrase or literal at each place."""

import re
from bisect import bisect_left
from itertools import accumulate, chain
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from duologue.domain.acts import Role
from duologue.language.reading.clauses import Clause, Mention, divide
from duologue.language.reading.english import PLAIN, any_of
from duologue.language.reading.literals import STARTERS, literal_at
from duologue.language.reading.text import TOKEN, squash
from duologue.language.reading.vocabulary import Meaning, Vocabulary
from duologue.memory import Memo

_LITERAL = Meaning()
_KEY = attrgetter("key")
_HYPHENATED = re.compile(r"[A-Z]-\w")
_MARKS = {mark: Meaning({"comma"}) for mark in (*",()|-\u2013\u2014\u00b7", "--")}
_MARKS |= {":": Meaning({"colon"}), "=": Meaning({"colon"}), ";": Meaning({"comma", "semicolon"})}
_SHORTEST_TYPO = {"user": 4, "system": 7}
"""What a system states is judged, so less of it is put down to typing."""
_LONGEST_PHRASE = 80
_DEAD_ENDS = 2000
_OVERRULING = frozenset(("dontcare", "unknown", "nicety", "full"))
"""These undo the cue that they start in, as "no idea" does "I have no"."""
_AFTER_AN_ANSWER = any_of(". thanks thank i that not it just the they there but sorry")
_BEFORE_A_QUESTION = any_of(
    "me us know and or ask also to from for on at in so but wondering out specify sure then okay "
    "ok now about care mind matter of by confirm"
)


class _Word(Struct, gc=False):
    key: str
    meaning: Meaning | None
    goes_on: bool
    """Whether a longer phrase starts with it."""
    may_be_literal: bool
    ambiguous: bool
    dead_ends: set[str]
    """Words that are known to continue no phrase from this one."""


class Scanner:
    def __init__(self, vocabulary: Vocabulary, speaker: Role) -> None:
        self._vocabulary, self._shortest_typo = vocabulary, _SHORTEST_TYPO[speaker]
        self._word = Memo(self._study).__getitem__

    def _study(self, token: str) -> _Word:
        key = self._vocabulary.corrected(squash(token), self._shortest_typo)
        meaning, goes_on = self._vocabulary.step(key) if key else (_MARKS.get(token), False)
        literal = key in STARTERS or token in STARTERS or any(map(str.isdigit, key))
        ambiguous = key in ("no", "which", "where", "when", "who")
        return _Word(key, meaning, goes_on, literal, ambiguous, set())

    def scan(self, sentence: str) -> list[Clause]:
        parts = TOKEN.split(sentence)
        words = list(map(self._word, parts[1::2]))
        keys = list(map(_KEY, words))
        coded = "@" in sentence or ("-" in sentence and _HYPHENATED.search(sentence))
        mentions: list[Mention] = []
        starts: list[int] = []
        lowered, reached = "", 0
        for place, word in enumerate(words):
            inside = place < reached
            if inside and (mentions[-1].literal or mentions[-1].meaning.values or not word.key):
                continue
            meaning, end, literal = word.meaning, place + 1, None
            goes_on = word.goes_on and end < len(keys) and keys[end] not in word.dead_ends
            if not (meaning or goes_on or word.may_be_literal or coded):
                continue
            if goes_on and keys[end] and not any(self._vocabulary.step(word.key + keys[end])):
                if len(word.dead_ends) < _DEAD_ENDS:
                    word.dead_ends.add(keys[end])
            elif goes_on:
                meaning, end = self._longest(parts, keys, place, meaning)
            if inside:  # a phrase may start within a cue and go further
                titled = meaning and meaning.values and parts[2 * place + 1].istitle()
                titled = titled and "idiom" not in mentions[-1].meaning.tags
                if not meaning or end < reached:
                    continue
                if end == reached and not (
                    titled or (meaning.values and _labels(mentions, meaning))
                ):
                    continue
                _give_way(mentions, words[mentions[-1].start].meaning, meaning, place)
            if word.may_be_literal or (coded and _starts_code(parts, place)):
                if not starts:
                    starts, lowered = list(accumulate(map(len, parts)))[::2], _lowered(sentence)
                if literal := literal_at(lowered, starts[place]):
                    literal_end = bisect_left(starts, literal.end, place + 1, len(words))
                    if meaning is None or literal_end > end:
                        meaning, end = _LITERAL, literal_end
                    elif literal_end < end:
                        literal = None
                elif parts[2 * place + 1] == "(":
                    meaning, end = self._bracketed(parts, keys, place) or (meaning, end)
            if meaning and meaning.slots and end < len(keys) and parts[2 * end + 1] == "(":
                end += _unit_length(parts[2 * end + 1 : 2 * end + 8 : 2])
            if meaning and word.ambiguous and end == place + 1:
                meaning = _in_place(meaning, keys, place)
            if meaning:
                mentions.append(Mention(place, end, meaning, literal))
                reached = end
        return divide(parts, keys, mentions)

    def _bracketed(
        self, parts: list[str], keys: list[str], start: int
    ) -> tuple[Meaning, int] | None:
        """A value that has brackets of its own, as a debt of "($25.00)" does."""
        for end in range(start + 3, min(len(keys), start + 5) + 1):
            if parts[2 * end - 1] == ")":
                found, _ = self._vocabulary.step("".join(keys[start:end]))
                said = "".join(parts[2 * start + 1 : 2 * end])
                holders = (slots.values() for slots in found.values.values()) if found else ()
                if found and any(said in values for values in chain(*holders)):
                    return found, end
        return None

    def _longest(
        self, parts: list[str], keys: list[str], start: int, meaning: Meaning | None
    ) -> tuple[Meaning | None, int]:
        key, end, marks, step = keys[start], start + 1, "", self._vocabulary.step
        for place in range(start + 1, min(len(keys), start + _LONGEST_PHRASE)):
            if not keys[place]:
                marks += parts[2 * place + 1]
                continue
            key += keys[place]
            found, goes_on = step(key)
            fits = found and (not marks or _may_hold(found, key, marks))
            if found and fits and _is_meant(found, parts, keys, start, place):
                meaning, end = found, place + 1
            if not goes_on:
                break
        return meaning, end


def _labels(mentions: list[Mention], value: Meaning) -> bool:
    """Whether the value's label comes just before the last cue, as in "the cover is full"."""
    if len(mentions) < 2 or mentions[-2].end != mentions[-1].start:
        return False
    labels = mentions[-2].meaning.labels.items()
    return any(slot in value.values.get(service, ()) for service, (slot, _) in labels)


def _give_way(mentions: list[Mention], alone: Meaning | None, later: Meaning, place: int) -> None:
    """End the last cue where a later phrase starts. If that undoes it, its first word is left."""
    if later.values or not _OVERRULING.isdisjoint(later.tags):
        start = mentions.pop().start
        mentions += [Mention(start, start + 1, alone)] if alone else []
    else:
        mentions[-1].end = place


def _lowered(text: str) -> str:
    """In lower case, with each character in its place."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else "".join(each.lower()[0] for each in text)


def _unit_length(tokens: list[str]) -> int:
    """A column's header may be quoted whole, as in "Price (€)"."""
    return 3 if tokens[2:3] == [")"] and len(tokens[1]) < 4 and not tokens[1].isdigit() else 0


def _starts_code(parts: list[str], place: int) -> bool:
    """Whether letters lead on to digits, as in "BK-1234", or to an address's "@"."""
    ahead = "".join(parts[2 * place + 1 : 2 * place + 12]).partition(" ")[0]
    return "@" in ahead or (parts[2 * place + 1].isupper() and parts[2 * place + 2] == "-")


def _spellings(meaning: Meaning) -> list[str]:
    return [values[0] for slots in meaning.values.values() for values in slots.values()]


def _may_hold(meaning: Meaning, key: str, marks: str) -> bool:
    """Whether the phrase can have these punctuation marks inside it."""
    if not meaning.values or marks == "/":
        return marks == "/" or (marks == "." and bool(meaning.slots))  # "Reg. no"
    return len(key) > 14 or key.isdigit() or any(marks[0] in each for each in _spellings(meaning))


def _is_meant(meaning: Meaning, parts: list[str], keys: list[str], first: int, last: int) -> bool:
    """A possessive is no plural, and a title made of everyday words needs its capitals."""
    if meaning.plural and keys[last] == "s":
        return False
    if not meaning.values:  # "you are a" holds no "area"
        return meaning.spaced or not meaning.slots or not PLAIN.issuperset(keys[first : last + 1])
    if keys[first : last + 1] == ["in", "expensive"]:
        return False
    if PLAIN.issuperset(keys[first : last + 1]) and all(map(str.isalpha, _spellings(meaning))):
        return bool(meaning.tags or meaning.slots or meaning.services)  # "be an" is no bean
    capitals = not parts[2 * last + 1].islower()
    reversed_case = capitals and keys[first] in PLAIN and parts[2 * first + 1].islower()
    if reversed_case and any(
        x[0].isupper() and x[1:].islower() and " " in x for x in _spellings(meaning)
    ):
        return False  # "I would like New" is not "Like new"
    return capitals or not meaning.everyday or bool(meaning.tags or meaning.slots)


def _in_place(meaning: Meaning, keys: list[str], place: int) -> Meaning | None:
    """Before a noun "no" is no answer, and after one "which" asks nothing."""
    before, after = keys[place - 1] if place else "so", "".join(keys[place + 1 : place + 2])
    if keys[place] == "no":
        return meaning if after in _AFTER_AN_ANSWER else replace(meaning, tags={"not", "none"})
    relative = after == "the" and before not in ("me", "know", "us")
    if keys[place] in ("which", "who") and place and not before:
        relative |= (after.endswith("s") and after != "is") or keys[-1] != "" or after == "is"
    return None if relative or (before and before not in _BEFORE_A_QUESTION) else meaning
