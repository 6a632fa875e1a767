"""What every kind of bot has in common: open a conversation, send text, get a reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import msgspec

from duologue.errors import InputError

if TYPE_CHECKING:
    from duologue.agents.plain import Entity
    from duologue.domain.dialogues import Call

MAX_CHARACTERS = 10_000
"""In a reply's text."""
MAX_BUTTONS = 50
MAX_CONCURRENCY = 512


class BotError(Exception):
    """One turn failed, which costs its conversation and no other."""


class NoAnswerError(BotError):
    """The bot was too slow or too busy, or hung up. If that goes on, it is unreachable."""


def too_slow(timeout: float) -> NoAnswerError:
    return NoAnswerError(f"no reply in {timeout:g} s; raise --timeout, or lower --concurrency")


class Button(NamedTuple):
    title: str
    payload: str
    """What a click sends."""


class Effect(msgspec.Struct, forbid_unknown_fields=True):
    """A transaction that a bot made in its own back end."""

    service: str = ""
    task: str = ""
    entity: str | int | None = None
    """A name, or a row of the table."""
    values: dict[str, Any] = {}
    outputs: dict[str, Any] = {}
    ok: bool = True
    replaces: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    """Empty if the bot was silent."""
    buttons: Sequence[Button] = ()
    effects: Sequence[Effect] | None = None
    """This turn's. None from a bot that reports none."""
    seconds: float = 0.0
    """How long the bot took, leaving out waits between tries."""

    def __post_init__(self) -> None:
        if (size := len(self.text) + sum(len(b.title) for b in self.buttons)) > MAX_CHARACTERS:
            raise BotError(f"a reply has {size:,} characters; the limit is {MAX_CHARACTERS:,}")


def whole(text: str) -> str:
    """Without the half of an emoji that a cut in JSON can leave, which no file could hold.

    >>> whole("Bye \\ud83d")
    'Bye ?'
    """
    return text.encode(errors="replace").decode()


class Tools(Protocol):
    """A domain's tables and back end, as a `SystemTurn` has them."""

    def search(
        self, service: str, constraints: Mapping[str, str] | None = None, limit: int | None = 100
    ) -> "list[Entity]": ...

    def transact(
        self,
        service: str,
        task: str,
        values: Mapping[str, str],
        entity: "Entity | int | None" = None,
        *,
        replace: bool = False,
    ) -> "Call": ...


class Conversation(Protocol):
    def send(self, text: str, tools: Tools | None = None) -> Reply:
        """Wait for the reply. Raise `BotError`, or `UnreachableError` if the bot is of no use."""

    def close(self) -> None: ...


@dataclass
class Manners:
    """How a bot is to be treated."""

    concurrency: int
    """How many conversations are open at once."""
    timeout: float = 30.0
    click: Literal["exact", "eager", "never"] = "exact"

    def check(self) -> None:
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            limits = f"from 1 to {MAX_CONCURRENCY}"
            raise InputError(f"concurrency must be {limits}, not {self.concurrency}")
        if not 0 < self.timeout <= 3600:
            raise InputError(f"timeout is in seconds, above 0 and up to 3600, not {self.timeout:g}")


class Bot(Protocol):
    name: str
    version: str
    manners: Manners
    is_remote: bool
    uses_tools: bool
    """Its transactions go through `Tools`, and not to a back end of its own."""

    def open(self) -> Conversation: ...


def read_buttons(found: Sequence[Any]) -> list[Button]:
    """
    >>> read_buttons(["Yes", {"title": "No", "payload": "/deny"}, {"url": "a link"}])
    [Button(title='Yes', payload='Yes'), Button(title='No', payload='/deny')]
    """
    buttons = []
    for each in found[:MAX_BUTTONS]:
        fields = each if isinstance(each, dict) else {"title": each}
        titles = [fields[key] for key in ("title", "label", "text") if fields.get(key) is not None]
        if titles:
            payload = fields.get("payload") or fields.get("value") or titles[0]
            buttons.append(Button(whole(str(titles[0])), whole(str(payload))))
    return buttons


def read_effects(found: Any) -> list[Effect]:
    try:
        return msgspec.convert(found, list[Effect], from_attributes=True)
    except msgspec.ValidationError as error:
        fields = ", ".join(Effect.__struct_fields__)
        raise BotError(f"its effects cannot be read ({error}); each may have {fields}") from None
