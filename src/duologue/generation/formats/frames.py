"""What other formats spell out and ours leaves implicit, such as the search behind an offer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from duologue.domain.acts import DONTCARE, UNKNOWN, Act, Intent
from duologue.domain.dialogues import Dialogue, Turn, meant
from duologue.domain.digest import version_checked
from duologue.domain.schema import Domain, Kind, Service
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.encoding import encode_turns
from duologue.errors import InputError

Row = dict[str, str]

_MOST_CATEGORIES = 50
_RESULTS = Intent.OFFER, Intent.NOOFFER, Intent.COUNT


class Search(NamedTuple):
    service: Service
    constraints: Row
    rows: list[int]
    """Those offered come first."""


def labelled(dialogues: Iterable[Dialogue], domain: Domain, place: str) -> Iterator[Dialogue]:
    """Checked to be in words, and of this domain."""
    catalog = Catalog(domain)
    for dialogue in version_checked(dialogues, domain):
        try:
            if not any(turn.user.text or turn.system.text for turn in dialogue.turns):
                raise InputError("it has no text; make dialogues with `generate`, or with --text")
            list(encode_turns(Codec(catalog), dialogue))
        except InputError as error:
            raise InputError(f"{place}: dialogue {dialogue.id}: {error}") from None
        yield dialogue


def named_services(dialogue: Dialogue) -> list[str]:
    """In the order in which they come up."""
    sides = (each for turn in dialogue.turns for each in (turn.user, turn.system))
    return list(dict.fromkeys(act.service for each in sides for act in meant(each) if act.service))


def surface(act: Act, text: str) -> str:
    return text[slice(*act.span)] if act.span else act.value


def states(dialogue: Dialogue) -> Iterator[dict[str, Row]]:
    """What the user has asked for by each turn: its label, or else the sum of the user's acts."""
    state: dict[str, Row] = {}
    for turn in dialogue.turns:
        for act in meant(turn.user):
            if act.value and act.slot and act.intent in (Intent.INFORM, Intent.AFFIRM):
                state = state | {act.service: state.get(act.service, {}) | {act.slot: act.value}}
        yield state if turn.state is None else turn.state


def searches(
    catalog: Catalog, dialogue: Dialogue, turn: Turn, state: dict[str, Row], limit: int
) -> Iterator[Search]:
    """One for each service of which the reply reports results."""
    results = [act for act in meant(turn.system) if act.intent in _RESULTS and act.service]
    for name in dict.fromkeys(act.service for act in results):
        service = catalog.domain.services[name]
        if not service.table:
            continue
        columns, wishes = service.table.columns, state.get(name, {}).items()
        constraints = {slot: x for slot, x in wishes if slot in columns and x != DONTCARE}
        scope = dialogue.goal.scope if dialogue.goal else ""
        within = {service.scope_slot: scope} if service.scope_slot and scope else {}
        offered = [act.entity for act in results if act.service == name and act.entity is not None]
        rows = dict.fromkeys([*offered, *catalog.search(name, constraints | within, limit)])
        yield Search(service, constraints, list(rows)[:limit])


def known_cells(service: Service, row: int | None) -> Row:
    cells = service.table.row(row) if service.table and row is not None else {}
    return {slot: cell for slot, cell in cells.items() if cell != UNKNOWN}


def categories(service: Service, name: str) -> list[str]:
    """The values of a slot that has few; none for one whose values are open."""
    slot, columns = service.slots[name], service.table.columns if service.table else {}
    values = columns[name].values if name in columns else tuple(slot.values)
    closed = slot.kind in (Kind.CATEGORY, Kind.YESNO) and len(values) <= _MOST_CATEGORIES
    return list(values) if closed and name != service.name_slot else []
