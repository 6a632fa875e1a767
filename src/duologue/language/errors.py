"""Typing and speech recognition errors, word by word. A rate is a word error rate."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, permutations
from pathlib import Path
from random import Random
from string import digits

from rapidfuzz.distance import Levenshtein

from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import split_file
from duologue.domain.text_files import typed_path
from duologue.errors import InputError

Errors = Callable[[str, float, Random], str]
Pair = tuple[list[str], list[str]]
"""The words that were said, and those that were recognised."""

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_WORD = re.compile(r"(\w+(?:['.:,-]\w+)*)")
_PRIOR = 5
"""How many sightings of a word it takes to weigh as much as the general model."""


def garble(text: str, rate: float, kind: str, random: Random) -> str:
    """The text with errors of a kind that `load_errors` knows.

    >>> garble("a table for two", 0, "typing", Random(0))
    'a table for two'
    """
    return load_errors(kind)(text, rate, random)


@lru_cache(maxsize=8)
def load_errors(spec: str | None) -> Errors:
    """`typing`, `speech`, or the folder of a domain whose dialogues have hypotheses to fit."""
    if spec in (None, "typing"):
        return mistype
    if spec == "speech":
        return Recogniser(**_DATA["speech"])
    if not typed_path(spec or "").exists():
        raise InputError(f"there are no errors {spec!r}; use typing, speech or a domain's folder")
    return Recogniser.fit(recognitions(load_domain(spec or ""), "train"))


def mistype(text: str, rate: float, random: Random) -> str:
    """Each word that is hit has a key missed, doubled, swapped, or taken for its neighbour."""
    if not rate:
        return text
    return _WORD.sub(
        lambda word: _typo(word[0], random) if random.random() < rate else word[0], text
    )


def _typo(word: str, random: Random) -> str:
    at, slip = random.randrange(len(word)), random.random()
    before, key, after = word[:at], word[at], word[at + 1 :]
    if slip < 0.25 and len(word) > 1:
        return before + after
    if slip < 0.45 and after and after[0].lower() != key.lower():
        return before + after[0] + key + after[1:]
    if slip < 0.85 and (near := _NEIGHBOURS.get(key.lower())):
        return before + random.choice(near) + after
    return before + key + key + after


@dataclass(frozen=True)
class Recogniser:
    """Drops, adds and mishears words. What it has not been fitted on, it mishears by sound."""

    dropped: float
    added: float
    """These two are shares of all errors."""
    evenness: float
    """How alike utterances are in their error rates: the concentration of a beta distribution."""
    proneness: Mapping[str, float] = field(default_factory=dict)
    """How much likelier than most each word is to be hit."""
    confusions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What each word became, once for each time. Nothing stands for a drop."""
    fillers: Sequence[str] = tuple(_DATA["fillers"])

    def __call__(self, text: str, rate: float, random: Random) -> str:
        pieces = _WORD.split(text)
        if not rate or len(pieces) == 1:
            return text
        if rate < 1:
            rate = random.betavariate(rate * self.evenness, (1 - rate) * self.evenness)
        weights = [self.proneness.get(word.lower(), 1.0) for word in pieces[1::2]]
        mean = sum(weights) / len(weights)
        # The weights say where the errors fall, and leave their number as it is.
        spread = min(rate, (1 - rate) * mean / max(max(weights) - mean, 1e-9))
        for place, weight in enumerate(weights):
            if random.random() < rate + spread * (weight / mean - 1):
                pieces[2 * place + 1] = self._mishear(pieces[2 * place + 1], random)
        return " ".join("".join(pieces).split())

    def _mishear(self, word: str, random: Random) -> str:
        slip, seen = random.random(), self.confusions.get(word.lower(), ())
        if slip < self.added:
            return f"{random.choice(self.fillers)} {word}"
        if random.random() * (len(seen) + _PRIOR) < len(seen):
            return random.choice(seen)
        if slip < self.added + self.dropped:
            return ""
        return random.choice(sound_alikes(word.lower()))

    @classmethod
    def fit(cls, pairs: Iterable[Pair]) -> "Recogniser":
        said: Counter[str] = Counter()
        confusions: dict[str, list[str]] = defaultdict(list)
        fillers: list[str] = []
        tallies = []
        for words, heard in pairs:
            said.update(words)
            edits = Levenshtein.editops(words, heard)
            tallies.append((min(len(edits), len(words)), len(words)))
            for edit in edits:
                became = "" if edit.tag == "delete" else heard[edit.dest_pos]
                (fillers if edit.tag == "insert" else confusions[words[edit.src_pos]]).append(
                    became
                )
        hits = sum(map(len, confusions.values()))
        if not hits:
            raise InputError("the hypotheses mishear no word, so there is nothing to fit")
        usual = hits / said.total()
        return cls(
            dropped=sum(each.count("") for each in confusions.values()) / (hits + len(fillers)),
            added=len(fillers) / (hits + len(fillers)),
            evenness=_evenness(tallies),
            proneness={
                word: (len(confusions.get(word, ())) / usual + _PRIOR) / (count + _PRIOR)
                for word, count in said.items()
            },
            confusions=dict(confusions),
            fillers=fillers or cls.fillers,
        )


def recognitions(domain: Domain, split: str) -> list[Pair]:
    """Each user turn's words beside its best hypothesis, from the dialogues' `meta["asr"]`."""
    path = split_file(domain, split)
    try:
        pairs = [
            (words_in(turn.user.text), words_in(hypotheses[0][0]))
            for dialogue in (read_dialogues(path) if path else ())
            for turn, hypotheses in zip(dialogue.turns, dialogue.meta.get("asr", ()), strict=False)
            if hypotheses and turn.user.text
        ]
    except (TypeError, LookupError, AttributeError):
        pairs = []
    if not pairs:
        raise InputError(
            f"{domain.name}'s {split} dialogues have no hypotheses to fit errors on; give each "
            'a meta["asr"] with, for each turn, a list of [words, score]'
        )
    return pairs


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@lru_cache(maxsize=20_000)
def sound_alikes(word: str) -> Sequence[str]:
    """
    >>> sound_alikes("two"), "sheap" in sound_alikes("cheap")
    (['to', 'too'], True)
    """
    if word in _WORDS:
        return _WORDS[word]
    swaps = [
        word[: found.start()] + other + word[found.end() :]
        for sound, others in _SOUNDS.items()
        if sound in word
        for found in re.finditer(sound, word)
        for other in others
    ]
    return swaps or [word[:-1] or "uh"]


def _evenness(tallies: Sequence[tuple[int, int]]) -> float:
    """By moments: how much more often two words of one utterance are both hit than by chance."""
    rate = sum(hit for hit, _ in tallies) / sum(size for _, size in tallies)
    both = sum(hit * (hit - 1) for hit, _ in tallies)
    pairs = sum(size * (size - 1) for _, size in tallies)
    correlation = (both / pairs - rate**2) / (rate - rate**2) if pairs and rate < 1 else 0
    return 1 / min(max(correlation, 0.01), 0.9) - 1


def _alike(groups: Iterable[Sequence[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for group in groups:
        for one, other in permutations(group, 2):
            found.setdefault(one, []).append(other)
    return found


def _adjacent_keys(rows: Sequence[str]) -> Iterator[tuple[str, str]]:
    for row, below in zip(rows, [*rows[1:], ""], strict=True):
        yield from pairwise(row)
        if not row.isdigit():
            yield from zip(row, below, strict=False)
            yield from zip(row[1:], below, strict=False)


_NEIGHBOURS = _alike(_adjacent_keys(_DATA["keyboard"]))
_WORDS = _alike(group.split("/") for group in _DATA["words"].split())
_SOUNDS = _alike([list(digits), *(group.split("/") for group in _DATA["sounds"].split())])
