"""The writer that needs nothing but the domain."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

from duologue.domain.acts import DONTCARE, Act, Intent, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain
from duologue.domain.values import tidy
from duologue.domain.wording import PLACEHOLDER, Wording, load_wording, shape_of
from duologue.language.context import Context
from duologue.language.writing.draft import finish, marked
from duologue.language.writing.habits import SystemPassage, UserPassage
from duologue.language.writing.passages import Passage
from duologue.language.writing.phrasebook import Draw, Share
from duologue.language.writing.services import Services

_OPENING = frozenset((Intent.GREET, Intent.THANK, Intent.UNCLEAR, Intent.REPEAT))
_COURTESIES = _OPENING | {Intent.REQMORE, Intent.BYE}


class TemplateWriter:
    def __init__(self, domain: Domain, share: Share = "all", file: Path | None = None) -> None:
        self._domain = domain
        self._services = Services(domain, share)
        # A held-out phrasing must be new to whatever was trained on the domain's own.
        self._own = Wording({}, {}) if share == "held-out" else load_wording(domain, file)
        self._own_intents = {shape.intent for _, shape in self._own.acts}

    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        drafts = [
            self._recite(speaker, acts, context, random.random)
            or self._compose(speaker, acts, context, random.random)
            for acts, context, random in zip(meanings, contexts, randoms, strict=True)
        ]
        return list(map(finish, drafts, meanings))

    def _recite(
        self, speaker: Role, acts: Sequence[Act], context: Context, draw: Draw
    ) -> list[str]:
        """The domain's own phrase for the whole utterance, if it has one."""
        if not self._own.turns:
            return []
        shapes = tuple(sorted(shape_of(act, self._domain) for act in acts))
        if not (phrases := self._own.turns.get((speaker, shapes))):
            return []
        sentences = [self._fill(phrases, dict(enumerate(acts)), draw)]
        if subject := next((act.service for act in acts if act.service), ""):
            self._name_subject(sentences, speaker, subject, context.service, draw)
        return sentences

    def _compose(
        self, speaker: Role, acts: Sequence[Act], context: Context, draw: Draw
    ) -> list[str]:
        said: list[str] = []
        closing: list[str] = []
        passages: dict[str, Passage] = {}
        side = UserPassage if speaker == "user" else SystemPassage
        for number, act in enumerate(acts):
            own = ""
            if act.intent in self._own_intents:
                phrases = self._own.acts.get((speaker, shape_of(act, self._domain)))
                own = self._fill(phrases, {number: act}, draw) if phrases else ""
            if act.intent in _COURTESIES:
                alone = len(acts) == 1 and (act.intent == Intent.GREET or _welcomes(act, context))
                book = self._services[""].books[speaker, False]
                courtesy = own or book.say("greet_alone" if alone else act.intent, draw)
                (said if _opens(act, acts) else closing).append(courtesy)
                continue
            name = act.service or context.service
            if name not in passages:
                passages[name] = side(self._services[name], context, draw)
            if own:
                passages[name].own.append((act.intent, own))
            else:
                passages[name].add(number, act)
        subject = context.service
        for name, passage in passages.items():
            if sentences := passage.sentences():
                if speaker == "user" and (chosen := self._chosen(name, acts, context)):
                    sentences.insert(0, passage.book.say("choose", draw, tidy(chosen)))
                self._name_subject(sentences, speaker, name, subject, draw)
                said += sentences
                subject = name
        return said + closing

    def _chosen(self, service: str, acts: Sequence[Act], context: Context) -> str:
        """Of several entities on offer, the one that the user goes on with, as no "it" would do."""
        heard, offer = context.last("system")[: self._domain.acts_per_turn], Intent.OFFER
        names = [x.value for x in heard if x.intent == offer and x.service == service]
        if len(names) < 2 or len(set(names)) < 2:
            return ""
        slots = self._services[service].slots
        wishes = (x.value not in ("", DONTCARE) and slots[x.slot].is_column for x in acts)
        return "" if any(wishes) or any(x.intent == Intent.REQALTS for x in acts) else names[-1]

    def _fill(self, phrases: Sequence[str], acts: Mapping[int, Act], draw: Draw) -> str:
        texts = {}
        for number, act in acts.items():
            if name := shape_of(act, self._domain).placeholder:
                slots = self._services[act.service].slots
                ways = slots[act.slot].saying(act.value).spellings if act.slot else ()
                texts[name] = marked(
                    number, ways[int(draw() * len(ways))] if ways else tidy(act.value)
                )
        return PLACEHOLDER.sub(lambda found: texts[found[1]], phrases[int(draw() * len(phrases))])

    def _name_subject(
        self, sentences: list[str], speaker: Role, subject: str, last: str, draw: Draw
    ) -> None:
        if subject != last and len(self._domain.services) > 1:
            words = self._services[subject]
            if not words.is_named_in(sentences[0]):
                form = "through" if words.has_twin else "about"
                sentences[0] = words.books[speaker, False].say(form, draw, sentences[0])


def _opens(courtesy: Act, acts: Sequence[Act]) -> bool:
    if courtesy.intent == Intent.THANK:  # "No. Thank you."
        return not any(act.intent in (Intent.AFFIRM, Intent.NEGATE) for act in acts)
    return courtesy.intent in _OPENING


def _welcomes(act: Act, context: Context) -> bool:
    """Asking for anything else makes no sense where there has only been a greeting."""
    if act.intent != Intent.REQMORE or context.service:
        return False
    return {each.intent for _, acts, _ in context.history for each in acts} == {Intent.GREET}
