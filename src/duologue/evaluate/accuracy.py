"""How often a memory network picks the recorded reply, given the recorded dialogue before it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from duologue.agents.challenge.patterns import BEHAVIOURS, patterns_in
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.retrieval.coding import Coded
from duologue.agents.retrieval.model import Retriever
from duologue.agents.retrieval.stories import Narrator, Story, plain_story
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.evaluate.groups import noted_groups


def stories_of(domain: Domain, dialogues: Iterable[Dialogue], typed: bool) -> list[Story]:
    tell = Narrator(Desk(Catalog(domain)), typed).recorded if domain.services else plain_story
    return list(map(tell, dialogues))


def accuracy(
    retriever: Retriever, domain: Domain, dialogues: Sequence[Dialogue]
) -> dict[str, float]:
    """Per response and per dialogue. In a challenge set, also on the turns of each pattern."""
    coded = Coded(retriever.book, stories_of(domain, dialogues, retriever.shape.match_types))
    right = retriever.choose(coded, np.arange(len(coded.answers)))[0] == coded.answers
    by_dialogue = np.split(right, np.cumsum(coded.lengths)[:-1])
    by_pattern = defaultdict[str, list[bool]](list)
    for dialogue, marks in zip(dialogues, by_dialogue, strict=True):
        if names := [name for kind, name in noted_groups(dialogue) if kind == "challenge"]:
            turns: Iterable[int] = range(len(marks))
            if names[0] in BEHAVIOURS:
                turns = patterns_in(domain, dialogue).get(names[0], [])
            by_pattern["_".join(names)] += [marks[turn] for turn in turns if turn < len(marks)]
    return {
        "response_accuracy": float(right.mean()),
        "dialogue_accuracy": float(np.mean([marks.all() for marks in by_dialogue])),
    } | {f"{name}_accuracy": float(np.mean(x)) for name, x in sorted(by_pattern.items()) if x}
