"""Reading what is typed after `--reward`. Nothing is imported until it is asked for."""

import re
from pathlib import Path
from typing import NamedTuple

from duologue.agents.settings import split_pairs
from duologue.domain.text_files import typed_path
from duologue.errors import InputError, choices
from duologue.plugins import plugins

JUDGE = "judge"
REWARDS = {
    JUDGE: "part:Judge",
    "discriminator": "adversarial:Discriminator",
    "gdpl": "adversarial:GDPL",
    "preferences": "preferences:Preferences",
}
"""Each names a `Part`, in this package."""


class Spec(NamedTuple):
    name: str
    target: str
    source: str
    settings: dict[str, str]
    file: Path | None
    """The one that it reads, if any."""


def read_spec(text: str) -> Spec:
    """`NAME[:FILE][,KEY=VALUE]...` or `file.py:function[,KEY=VALUE]...`

    >>> read_spec("Judge:weight=0.5")
    Spec(name='judge', target='part:Judge', source='', settings={'weight': '0.5'}, file=None)
    """
    head, *pairs = re.split(r"[:,](?=\s*[\w-]+\s*=[^/\\]*$)", text.strip())
    name, _, source = (part.strip() for part in head.partition(":"))
    if target := REWARDS.get(name.lower()):
        file = typed_path(source) if source and name.lower() != JUDGE else None
        return Spec(name.lower(), target, str(file or source), split_pairs(pairs), file)
    path, _, function = head.rpartition(":")
    if path.endswith(".py"):
        file = typed_path(path)
        return Spec(function, "part:Function", f"{file}:{function}", split_pairs(pairs), file)
    if head.endswith(".py"):
        raise InputError(f"name the function in that file too, as {head}:function")
    if name.lower() in (added := plugins("rewards")):
        return Spec(name.lower(), "part:Function", name.lower(), split_pairs(pairs), None)
    remedy = f"{choices(name, [*REWARDS, *added])} (file.py:function works too)"
    raise InputError(f"there is no reward {text!r}; {remedy}")
