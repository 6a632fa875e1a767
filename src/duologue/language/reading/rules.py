"""The reader that needs nothing but the domain."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.schema import Domain
from duologue.language.context import Context
from duologue.language.reading.scanning import Clause, Scanner
from duologue.language.reading.situation import Situation, choose_service, service_evidence
from duologue.language.reading.systems import SystemTurn
from duologue.language.reading.text import sentences
from duologue.language.reading.users import UserTurn
from duologue.language.reading.vocabulary import Vocabulary

_REMEMBERED = 1 << 14
_LONGEST_REMEMBERED = 400
_PLEASANT = frozenset(
    ("nicety", "fine", "yes", "no", "sorry", "greet", "thank", "welcome", "bye", "finished")
)
_ONCE = (Intent.INFORM, Intent.OFFER)


class Sentence(NamedTuple):
    clauses: list[Clause]
    evidence: dict[str, float]
    tags: frozenset[str]


class RuleReader:
    def __init__(self, domain: Domain) -> None:
        self.vocabulary = Vocabulary(domain)
        self._limit = domain.acts_per_turn
        self._only = next(iter(domain.services)) if len(domain.services) == 1 else ""
        self._scanners = {role: Scanner(self.vocabulary, role) for role in ("user", "system")}
        self._remembered = lru_cache(_REMEMBERED)(self._scan)

    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        return [
            self.interpret(speaker, self.parse(speaker, text), context)
            for text, context in zip(texts, contexts, strict=True)
        ]

    def parse(self, speaker: Role, text: str) -> list[Sentence]:
        return [
            (self._remembered if len(each) < _LONGEST_REMEMBERED else self._scan)(speaker, each)
            for each in sentences(text, self.vocabulary.unbroken)
        ]

    def _scan(self, speaker: Role, text: str) -> Sentence:
        clauses = self._scanners[speaker].scan(text)
        tags = frozenset().union(*(clause.tags for clause in clauses))
        return Sentence(clauses, {} if self._only else service_evidence(clauses), tags)

    def services(self, speaker: Role, parsed: list[Sentence], context: Context) -> list[str]:
        """The one that each sentence is about; empty while none has been spoken of."""
        chosen, current = [], self._only or context.service
        for sentence in parsed:
            current = choose_service(sentence.evidence, current, speaker, context)
            chosen.append(current)
        return chosen

    def interpret(
        self,
        speaker: Role,
        parsed: list[Sentence],
        context: Context,
        services: list[str] | None = None,
    ) -> list[Act]:
        turns: dict[str, UserTurn | SystemTurn] = {}
        services = services or self.services(speaker, parsed, context)
        for sentence, service in zip(parsed, services, strict=True):
            if service and service not in turns:
                situation = Situation(self.vocabulary.services[service], speaker, context)
                turns[service] = (
                    UserTurn(situation)
                    if speaker == "user"
                    else SystemTurn(situation, self.vocabulary.background)
                )
            for clause in sentence.clauses if service else ():
                turns[service].read(clause)
        acts = _distinct([act for turn in turns.values() for act in turn.acts()])
        acts += _courtesies(speaker, parsed, bool(acts))[
            : max(self._limit - len(acts), 0) if speaker == "system" else None
        ]
        if not acts and not all(
            _PLEASANT & each.tags or not any(each.clauses[0].keys) for each in parsed
        ):
            return [Act(Intent.UNCLEAR)]
        return acts


def _distinct(acts: list[Act]) -> list[Act]:
    """Without repeats, though each entity in a list keeps its own facts."""
    kept: list[Act] = []
    seen: set[Act] = set()
    facts: set[Act] = set()
    subject = None
    for act in acts:
        if act.intent == Intent.OFFER and subject not in (None, act):
            facts = set()
        known = facts if act.intent in _ONCE else seen
        if act not in known:
            kept.append(act)
            known.add(act)
        subject = act if act.intent == Intent.OFFER else subject
    return kept


def _courtesies(speaker: Role, parsed: list[Sentence], besides: bool) -> list[Act]:
    """Beside other acts, only those count that bear on what comes next."""
    tags = frozenset().union(*(sentence.tags for sentence in parsed))
    said = []
    if "repeat" in tags and not besides:
        said.append(Intent.REPEAT)
    if speaker == "user":
        leaving = "bye" in tags or ("finished" in tags and "thank" not in tags)
        if "thank" in tags and not besides:
            said.append(Intent.THANK)
        if leaving and not besides:
            said.append(Intent.BYE)
    else:
        if "welcome" in tags and "greet" not in tags:
            said.append(Intent.THANK)
        if "more" in tags:
            said.append(Intent.REQMORE)
        if "bye" in tags or (
            "thank" in tags and not besides and "more" not in tags and "greet" not in tags
        ):
            said.append(Intent.BYE)
    if "greet" in tags and not besides and Intent.BYE not in said:
        said.insert(0, Intent.GREET)
    return [Act(intent) for intent in said]
