"""People's turns as tokens and choices, for users to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from duologue.agents.users.choices import label_choices
from duologue.agents.users.tokeniser import Tokeniser
from duologue.agents.users.tokens import Tokens
from duologue.domain.dialogues import Dialogue
from duologue.engine.catalog import Catalog
from duologue.engine.records import Bytes, Ints
from duologue.engine.rehearsal import rehearse


@dataclass(frozen=True)
class UserTurns:
    tokens: Tokens
    labels: Bytes
    """`[turn, token]`"""
    lengths: Ints


def user_turns(
    catalog: Catalog, dialogues: Sequence[Dialogue], seed: int, faithful: bool = False
) -> UserTurns:
    tokeniser: Tokeniser | None = None
    parts, owners = [], []
    for cue in rehearse(catalog, dialogues, seed):
        if cue.is_user:
            tokeniser = tokeniser or Tokeniser(cue.side, faithful)
            if cue.starting:
                tokeniser.reset(cue.rows)
            tokens = tokeniser.read(cue.rows)
            labels = np.zeros(tokens.choices.shape, np.uint8)
            cue.load()
            label_choices(cue.side.views, tokeniser.recalls, cue.rows, labels)
            parts.append((*tokens, labels))
            owners.append(cue.dialogues)
    owner = np.concatenate(owners)
    order, longest = np.argsort(owner, kind="stable"), max(part[0].shape[1] for part in parts)

    def joined(index: int, padding: int) -> np.ndarray:
        whole = np.full(
            (len(owner), longest, *parts[0][index].shape[2:]), padding, parts[0][index].dtype
        )
        start = 0
        for part in parts:
            count, width = part[index].shape[:2]
            whole[start : start + count, :width], start = part[index], start + count
        return whole[order]

    lengths = np.unique(owner, return_counts=True)[1]
    return UserTurns(Tokens(joined(0, 0), joined(1, 1)), joined(2, 0), lengths)
