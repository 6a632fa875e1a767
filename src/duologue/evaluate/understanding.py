"""Reading saved dialogues that hold only words, so that the judge can rule on them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from msgspec.structs import replace

from duologue.agents.remote.bookings import Bookings
from duologue.domain.acts import ROLES, Role
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.schema import MAX_TURNS, Domain
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.protocols import Reader
from duologue.runs.hardware import Hardware

_CHUNK = 256


def understood(
    domain: Domain, dialogues: Iterable[Dialogue], reader: Reader | None = None
) -> Iterator[Dialogue]:
    """The same dialogues, with `heard` for each side that has text and no acts in any turn.

    Without a `reader`, the built-in one reads only the sides that have not been read before.
    Where the system's side is read and there are no calls, its confirmations stand in for them,
    and `meta["unverified"]` says so.
    """
    remaining, catalog = iter(dialogues), cache(lambda: Catalog(domain))
    load = cache(lambda: reader or _built_in(domain))
    while chunk := list(islice(remaining, _CHUNK)):
        readings = [_Reading(each, again=reader is not None) for each in chunk]
        if unread := [each for each in readings if each.roles]:
            _read(unread, load())
        yield from (each.finished(catalog) for each in readings)


def _built_in(domain: Domain) -> Reader:
    from duologue.language.reading import load_reader

    return load_reader(None, domain, Hardware())


class _Reading:
    def __init__(self, dialogue: Dialogue, again: bool) -> None:
        self.dialogue, self.roles = dialogue, [x for x in ROLES if _is_unread(dialogue, x, again)]
        self.context = Context(scope=dialogue.goal.scope if dialogue.goal else "")
        if self.roles:
            if len(dialogue.turns) > MAX_TURNS:
                raise InputError(f"dialogue {dialogue.id}: it has more than {MAX_TURNS} turns")
            turns = [
                replace(x, user=replace(x.user), system=replace(x.system)) for x in dialogue.turns
            ]
            self.dialogue = replace(dialogue, turns=turns)

    def utterance(self, turn: int, role: Role) -> Utterance:
        return getattr(self.dialogue.turns[turn], role)

    def finished(self, catalog: Callable[[], Catalog]) -> Dialogue:
        dialogue = self.dialogue
        has_calls = any(turn.calls for turn in dialogue.turns) or dialogue.meta.get("verified")
        if "system" not in self.roles or (has_calls and not dialogue.meta.get("unverified")):
            return dialogue
        bookings = Bookings(catalog(), self.context.scope)
        for turn in dialogue.turns:
            bookings.hear(meant(turn.user), from_user=True)
            bookings.hear(turn.system.heard or (), from_user=False)
            turn.calls = bookings.confirmed(turn.system.heard or ())
        if any(turn.calls for turn in dialogue.turns):
            dialogue.meta = dialogue.meta | {"unverified": True}
        return dialogue


def _is_unread(dialogue: Dialogue, role: Role, again: bool) -> bool:
    said: list[Utterance] = [getattr(turn, role) for turn in dialogue.turns]
    if not dialogue.goal or any(each.acts for each in said) or not any(each.text for each in said):
        return False
    return again or all(each.heard is None for each in said)


def _read(readings: list[_Reading], reader: Reader) -> None:
    """Turn by turn, since each reading is the next one's context; all the dialogues at once."""
    for turn in range(max(len(each.dialogue.turns) for each in readings)):
        going = [each for each in readings if turn < len(each.dialogue.turns)]
        for role in ROLES:
            due = [x for x in going if role in x.roles and x.utterance(turn, role).text.strip()]
            texts = [each.utterance(turn, role).text for each in due]
            found = reader.read(role, texts, [each.context for each in due]) if due else []
            for each, acts in zip(due, found, strict=True):
                each.utterance(turn, role).heard = acts
            for each in going:
                said = each.utterance(turn, role)
                each.context.note(role, meant(said), said.text)
