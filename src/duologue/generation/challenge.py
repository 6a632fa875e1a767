"""Test sets of patterns that the training set is checked not to hold (Majumdar et al. 2019)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from duologue.agents.challenge.patterns import (
    BEHAVIOURS,
    HELD_OUT_WRITER,
    IN_PATTERN,
    OUT_OF_TEMPLATE,
    TRAINING_WRITER,
    named_patterns,
    patterns_in,
)
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.domain.splits import SPLITS
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.generation.selection import Splitter
from duologue.language.delexical import with_spans_replaced, words

OTHER_SPLIT, OFF_PATTERN, FAMILIAR = "another split's goals", "off the pattern", "familiar wording"
_KINDS = (IN_PATTERN, *BEHAVIOURS)
_NUMBERS = 10**10
"""Each portion numbers its dialogues in a range of its own, whatever the others are."""

WordPairs = set[tuple[str, str]]


class Portion(Struct, frozen=True, kw_only=True):
    """Dialogues that are all played and worded in one way."""

    n: int
    writer: str
    """Empty for the built-in one."""
    user_writer: str = ""
    """If the user has another, whose words must be new."""
    patterns: tuple[str, ...] = ()
    kind: str = ""
    """In a challenge set, the only behaviour that its dialogues hold, and below, their split."""
    split: str = ""
    start: int = 0
    share: float = 1.0
    """Of all goals, those that it may use."""

    def objection(self, outline: Dialogue, domain: Domain, splitter: Splitter) -> str:
        """Why it is not to be kept, if it is not."""
        if not self.kind:
            return ""
        if splitter.of(outline) != self.split:
            return OTHER_SPLIT
        return "" if {*patterns_in(domain, outline)} == {self.kind} - {IN_PATTERN} else OFF_PATTERN


class ChallengeSet:
    """Test is made last, so that its wording can be held against all that the rest has."""

    def __init__(
        self,
        challenge: str | Sequence[str],
        split: Sequence[float],
        writer: PathLike | None,
        train_on_patterns: bool,
    ) -> None:
        names = named_patterns(challenge)
        self._train_on = train_on_patterns
        shares = (share / sum(split) for share in split) if split else [1.0]
        self._shares = {name: share for name, share in zip(SPLITS, shares, strict=False) if share}
        self._tested = "test" if split else "train"
        self._behaviours = [name for name in names if name in BEHAVIOURS]
        self.reworded = OUT_OF_TEMPLATE in names
        self._kinds = [name for name in names if name != OUT_OF_TEMPLATE]
        if self._tested not in self._shares:
            raise InputError("a challenge goes in the test split; give three shares, as 80,10,10")
        if train_on_patterns and len(self._shares) == 1:
            raise InputError("--train-on-patterns needs --split, such as 80,10,10")
        if self.reworded and writer and str(writer) != TRAINING_WRITER:
            raise InputError(f"{OUT_OF_TEMPLATE} divides the templates; leave out --writer")
        self._writer = str(writer or TRAINING_WRITER)
        self.familiar = WordPairs()
        self.counts = defaultdict[str, Counter[str]](Counter)
        """By split, the dialogues that hold each pattern."""

    def portions(self, n: int) -> Iterator[Portion]:
        bounds = [round(n * bound) for bound in accumulate(self._shares.values(), initial=0.0)]
        for split, (start, stop) in zip(self._shares, pairwise(bounds), strict=True):
            cells = self._cells(split)
            if stop - start < len(set(cells)):
                raise InputError(
                    f"-n {n} leaves {split} with {stop - start} dialogues for its "
                    f"{len(set(cells))} kinds; ask for more"
                )
            counts = Counter(dict.fromkeys(cells, 0))
            for number, cell in enumerate(cells):
                counts[cell] += len(range(number, stop - start, len(cells)))
            yield from (
                self._portion(split, *cell, count) for cell, count in counts.items() if count
            )

    def _cells(self, split: str) -> list[tuple[str, bool]]:
        """Each is a kind, and whether it is in held-out words. They get equal shares."""
        if split != self._tested:
            taught = self._behaviours if self._train_on else []
            return [(kind, False) for kind in (*taught, *[IN_PATTERN] * max(len(taught), 1))]
        reworded = (IN_PATTERN, *self._behaviours) if self.reworded else ()
        return [*((kind, False) for kind in self._kinds), *((kind, True) for kind in reworded)]

    def _portion(self, split: str, kind: str, reworded: bool, n: int) -> Portion:
        own = () if reworded and kind == IN_PATTERN else (kind,)
        place = (SPLITS.index(split) * len(_KINDS) + _KINDS.index(kind)) * 2 + reworded
        return Portion(
            n=n,
            writer=self._writer,
            user_writer=HELD_OUT_WRITER if reworded else "",
            patterns=own + (OUT_OF_TEMPLATE,) * reworded,
            kind=kind,
            split=split,
            start=place * _NUMBERS,
            share=self._shares[split],
        )

    def add(self, pairs: WordPairs, portion: Portion) -> None:
        self.counts[portion.split].update(portion.patterns)
        if portion.split != self._tested:
            self.familiar |= pairs


def word_pairs(dialogue: Dialogue) -> WordPairs:
    """The words that the user says side by side, with placeholders for values."""
    texts = (with_spans_replaced(turn.user.text, turn.user.acts) for turn in dialogue.turns)
    return {pair for text in texts for pair in pairwise(["", *words(text), ""])}
