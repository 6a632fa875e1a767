"""The dialogues that an end-to-end model learns from: the domain's own, or generated ones."""

from dataclasses import replace

from duologue.agents.registry import load_agent
from duologue.domain.dialogues import Dialogue
from duologue.domain.splits import Lessons, divided, hold_out, worded
from duologue.engine.arena import Conditions
from duologue.engine.runner import Runner
from duologue.errors import InputError, choices
from duologue.language.channel import open_channel
from duologue.learn.learner import Setup
from duologue.runs.hardware import Hardware


def worded_lessons(setup: Setup, without: str, demonstrations: int) -> Lessons:
    """With `--system`, or in a domain without dialogues in words, that many are played instead."""
    domain = setup.only_domain()
    services = [name.strip() for name in without.split(",") if name.strip()]
    if strays := [name for name in services if name not in domain.services]:
        remedy = choices(strays[0], domain.services)
        raise InputError(f"without: there is no service {strays[0]!r}; {remedy}")
    splits = ("train", "val")
    train, val = ([] if setup.system else worded(domain, split, services) for split in splits)
    if len(train) + len(val) >= 2:
        found = divided(domain, train, val)
    else:
        system = setup.system or load_agent("system", "rule", domain, hardware_of(setup))
        played: list[Dialogue] = []
        for number, user in enumerate(setup.users):
            conditions = replace(in_words(setup), seed=setup.conditions.seed + number)
            share = -(-demonstrations // len(setup.users))
            for part in Runner(conditions, user.player, system.player, share, 1, True):
                if part.errors:
                    raise InputError(f"a demonstration failed: {part.errors[min(part.errors)]}")
                played += part
        for number, dialogue in enumerate(played):
            dialogue.id = str(number)  # each user's are numbered from 0
        found = Lessons(*hold_out(played), f"{domain.name}: dialogues played by {system.name}")
    setup.sources.append(f"{found.source} ({len(found.training):,} dialogues)")
    return found


def in_words(setup: Setup) -> Conditions:
    """The run's conditions, in words even without `--text`."""
    channel = setup.conditions.channel
    channel = channel or open_channel(setup.only_domain(), hardware_of(setup), text=True)
    return replace(setup.conditions, channel=channel)


def hardware_of(setup: Setup) -> Hardware:
    return Hardware(str(setup.device), setup.threads)
