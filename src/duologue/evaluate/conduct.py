"""How whole dialogues go, whether people had them or a simulated user."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from duologue.domain.acts import DONTCARE, Intent
from duologue.domain.dialogues import Dialogue
from duologue.domain.values import fold
from duologue.engine.catalog import Catalog
from duologue.evaluate.agreement import Estimate, ratio


@dataclass(frozen=True, kw_only=True)
class Conduct:
    mean_turns: Estimate
    lengths: dict[int, int]
    """How many dialogues had each number of turns."""
    goal_consistency: Estimate
    """The share of informs that agree with the goal."""


def conduct(catalog: Catalog, dialogues: Sequence[Dialogue], seed: int = 0) -> Conduct:
    lengths = [len(dialogue.turns) for dialogue in dialogues]
    informs = [list(_agreeing(catalog, dialogue)) for dialogue in dialogues]
    agreeing, total = np.array([(sum(each), len(each)) for each in informs], float).T
    return Conduct(
        mean_turns=ratio(np.array(lengths, float), np.ones(len(lengths)), seed),
        lengths=dict(sorted(Counter(lengths).items())),
        goal_consistency=ratio(agreeing, total, seed),
    )


def length_distance(first: dict[int, int], second: dict[int, int]) -> float:
    """Wasserstein's: by how many turns, on average, one set must change to be like the other.

    >>> length_distance({2: 1, 6: 1}, {4: 3})
    2.0
    """
    lengths = range(max(*first, *second) + 1)
    below = np.cumsum([[each.get(length, 0) for length in lengths] for each in (first, second)], 1)
    return float(np.abs(below[0] / below[0, -1] - below[1] / below[1, -1]).sum())


def _agreeing(catalog: Catalog, dialogue: Dialogue) -> Iterator[bool]:
    """For each inform: is it the goal's value or first choice, or `dontcare` where it has none?

    Left out are linked details, and names that the goal lacks: those come from the dialogue.
    """
    tasks = dialogue.goal.tasks if dialogue.goal else ()
    for act in (act for turn in dialogue.turns for act in turn.user.acts):
        if act.intent != Intent.INFORM or not act.slot:
            continue
        own = [task for task in tasks if task.service == act.service]
        wanted = [x[act.slot] for task in own for x in (task.values, task.first) if act.slot in x]
        is_name = act.slot == catalog.domain.services[act.service].name_slot
        if (is_name and not wanted) or any(act.slot in task.links for task in own):
            continue
        service = catalog.services[act.service]
        lexicon = catalog.lexicons[service][catalog.slots[service][act.slot]]
        said, *right = (lexicon.code(x) or fold(x) for x in (act.value, *(wanted or [DONTCARE])))
        yield said in right
