"""A domain's dialogues as words alone."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import hold_dialogues
from duologue.domain.schema import Domain
from duologue.domain.splits import divided, services_of, split_file
from duologue.errors import InputError

_MOST_TURNS = 16
"""A longer conversation is cut into pieces."""

Talks = list[list[str]]


def utterances(dialogue: Dialogue) -> list[str]:
    return [side.text for turn in dialogue.turns for side in (turn.user, turn.system) if side.text]


def talks_in(domain: Domain, split: str) -> Talks:
    return [*map(utterances, _pieces(domain, split, ()))]


class ChatLessons(NamedTuple):
    training: Talks
    held_out: Talks
    source: str


def chat_lessons(domain: Domain, without: Collection[str] = ()) -> ChatLessons:
    """What to learn from and what to choose a model on. The test split is never read."""
    train, val = (_pieces(domain, split, without) for split in ("train", "val"))
    if len(train) + len(val) < 2:
        raise InputError(
            f"{domain.name} has too few dialogues in words; bring some with `duologue import "
            "chat`, or save some as its dialogues/train.jsonl with `simulate --text`"
        )
    train, val, source = divided(domain, train, val)
    source = f"{source} ({len(train):,} dialogues)"
    return ChatLessons([*map(utterances, train)], [*map(utterances, val)], source)


def _pieces(domain: Domain, split: str, without: Collection[str]) -> list[Dialogue]:
    path = split_file(domain, split)
    pieces = (
        replace(each, id=f"{each.id}/{start}", turns=each.turns[start : start + _MOST_TURNS])
        for each in (hold_dialogues(path) if path else ())
        if not (without and services_of(each) & set(without))
        for start in range(0, len(each.turns), _MOST_TURNS)
    )
    return [piece for piece in pieces if utterances(piece)]
