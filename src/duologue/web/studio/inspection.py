"""What lies behind each turn of a dialogue: the tracker's state, and the model's explanation."""

from collections.abc import Hashable
from typing import Any

from msgspec.structs import replace

from duologue.agents.plain import SystemTurn
from duologue.domain.dialogues import Dialogue, Turn, Utterance, meant
from duologue.engine.catalog import Catalog
from duologue.engine.rehearsal import rehearse
from duologue.evaluate.report.transcripts import LIKELY
from duologue.web.studio.library import loaded_domain
from duologue.web.studio.workshop import Workshop

_PATIENCE = 0.4

State = dict[str, dict[str, str]]


def inspected(shop: Workshop, dialogue: Dialogue, key: Hashable) -> dict[str, Any]:
    """States that were not recorded are tracked again, where the domain can be found."""
    states, pending = [turn.state for turn in dialogue.turns], False
    name = str(dialogue.meta.get("domain"))
    own = shop.study.domain if shop.domain and shop.domain.name == name else None
    if dialogue.goal and not any(states) and (source := own or shop.library.source_of(name)):
        tracking = shop.soon(("states", key), lambda: _tracked(source, dialogue), _PATIENCE)
        pending = not tracking.done()
        if not pending and not tracking.exception():  # the domain may have changed since
            states = [*tracking.result()]
    return {"dialogue": dialogue, "notes": turn_notes(dialogue, states), "pending": pending}


def turn_notes(dialogue: Dialogue, states: list[State | None]) -> list[dict[str, Any]]:
    """A file's `meta` may hold anything."""
    given = dialogue.meta.get("explanations")
    reasons = dict(enumerate(given)) if isinstance(given, list) else {}
    known = {number: state or {} for number, state in enumerate(states)}
    return [
        {
            "state": {name: values for name, values in known.get(turn, {}).items() if values},
            "before": known.get(turn - 1, {}),
            "explanation": reasons[turn] if isinstance(reasons.get(turn), dict) else {},
        }
        for turn in range(len(dialogue.turns))
    ]


def _tracked(source: str, dialogue: Dialogue) -> list[State]:
    domain = loaded_domain(source)
    heard = replace(dialogue, turns=[*map(_as_heard, dialogue.turns)])
    cues = rehearse(Catalog(domain), [heard])
    return [SystemTurn(x.side, int(x.rows[0]), domain).state for x in cues if not x.is_user]


def _as_heard(turn: Turn) -> Turn:
    """The likeliest hypothesis comes last, as rehearsal takes each act for certain."""
    acts = turn.user.acts if turn.user.heard is None else turn.user.heard
    user = Utterance(
        sorted((x for x in acts if x.confidence >= LIKELY), key=lambda act: act.confidence)
    )
    return replace(turn, user=user, system=Utterance([*meant(turn.system)]))
