"""Putting real values back in the place of placeholders."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from duologue.language.delexical import PLACEHOLDER, joined

_ENDS = (".", "?", "!", "\u3002")
_DOUBLED = re.compile(r"\bthe (?=\0the )", re.IGNORECASE)
_ARTICLE = re.compile(r"\b([Aa])n? (?=\0(.))")


class Filled(NamedTuple):
    text: str
    words: list[str]
    """Those that were kept, with their placeholders."""


def relexicalise(tokens: Sequence[str], values: Callable[[str], Sequence[str]]) -> Filled:
    """Nothing is made up: a sentence is left out if one of its placeholders has no value.

    `values` gives a placeholder's own value, then others for a sentence that lists several. Its own
    comes last in such a list, since that is the one that a listener takes to be on offer.

    >>> known = {"[cafe_name]": ["Aroma", "Bean"], "[cafe_food]": ["Indian"]}
    >>> reply = "i like [cafe_name] and [cafe_name] , a [cafe_food] place . call [cafe_phone] ."
    >>> relexicalise(reply.split(), lambda name: known.get(name, [])).text
    'I like Bean and Aroma, an Indian place.'
    """
    texts, kept = [], []
    for sentence in _sentences(tokens):
        counts = Counter(token for token in sentence if PLACEHOLDER.match(token))
        found = {name: list(values(name)[:count]) for name, count in counts.items()}
        if all(found.values()):
            texts.append(_filled(sentence, found))
            kept += sentence
    return Filled(" ".join(texts), kept)


def _filled(sentence: list[str], found: dict[str, list[str]]) -> str:
    def fill(name: re.Match[str]) -> str:
        left = found.get(name[0]) or [name[0]]
        return "\0" + (left.pop() if len(left) > 1 else left[0])

    text = _DOUBLED.sub("", PLACEHOLDER.sub(fill, joined(sentence, capitals=True)))
    text = _ARTICLE.sub(lambda a: a[1] + _an(a[2]), text).replace("\0", "")
    return text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def _an(initial: str) -> str:
    return "n " if initial in "aeioAEIO8" else " "


def _sentences(tokens: Sequence[str]) -> Iterator[list[str]]:
    sentence: list[str] = []
    for token in tokens:
        if sentence or token not in _ENDS:
            sentence.append(token)
            if token in _ENDS:
                yield sentence
                sentence = []
    if sentence:
        yield sentence
