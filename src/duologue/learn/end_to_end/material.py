"""The dialogues that an end-to-end model learns from: the domain's own, or generated ones."""

from dataclasses import replace

from duologue.agents.registry import load_agent
from duologue.domain.splits import Lessons, divided, hold_out, worded
from duologue.engine.conditions import Conditions
from duologue.errors import InputError
from duologue.language.abuse import Abuse
from duologue.language.channel import open_channel
from duologue.learn.learner import Setup
from duologue.learn.playing import demonstrate


def worded_lessons(
    setup: Setup, without: str, demonstrations: int, abusive: str = "", with_values: bool = False
) -> Lessons:
    """With `--system`, or in a domain without dialogues in words, that many are played instead.

    Dialogues with an abusive term are left out: `abusive` is a file of further terms, or `off`.
    `with_values` also leaves out those whose text has placeholders in place of values.
    """
    domain = setup.only_domain()
    abuse = None if abusive.lower() == "off" else Abuse([abusive] if abusive else [], domain)
    services = setup.left_out(without)
    train, val = (
        [] if setup.system else worded(domain, split, services, sample=True)
        for split in ("train", "val")
    )
    if with_values:
        train = [dialogue for dialogue in train if not dialogue.meta.get("delexicalised")]
    if len(train) + len(val) >= 2:
        found = divided(domain, train, val)
    else:
        system = setup.system or load_agent("system", "rule", domain, setup.hardware)
        played = demonstrate(in_words(setup), setup.users, system, demonstrations)
        for number, dialogue in enumerate(played):
            dialogue.id = str(number)  # each user's are numbered from 0
        found = Lessons(*hold_out(played), f"{domain.name}: dialogues played by {system.name}")
    found = _without_abuse(found, abuse) if abuse else found
    setup.sources.append(f"{found.source} ({len(found.training):,} dialogues)")
    return found


def _without_abuse(found: Lessons, abuse: Abuse) -> Lessons:
    training, held_out = abuse.clean(found.training), abuse.clean(found.held_out)
    if not training or not held_out:
        raise InputError(
            "too few dialogues are free of abusive terms to learn from; shorten the list, or pass "
            "--set abusive=off"
        )
    left = len(found.training) + len(found.held_out) - len(training) - len(held_out)
    note = f", without {left:,} that have abusive terms" if left else ""
    return Lessons(training, held_out, found.source + note)


def in_words(setup: Setup) -> Conditions:
    """The run's conditions, in words even without `--text`."""
    channel = setup.conditions.channel
    channel = channel or open_channel(setup.only_domain(), setup.hardware, text=True)
    return replace(setup.conditions, channel=channel)
