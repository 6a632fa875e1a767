"""What the words around a value say of it: which slot it fills, and whether it is denied."""

from collections.abc import Collection

from duologue.language.reading.clauses import Clause
from duologue.language.reading.english import HINT, LEAD, NOUN, PLAIN, VERB

_BEFORE = {NOUN: 4.0, VERB: 2.6, LEAD: 3.0, HINT: 1.0}
"""What a cue adds to the value after it."""
_UNIT = 5.0
_NONE: dict[str, float] = {}
_BEFORE_A_LABEL = frozenset(("as", "is", "for", "the", "my", "our", "more", "total", "or"))


def cues_before(
    clause: Clause, place: int, service: str, slots: Collection[str], floor: int
) -> dict[str, float]:
    """The evidence for these slots in the mentions back to `floor`. The nearest counts most."""
    start, fading = clause.mentions[place].start, 1.0
    cues: dict[str, float] = {}
    for earlier in reversed(clause.mentions[max(floor, place - 8) : place]):
        distance, decided = start - earlier.end, False
        if distance > 9:
            break
        beside = distance == 0 or (distance == 1 and clause.text(earlier.end, start) in "the:=")
        for name, weight in earlier.meaning.slots.get(service, _NONE).items():
            if name in slots and (weight >= VERB or beside):
                cues[name] = cues.get(name, 0) + _BEFORE[weight] * fading * (
                    1 if distance < 5 else 0.6
                )
                decided |= weight > HINT
        if decided or "comma" in earlier.meaning.tags:
            fading *= 0.4 if decided else 0.6
    return cues


def cue_after(
    clause: Clause, place: int, service: str, slots: Collection[str], labelled: bool
) -> tuple[dict[str, float], int]:
    """The evidence in a unit or a label that follows, as in "4 stars"; and that mention's place."""
    mentions, mention = clause.mentions, clause.mentions[place]
    reached = mention.end
    counts = mention.literal is not None and mention.literal.kind == "number"
    for index in range(place + 1, min(place + 4, len(mentions))):
        later = mentions[index]
        if (
            clause.keys[later.start] == "or"
            and later.end > later.start + 1
            and not later.meaning.slots
        ):
            reached = later.end
            continue
        gap = clause.keys[reached : later.start]
        linked = len(gap) <= 4 and _BEFORE_A_LABEL.issuperset(gap)
        if later.literal or not (
            linked or (counts and len(gap) == 1 and gap[0] and gap[0] not in PLAIN)
        ):
            break
        if service not in later.meaning.slots:
            continue
        cues = {x: w for x, w in later.meaning.slots[service].items() if x in slots}
        weight = max(cues.values(), default=0)
        if weight == HINT and not later.meaning.tags.isdisjoint(("least", "most")):
            return dict.fromkeys(cues, _BEFORE[HINT]), place
        is_unit = counts and weight >= VERB and not clause.keys[later.end - 1].endswith("ed")
        if weight < NOUN and not is_unit:
            continue
        if gap[-1:] in (["the"], ["my"]) and gap[0] not in ("as", "is", "for", "or"):
            break
        following = mentions[index + 1] if index + 1 < len(mentions) else None
        if following and following.start - later.end <= 1:
            has_own = following.literal or service in following.meaning.values
            if "colon" in following.meaning.tags or (has_own and labelled):
                break
        return {name: _UNIT * each / weight for name, each in cues.items()}, index
    return _NONE, place


def is_denied(clause: Clause, place: int, service: str) -> bool:
    """Whether a "not" governs this value and no nearer one."""
    start = clause.mentions[place].start
    for earlier in reversed(clause.mentions[max(place - 6, 0) : place]):
        tags = earlier.meaning.tags
        if start - earlier.end > 7 or not tags.isdisjoint(("comma", "colon", "and")):
            return False
        if "not" in tags or "instead" in tags:
            return "none" not in tags or (earlier.end == start and earlier.start > 0)
        if earlier.literal or (service in earlier.meaning.values and "or" not in clause.tags):
            return False
    return False
