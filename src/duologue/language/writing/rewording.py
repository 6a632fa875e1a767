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
        texts = [draft.text for draft in drafts if draft.text]
        reworded = dict(zip(texts, reword(self._model, texts), strict=True))
        return [self._choose(reworded[each.text], each) if each.text else each for each in drafts]

    def _choose(self, text: str, draft: Utterance) -> Utterance:
        kept = (
            self._check.realign(text, draft) if len(text) <= 2 * len(draft.text) + _SLACK else None
        )
        self.attempts += 1
        self.fallbacks += kept is None
        return kept or draft


def reword(model: LanguageModel, texts: Sequence[str]) -> list[str]:
    """Unchecked. Equal texts are asked for once: the model is greedy."""
    distinct, limit = list(dict.fromkeys(texts)), max(map(len, texts), default=0) // 2 + 10
    replies = model.complete([_prompt(text) for text in distinct], max_tokens=limit)
    reworded = dict(zip(distinct, replies, strict=True))
    return [reworded[text].strip('"') for text in texts]


def _prompt(text: str) -> list[Message]:
    messages = []
    for example, answer in _EXAMPLES.items():
        messages.append({"role": "user", "content": _TASK.format(example)})
        messages.append({"role": "assistant", "content": answer})
    return [*messages, {"role": "user", "content": _TASK.format(text)}]
