"""Dialogues as a newcomer can read them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Dialogue, Utterance

LIKELY = 0.3
"""A wrong hypothesis with less confidence than this is left to the full list."""
_EXCERPT = 200

_VERBS = {
    Intent.INFORM: "says",
    Intent.REQUEST: "asks for",
    Intent.WANT: "wants to",
    Intent.AFFIRM: "says yes",
    Intent.NEGATE: "says no",
    Intent.REQALTS: "asks for another",
    Intent.OFFER: "offers",
    Intent.NOOFFER: "finds no match",
    Intent.COUNT: "counts the matches",
    Intent.CONFIRM: "asks to confirm",
    Intent.SELECT: "asks which",
    Intent.PROPOSE: "offers to",
    Intent.DONE: "reports success",
    Intent.FAILED: "reports failure",
    Intent.REQMORE: "asks if there is anything else",
    Intent.GREET: "says hello",
    Intent.THANK: "says thanks",
    Intent.REPEAT: "asks to hear that again",
    Intent.BYE: "says goodbye",
    Intent.UNCLEAR: "says something unclear",
}
_JOINTS = {
    Intent.AFFIRM: " to",
    Intent.NEGATE: " to",
    Intent.NOOFFER: " for",
    Intent.DONE: ":",
    Intent.FAILED: ":",
}
"""What joins a verb to its details, where it has any."""


class Phrase(NamedTuple):
    """Neighbouring acts of one intent and service."""

    verb: str
    service: str
    """Empty where it is that of the phrase before."""
    acts: list[Act]

    def __str__(self) -> str:
        details = ", ".join(filter(None, ("=".join(filter(None, detail(a))) for a in self.acts)))
        return " ".join(filter(None, [self.verb, details, self.service and f"({self.service})"]))


def topic(acts: Iterable[Act]) -> str:
    """The service that an utterance starts with."""
    return next((act.service for act in acts if act.service), "")


def phrases(acts: Iterable[Act], current: str = "") -> list[Phrase]:
    """`current` is the service that the reader has been told of.

    >>> said = [Act("want", "inn", task="book"), Act("inform", "inn", "day", "dontcare")]
    >>> [str(phrase) for phrase in phrases([*said, Act("inform", "inn", "people", "2")])]
    ['wants to book (inn)', 'says day=any, people=2']
    """
    grouped = []
    for (intent, service), group in groupby(acts, lambda act: (act.intent, act.service)):
        members, verb = list(group), _VERBS.get(intent, intent)
        if any(detail(members[0])):
            verb += _JOINTS.get(intent, "")
        grouped.append(Phrase(verb, "" if service == current else service, members))
        current = service or current
    return grouped


def detail(act: Act) -> tuple[str, str]:
    """What an act is about, and its value. Either may be empty."""
    if act.intent == Intent.OFFER:
        return "", act.value or ("" if act.entity is None else f"row {act.entity}")
    if act.slot or act.value:
        return act.slot, spoken(act.value)
    return "", act.task


def spoken(value: str) -> str:
    return "any" if value == DONTCARE else value


def lost(utterance: Utterance) -> list[Act]:
    """The acts that were said, and that the other side did not take in at all."""
    if utterance.heard is None:
        return []
    heard = set(map(_content, utterance.heard))
    return [act for act in utterance.acts if _content(act) not in heard]


def misheard(utterance: Utterance) -> list[Act]:
    """The acts that nobody said, and that the other side took for likely."""
    said = set(map(_content, utterance.acts))
    heard = utterance.heard or ()
    return [act for act in heard if act.confidence >= LIKELY and _content(act) not in said]


def _content(act: Act) -> tuple[str, ...]:
    return act.intent, act.service, act.slot, act.value, act.task


def excerpt(dialogue: Dialogue, sought: str = "") -> str:
    """One line to know it by: that which holds the text, or went wrong, or else the first."""
    lines = [
        side.text or "; ".join(map(str, phrases(side.acts, topic(side.acts))))
        for turn in dialogue.turns
        for side in (turn.user, turn.system)
    ]
    verdict, sought = dialogue.verdict, sought.strip().casefold()
    wrong = lines[2 * verdict.turn + 1 :] if verdict and verdict.turn is not None else []
    holding = (line for line in lines if sought and sought in line.casefold())
    return next(filter(None, [*holding, *wrong[:1], *lines]), "")[:_EXCERPT]


def replies_noted(dialogue: Dialogue) -> list[dict[str, Any]]:
    """Each reply's time and buttons. A file's `meta` may hold anything."""
    notes = dialogue.meta.get("replies")
    return [x if isinstance(x, dict) else {} for x in notes] if isinstance(notes, list) else []


def showpieces(
    examples: Sequence[Dialogue], causes: Iterable[str], failures: int = 6, passes: int = 2
) -> list[Dialogue]:
    """Failures in the order of `causes`, each cause once before any comes twice; then passes."""
    rank, seen = {cause: index for index, cause in enumerate(causes)}, Counter[str]()
    failed, passed = [], []
    for dialogue in sorted(examples, key=lambda each: len(each.turns)):
        if dialogue.verdict and (cause := dialogue.verdict.cause) in rank:
            failed.append((seen[cause], rank[cause], dialogue))
            seen[cause] += 1
        else:
            passed.append(dialogue)
    chosen = sorted(failed, key=lambda each: each[:2])[: max(failures, len(seen))]
    longest = passed[::-1][:passes]
    return [each[2] for each in sorted(chosen, key=lambda each: each[1])] + longest
