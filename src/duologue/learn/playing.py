"""Dialogues between agents that are not learning: to test one, or to learn from."""

from dataclasses import replace

from duologue.agents.registry import Agent
from duologue.domain.dialogues import Dialogue
from duologue.engine.codes import PASS
from duologue.engine.conditions import Conditions
from duologue.engine.players import Player
from duologue.engine.runner import Runner
from duologue.errors import InputError


def held_out_success(conditions: Conditions, user: Player, system: Player, count: int) -> float:
    """On the first goals of those that training never draws."""
    runner = Runner(replace(conditions, training=False), user, system, count, 1, False)
    return sum(int((played.results["outcome"] == PASS).sum()) for played in runner) / count


def demonstrate(
    conditions: Conditions, users: list[Agent], system: Agent, count: int
) -> list[Dialogue]:
    """At least `count` dialogues, shared evenly among the users. Each one's are numbered from 0."""
    dialogues: list[Dialogue] = []
    for number, user in enumerate(users):
        own = replace(conditions, seed=conditions.seed + number)
        for played in Runner(own, user.player, system.player, -(-count // len(users)), 1, True):
            if played.errors:
                raise InputError(f"a demonstration failed: {played.errors[min(played.errors)]}")
            dialogues += played
    return dialogues
