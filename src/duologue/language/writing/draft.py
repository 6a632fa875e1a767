"""An utterance being written. Each value carries a mark, from which its span is read at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from duologue.domain.acts import Act
from duologue.domain.dialogues import Utterance
from duologue.language.writing import english
from duologue.language.writing.phrasebook import Draw, Phrasebook
from duologue.language.writing.slots import SlotWords

_MARK, _VOWEL_MARK = "\x01", "\x02"
_FIRST = ord("0")
_ORDERLY = 0.8
"""How often a phrase has the usual order, and not that of its acts."""
_ORDER = [
    "count",
    "performance",
    "detail",
    "origin",
    "destination",
    "venue",
    "party",
    "length",
    "",
    "day",
    "clock",
]
_RANKS = {sense: place for place, sense in enumerate(_ORDER)} | {"leaving": 20, "arriving": 21}
_NEARNESS = {"level": 0, "colour": 2, "brand": 3, "food": 3}
"""How close to the noun an adjective stands. The rest come at 1."""


@dataclass(slots=True, eq=False)
class Mention:
    """An act about a slot, ready to be said."""

    act: Act
    words: SlotWords
    book: Phrasebook
    text: str
    """Its marked value; empty where the phrase itself holds the value."""


def marked(number: int, spelling: str) -> str:
    """The value of the utterance's act with this number."""
    opening = _VOWEL_MARK if english.takes_an(spelling) else _MARK
    return f"{opening}{chr(_FIRST + number)}{spelling}{_MARK}"


def finish(sentences: Iterable[str], acts: Sequence[Act]) -> Utterance:
    text = " ".join(map(_capitalised, sentences))
    if _VOWEL_MARK in text:
        text = f" {text}".replace(" a \x02", " an \x01").replace(" A \x02", " An \x01")
        text = text[1:].replace(_VOWEL_MARK, _MARK)
    pieces = text.split(_MARK)
    spans: list[tuple[int, int] | None] = [None] * len(acts)
    start = 0
    for place in range(1, len(pieces), 2):
        start += len(pieces[place - 1])
        number, pieces[place] = ord(pieces[place][0]) - _FIRST, pieces[place][1:]
        spans[number] = start, (start := start + len(pieces[place]))
    return Utterance(list(map(with_span, acts, spans)), None, "".join(pieces))


def with_span(act: Act, span: tuple[int, int] | None) -> Act:
    if span == act.span:
        return act
    return Act(
        act.intent, act.service, act.slot, act.value, act.task, act.entity, act.confidence, span
    )


def _capitalised(sentence: str) -> str:
    if sentence[0] > _VOWEL_MARK:
        return sentence[0].upper() + sentence[1:]
    if sentence[2 : sentence.index(_MARK, 2)].partition(" ")[0].islower():  # "iPod" stays
        return sentence[:2] + sentence[2].upper() + sentence[3:]
    return sentence


def each(form: str, mentions: Iterable[Mention], draw: Draw) -> list[str]:
    return [mention.book.say(form, draw, mention.text) for mention in mentions]


def clauses(form: str, mentions: Sequence[Mention], draw: Draw) -> list[str]:
    """Sentences of one or two clauses."""
    said = each(form, mentions, draw)
    return [" and ".join(said[start : start + 2]) + "." for start in range(0, len(said), 2)]


def modifiers(mentions: Sequence[Mention], draw: Draw, form: str = "modifier") -> str:
    """What follows a noun, after a space: " in the north with wifi and parking that is cheap"."""
    plain = ""
    relatives: list[str] = []
    had: list[str] = []
    lacked: list[str] = []
    if len(mentions) > 1 and draw() < _ORDERLY:
        mentions = sorted(mentions, key=_rank)
    for mention in mentions:
        phrase = mention.book.say(form, draw, mention.text)
        if phrase[:4] == "for " and " for " in plain:  # a second try, against "for 2 for Friday"
            phrase = mention.book.say(form, draw, mention.text)
        first, _, rest = phrase.partition(" ")
        if first == "with":
            had.append(rest)
        elif first == "without":
            lacked.append(rest)
        elif first == "that" or first == "whose":
            relatives.append(phrase)
        elif first in ("called", "named", "by"):
            plain = f" {phrase}{plain}"
        elif first.endswith("ing") and plain:
            plain += f", {phrase}"
        else:
            plain += f" {phrase}"
    if had:
        plain += f" with {english.listed(had)}"
    if lacked:
        plain += f"{' but' if had else ''} without {english.listed(lacked, 'or')}"
    relative = f" {english.listed(relatives)}" if relatives else ""
    if relative and (had or lacked):
        relative = f",{relative}".replace(", that", ", which")
    return plain + relative


def _rank(mention: Mention) -> int:
    return _RANKS.get(mention.words.sense, _RANKS[""])


def noun_phrase(mentions: Iterable[Mention], noun: str, draw: Draw, determiner: str = "a") -> str:
    """Such as "a cheap Italian place in the north". The noun may be "one"."""
    before: list[Mention] = []
    after, head = [], ""
    for mention in mentions:
        book = mention.book
        if not head and book["head"]:
            head = book.say("head", draw, mention.text)
        elif not head and book["adjective"] and mention.act.value.lower().endswith(noun):
            head = mention.text  # "a panel van", and not "a panel van van"
        elif len(before) < 2 and book["adjective"] and draw() < 0.7:
            before.append(mention)
        else:
            after.append(mention)
    before.sort(key=lambda mention: _NEARNESS.get(mention.words.sense, 1))
    phrase = " ".join([*each("adjective", before, draw), head or noun])
    if determiner != "a":
        phrase = f"{determiner} {phrase}"
    elif phrase == "one":
        phrase = "something" if draw() < 0.5 else phrase
    elif head or english.is_countable(noun):
        phrase = f"{'an' if english.takes_an(phrase) else 'a'} {phrase}"
    return phrase + modifiers(after, draw)
