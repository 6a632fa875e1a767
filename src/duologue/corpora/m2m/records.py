"""The corpus's dialogues as its files hold them."""

from msgspec import Struct

from duologue.corpora.spans import Span


class SourceSpan(Struct, gc=False):
    slot: str
    start: int
    exclusive_end: int


class SourceUtterance(Struct, gc=False):
    text: str = ""
    tokens: list[str] = []
    slots: list[SourceSpan] = []

    def mentions(self) -> list[tuple[str, str, Span | None]]:
        """Each marked slot, with its words and their place in the text."""
        found = []
        for span in self.slots:
            words = " ".join(self.tokens[span.start : span.exclusive_end])
            start = sum(len(token) + 1 for token in self.tokens[: span.start])
            stop = start + len(words)
            found.append(
                (span.slot, words, (start, stop) if self.text[start:stop] == words else None)
            )
        return found


class SourceAct(Struct, gc=False):
    type: str
    slot: str = ""
    value: str = ""


class Setting(Struct, gc=False):
    slot: str
    value: str


class SourceTurn(Struct, gc=False):
    """The system speaks first in each, except in the first."""

    user_utterance: SourceUtterance
    user_acts: list[SourceAct]
    dialogue_state: list[Setting]
    user_intents: list[str] = []
    system_utterance: SourceUtterance | None = None
    system_acts: list[SourceAct] = []

    @property
    def state(self) -> dict[str, str]:
        return {setting.slot: setting.value for setting in self.dialogue_state}


class SourceDialogue(Struct, gc=False):
    dialogue_id: str
    turns: list[SourceTurn]

    @property
    def intent(self) -> str:
        return next((intent for turn in self.turns for intent in turn.user_intents), "")
