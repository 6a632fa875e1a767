"""The writer that needs nothing but the domain."""

from collections.abc import Sequence
from random import Random

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain, Service
from duologue.language.context import Context
from duologue.language.writing.draft import finish
from duologue.language.writing.passages import Passage, SystemPassage, UserPassage
from duologue.language.writing.phrasebook import Draw, Share
from duologue.language.writing.services import ServiceWords

_OPENING = (Intent.GREET, Intent.THANK, Intent.UNCLEAR, Intent.REPEAT)
_CLOSING = (Intent.REQMORE, Intent.BYE)


class Services(dict[str, ServiceWords]):
    """Each service's words, worked out when it is first spoken of."""

    def __init__(self, domain: Domain, share: Share = "all") -> None:
        self._domain, self._share = domain, share

    def __missing__(self, name: str) -> ServiceWords:
        service = self._domain.services.get(name) or Service(name=name, slots={}, tasks={})
        self[name] = ServiceWords(service, self._share)
        return self[name]


class TemplateWriter:
    def __init__(self, domain: Domain, share: Share = "all") -> None:
        self._services = Services(domain, share)
        self._has_several = len(domain.services) > 1

    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        return [
            finish(self._sentences(speaker, acts, context, random.random), acts)
            for acts, context, random in zip(meanings, contexts, randoms, strict=True)
        ]

    def _sentences(
        self, speaker: Role, acts: Sequence[Act], context: Context, draw: Draw
    ) -> list[str]:
        opening: list[str] = []
        closing: list[str] = []
        passages: dict[str, Passage] = {}
        side = UserPassage if speaker == "user" else SystemPassage
        for number, act in enumerate(acts):
            if act.intent in _OPENING or act.intent in _CLOSING:
                form = (
                    "greet_alone" if act.intent == Intent.GREET and len(acts) == 1 else act.intent
                )
                role = "system" if act.intent == Intent.REQMORE else speaker
                said = self._services[""].books[role, False].say(form, draw)
                (opening if act.intent in _OPENING else closing).append(said)
                continue
            name = act.service or context.service
            if name not in passages:
                passages[name] = side(self._services[name], context, draw)
            passages[name].add(number, act)
        subject = context.service
        for name, passage in passages.items():
            sentences = passage.sentences()
            if sentences and name != subject and self._has_several:
                _name_subject(sentences, passage)
            opening += sentences
            subject = name
        return opening + closing


def _name_subject(sentences: list[str], passage: Passage) -> None:
    if not any(noun in sentences[0] for noun in passage.words.nouns):
        sentences[0] = passage.book.say("about", passage.draw, sentences[0])
