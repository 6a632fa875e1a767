"""Saved dialogues as real experience."""

from pathlib import Path

import numpy as np

from duologue.agents.systems.actions import Repertoire
from duologue.domain.dialogues import Dialogue, take_as_heard
from duologue.domain.jsonl import hold_dialogues
from duologue.domain.verdicts import Outcome
from duologue.engine.catalog import Catalog
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, TURN_REWARD
from duologue.engine.observing import recorded_moves
from duologue.engine.records import Ints
from duologue.engine.rehearsal import rehearse
from duologue.engine.replay import regrade
from duologue.errors import InputError
from duologue.learn.value.replay import Transitions


def read_saved(catalog: Catalog, file: Path) -> list[Dialogue]:
    """Those that can be judged, with fresh verdicts, and with the user's acts as it was heard."""
    usable = [each for each in hold_dialogues(file) if each.goal and each.turns]
    try:
        judged = list(regrade(catalog.domain, usable))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    kept = [each for each in judged if each.verdict and each.verdict.outcome != Outcome.ERROR]
    take_as_heard(kept)
    if not (kept := [each for each in kept if any(turn.user.acts for turn in each.turns)]):
        raise InputError(
            f"{file} holds no dialogue to learn from; each needs a goal, and the user's acts or "
            "what was heard of its words"
        )
    return kept


def relive(
    catalog: Catalog, dialogues: list[Dialogue], repertoire: Repertoire, discount: float
) -> tuple[Transitions, Ints]:
    """Each reply counts as the action nearest to it, and is one to imitate if its dialogue passed.

    Turns come in the order of the dialogues. The second result says whose each one is.
    """
    parts = []
    for cue in rehearse(catalog, dialogues):
        if not cue.is_user:
            side, rows = cue.side, cue.rows
            states = repertoire.look(side, rows)
            cue.load()
            actions = repertoire.nearest(side, rows, *recorded_moves(side, rows))
            parts.append((cue.dialogues, states, actions))
    owners, states, actions = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(owners, kind="stable")
    owners, states, actions = owners[order], states[order], actions[order]
    passes = [bool(each.verdict and each.verdict.outcome == Outcome.PASS) for each in dialogues]
    ended, passed = np.diff(owners, append=-1) != 0, np.array(passes)[owners]
    rewards = (TURN_REWARD + ended * np.where(passed, PASS_REWARD, FAIL_REWARD)) / PASS_REWARD
    carry, after = np.float32(discount) * ~ended, np.roll(states, -1, 0)
    return Transitions(states, actions, rewards.astype(np.float32), carry, after, passed), owners
