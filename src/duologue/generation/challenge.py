"""Test sets of patterns that the training set is checked not to hold (Majumdar et al. 2019)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from duologue.agents.challenge.patterns import (
    BEHAVIOURS,
    HELD_OUT_WRITER,
    IN_PATTERN,
    OUT_OF_TEMPLATE,
    TRAINING_WRITER,
    named_patterns,
    patterns_in,
)
from duologue.agents.registry import AgentSpec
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

Objection = Callable[[Dialogue], str]
"""Why a dialogue is not to be kept, if it is not."""


@dataclass(frozen=True, kw_only=True)
class Portion:
    """Dialogues that are all played and worded in one way."""

    n: int
    user: AgentSpec
    writer: PathLike | None
    user_writer: str = ""
    """If the user has another."""
    patterns: tuple[str, ...] = ()
    start: int = 0
    share: float = 1.0
    """Of all goals, those that it may use."""
    to_outline: Objection = lambda _: ""
    to_words: Objection = lambda _: ""


class ChallengeSet:
    """Test is made last, so that its wording can be held against all that the rest has."""

    def __init__(
        self,
        domain: Domain,
        challenge: str | Sequence[str],
        split: Sequence[float],
        writer: PathLike | None,
        train_on_patterns: bool,
    ) -> None:
        names = named_patterns(challenge)
        self._domain, self._splitter, self._train_on = domain, Splitter(split), train_on_patterns
        shares = (share / sum(split) for share in split) if split else [1.0]
        self._shares = {name: share for name, share in zip(SPLITS, shares, strict=False) if share}
        self._tested = "test" if split else "train"
        self._behaviours = [name for name in names if name in BEHAVIOURS]
        self._reworded = OUT_OF_TEMPLATE in names
        self._kinds = [name for name in names if name != OUT_OF_TEMPLATE]
        if self._tested not in self._shares:
            raise InputError("a challenge goes in the test split; give three shares, as 80,10,10")
        if train_on_patterns and len(self._shares) == 1:
            raise InputError("--train-on-patterns needs --split, such as 80,10,10")
        if self._reworded and writer and str(writer) != TRAINING_WRITER:
            raise InputError(f"{OUT_OF_TEMPLATE} divides the templates; leave out --writer")
        self._writer = writer or TRAINING_WRITER
        self._familiar = set[tuple[str, str]]()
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
        reworded = (IN_PATTERN, *self._behaviours) if self._reworded else ()
        return [*((kind, False) for kind in self._kinds), *((kind, True) for kind in reworded)]

    def _portion(self, split: str, kind: str, reworded: bool, n: int) -> Portion:
        own = () if reworded and kind == IN_PATTERN else (kind,)
        place = (SPLITS.index(split) * len(_KINDS) + _KINDS.index(kind)) * 2 + reworded
        return Portion(
            n=n,
            user=f"challenge:{kind}",
            writer=self._writer,
            user_writer=HELD_OUT_WRITER if reworded else "",
            patterns=own + (OUT_OF_TEMPLATE,) * reworded,
            start=place * _NUMBERS,
            share=self._shares[split],
            to_outline=partial(self._to_outline, split, kind),
            to_words=self._to_words if reworded else lambda _: "",
        )

    def _to_outline(self, split: str, kind: str, dialogue: Dialogue) -> str:
        if self._splitter.of(dialogue) != split:
            return OTHER_SPLIT
        found = patterns_in(self._domain, dialogue)
        return "" if {*found} == {kind} - {IN_PATTERN} else OFF_PATTERN

    def _to_words(self, dialogue: Dialogue) -> str:
        return FAMILIAR if word_pairs(dialogue) <= self._familiar else ""

    def add(self, dialogue: Dialogue, portion: Portion, split: str) -> None:
        dialogue.meta.setdefault("groups", {})["challenge"] = list(portion.patterns)
        self.counts[split].update(portion.patterns)
        if self._reworded and split != self._tested:
            self._familiar |= word_pairs(dialogue)


def word_pairs(dialogue: Dialogue) -> set[tuple[str, str]]:
    """The words that the user says side by side, with placeholders for values."""
    texts = (with_spans_replaced(turn.user.text, turn.user.acts) for turn in dialogue.turns)
    return {pair for text in texts for pair in pairwise(["", *words(text), ""])}
