"""Asking a user for its words at each turn of recorded dialogues."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from duologue.domain.acts import Act, Role
from duologue.domain.dialogues import Dialogue, Utterance
from duologue.engine.players import Player, Side
from duologue.engine.records import Ints
from duologue.engine.rehearsal import prompted
from duologue.engine.views import SPOKEN
from duologue.language.channel import Channel
from duologue.language.context import Context


class Overheard(NamedTuple):
    said: Utterance
    """Words alone come with the acts that are read in them."""
    is_own: bool
    """Whether the user worded it, and not the writer."""
    recorded: Utterance
    context: Context


class Recording:
    """It stands in for the words of a live dialogue."""

    def __init__(self, dialogues: Sequence[Dialogue], channel: Channel) -> None:
        self.dialogues, self._reader = dialogues, channel.readers["system"]

    def context(self, side: Side, row: int) -> Context:
        dialogue = self.dialogues[side.numbers[row]]
        context = Context(scope=dialogue.goal.scope if dialogue.goal else "")
        for turn in dialogue.turns[: side.turns[row]]:
            context.note("user", turn.user.acts, turn.user.text)
            context.note("system", turn.system.acts, turn.system.text)
        return context

    def understand(self, side: Side, row: int, text: str, speaker: Role) -> list[Act]:
        context = self.context(side, row)
        return self._reader.read(speaker, [text], [context])[0] if text.strip() else []

    def heard_text(self, side: Side, row: int) -> str:
        history = self.context(side, row).history
        return history[-1][2] if history else ""

    def relay(self, side: Side, rows: Ints) -> list[list[Act]]:
        raise NotImplementedError("the recorded turn takes the place of what was said")

    def clear(self) -> None: ...

    def transcript(self, number: int, keep: bool = True) -> list[Utterance]:
        return []


class UserInWords:
    """A user for `paired_turns`. It keeps what is said wherever the person had words."""

    def __init__(
        self, user: Player, dialogues: Sequence[Dialogue], channel: Channel, seed: int
    ) -> None:
        self._user, self._recording = prompted(user), Recording(dialogues, channel)
        self._writer, self._random = channel.writers["user"], Random(seed)
        self.batch_size = self._user.batch_size
        self.turns: list[Overheard] = []

    def reset(self, side: Side, rows: Ints) -> None:
        side.words = self._recording
        self._user.reset(side, rows)

    def act(self, side: Side, rows: Ints) -> None:
        self._user.act(side, rows)
        turns = [self._overhear(side, row) for row in rows[side.status[rows] == SPOKEN].tolist()]
        wordless = [each for each in turns if not each.is_own and each.said.acts]
        meanings, contexts = [x.said.acts for x in wordless], [x.context for x in wordless]
        written = self._writer.write("user", meanings, contexts, [self._random] * len(wordless))
        for turn, said in zip(wordless, written, strict=True):
            turn.said.acts, turn.said.text = said.acts, said.text
        self.turns += [each for each in turns if each.recorded.text]

    def _overhear(self, side: Side, row: int) -> Overheard:
        text, has_acts = side.own_words.pop(row, ("", True))
        if not has_acts:
            side.say(row, side.understand(row, text))
        recorded = self._recording.dialogues[side.numbers[row]].turns[side.turns[row]].user
        said = Utterance(side.said(row), text=text)
        return Overheard(said, bool(text), recorded, side.context(row))
