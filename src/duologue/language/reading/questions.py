"""An utterance as multiple-choice questions, for a network to answer.

The rules find what could be meant: each mention's slots, each slot that could be asked for, each
unknown word. The first answer to every question is "nothing", and the rules' own is marked.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from duologue.domain.acts import DONTCARE, UNKNOWN, Act, Intent, Role
from duologue.domain.schema import Kind
from duologue.language.context import LISTENER, Context
from duologue.language.reading.candidates import candidates
from duologue.language.reading.clauses import Binding, Clause
from duologue.language.reading.english import COMMON
from duologue.language.reading.profiles import ServiceProfile, SlotProfile
from duologue.language.reading.rules import RuleReader, Sentence
from duologue.language.reading.situation import Situation

FEATURES, LABELS, VOTES = 1 << 14, 1 << 12, 1 << 13
"""The sizes of the three hashed tables."""
AGREED, OFFERED = 0, 1
"""The two votes that make an untrained network answer as the rules do."""
MOST_TOKENS = 300
"""A longer utterance is left to the rules."""

_VALUED = {
    "user": (Intent.INFORM, Intent.AFFIRM, Intent.NEGATE),
    "system": (Intent.INFORM, Intent.CONFIRM, Intent.SELECT, Intent.NOOFFER, Intent.FAILED),
}
_COURTESIES = (Intent.GREET, Intent.THANK, Intent.REPEAT, Intent.REQMORE, Intent.BYE)
_LAST = 1000

Codes = tuple[int, ...]
"""An answer's three labels, then its four votes."""


class Question(Struct, gc=False):
    answers: Sequence[Act]
    """Besides "nothing"."""
    codes: Sequence[Codes]
    features: Sequence[int] = ()
    """Of its place in the utterance."""
    rank: int = _LAST
    """Where its act comes among the others."""
    word: tuple[Clause, int] | None = None
    """The token, if the question is whether it is part of an unknown value."""


class Sheet(Struct, gc=False):
    features: list[int]
    """Of the whole utterance."""
    questions: list[Question]


@lru_cache(1 << 17)
def _hashed(*parts: object) -> int:
    return crc32(repr(parts).encode())


@lru_cache(1 << 16)
def _codes(
    speaker: str, intent: str, service: str, about: str, voted: bool, *cues: object
) -> Codes:
    what = speaker, str(intent)
    # The rules' answers have labels of their own, so that one never met in training stands.
    labels = (_hashed(*what, voted, *more) for more in ((), (about,), (about, service)))
    votes = _hashed(*what, voted), _hashed(*what, about, voted), _hashed(*what, voted, *cues)
    own = (2 + each % (VOTES - 2) for each in votes)
    return *(each % LABELS for each in labels), AGREED if voted else OFFERED, *own


def utterance_features(speaker: Role, parsed: Sequence[Sentence], context: Context) -> list[int]:
    """Words and pairs of words, with values masked; and the acts that it answers."""
    hashes = [_hashed(speaker), _hashed(speaker, "service", context.service)]
    for sentence in parsed:
        words = ["^", *_masked(sentence.clauses), "$"]
        hashes += map(_hashed, words[1:-1])
        hashes += map(_hashed, words, words[1:])
        hashes += (_hashed("#", tag) for tag in sorted(sentence.tags))
    prompt = context.last(LISTENER[speaker])
    hashes += (_hashed(speaker, "after", str(act.intent), act.slot or act.task) for act in prompt)
    return [each % FEATURES for each in hashes]


def _masked(clauses: Sequence[Clause]) -> list[str]:
    first = clauses[0]
    words = [key or token for key, token in zip(first.keys, first.parts[1::2], strict=True)]
    for mention in (each for clause in clauses for each in clause.mentions):
        meaning = mention.meaning
        if mention.literal or (meaning.values and not (meaning.tags or meaning.services)):
            slots = next(iter(meaning.values.values()), ())
            kind = mention.literal.kind if mention.literal else next(iter(slots))
            words[mention.start : mention.end] = [f"<{kind}>"] * (mention.end - mention.start)
    return words


def service_sheet(
    rules: RuleReader, speaker: Role, parsed: list[Sentence], context: Context, features: list[int]
) -> Sheet:
    """One question: do the rules have the services right, or is it all about another?"""
    chosen, answers, codes = rules.services(speaker, parsed, context), [], []
    for service in rules.vocabulary.services:
        if set(chosen) != {service}:
            evidence = min(round(sum(each.evidence.get(service, 0) for each in parsed)), 9)
            cues = evidence, service == context.service, service in chosen, any(chosen)
            answers.append(Act(Intent.WANT, service))
            codes.append(_codes(speaker, "topic", service, service, False, *cues))
    local = [_hashed("chosen", service) % FEATURES for service in dict.fromkeys(chosen)]
    return Sheet(features, [Question(answers, codes, local)])


def act_sheet(
    rules: RuleReader,
    speaker: Role,
    parsed: list[Sentence],
    services: list[str],
    context: Context,
    features: list[int],
) -> Sheet:
    voted = rules.interpret(speaker, parsed, services, context)
    ranks = {act: rank for rank, act in reversed(list(enumerate(voted)))}
    profiles = rules.vocabulary.services
    situations = {x: Situation(profiles[x], speaker, context) for x in dict.fromkeys(services) if x}
    questions: list[Question] = []
    for sentence, service in zip(parsed, services, strict=True):
        words = _masked(sentence.clauses)
        for clause in sentence.clauses if service else ():
            questions += _value_questions(clause, words, situations[service], ranks)
            questions += _word_questions(clause, words, situations[service])
    covered = {act for question in questions for act in question.answers}
    whole = [act for service in situations for act in _possible(profiles[service], speaker)]
    whole += [Act(intent) for intent in _COURTESIES]
    whole += [act for act in voted if act not in covered and act.intent != Intent.UNCLEAR]
    for act in dict.fromkeys(whole):
        codes = _act_codes(speaker, act, act in ranks, situations.get(act.service))
        questions.append(Question((act,), (codes,), (), ranks.get(act, _LAST + (not act.service))))
    said = (_hashed(speaker, "ruled", str(act.intent), act.slot) % FEATURES for act in voted)
    return Sheet([*features, *said], questions)


@lru_cache(256)
def _possible(service: ServiceProfile, speaker: Role) -> list[Act]:
    """The acts that need no value from the text."""
    name, slots = service.name, service.slots.values()
    if speaker == "user":
        acts = [Act(Intent.WANT, name, task=task) for task in service.spec.tasks]
        acts += [Act(Intent.REQUEST, name, slot.name) for slot in slots]
        acts += [Act(Intent.INFORM, name, x.name, DONTCARE) for x in slots if x.is_input]
        return acts + [Act(x, name) for x in (Intent.AFFIRM, Intent.NEGATE, Intent.REQALTS)]
    about_tasks = (Intent.DONE, Intent.FAILED, Intent.PROPOSE)
    acts = [Act(intent, name, task=task) for task in service.transactions for intent in about_tasks]
    acts += [Act(Intent.REQUEST, name, slot.name) for slot in slots if slot.is_input]
    return [*acts, Act(Intent.NOOFFER, name)]


def _act_codes(
    speaker: Role, act: Act, voted: bool, situation: Situation | None, *cues: object
) -> Codes:
    about = act.slot or act.task
    if situation:
        wish = situation.wishes.get(act.slot)
        known = act.task in situation.wanted, situation.made and bool(act.task), situation.offered
        cues += act.slot in situation.asked, wish is not None, wish == act.value, *known
    special = f"={act.value}" if act.value in (DONTCARE, UNKNOWN, "no") else ""
    return _codes(speaker, f"{act.intent}{special}", act.service, about, voted, *cues)


def _with_value(situation: Situation, slot: SlotProfile, value: str) -> Iterator[Act]:
    service, speaker = situation.service, situation.speaker
    for intent in _VALUED[speaker]:
        if intent == Intent.FAILED:
            tasks = service.transactions if slot.is_detail else ()
            yield from (situation.act(intent, slot.name, value, task) for task in tasks)
        elif intent != Intent.NOOFFER or slot.column:
            offers = intent == Intent.INFORM and speaker == "system" and slot.is_name
            yield situation.act(Intent.OFFER if offers else intent, slot.name, value)


def _value_questions(
    clause: Clause, words: list[str], situation: Situation, ranks: dict[Act, int]
) -> Iterator[Question]:
    speaker = situation.speaker
    for readings in candidates(clause, situation.service, speaker):
        answers, codes, best = [], [], readings[0]
        for reading in readings[:4]:
            values = ("yes", "no") if reading.slot.kind == Kind.YESNO else (reading.value,)
            for value in values:
                fit = round(min(max(reading.score, -1), 6)), reading is best and value == best.value
                for act in _with_value(situation, reading.slot, value):
                    answers.append(act)
                    codes.append(_act_codes(speaker, act, act in ranks, situation, *fit))
        if speaker == "user" and best.slot.kind == Kind.YESNO:
            for act in (
                situation.act(Intent.REQUEST, best.slot.name),
                situation.act(Intent.INFORM, best.slot.name, DONTCARE),
            ):
                answers.append(act)
                codes.append(_act_codes(speaker, act, act in ranks, situation, "feature"))
        rank = min(ranks.get(act, _LAST) for act in answers)
        said = clause.text(best.start, best.end)
        # It may be no value at all, or a word of one that the rules have read whole.
        idle = best.score < 0 or any(said in act.value and " " in act.value for act in ranks)
        if rank < _LAST or not idle:
            yield Question(answers, codes, _local_features(clause, words, best), rank)


def _local_features(clause: Clause, words: list[str], place: Binding) -> list[int]:
    before = ["^"] * 3 + words[max(place.start - 7, 0) : place.start]
    after = words[place.end : place.end + 5] + ["$"] * 2
    hashes = [
        _hashed("is", "".join(clause.keys[place.start : place.end])),
        _hashed("asks", clause.question),
        _hashed("-1", before[-1]),
        _hashed("-2", *before[-2:]),
        _hashed("-3", *before[-3:-1]),
        _hashed("+1", after[0]),
        _hashed("+2", *after[:2]),
        *(_hashed("before", word) for word in before[3:-1]),
        *(_hashed("after", word) for word in after[1:-2]),
        *(_hashed("in", tag) for tag in sorted(clause.tags)),
    ]
    return [each % FEATURES for each in hashes]


def _word_questions(clause: Clause, words: list[str], situation: Situation) -> Iterator[Question]:
    """Where a transaction takes any words, as it does a title, each word may be part of one."""
    service, speaker = situation.service, situation.speaker
    slots = service.open_details
    if not slots or clause.is_familiar:
        return
    places = range(clause.start, clause.end)
    known = {x for each in clause.mentions for x in range(each.start, each.end)}
    odd = [
        place
        for place in places
        if place not in known and words[place] not in COMMON and clause.keys[place]
    ]
    shapes = ["<odd>" if place in odd else word for place, word in enumerate(words)]
    answers = [
        act
        for slot in slots
        for act in _with_value(situation, slot, "")
        if act.intent != Intent.NEGATE
    ]
    codes = [_act_codes(speaker, act, False, situation, "word") for act in answers]
    for place in places:
        if clause.keys[place] and any(abs(place - each) < 4 for each in odd):
            features = _local_features(clause, shapes, Binding(place, place + 1, slots[0], ""))
            features.append(_hashed("word", shapes[place]) % FEATURES)
            yield Question(answers, codes, features, word=(clause, place))
