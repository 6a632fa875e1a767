"""A conversation as a file gives it, and the names that files use for its parts."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from duologue.corpora.corpus import SPLITS
from duologue.domain.dialogues import Turn, Utterance
from duologue.domain.sheets import column_key

TEXT = ("text", "content", "utterance", "message", "body", "value", "line", "sentence")
SPEAKER = ("speaker", "role", "from", "author", "sender", "who", "name", "user")
CONVERSATION = ("conversation", "dialogue", "dialog", "chat", "session", "thread", "conv", "ticket")
GROUP = (*(f"{name} id" for name in CONVERSATION), *CONVERSATION)
SPLIT = ("split", "data split")
BOTS = ("assistant", "bot", "system", "agent", "gpt", "ai", "model")


class Message(NamedTuple):
    speaker: str
    """Empty where the file names none, and the speakers take turns."""
    text: str


class Conversation(NamedTuple):
    id: str
    messages: list[Message]
    split: str = ""
    corpus: str = ""
    """The public corpus that it is from."""
    persona: tuple[str, ...] = ()

    def turns(self) -> list[Turn]:
        """Messages that one speaker sends in a row are one utterance."""
        said = [message for message in self.messages if message.text.strip()]
        runs = groupby(enumerate(said), lambda each: each[1].speaker.casefold() or each[0])
        texts = [" ".join(" ".join(each.text for _, each in run).split()) for _, run in runs]
        if said and said[0].speaker.casefold() in BOTS:
            texts.insert(0, "")
        pairs = zip(texts[::2], [*texts[1::2], ""], strict=False)
        return [Turn(Utterance(text=first), Utterance(text=second)) for first, second in pairs]


def named(keys: Iterable[str], names: Iterable[str]) -> str | None:
    """The key that has the first of these names, however it is spelt.

    >>> named(["Text", "conversationId"], ["chat id", "conversation id"])
    'conversationId'
    """
    spellings = {column_key(key).replace(" ", ""): key for key in keys}
    return next(filter(None, (spellings.get(name.replace(" ", "")) for name in names)), None)


def split_in(name: str) -> str:
    """The split that a file's name or a cell names, if any.

    >>> split_in("valid_self_original"), split_in("latest")
    ('val', '')
    """
    known = SPLITS | {"valid": "val", "training": "train"}
    return next((known[word] for word in re.findall("[a-z]+", name.lower()) if word in known), "")
