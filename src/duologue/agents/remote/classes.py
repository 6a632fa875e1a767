"""A bot that is a Python class with a `reply(text)` method. Each conversation gets an instance."""

import inspect
from time import monotonic
from typing import Any

from duologue.agents.plain import describe_error
from duologue.agents.remote.conversation import (
    BotError,
    Manners,
    Reply,
    Tools,
    read_buttons,
    read_effects,
    whole,
)
from duologue.agents.remote.secrets import Secrets
from duologue.errors import InputError


class ClassBot:
    is_remote, version = False, ""

    def __init__(self, cls: type) -> None:
        if not callable(reply := getattr(cls, "reply", None)):
            raise InputError(f"{cls.__name__} needs a method `reply(text)` that returns text")
        self.cls, self.name, self.secrets = cls, cls.__name__, Secrets()
        self.uses_tools = "tools" in inspect.signature(reply).parameters
        self.manners = Manners(1)  # what its instances share may not be safe for threads

    def open(self) -> "_Conversation":
        return _Conversation(self)


class _Conversation:
    def __init__(self, bot: ClassBot) -> None:
        self._bot, self._reported = bot, 0
        self._instance: Any = None
        self._runner: Any = None

    def send(self, text: str, tools: Tools | None = None) -> Reply:
        bot = self._bot
        try:
            if self._instance is None:
                self._instance = bot.cls()
            started = monotonic()
            given = self._instance.reply(text, **{"tools": tools} if bot.uses_tools else {})
            given, seconds = self._awaited(given), monotonic() - started
            hook = getattr(self._instance, "effects", None)
            every = None if hook is None else read_effects(hook() if callable(hook) else hook)
            said, buttons = _parts(given)
        except (Exception, SystemExit) as error:
            raise BotError(bot.secrets.hide(describe_error(bot.cls, error))[:1000]) from None
        new = None if every is None else every[self._reported :]
        self._reported = len(every or ())
        return Reply(whole(bot.secrets.hide(said)), read_buttons(buttons), new, seconds)

    def close(self) -> None:
        if self._runner:
            self._runner.close()

    def _awaited(self, given: Any) -> Any:
        if not inspect.iscoroutine(given):
            return given
        import asyncio

        self._runner = self._runner or asyncio.Runner()
        return self._runner.run(given)


def _parts(given: Any) -> tuple[str, list[Any]]:
    """The text and the buttons of what `reply` returned."""
    if given is None or isinstance(given, str):
        return (given or "").strip(), []
    if isinstance(given, dict) and given.keys() & {"text", "buttons"}:
        return _parts(given.get("text"))[0], list(given.get("buttons") or ())
    if isinstance(given, list | tuple):
        parts = [_parts(each) for each in given]
        return "\n".join(text for text, _ in parts if text), [x for _, xs in parts for x in xs]
    wanted = "text, a dict with `text` and `buttons`, or a list of those"
    raise InputError(f"`reply` returned a {type(given).__name__}; it must return {wanted}")
