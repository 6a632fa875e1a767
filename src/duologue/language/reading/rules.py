"""The reader that needs nothing but the domain."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain

from msgspec import Struct

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.schema import Domain
from duologue.language.context import Context
from duologue.language.reading import guesses, topics
from duologue.language.reading.candidates import candidates
from duologue.language.reading.clauses import Clause
from duologue.language.reading.condensing import condensed, distinct
from duologue.language.reading.english import COMMON
from duologue.language.reading.moods import prompts
from duologue.language.reading.scanning import Scanner
from duologue.language.reading.situation import Situation
from duologue.language.reading.systems import SystemTurn
from duologue.language.reading.taught import meant, taught_replies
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
        self._taught = taught_replies(domain, lambda text: _words(self.parse("system", text)))

    def read(
        self, speaker: Role, texts: Sequence[str], contexts: Sequence[Context]
    ) -> list[list[Act]]:
        """Each step is taken for the whole batch, and like texts together.

        That keeps its code and its data in the processor's caches.
        """
        order = sorted(range(len(texts)), key=texts.__getitem__)
        contexts = [contexts[place] for place in order]
        parses = [self.parse(speaker, texts[place]) for place in order]
        services = list(map(partial(self.services, speaker), parses, contexts))
        for sentence, service in zip(chain(*parses), chain(*services), strict=True):
            for clause in sentence.clauses if service else ():
                candidates(clause, self.vocabulary.services[service], speaker)  # it keeps them
        readings = map(partial(self.interpret, speaker), parses, services, contexts)
        by_place = dict(zip(order, readings, strict=True))
        return [by_place[place] for place in range(len(texts))]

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
        is_taught = self._taught and speaker == "system"
        if is_taught and (known := meant(self._taught.get(_words(parsed), ()), services)):
            return known
        about: dict[str, list[Clause]] = {}
        tags: set[str] = set()
        for sentence, service in zip(parsed, services, strict=True):
            tags |= sentence.tags
            if service:
                about.setdefault(service, []).extend(sentence.clauses)
        acts: list[Act] = []
        situations = {}
        for service, clauses in about.items():
            situations[service] = Situation(self.vocabulary.services[service], speaker, context)
            acts += _TURNS[speaker](situations[service], clauses).acts()
        acts = distinct(acts)
        if speaker == "user":
            acts = acts or _user_courtesies(tags)
        else:
            if not _COURTEOUS.isdisjoint(tags):
                acts += _system_courtesies(tags, bool(acts))
            if len(acts) > self.domain.acts_per_turn:
                acts = condensed(acts, self.domain.acts_per_turn, situations)
        return acts or _otherwise(speaker, parsed, context)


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


def _is_open_question(clause: Clause) -> bool:
    words = [word for word in clause.words if word]
    if prompts(clause) or (clause.question and "or" in clause.tags):
        return True
    asks = clause.question or "ask" in clause.tags
    everyday = sum(word in COMMON or word.removesuffix("s") in COMMON for word in words)
    return asks and bool(words) and (clause.is_familiar or everyday > 0.6 * len(words))


def _words(parsed: list[Sentence]) -> tuple[str, ...]:
    return tuple(key for sentence in parsed for key in sentence.clauses[0].keys if key)


def _otherwise(speaker: Role, parsed: list[Sentence], context: Context) -> list[Act]:
    """Pleasantries mean nothing. A system's question in everyday words invites more."""
    if speaker == "system" and any(_is_open_question(each.clauses[-1]) for each in parsed):
        return [_COURTESY[Intent.REQMORE]]
    worded = [sentence for sentence in parsed if any(sentence.clauses[0].keys)]
    if not parsed or (worded and all(map(_is_idle, worded))):
        return []
    if speaker == "system" and worded:
        clauses = [clause for sentence in worded for clause in sentence.clauses]
        if guesses.is_farewell(clauses, context):
            return [_COURTESY[Intent.BYE]]
        if guesses.is_small_talk(clauses, context):
            return []
    return [_COURTESY[Intent.UNCLEAR]]


def _is_idle(sentence: Sentence) -> bool:
    """Whether it is a pleasantry, is all in plain words, or speaks of what has yet to happen."""
    first = sentence.clauses[0]
    if not _PLEASANT.isdisjoint(sentence.tags) or first.is_plain(0, len(first.keys)):
        return True
    pending = "maybe" in sentence.tags or "yet" in first.keys
    return pending and all(clause.is_familiar for clause in sentence.clauses)
