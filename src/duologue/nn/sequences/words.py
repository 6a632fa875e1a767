"""Text as tokens, and tokens as numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from duologue.errors import InputError
from duologue.runs.folder import Arrays, Run

PAD, START, END, UNKNOWN = range(4)
SPECIALS = ("<pad>", "<start>", "<end>", "<unknown>")

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uff20"  # Chinese and Japanese
_ALONE = rf"!-/:-@\[-^`{{-~\u00a1-\u00bf\u2010-\u2bff{_UNSPACED}\U0001f000-\U0001faff"
_PLACEHOLDER = r"\[\w[^\[\]\n]{0,80}\]"
_TOKEN = re.compile(
    rf"{_PLACEHOLDER}|\d+(?:[.,:]\d+)+|[^\s{_ALONE}]+(?:['-][^\s{_ALONE}]+)*|\.{{3}}|\S"
)
_NEEDLESS_SPACE = re.compile(rf" (?=[.,!?;:%)/{_UNSPACED}])|(?<=[($£€¿¡/{_UNSPACED}]) ")
_CAPITAL = re.compile(r"(?:^|(?<=[.!?] ))\w|(?<![\w\[.-])i(?![\w\].-])")


def tokenise(text: str) -> list[str]:
    """In lower case, but for placeholders, which stay as they are.

    >>> tokenise("I'd like [Hotel price range], at 10:30!")
    ["i'd", 'like', '[Hotel price range]', ',', 'at', '10:30', '!']
    """
    tokens = _TOKEN.findall(text.replace("\u2019", "'"))
    return [token if token[0] == "[" else token.lower() for token in tokens]


def detokenise(tokens: Iterable[str], capitals: bool = False) -> str:
    """Tokens as people space them.

    >>> detokenise(["well", ",", "i'd", "say", "[name]", ".", "ok", "?"], capitals=True)
    "Well, I'd say [name]. Ok?"
    """
    text = _NEEDLESS_SPACE.sub("", " ".join(tokens))
    return _CAPITAL.sub(lambda letter: letter[0].upper(), text) if capitals else text


class Vocabulary:
    """The special tokens, then words from the commonest to the rarest, as the decoder needs."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = [*SPECIALS, *words]
        self.numbers = {word: number for number, word in enumerate(self.words)}

    @classmethod
    def counted(cls, sentences: Iterable[Iterable[str]], most: int, min_count: int = 1) -> Self:
        """The `most` commonest tokens, and every placeholder."""
        counts = Counter(token for sentence in sentences for token in sentence).most_common()
        return cls(
            token
            for rank, (token, count) in enumerate(counts)
            if (rank < most and count >= min_count) or re.fullmatch(_PLACEHOLDER, token)
        )

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """Every sequence closes with END, so none is empty."""
        return [*(self.numbers.get(token, UNKNOWN) for token in tokens), END]

    def decode(self, numbers: Sequence[int]) -> list[str]:
        return [self.words[number] for number in numbers if number > END]

    def arrays(self, name: str = "vocabulary") -> Arrays:
        text = "".join(f"{word}\n" for word in self.words[len(SPECIALS) :])
        return {name: np.frombuffer(text.encode(), np.uint8)}

    @classmethod
    def load(cls, run: Run, name: str = "vocabulary") -> Self:
        if (stored := run.load(name)[0].get("")) is None:
            raise InputError(f"{run.folder} holds no vocabulary; name a run that learnt words")
        return cls(stored.tobytes().decode().split("\n")[:-1])
