"""People's turns in words, each with the scene that a user would have had before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from duologue.agents.users.choices import label_choices
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import SILENT
from duologue.agents.writing_users.scenes import Scene, scenes_of
from duologue.domain.dialogues import Dialogue, Turn
from duologue.engine.catalog import Catalog
from duologue.engine.rehearsal import rehearse
from duologue.errors import InputError


class SpokenTurn(NamedTuple):
    scene: Scene
    turn: Turn
    choices: dict[int, int]
    """What the person did, by item."""


def spoken_turns(
    catalog: Catalog, dialogues: Sequence[Dialogue], seed: int
) -> list[list[SpokenTurn]]:
    """Those of each dialogue in which the user has words."""
    worded = [each for each in dialogues if any(turn.user.text for turn in each.turns)]
    if not worded:
        raise InputError(
            f"the users in {catalog.domain.name}'s dialogues have no text; import a corpus that "
            "has, or save some with `duologue simulate --text`"
        )
    tokeniser: Tokeniser | None = None
    turns: list[list[SpokenTurn]] = [[] for _ in worded]
    for cue in rehearse(catalog, worded, seed):
        if not cue.is_user:
            continue
        tokeniser = tokeniser or Tokeniser(cue.side)
        if cue.starting:
            tokeniser.reset(cue.rows)
        labels = np.zeros(tokeniser.read(cue.rows).choices.shape, np.uint8)
        cue.load()
        label_choices(cue.side.views, tokeniser.recalls, cue.rows, labels)
        scenes = scenes_of(cue.side, tokeniser, cue.rows)
        for index, scene, own in zip(cue.dialogues.tolist(), scenes, labels, strict=True):
            choices = {place: int(choice) for place, choice in enumerate(own) if choice != SILENT}
            turns[index].append(SpokenTurn(scene, worded[index].turns[cue.turn], choices))
    return [each for each in turns if each]
