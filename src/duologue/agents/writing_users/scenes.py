"""A user's tokens with their names and values, which a model needs in order to write."""

from typing import NamedTuple

from duologue.agents.users.tokeniser import Tokeniser
from duologue.domain.acts import Act
from duologue.engine.codes import UNKNOWN
from duologue.engine.players import Side
from duologue.engine.records import Ints


class Item(NamedTuple):
    """A task or a slot that is in play. `agents.users.tokens` explains its flags and choices."""

    service: str
    slot: str
    task: str
    value: str
    """The goal's."""
    put: str
    """The value that the system last gave the slot."""
    flags: int
    choices: int

    def has(self, *flags: int) -> bool:
        """Any of them."""
        return any(self.flags >> flag & 1 for flag in flags)

    def allows(self, choice: int) -> bool:
        return bool(self.choices >> choice & 1)


class Scene(NamedTuple):
    items: list[Item]
    heard: list[Act]
    leaving: bool
    """Its goal seems met, or has been refused."""


def scenes_of(side: Side, tokeniser: Tokeniser, rows: Ints) -> list[Scene]:
    """The tokeniser must just have read these rows."""
    codec, catalog, recalls = side.codec, side.codec.catalog, tokeniser.recalls
    tokens, counts = recalls["tokens"], recalls["count"]
    leaving = recalls["finished"][rows] | side.views["refused"][rows]

    def items(row: int) -> list[Item]:
        return [
            Item(
                catalog.services.names[service],
                catalog.slots[service].names[slot],
                catalog.tasks[service].names[task],
                codec.text(service, slot, value),
                codec.text(service, slot, put) if put > UNKNOWN else "",
                flags,
                choices,
            )
            for service, slot, task, value, put, flags, _, choices in tokens[
                row, : counts[row]
            ].tolist()
        ]

    pairs = zip(rows.tolist(), leaving.tolist(), strict=True)
    return [Scene(items(row), side.heard(row), leaves) for row, leaves in pairs]
