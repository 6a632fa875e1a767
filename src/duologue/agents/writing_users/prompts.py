"""A scene as a short text for a pretrained model, and the acts that it may answer with."""

from collections.abc import Iterator
from functools import lru_cache

from duologue.agents.users import tokens as t
from duologue.agents.writing_users.scenes import Item, Scene
from duologue.domain.acts import Act, Intent
from duologue.language.writing.english import words_of

GOODBYE = "bye"
_HEARD = 5
"""How many of the system's acts are shown."""
_QUOTED = (Intent.CONFIRM, Intent.SELECT, Intent.NOOFFER, Intent.FAILED)
_RAISED = (t.REQUESTED, t.SELECTED, t.CONFIRMED_RIGHTLY, t.CONFIRMED_WRONGLY, t.REFUSED_FOR)
_ON_SLOTS = {
    t.GOAL: "tell",
    t.ASK: "ask",
    t.WAIVE: "any",
    t.ECHO: "accept",
    t.YES: "yes",
    t.NO: "no",
}
_ON_TASKS = {t.GOAL: "want", t.ASK: "another", t.YES: "yes", t.NO: "no"}
_words = lru_cache(1 << 12)(words_of)


def prompt_of(scene: Scene) -> str:
    """Such as `system: request area. find cafe: said price cheap, tell area north, ask phone`."""
    heard = ", ".join(dict.fromkeys(map(_heard, scene.heard[:_HEARD]))) or "silent"
    parts = [f"system: {heard}"]
    if scene.leaving:
        return f"{parts[0]}. {GOODBYE}"
    for _, item in _in_view(scene):
        if item.task:
            stage = "" if item.has(t.CURRENT) else "then " if item.has(t.NEXT) else "no need to "
            begun = "" if item.has(t.BEGUN, t.OUTSIDE_GOAL) else "want "
            parts.append(f"{stage}{begun}{_words(item.task)} {_words(item.service)}:")
        elif standing := _standing(item):
            parts[-1] += f" {standing}" if parts[-1].endswith(":") else f", {standing}"
    return ". ".join(part.removesuffix(":") for part in parts)


def _heard(act: Act) -> str:
    value = act.value if act.intent in _QUOTED else ""
    return " ".join(filter(None, (act.intent, _words(act.slot or act.task), value)))


def _standing(item: Item) -> str:
    if item.has(t.HAS_VALUE):
        return f"{'tell' if item.has(t.TO_STATE) else 'said'} {_words(item.slot)} {item.value}"
    if item.has(t.TO_ASK):
        return f"ask {_words(item.slot)}"
    return f"any {_words(item.slot)}" if item.has(t.TO_STATE, *_RAISED) else ""


def _in_view(scene: Scene) -> Iterator[tuple[int, Item]]:
    """The task in hand, the next one, and whatever the system has just raised."""
    for place, item in enumerate(scene.items):
        if item.has(t.CURRENT, t.NEXT, t.OUTSIDE_GOAL, *_RAISED) or item.allows(t.YES):
            yield place, item


def legal_acts(scene: Scene) -> dict[str, tuple[int, int]]:
    """The item and the choice for each act, by its phrase. None goes against the goal."""
    acts: dict[str, tuple[int, int]] = {}
    subject = next((item.service for item in scene.items if item.has(t.CURRENT)), "")
    for place, item in () if scene.leaving else _in_view(scene):
        elsewhere = item.service != subject or not item.slot
        name = " ".join(filter(None, (item.task, item.service * elsewhere, item.slot)))
        for choice, verb in (_ON_SLOTS if item.slot else _ON_TASKS).items():
            if item.allows(choice) and not _is_untrue(item, choice):
                acts.setdefault(f"{verb} {_words(name)}", (place, choice))
    return acts


def _is_untrue(item: Item, choice: int) -> bool:
    if choice == t.YES:
        return item.has(t.CONFIRMED_WRONGLY) or (item.has(t.OUTSIDE_GOAL) and not item.slot)
    return choice in (t.WAIVE, t.ECHO) and item.has(t.HAS_VALUE)
