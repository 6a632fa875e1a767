"""A language model rewords the templates. It never decides what is said."""

from collections.abc import Sequence
from random import Random

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Utterance
from duologue.language.context import Context
from duologue.language.models import LanguageModel, Message
from duologue.language.protocols import Writer
from duologue.language.writing.checking import ValueCheck

_TASK = "Paraphrase this, keeping every name, number and time, and adding nothing: {}"
# Without examples, a small model answers the message.
_EXAMPLES = {
    "Can you tell me the price of the blue one?": "How much is the blue one?",
    "Sorry, I can't find a slot at 3 pm. Goodbye.": "I'm afraid there's nothing at 3 pm. Bye!",
    "I need a van for 2 days from Ashby.": "I'm hoping to get a van from Ashby for 2 days.",
}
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
        limit = max(map(len, texts), default=0) // 2 + 10
        replies = self._model.complete([_prompt(text) for text in texts], max_tokens=limit)
        reworded = dict(zip(texts, replies, strict=True))
        return [self._choose(reworded[each.text], each) if each.text else each for each in drafts]

    def _choose(self, reply: str, draft: Utterance) -> Utterance:
        text = reply.strip('"')
        kept = (
            self._check.realign(text, draft) if len(text) <= 2 * len(draft.text) + _SLACK else None
        )
        self.attempts += 1
        self.fallbacks += kept is None
        return kept or draft


def _prompt(text: str) -> list[Message]:
    messages = []
    for example, answer in _EXAMPLES.items():
        messages.append({"role": "user", "content": _TASK.format(example)})
        messages.append({"role": "assistant", "content": answer})
    return [*messages, {"role": "user", "content": _TASK.format(text)}]
