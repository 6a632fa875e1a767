"""A conversation in the terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from duologue.agents.hosting import NOT_UNICODE, Conversation, buttons
from duologue.cli import terminal
from duologue.cli.views.talking import explanation, inner_workings
from duologue.domain.jsonl import write_dialogues
from duologue.domain.text_files import typed_path
from duologue.errors import InputError
from duologue.files import check_free_folder
from duologue.language.speech import RECOGNISER, VOICE, Ears, Voice
from duologue.runs.hardware import Hardware

_HELP = {
    "/acts": "the last turn's acts and calls, and the state",
    "/why": "why the model said that, if it can tell",
    "/show": "show them at every turn, or stop",
    "/wav": "say what a recording says: /wav FILE",
    "/quit": "leave, as Ctrl-D does",
}


class Sound:
    def __init__(
        self, folder: str | None, whisper: str | None, voice: str | None, device: str, force: bool
    ) -> None:
        self._whisper, self._hardware = whisper or RECOGNISER, Hardware(device)
        if folder:
            check_free_folder(Path(folder), force)
        self._output = (Path(folder), Voice(voice or VOICE)) if folder else None

    @cached_property
    def ears(self) -> Ears:
        return Ears(self._whisper, self._hardware)

    def speak(self, text: str, turn: int) -> None:
        if self._output:
            self._output[1].speak(text, self._output[0] / f"reply-{turn}.wav")


class Chatting:
    def __init__(
        self, conversation: Conversation, sound: Sound, show: bool, save: str | None
    ) -> None:
        self._conversation, self._sound, self._show, self._save = conversation, sound, show, save
        self._typing = sys.stdin.isatty()

    def run(self, recordings: Sequence[str] | None) -> None:
        if scope := self._conversation.dialogue.meta.get("scope"):
            terminal.tell(f"The system sees only the rows of {scope}; --seed picks another's.")
        for line in [f"/wav {file}" for file in recordings] if recordings else self._lines():
            try:
                self._take(line)
            except InputError as error:
                if recordings or not self._typing:
                    raise
                terminal.tell(str(error), "error")
            if self._conversation.dialogue.ending:
                return

    def _lines(self) -> Iterator[str]:
        if self._typing:
            with suppress(ImportError):
                import readline  # noqa: F401  # gives `input` editing and history

            terminal.tell("Say something. /help lists what else you can do.")
        with suppress(EOFError, KeyboardInterrupt):
            while (line := self._line()).lower() != "/quit":
                if line:
                    yield line

    def _line(self) -> str:
        try:
            return input("you  " if self._typing else "").removeprefix("\ufeff").strip()
        except UnicodeDecodeError:
            raise InputError(NOT_UNICODE) from None

    def _take(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        command, dialogue = word.lower(), self._conversation.dialogue
        if command == "/wav":
            file = typed_path(rest.strip().strip("'\""))  # as a terminal pastes it
            if not file.is_file():
                raise InputError(f"there is no recording {rest.strip()!r}; name a WAV file")
            self._say(self._sound.ears.hear(file), echo=True)
        elif command == "/show":
            self._show = not self._show
        elif command == "/help":
            terminal.show(*(f"{name:6} {what}" for name, what in _HELP.items()))
        elif command in ("/acts", "/why"):
            if not dialogue.turns:
                raise InputError("nothing has been said yet")
            terminal.show(*(inner_workings if command == "/acts" else explanation)(dialogue))
        else:  # any other slash may be a bot's own, such as a button's payload
            self._say(line, echo=not self._typing)

    def _say(self, text: str, echo: bool) -> None:
        if echo:
            terminal.show(terminal.text(("you  ", "cyan"), text))
        reply, dialogue = self._conversation.say(text).system.text, self._conversation.dialogue
        if self._save:  # at each turn, as a terminal may be closed at any time
            write_dialogues(self._save, [dialogue])
        if dialogue.error:
            return
        terminal.show(terminal.text(("bot  ", "green"), reply or ("(silence)", "dim")))
        if titles := buttons(dialogue):
            terminal.show(terminal.text("     ", (" ".join(f"[{x}]" for x in titles), "cyan")))
        if self._show:
            terminal.show(*inner_workings(dialogue))
        sys.stdout.flush()
        self._sound.speak(reply, len(dialogue.turns))
