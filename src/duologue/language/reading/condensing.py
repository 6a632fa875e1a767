"""Putting a reply's acts as a listener would keep them: once each, and without the idle ones."""

from collections.abc import Mapping

from duologue.domain.acts import Act, Intent
from duologue.language.reading.situation import Situation

_FACTS = frozenset((Intent.INFORM, Intent.OFFER))


def distinct(acts: list[Act]) -> list[Act]:
    """Without repeats, though each entity in a list keeps its own facts."""
    if len(acts) < 2 or len(set(acts)) == len(acts):
        return acts
    kept, seen, facts, subject = [], set[Act](), set[Act](), None
    for act in acts:
        if act.intent == Intent.OFFER:
            facts, subject = facts if subject in (None, act) else set(), act
        known = facts if act.intent in _FACTS else seen
        if act not in known:
            kept.append(act)
            known.add(act)
    return kept


def ending_with(name: str, acts: list[Act], situation: Situation) -> list[Act]:
    """With that entity after the others, since the last one named is the one on offer."""
    owners = _owners(acts, {situation.service.name: situation})

    def rank(place: int) -> tuple[bool, bool, bool]:
        own = owners[place] == name
        return not owners[place], own, own and acts[place].intent != Intent.OFFER

    return [acts[place] for place in sorted(range(len(acts)), key=rank)]


def condensed(acts: list[Act], limit: int, situations: Mapping[str, Situation]) -> list[Act]:
    """A long reply without what a listener skims. Nothing false about an entity is lost."""

    def repeats_wish(act: Act) -> bool:
        situation = situations[act.service]
        is_echo = act.intent == Intent.CONFIRM or (
            act.intent == Intent.INFORM and situation.service.slots[act.slot].is_detail
        )
        return is_echo and situation.wishes.get(act.slot) == act.value

    acts = [act for act in acts if act.service] or acts
    if len(acts) > limit:  # a list of choices is one question
        asked = (
            Act(Intent.REQUEST, x.service, x.slot) if x.intent == Intent.SELECT else x for x in acts
        )
        acts = distinct(list(asked))
    if len(acts) > limit:
        acts = [act for act in acts if act.intent != Intent.COUNT and not repeats_wish(act)] or acts
    return _skimmed(acts, limit, situations) if len(acts) > limit else acts


def _skimmed(acts: list[Act], limit: int, situations: Mapping[str, Situation]) -> list[Act]:
    """Of the entities that it passes over, true facts go first, and then their names."""
    owners = _owners(acts, situations)
    idle, doubted = [], set()
    for place, (act, owner) in enumerate(zip(acts, owners, strict=True)):
        if owner and owner != (situation := situations[act.service]).subject:
            if act.value in situation.service.cells(owner, act.slot):
                idle.append(place)
            else:
                doubted.add(owner)
    names = [place for place in idle if acts[place].intent == Intent.OFFER]
    spare = [place for place in names[:-1] if owners[place] not in doubted]
    dropped = {*idle} - {*names}
    dropped |= {*spare[: max(len(acts) - len(dropped) - limit, 0)]}
    return [act for place, act in enumerate(acts) if place not in dropped]


def _owners(acts: list[Act], situations: Mapping[str, Situation]) -> list[str]:
    """The name that each fact is about. The first name covers the facts before it."""
    subjects = {act.service: act.value for act in reversed(acts) if act.intent == Intent.OFFER}
    owners = []
    for act in acts:
        if act.intent == Intent.OFFER:
            subjects[act.service] = act.value
        is_fact = act.intent in _FACTS and act.slot
        about_row = is_fact and situations[act.service].service.slots[act.slot].column
        owners.append(subjects.get(act.service, "") if about_row else "")
    return owners
