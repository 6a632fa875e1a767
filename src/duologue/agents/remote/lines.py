"""A conversation on a thread of its own, so that waiting for it holds up no other."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, cast

from duologue.agents.remote.conversation import Bot, BotError, Reply, Tools


class Errand(NamedTuple):
    """A use of the tools. The engine is not for threads, so the one that plays carries it out."""

    run: Callable[[Tools], Any]
    result: Future[Any]


News = Reply | Errand | Exception


class Line:
    """What comes of each text that is sent goes to `report`."""

    def __init__(self, bot: Bot, report: Callable[[News], None]) -> None:
        self._bot, self._report = bot, report
        self._texts: SimpleQueue[str | None] = SimpleQueue()
        # A daemon, so that a bot that hangs cannot keep the process alive.
        Thread(target=self._converse, daemon=True).start()

    def send(self, text: str) -> None:
        self._texts.put(text)

    def close(self) -> None:
        self._texts.put(None)

    def _converse(self) -> None:
        conversation, tools = None, cast(Tools, _RelayedTools(self._report))
        while (text := self._texts.get()) is not None:
            try:
                conversation = conversation or self._bot.open()
                self._report(conversation.send(text, tools))
            except Exception as error:
                self._report(error)
            except BaseException as error:  # such as a cancelled coroutine
                self._report(BotError(f"{self._bot.name}: {type(error).__name__}"))
        if conversation:
            with suppress(Exception):
                conversation.close()


class _RelayedTools:
    def __init__(self, report: Callable[[News], None]) -> None:
        self._report = report

    def search(self, *args: Any, **options: Any) -> Any:
        return self._wait_for(lambda tools: tools.search(*args, **options))

    def transact(self, *args: Any, **options: Any) -> Any:
        return self._wait_for(lambda tools: tools.transact(*args, **options))

    def _wait_for(self, run: Callable[[Tools], Any]) -> Any:
        self._report(errand := Errand(run, Future()))
        return errand.result.result()
