"""How varied sets of dialogues are, in words and in flow (Shah et al. 2018)."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random

from duologue.arguments import plain_numbers
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.splits import split_file
from duologue.errors import InputError
from duologue.files import PathLike, checked_path
from duologue.memory import collecting_seldom
from duologue.nn.sequences.words import tokenise

SAMPLE = 384
"""The size of Sim-M's train split."""


@dataclass(frozen=True)
class Distinct:
    count: int
    share: float
    """Of all that there are, repeats included."""


@dataclass(frozen=True, kw_only=True)
class Variety:
    source: str
    utterances: int
    tokens: Distinct
    bigrams: Distinct
    transitions: Distinct
    """Like the three below, by the intents and slots of utterances in a row, without values."""
    subdialogues_3: Distinct
    subdialogues_5: Distinct
    outlines: Distinct


@dataclass(frozen=True)
class Diversity:
    dialogues: int
    """In each sample."""
    sources: list[Variety]


@plain_numbers
@collecting_seldom()
def diversity(
    sources: PathLike | Iterable[PathLike], n: int = SAMPLE, *, seed: int = 0
) -> Diversity:
    """Of dialogue files or domains' corpora. Shares fall with size, so the samples are equal."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if n < 1 or not listed:
        raise InputError("name at least one file or domain, and an -n of at least 1")
    samples = [_sample(source, n, Random(seed)) for source in listed]
    n = min(map(len, samples))
    return Diversity(
        n, [_variety(str(x), each[:n]) for x, each in zip(listed, samples, strict=True)]
    )


def _sample(source: PathLike, n: int, random: Random) -> list[Dialogue]:
    files: list[Path | None] = [checked_path(source)]
    if Path(source).is_dir() or Path(source).suffix.lower() in (".yaml", ".yml"):
        domain = load_domain(source)
        files = [split_file(domain, split) for split in ("train", "val")]
    for file in filter(None, files):
        labelled = (x for x in read_dialogues(file) if any(meant(turn.user) for turn in x.turns))
        kept: list[Dialogue] = []
        for seen, dialogue in enumerate(labelled):
            if (place := seen if seen < n else random.randrange(seen + 1)) < n:
                kept[place : place + 1] = [dialogue]
        if kept:
            random.shuffle(kept)
            return kept
    raise InputError(f"{source} holds no dialogues with acts; name a file, or an imported corpus")


def _variety(source: str, dialogues: Sequence[Dialogue]) -> Variety:
    spoken = [
        [
            each
            for turn in dialogue.turns
            for each in (turn.user, turn.system)
            if each.text or each.acts
        ]
        for dialogue in dialogues
    ]
    texts = [tokenise(each.text) for utterances in spoken for each in utterances]
    outlines = [
        tuple(frozenset((act.intent, act.slot) for act in meant(each)) for each in utterances)
        for utterances in spoken
    ]

    def runs(size: int) -> Iterator[Hashable]:
        return (x[start : start + size] for x in outlines for start in range(len(x) - size + 1))

    return Variety(
        source=source,
        utterances=len(texts),
        tokens=_distinct(token for text in texts for token in text),
        bigrams=_distinct(pair for text in texts for pair in pairwise(text)),
        transitions=_distinct(runs(2)),
        subdialogues_3=_distinct(runs(3)),
        subdialogues_5=_distinct(runs(5)),
        outlines=_distinct(outlines),
    )


def _distinct(items: Iterable[Hashable]) -> Distinct:
    listed = list(items)
    count = len(set(listed))
    return Distinct(count, count / max(len(listed), 1))
