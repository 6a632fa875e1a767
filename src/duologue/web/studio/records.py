"""What a rater was shown and what they answered. Each record stands without the study's files."""

from msgspec import Struct

from duologue.domain.dialogues import Dialogue


class Item(Struct, kw_only=True, omit_defaults=True, tag=str.lower):
    key: str
    """The same for all who are given the same thing to do."""


class Trial(Item, kw_only=True):
    system: str
    dialogue: Dialogue | None = None
    interrupted: list[Dialogue] = []
    """Earlier attempts, which the system could not take up again."""
    succeeded: bool | None = None
    rating: int = 0
    comment: str = ""


class Comparison(Item, kw_only=True):
    question: str
    systems: tuple[str, str]
    dialogues: tuple[Dialogue, Dialogue]
    """Left and right."""
    known: int | None = None
    """The side that a careful rater chooses, in a screening pair."""
    chosen: int = 0
    reason: str = ""


class Rewrite(Item, kw_only=True):
    original: str
    context: str
    keep: list[str]
    text: str = ""
    doubts: list[str] = []


class Validation(Item, kw_only=True):
    """Its key is the number of the task in which the rewrite was made."""

    rewrite: Rewrite
    same: bool = False


class Preference(Item, kw_only=True):
    a: Dialogue
    b: Dialogue
    disputed: bool
    """The reward model chose the pair."""
    better: str = ""


AnyItem = Trial | Comparison | Rewrite | Validation | Preference
