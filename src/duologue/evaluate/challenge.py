"""Scoring by pattern, for dialogues that the challenge user plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from duologue.agents.challenge.patterns import (
    BEHAVIOURS,
    HELD_OUT_WRITER,
    IN_PATTERN,
    OUT_OF_TEMPLATE,
    PATTERNS,
    TRAINING_WRITER,
    named_patterns,
    patterns_in,
)
from duologue.agents.challenge.user import Challenger
from duologue.agents.registry import AgentSpec
from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Dialogue, Utterance
from duologue.domain.schema import Domain
from duologue.engine.conditions import Conditions
from duologue.errors import InputError
from duologue.language.channel import Channel
from duologue.language.context import Context
from duologue.language.protocols import Writer

NOT_REACHED = "not reached"
"""The group of the dialogues that gave the user no opening for its pattern."""


def challenge_user(challenge: str | Sequence[str], user: AgentSpec) -> tuple[str, bool]:
    """The user for these patterns and their control, and whether it must play in words."""
    if user != "agenda":
        raise InputError("--challenge brings its own user; leave out --user")
    typed = [challenge] if isinstance(challenge, str) else list(challenge)
    patterns = named_patterns([IN_PATTERN, *typed])
    singly = named_patterns([each for each in typed if each.strip().lower() != "all"])
    names = f"{IN_PATTERN},all" if len(patterns) == len(PATTERNS) else ",".join(patterns)
    return f"challenge:{names}", OUT_OF_TEMPLATE in singly


@dataclass(frozen=True)
class Rewording:
    """The user's writer in a challenge: held-out templates in their own dialogues alone."""

    user: Challenger
    usual: Writer
    held_out: Writer

    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        written: dict[int, Utterance] = {}
        novel = [self.user.pattern(context.number) == OUT_OF_TEMPLATE for context in contexts]
        for writer, wanted in ((self.usual, False), (self.held_out, True)):
            if rows := [row for row, each in enumerate(novel) if each == wanted]:
                parts = (
                    [meanings[row] for row in rows],
                    [contexts[row] for row in rows],
                    [randoms[row] for row in rows],
                )
                written.update(zip(rows, writer.write(speaker, *parts), strict=True))
        return [written[row] for row in range(len(novel))]


class Challenge:
    def __init__(self, user: Challenger, conditions: Conditions, has_writer: bool) -> None:
        self._user, self.conditions = user, conditions
        self._domain: Domain = conditions.codec.catalog.domain
        if isinstance(channel := conditions.channel, Channel) and OUT_OF_TEMPLATE in user.patterns:
            from duologue.language.writing import load_writer

            usual = (
                channel.writers["user"]
                if has_writer
                else load_writer(TRAINING_WRITER, self._domain)
            )
            writer = Rewording(user, usual, load_writer(HELD_OUT_WRITER, self._domain))
            channel = replace(channel, writers=channel.writers | {"user": writer})
            self.conditions = replace(conditions, channel=channel)

    def group(self, number: int, dialogue: Dialogue) -> str:
        name = self._user.pattern(number)
        if name in BEHAVIOURS:
            return name if name in patterns_in(self._domain, dialogue) else NOT_REACHED
        return name if self.conditions.channel else IN_PATTERN
