"""Going through what is played, in order, until enough has been kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from duologue.errors import InputError
from duologue.generation.challenge import FAMILIAR, OFF_PATTERN, OTHER_SPLIT, Portion, WordPairs
from duologue.generation.drafting import BATCH, FAILURES, Draft, Outline
from duologue.generation.selection import Coverage, Seen

Offer = TypeVar("Offer", Outline, Draft)

_PATIENCE, _PATIENCE_IN_WORDS = 50_000, 200
"""It stops after playing this many dialogues in a row with none to keep."""


class StuckError(InputError):
    """No more dialogues are being kept."""


class Kept(NamedTuple):
    """What the portions of one call share."""

    coverage: Coverage
    seen: Seen
    familiar: WordPairs
    dropped: Counter[str]


class Sieve:
    """Of one portion. Whether it is offered outlines or a worker's drafts, it keeps the same."""

    def __init__(self, portion: Portion, kept: Kept, in_words: bool) -> None:
        self._portion, self._all, self._batch = portion, kept, 1 if in_words else BATCH
        self._patience = _PATIENCE_IN_WORDS / portion.share if in_words else _PATIENCE
        self._dropped, self._kept, self._fruitless = Counter[str](), 0, 0

    def sift(
        self,
        offers: Iterable[Offer | str],
        finish: Callable[[list[Offer]], Sequence[Draft]],
        first_error: Callable[[], str],
    ) -> Iterator[Draft]:
        """In the place of an offer there may be why it was dropped."""
        n, batch = self._portion.n, list[Offer]()
        for offer in offers:
            self._fruitless += 1
            if isinstance(offer, str):
                self._dropped[offer] += 1
            elif not self._all.coverage.admit(offer.traits):
                self._dropped["off the coverage asked for"] += 1
            else:
                batch.append(offer)
            if len(batch) == min(n - self._kept, self._batch):
                yield from filter(self._keeps, finish(batch))
                batch = []
            if self._kept == n:
                del self._dropped[OTHER_SPLIT]  # nothing was wrong with those
                self._all.dropped.update(self._dropped)
                return
            if self._fruitless > self._patience:
                raise self._stuck(first_error())

    def _keeps(self, draft: Draft) -> bool:
        is_familiar = bool(self._portion.user_writer) and draft.pairs <= self._all.familiar
        if is_familiar or not self._all.seen.is_new(draft.said):
            self._all.coverage.withdraw(draft.traits)
            self._dropped[FAMILIAR if is_familiar else "duplicates"] += 1
            return False
        self._kept, self._fruitless = self._kept + 1, 0
        return True

    def _stuck(self, error: str) -> StuckError:
        faults = [reason for reason in self._dropped if reason != OTHER_SPLIT] or self._dropped
        reason = max(faults, key=self._dropped.__getitem__, default=FAILURES)
        remedy = {
            FAILURES: error or "choose other agents, or pass --keep-failures",
            "duplicates": "ask for fewer",
            OTHER_SPLIT: "there are too few goals to divide; give each split a larger share",
            OFF_PATTERN: "this domain and system give it no opening; leave it out, or try "
            "--system form",
            FAMILIAR: "this domain has no held-out wording; leave that pattern out",
        }.get(reason, "these agents and goals may never do that; lower or leave out --cover")
        patterns = self._portion.patterns
        kind = f" of {' and '.join(patterns)}" if patterns else ""
        return StuckError(
            f"after {self._kept:,} dialogues{kind}, nearly all were dropped as {reason}; {remedy}"
        )
