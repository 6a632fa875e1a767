"""What an invented language means, and how far it mirrors the objects."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from duologue.engine.records import Ints
from duologue.learn.emergent.objects import Objects
from duologue.nn.talkers import Games

Played = tuple[Ints, Games]
"""Some objects, and every task on each."""
_CLEAR = 0.9
"""An exchange stands for a value that the object has in this share of its uses."""
_EXAMPLES = 24


def topographic_similarity(meanings: Ints, messages: Ints) -> float:
    """Spearman's correlation of the Hamming distances between meanings and between messages.

    >>> meanings = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> round(topographic_similarity(meanings, 5 - meanings[:, ::-1]), 3)
    1.0
    >>> round(topographic_similarity(meanings, np.array([[0, 0], [1, 1], [1, 0], [0, 1]])), 3)
    -0.5
    """
    first, second = np.triu_indices(len(meanings), 1)
    ranks = [_ranks((each[first] != each[second]).sum(1)) for each in (meanings, messages)]
    return float(np.corrcoef(ranks).flat[1]) if all(map(np.ptp, ranks)) else 0.0


def _ranks(distances: Ints) -> Ints:
    """Twice the mean rank of each one's ties."""
    counts = np.bincount(distances)
    return (2 * np.cumsum(counts) - counts)[distances]


def lexicon(objects: Objects, seen: Played, unseen: Played) -> str:
    parts = {
        "The questions asked for each task": _questions(objects, seen[1]),
        "What each question and answer says of the seen objects": _meanings(objects, *seen),
        "Games on unseen objects": _examples(objects, *unseen),
    }
    return "\n".join(
        title + "\n" + "".join(f"  {line}\n" for line in lines) for title, lines in parts.items()
    )


def _questions(objects: Objects, games: Games) -> Iterator[str]:
    asked: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for wanted, symbols in zip(games.wanted.T.tolist(), games.symbols.tolist(), strict=True):
        asked[_task(objects, wanted)][" ".join(f"Q{each + 1}" for each in symbols[::2])] += 1
    for task, counts in asked.items():
        ways = (f"{way} ({count / counts.total():.0%})" for way, count in counts.most_common())
        yield f"{task}: {', '.join(ways)}"


def _meanings(objects: Objects, cells: Ints, games: Games) -> Iterator[str]:
    exchanges = games.symbols.numpy(force=True).reshape(-1, 2)
    about = cells.repeat(len(exchanges) // len(cells), 0)
    distinct, which, uses = np.unique(exchanges, axis=0, return_inverse=True, return_counts=True)
    together = np.zeros((len(distinct), len(objects.values)))
    np.add.at(together, (which[:, None], about), 1)
    for (question, answer), shares, count in zip(
        distinct, together / uses[:, None], uses, strict=True
    ):
        clear = np.flatnonzero(shares >= _CLEAR)
        nearest = f"{objects.describe(shares.argmax(keepdims=True))} in {shares.max():.0%}"
        meaning = objects.describe(clear) or f"no one value; {nearest}"
        yield f"Q{question + 1} A{answer + 1}: {meaning} (uses: {count:,})"


def _examples(objects: Objects, cells: Ints, games: Games) -> Iterator[str]:
    count, guesses = len(games.symbols), games.guesses.max(0).indices
    for game in np.linspace(0, count - 1, min(count, _EXAMPLES), dtype=int).tolist():
        symbols, wanted = games.symbols[game].tolist(), games.wanted[:, game].tolist()
        talk = " ".join(f"{'QA'[place % 2]}{each + 1}" for place, each in enumerate(symbols))
        guess = guesses[:, game].tolist()
        named = ", ".join(objects.values[each].text for each in guess)
        thing = objects.describe(cells[game * len(cells) // count])
        verdict = "right" if guess == wanted else "wrong"
        yield f"{thing} | {_task(objects, wanted)}? | {talk} | {named} ({verdict})"


def _task(objects: Objects, wanted: list[int]) -> str:
    return " and ".join(objects.values[each].column for each in wanted)
