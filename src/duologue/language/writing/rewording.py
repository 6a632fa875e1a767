"""A language model rewords the templates. It never decides what is said."""

from collections.abc import Sequence
from random import Random

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Utterance
from duologue.language.context import Context
from duologue.language.models import LanguageModel, Message
from duologue.language.protocols import Writer
from duologue.language.writing.checking import ValueCheck

_SPEAKERS = {"user": "a customer to an assistant", "system": "an assistant to a customer"}
_TASK = (
    "Reword this message from {speaker} so that it sounds natural. Keep its meaning, and every "
    "name, number and time. Add nothing. Reply with the new message only.\n\nMessage: {text}"
)
_SLACK = 40
"""A rewording is at most twice as long as its template, and this many characters."""


class RewordingWriter:
    def __init__(self, templates: Writer, model: LanguageModel, check: ValueCheck) -> None:
        self._templates, self._model, self._check = templates, model, check
        self.attempts = 0
        self.fallbacks = 0
        """How many rewordings failed the check, so that the template was said."""

    def write(
        self,
        speaker: Role,
        meanings: Sequence[Sequence[Act]],
        contexts: Sequence[Context],
        randoms: Sequence[Random],
    ) -> list[Utterance]:
        drafts = self._templates.write(speaker, meanings, contexts, randoms)
        # Each once: the model is greedy, as the templates bring the variety.
        texts = list(dict.fromkeys(draft.text for draft in drafts if draft.text))
        limit = max(map(len, texts), default=0) // 2 + _SLACK
        replies = self._model.complete([_prompt(speaker, text) for text in texts], max_tokens=limit)
        reworded = dict(zip(texts, replies, strict=True))
        return [self._choose(reworded[each.text], each) if each.text else each for each in drafts]

    def _choose(self, reply: str, draft: Utterance) -> Utterance:
        text = reply.removeprefix("Message:").strip().strip('"')
        kept = (
            self._check.realign(text, draft) if len(text) <= 2 * len(draft.text) + _SLACK else None
        )
        self.attempts += 1
        self.fallbacks += kept is None
        return kept or draft


def _prompt(speaker: Role, text: str) -> list[Message]:
    return [{"role": "user", "content": _TASK.format(speaker=_SPEAKERS[speaker], text=text)}]
