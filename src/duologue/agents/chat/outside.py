"""Models and bots that run elsewhere, as chat agents."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from duologue.agents.chat import History
from duologue.agents.remote.conversation import Bot, BotError, Conversation
from duologue.errors import InputError, UnreachableError
from duologue.language.models import LanguageModel, Message

MAX_FAILURES = 8
"""In a row. Then a bot is given up."""
_GREETING = "Hello."
_MANNER = "You are having a casual conversation. Answer in one or two short sentences."


def as_messages(history: History) -> list[Message]:
    """Many chat templates insist that the user opens, so an opening of our own gets a greeting."""
    said = history if len(history) % 2 else [_GREETING, *history]
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(said)]


class ModelChat:
    def __init__(self, name: str, model: LanguageModel, seed: int, temperature: float) -> None:
        self.name, self._model, self._seed, self._temperature = name, model, seed, temperature

    def reply(self, histories: Sequence[History]) -> list[str]:
        manner = {"role": "system", "content": _MANNER}
        prompts = [[manner, *as_messages(history)] for history in histories]
        self._seed += len(prompts)
        return self._model.complete(prompts, temperature=self._temperature, seed=self._seed)


class BotChat:
    """A bot keeps its own state, so each history goes on in the session that has heard it."""

    def __init__(self, bot: Bot, name: str = "") -> None:
        self.name, self.bot = name or bot.name, bot
        if bot.uses_tools:
            raise InputError(f"{self.name} takes `tools`, which need a --domain with services")
        self.has_answered, self._failures = False, list[str]()
        self.at_once = bot.manners.concurrency
        self._open = defaultdict[tuple[str, ...], list[Conversation]](list)

    def reply(self, histories: Sequence[History]) -> list[str]:
        waiting = (self._open.get(tuple(history[:-1])) for history in histories)
        sessions = [each.pop() if each else None for each in waiting]
        with ThreadPoolExecutor(self.at_once) as pool:
            answers = list(pool.map(self._answer, histories, sessions))
        for history, (text, session) in zip(histories, answers, strict=True):
            self._open[*history, text].append(session)
        if len(self._failures) >= MAX_FAILURES:
            raise self.given_up()
        return [text for text, _ in answers]

    def _answer(self, history: History, session: Conversation | None) -> tuple[str, Conversation]:
        unheard = history[-1:] if session else history[::-2][::-1]
        session = session or self.bot.open()
        try:
            replies = [session.send(text).text for text in unheard or [_GREETING]]
        except BotError as error:
            if str(error) not in self._failures:
                logging.getLogger("duologue").warning(f"{self.name} gave no reply: {error}")
            self._failures.append(str(error))
            return "", session
        self.has_answered, self._failures = True, []
        return replies[-1], session

    def given_up(self) -> UnreachableError:
        return UnreachableError(f"{self.name} keeps failing; mend it: {self._failures[-1]}")

    def close(self) -> None:
        while self._open:
            for session in self._open.popitem()[1]:
                session.close()
