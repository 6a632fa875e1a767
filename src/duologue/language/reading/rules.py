"""The reader that needs nothing but the domain."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain

from msgspec import Struct

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.schema import Domain
from duologue.language.context import Context
from duologue.language.reading import topics
from duologue.language.reading.candidates import candidates
from duologue.language.reading.clauses import Clause
from duologue.language.reading.english import COMMON
from duologue.language.reading.scanning import Scanner
from duologue.language.reading.situation import Situation
from duologue.language.reading.systems import SystemTurn
from duologue.language.reading.text import sentences
from duologue.language.reading.users import UserTurn
from duologue.language.reading.vocabulary import Vocabulary

_REMEMBERED = 1 << 14
_LONGEST_REMEMBERED = 60
"""Longer sentences seldom come again."""
_PLEASANT = frozenset(
    ("nicety", "fine", "yes", "no", "sorry", "greet", "thank", "welcome", "bye", "finished")
)
_COURTEOUS = frozenset(("greet", "repeat", "thank", "welcome", "more", "bye"))
_FACTS = frozenset((Intent.INFORM, Intent.OFFER))
_TURNS: dict[Role, type[UserTurn | SystemTurn]] = {"user": UserTurn, "system": SystemTurn}
_COURTESY = {intent: Act(intent) for intent in Intent}


class Sentence(Struct, gc=False):
    clauses: list[Clause]
    evidence: dict[str, float]
    """For each service that it may be about."""
    tags: set[str]


class RuleReader:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.vocabulary = domain, Vocabulary(domain)
        self._only = next(iter(domain.services)) if len(domain.services) == 1 else ""
        self._scanners = {role: Scanner(self.vocabulary, role) for role in _TURNS}
        self._sentence = lru_cache(_REMEMBERED)(self._scan)

    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        """Each step is taken for the whole batch, which keeps its code in the processor's cache."""
        parses = [self.parse(speaker, text) for text in texts]
        services = list(map(partial(self.services, speaker), parses, contexts))
        for sentence, service in zip(chain(*parses), chain(*services), strict=True):
            for clause in sentence.clauses if service else ():
                candidates(clause, self.vocabulary.services[service], speaker)  # it keeps them
        return [
            self.interpret(speaker, *each) for each in zip(parses, services, contexts, strict=True)
        ]

    def parse(self, speaker: Role, text: str) -> list[Sentence]:
        return [
            (self._sentence if len(each) < _LONGEST_REMEMBERED else self._scan)(speaker, each)
            for each in sentences(text, self.vocabulary.unbroken)
        ]

    def _scan(self, speaker: Role, text: str) -> Sentence:
        clauses = self._scanners[speaker].scan(text)
        tags = clauses[0].tags if len(clauses) == 1 else {x for each in clauses for x in each.tags}
        evidence = {} if self._only else topics.evidence(clauses, self.vocabulary.services)
        return Sentence(clauses, evidence, tags)

    def services(self, speaker: Role, parsed: list[Sentence], context: Context) -> list[str]:
        """The one that each sentence is about."""
        if self._only:
            return [self._only] * len(parsed)
        return topics.choose(speaker, [sentence.evidence for sentence in parsed], context)

    def interpret(
        self, speaker: Role, parsed: list[Sentence], services: list[str], context: Context
    ) -> list[Act]:
        turns: dict[str, UserTurn | SystemTurn] = {}
        tags: set[str] = set()
        for sentence, service in zip(parsed, services, strict=True):
            tags |= sentence.tags
            if service and service not in turns:
                situation = Situation(self.vocabulary.services[service], speaker, context)
                turns[service] = _TURNS[speaker](situation)
            for clause in sentence.clauses if service else ():
                turns[service].read(clause)
        acts = distinct([act for turn in turns.values() for act in turn.acts()])
        if speaker == "user":
            acts = acts or _user_courtesies(tags)
        else:
            if not _COURTEOUS.isdisjoint(tags):
                acts += _system_courtesies(tags, bool(acts))
            if len(acts) > self.domain.acts_per_turn:
                acts = _condensed(acts, self.domain.acts_per_turn, turns)
        return acts or _otherwise(speaker, parsed)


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


def _user_courtesies(tags: set[str]) -> list[Act]:
    leaves = "bye" in tags or ("finished" in tags and "thank" not in tags)
    said = {
        Intent.GREET: "greet" in tags and not leaves and "thank" not in tags,
        Intent.REPEAT: "repeat" in tags,
        Intent.THANK: "thank" in tags,
        Intent.BYE: leaves,
    }
    return [_COURTESY[intent] for intent, meant in said.items() if meant]


def _system_courtesies(tags: set[str], besides: bool) -> list[Act]:
    """Beside other acts, a greeting or an apology adds nothing."""
    parting = "thank" in tags and not besides and tags.isdisjoint(("more", "greet"))
    said = {
        Intent.GREET: "greet" in tags and not besides and "bye" not in tags,
        Intent.REPEAT: "repeat" in tags and not besides,
        Intent.THANK: "welcome" in tags and "greet" not in tags,
        Intent.REQMORE: "more" in tags,
        Intent.BYE: "bye" in tags or parting,
    }
    return [_COURTESY[intent] for intent, meant in said.items() if meant]


def _condensed(acts: list[Act], limit: int, turns: dict[str, UserTurn | SystemTurn]) -> list[Act]:
    """A long reply without what tells a listener nothing new. No fact about an entity is lost."""

    def repeats_wish(act: Act) -> bool:
        situation = turns[act.service].situation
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
    return acts


def _is_open_question(clause: Clause) -> bool:
    words = [word for word in clause.words if word]
    asks = clause.question or "ask" in clause.tags
    return (
        asks
        and bool(words)
        and (clause.is_familiar or sum(x not in COMMON for x in words) * 4 <= len(words))
    )


def _otherwise(speaker: Role, parsed: list[Sentence]) -> list[Act]:
    """Pleasantries mean nothing. A system's question in everyday words invites more."""
    if speaker == "system" and any(_is_open_question(each.clauses[-1]) for each in parsed):
        return [_COURTESY[Intent.REQMORE]]
    worded = [sentence for sentence in parsed if any(sentence.clauses[0].keys)]
    if parsed and not (worded and all(map(_is_idle, worded))):
        return [_COURTESY[Intent.UNCLEAR]]
    return []


def _is_idle(sentence: Sentence) -> bool:
    """Whether it is a pleasantry, is all in plain words, or speaks of what has yet to happen."""
    first = sentence.clauses[0]
    if not _PLEASANT.isdisjoint(sentence.tags) or first.is_plain(0, len(first.keys)):
        return True
    pending = "maybe" in sentence.tags or "yet" in first.keys
    return pending and all(clause.is_familiar for clause in sentence.clauses)
