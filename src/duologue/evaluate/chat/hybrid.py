"""One score from all the measures: their linear fit to people's ratings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import read_dialogues
from duologue.domain.problems import fault
from duologue.domain.sheets import read_sheet
from duologue.domain.values import parse_number
from duologue.errors import InputError
from duologue.evaluate.chat.meanings import Meanings
from duologue.evaluate.chat.measures import Features, features
from duologue.files import PathLike

FEWEST_RATINGS = 10
_RIDGE = 3.0


class Rating(NamedTuple):
    place: str
    dialogue: str
    value: float
    against: str | None = None
    """The dialogue that it was preferred to."""


@dataclass(frozen=True, kw_only=True)
class Hybrid:
    ratings: int
    side_by_side: bool
    agreement: float
    """With each rating left out in turn: the share of choices foretold, or else the correlation."""
    weights: dict[str, float]
    """For one standard deviation of each measure."""
    means: Features
    spreads: Features
    base: float

    def score(self, measures: Features) -> float:
        return self.base + sum(
            weight * (measures[name] - self.means[name]) / self.spreads[name]
            for name, weight in self.weights.items()
        )


def read_rated(
    table: PathLike | None, files: Sequence[PathLike]
) -> tuple[list[Rating], list[Dialogue]]:
    """The ratings, and the dialogues that they are of."""
    if bool(table) != bool(files):
        raise InputError("--ratings and --rated go together: a table, and the dialogues it rates")
    ratings = _read_ratings(Path(table)) if table else []
    ids = [(each.place, id) for each in ratings for id in (each.dialogue, each.against)]
    wanted, known, ambiguous = {id for _, id in ids}, dict[str, Dialogue](), set[str]()
    for dialogue in (each for file in files for each in read_dialogues(file) if each.id in wanted):
        if known.setdefault(dialogue.id, dialogue).turns != dialogue.turns:
            ambiguous.add(dialogue.id)
    for place, id in ids:
        if id in ambiguous:
            raise InputError(f"{place}: two rated dialogues have the id {id!r}; give each its own")
        if id is not None and id not in known:
            raise InputError(f"{place}: there is no dialogue {id!r}; name its file with --rated")
        if id is not None and len(_chat(known[id])) < 2:
            raise InputError(
                f"{place}: the dialogue {id!r} has no reply in words; take its row out"
            )
    return ratings, [known[id] for id in dict.fromkeys(id for _, id in ids) if id is not None]


def _chat(dialogue: Dialogue) -> list[str]:
    """In a self-chat, silence counts as a reply."""
    texts = [side.text for turn in dialogue.turns for side in (turn.user, turn.system)]
    return [text for text in texts if text or "opener" in dialogue.meta]


def _read_ratings(path: Path) -> list[Rating]:
    """A table of `dialogue` and `rating`, or of `winner` and `loser`."""
    sheet = read_sheet(path)
    cells = {key: [c.texts[n].strip() for n in c.cells] for key, c in sheet.columns.items()}
    places = [f"{path}:{line}" for line in sheet.lines]
    if {"winner", "loser"} <= cells.keys():
        pairs = zip(places, cells["winner"], cells["loser"], strict=True)
        ratings = [Rating(place, won, 1.0, lost) for place, won, lost in pairs if won or lost]
    elif {"dialogue", "rating"} <= cells.keys():
        rows = zip(places, cells["dialogue"], cells["rating"], strict=True)
        ratings = [Rating(place, id, _number(place, cell)) for place, id, cell in rows if cell]
    else:
        raise fault(path, None, "it needs the columns dialogue and rating, or winner and loser")
    if len(ratings) < FEWEST_RATINGS:
        raise fault(path, None, f"it has {len(ratings)} ratings; give at least {FEWEST_RATINGS}")
    if ratings[0].against is None and len({rating.value for rating in ratings}) == 1:
        raise fault(path, None, "all its ratings are the same; rate some worse dialogues too")
    return ratings


def _number(place: str, cell: str) -> float:
    if not (number := parse_number(cell)):
        raise InputError(f"{place}: the rating {cell!r} is not a number; write one, such as 4")
    return number.size


def fit_hybrid(
    ratings: list[Rating], dialogues: list[Dialogue], meanings: Meanings, dull: Sequence[str]
) -> Hybrid:
    """Ridge regression: on the measures, or on their difference between the two sides."""
    by_agent, measured = defaultdict[str, list[Dialogue]](list), dict[str, Features]()
    for dialogue in dialogues:
        by_agent[str(dialogue.meta.get("agent"))].append(dialogue)
    for group in by_agent.values():  # coherence is relative to the same agent's other chats
        rows = features([*map(_chat, group)], meanings, dull)
        measured |= {dialogue.id: row for dialogue, row in zip(group, rows, strict=True)}
    rated = [measured[id] for each in ratings for id in (each.dialogue, each.against) if id]
    table = np.array([list(each.values()) for each in rated])
    means, spreads = table.mean(0), np.where(table.std(0) > 1e-9, table.std(0), 1.0)
    inputs, values = (table - means) / spreads, np.array([each.value for each in ratings])
    if paired := ratings[0].against is not None:
        inputs = inputs[::2] - inputs[1::2]
    base = 0.0 if paired else float(values.mean())
    solver = np.linalg.solve(inputs.T @ inputs + _RIDGE * np.eye(len(means)), inputs.T)
    weights = solver @ (values - base)
    leverage = (inputs * solver.T).sum(1) + (0 if paired else 1 / len(values))
    foretold = (base + inputs @ weights - leverage * values) / (1 - leverage)
    agreement = (
        (np.sign(foretold).mean() + 1) / 2 if paired else np.corrcoef(foretold, values)[0, 1]
    )

    def named(numbers: np.ndarray) -> Features:
        return dict(zip(rated[0], numbers.tolist(), strict=True))

    return Hybrid(
        ratings=len(ratings),
        side_by_side=paired,
        agreement=float(agreement),
        weights=named(weights),
        means=named(means),
        spreads=named(spreads),
        base=base,
    )
