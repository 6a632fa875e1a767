"""The training text of `delex.json`, with its placeholders renamed after the domain's slots.

The file says `[value_time]` where the domain has a departure, an arrival or a table's time. The
words around a placeholder, and the service under discussion, decide which is meant.
"""

import re

from duologue.corpora.multiwoz.dialogues import convert_dialogue
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.names import SERVICES, slot_name
from duologue.corpora.multiwoz.records import DialogueRecord, SourceTurn
from duologue.domain.dialogues import Dialogue, Utterance

_PLACEHOLDER = re.compile(r"\[([a-z]+)_([a-zA-Z]+)\]")
_NAMED = re.compile(r"\[([a-z]+)_(?:name|id)\]")
_EMERGENCY = re.compile(r"\[(police|hospital)_")
_MENTION = re.compile(rf"(?<![a-z])({'|'.join(SERVICES)})(?![a-z])")
_MENDED = [
    (re.compile(pattern), text)
    for pattern, text in (
        (r"\] -ly( priced)?", r"]\1"),
        (r"(?<!\]) -(s|ly)\b", r"\1"),
        (r"\b(that|it|there|here|what|let|he|she) s\b", r"\1's"),
        (r"(towne?info) \[value_area\]", r"\1"),
        (r"\b(please )?feel free to\b", "please"),  # "free" is also an entrance fee
        (r"\band and or\b", "or"),
        (r"\[value_(price|count)\] (pounds?|gbp)\b", "[value_price]"),
        (r"\[value_count\] minutes?\b", "[value_duration]"),
        (r"\b(this|that|which|another|each|any|either|other|first) \[value_count\]", r"\1 one"),
        (r"\[value_count\] (of (th|them)|moment|second)", r"one \1"),
        (r"\b(book|reserve|like|recommend|try|pick) \[value_count\] (?=[?.]|for\b)", r"\1 one "),
    )
]
_COUNTED = (
    ("people", re.compile(r" (people|person|guest|ticket|seat|adult|passenger)")),
    ("nights", re.compile(r" (night|day)")),
    ("stars", re.compile(r"[ -]+star")),
)
_RATED = re.compile(r"(rating|stars?) (of|is) $")
_PARTY = re.compile(r"(table for|party of|reservation for|booking for) $")
_ARRIVING = re.compile(r"\b(?:(arriv|by\b|get|reach)|leav|depart|after|pick)")
_GOING_TO = re.compile(r"\b(to|into|for|destination( is)?|arriv\w+( in| at)?|reach\w*) (the )?$")
_AMENITY = re.compile(r"\b(?:free )?(?:(parking)|wifi|wi-fi|internet)\b")
_SENTENCE = re.compile(r"[^.?!]+[.?!]?")
_NOT_A_CLAIM = re.compile(r"\?|\b(no|not|none|without|neither|nor|if|sorry|unfortunately)\b")
_AS_WORDS = {
    "name": "addenbrookes hospital",
    "duration": "15 minutes",
    "place": "cambridge",
}
"""For values that belong to no slot of the service under discussion."""


def convert_text(id: str, record: DialogueRecord, lexicon: Lexicon) -> Dialogue:
    """A dialogue with its goal, states, calls and text, and no acts."""
    dialogue = convert_dialogue(id, record, lexicon, lambda *_: None)
    dialogue.meta["delexicalised"] = True
    topics, before = list(SERVICES), SourceTurn("")  # the service spoken of last comes first
    for turn, user, system in zip(
        dialogue.turns, record.log[::2], [*record.log[1::2], SourceTurn("")], strict=False
    ):
        for service in _raised(user, system, before, topics[0])[:1]:
            topics.sort(key=lambda each: each != service)
            if turn.state is not None:
                turn.state.setdefault(service, {})
        turn.user = Utterance(text=_renamed(user.text, topics, lexicon))
        named = [name for name in _NAMED.findall(system.text) if name in (turn.state or ())]
        services = [*(call.service for call in turn.calls), *named, *topics]
        text = _renamed(system.text, services, lexicon)
        if services[0] == "hotel":
            text = _SENTENCE.sub(_amenities, text)
        turn.system, before = Utterance(text=text), system
    return dialogue


def _raised(user: SourceTurn, system: SourceTurn, before: SourceTurn, topic: str) -> list[str]:
    """The services that the user's turn is about, the likeliest first."""
    changed = [
        name
        for name, now in system.metadata.items()
        if name in SERVICES
        and any(now.semi.values())
        and (name not in before.metadata or now != before.metadata[name])
    ]
    mentioned = _EMERGENCY.findall(system.text) + _MENTION.findall(user.text)
    return sorted(changed, key=lambda name: (name not in mentioned, name != topic)) or mentioned


def _renamed(text: str, topics: list[str], lexicon: Lexicon) -> str:
    text = " ".join(text.split())
    for pattern, mended in _MENDED:
        text = pattern.sub(mended, text)

    def rename(found: re.Match[str]) -> str:
        owner, kind = found.groups()
        slot = _slot(kind, topics[0], text[: found.start()], text[found.end() :])
        if slot == "count":
            return "[count]"
        # The file often gives a value to the wrong service, such as a postcode that two share.
        services = topics[:1] if kind in _AS_WORDS else topics
        if kind == "name" and owner != "hospital":
            services = [topics[0], owner]
        for service in services:
            if lexicon.has(service, name := slot_name(service, slot)):
                return f"[{service}_{name}]"
        return _AS_WORDS.get(kind, kind)

    return _PLACEHOLDER.sub(rename, text).replace("] -s", "]s")


def _slot(kind: str, topic: str, before: str, after: str) -> str:
    """
    >>> _slot("time", "train", "it leaves at [value_time] and arrives at ", " .")
    'arrive'
    >>> _slot("count", "hotel", "it has ", " stars"), _slot("count", "hotel", "i have ", " hotels")
    ('stars', 'count')
    """
    match kind:
        case "count":
            slot = "stars" if _RATED.search(before) else "people" if _PARTY.search(before) else kind
            return next((name for name, cue in _COUNTED if cue.match(after)), slot)
        case "time" if topic in ("train", "taxi"):
            cues = _ARRIVING.findall(before)
            return "arrive" if cues and cues[-1] else "leave"
        case "place":
            return "destination" if _GOING_TO.search(before) else "departure"
        case "price":
            return "fee" if topic == "attraction" else "fare"
        case "pricerange" if topic == "attraction":
            return "fee"
    return kind


def _amenities(sentence: re.Match[str]) -> str:
    """A claim that a hotel has parking or internet is a value like any other."""
    if _NOT_A_CLAIM.search(sentence[0]):
        return sentence[0]
    return _AMENITY.sub(lambda found: f"[hotel_{found[1] or 'internet'}]", sentence[0])
