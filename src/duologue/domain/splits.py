"""The dialogues that a domain folder holds."""

import zlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import hold_dialogues, read_dialogues
from duologue.domain.schema import Domain
from duologue.errors import InputError, choices

SPLITS = ("train", "val", "test")
HELD_OUT = 10
"""With a single split to learn from, one dialogue in this many is kept for choosing a model."""


def check_split(split: str) -> None:
    if split not in SPLITS:
        raise InputError(f"there is no split {split!r}; {choices(split, SPLITS)}")


def split_file(domain: Domain, split: str) -> Path | None:
    names = (f"{split}.jsonl.gz", f"{split}.jsonl") if domain.folder else ()
    paths = (Path(domain.folder or "", "dialogues", name) for name in names)
    return next((path for path in paths if path.is_file()), None)


def labelled(
    path: Path | None, without: Collection[str] = (), *, sample: bool = False
) -> list[Dialogue]:
    """The dialogues that have a goal and user acts, and that never touch these services.

    Learning may make do with a `sample` of a file that is too large to hold. A score may not.
    """
    return [
        dialogue
        for dialogue in (hold_dialogues(path, sample=sample) if path else ())
        if dialogue.goal
        and any(turn.user.acts for turn in dialogue.turns)
        and not (without and services_of(dialogue) & set(without))
    ]


def worded(
    domain: Domain, split: str, without: Collection[str] = (), *, sample: bool = False
) -> list[Dialogue]:
    """The split's dialogues in which the system has words, with or without acts."""
    path = split_file(domain, split)
    return [
        dialogue
        for dialogue in (hold_dialogues(path, sample=sample) if path else ())
        if any(turn.system.text for turn in dialogue.turns)
        and not (without and services_of(dialogue) & set(without))
    ]


def services_of(dialogue: Dialogue) -> set[str]:
    acts = (act for turn in dialogue.turns for act in (*turn.user.acts, *turn.system.acts))
    tasks = dialogue.goal.tasks if dialogue.goal else ()
    return ({act.service for act in acts} | {task.service for task in tasks}) - {""}


class Lessons(NamedTuple):
    training: list[Dialogue]
    held_out: list[Dialogue]
    source: str
    """Which splits these are, in words."""


def has_lessons(domain: Domain) -> bool:
    """Whether it holds dialogues to learn both sides from."""
    paths = filter(None, (split_file(domain, split) for split in ("train", "val")))
    dialogues = (dialogue for path in paths for dialogue in read_dialogues(path) if dialogue.goal)
    return any(turn.user.acts and turn.system.acts for each in dialogues for turn in each.turns)


def lessons(domain: Domain, without: Collection[str] = ()) -> Lessons:
    """What to learn from and what to choose a model on. The test split is never read."""
    files = (split_file(domain, split) for split in ("train", "val"))
    train, val = (labelled(file, without, sample=True) for file in files)
    if len(train) + len(val) < 2:
        if without and has_lessons(domain):
            left_out = ", ".join(sorted(without))
            raise InputError(f"{domain.name} has no dialogues without {left_out}; leave out less")
        raise InputError(
            f"{domain.name} has no dialogues to learn from; put some, with goals and acts, in its "
            "dialogues/train.jsonl, or import a corpus"
        )
    return divided(domain, train, val)


def divided(domain: Domain, train: list[Dialogue], val: list[Dialogue]) -> Lessons:
    if train and val:
        return Lessons(train, val, f"{domain.name}: trained on train, chosen on val")
    name = "train" if train else "val"
    source = f"{domain.name}: trained on {name}, chosen on a held-out tenth of it"
    return Lessons(*hold_out(train or val), source)


def hold_out(dialogues: list[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """The same dialogues are held out whatever the seed."""
    shuffled = sorted(dialogues, key=lambda dialogue: zlib.crc32(dialogue.id.encode()))
    kept = max(len(shuffled) // HELD_OUT, 1)
    return shuffled[kept:], shuffled[:kept]
