"""A system that people talk to: in the terminal, over HTTP or in the studio."""

import re
import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Semaphore
from typing import Any, Protocol

from duologue.agents.chat import ChatAgent, load_chat_agent
from duologue.agents.plain import SystemTurn
from duologue.agents.registry import AGENTS, AgentSpec, load_agent
from duologue.agents.remote.buttons import titled
from duologue.agents.remote.conversation import Bot, BotError, Button
from duologue.agents.remote.player import BotPlayer
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.load import load_domain
from duologue.domain.schema import MAX_TURNS, Domain
from duologue.domain.verdicts import Ending
from duologue.engine.arena import Arena
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.players import Absent, Player
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.language.channel import open_channel
from duologue.runs.hardware import Hardware
from duologue.workers.cores import thread_count

MAX_MESSAGE = 2000
"""Characters."""
NOT_UNICODE = "a message is not readable text; send it as UTF-8"
_ENDLESS_PATIENCE = 1 << 30


class Conversation(Protocol):
    """For one thread at a time."""

    dialogue: Dialogue
    """As it stands. It has an `ending` once it is over."""

    def say(self, text: str) -> Turn: ...

    def close(self) -> None:
        """Free its room for another."""


class Host(Protocol):
    """Its conversations may run on different threads."""

    name: str

    def open(self, number: int | None = None) -> Conversation:
        """With the seed, the number decides the goal, if there is one, and all that is random."""


def chat(
    system: AgentSpec = "rule", domain: PathLike | Domain | None = None, **options: Any
) -> Conversation:
    """Start a conversation with any system. `options` are those of `host`.

    >>> talk = chat("rule", "cafes")
    >>> talk.say("I'm after a cafe in Uplands.").state
    {'cafe': {'area': 'uplands'}}
    """
    return host(system, domain, **options).open(0)


def host(
    system: AgentSpec,
    domain: PathLike | Domain | None,
    *,
    goals: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
) -> Host:
    """With `goals`, each conversation has a goal for the person, so that it can be judged."""
    hardware = Hardware(device, thread_count(threads))
    loaded = None if domain is None else load_domain(domain)
    if loaded and loaded.services:
        return _TaskHost(system, loaded, goals, hardware, seed, reader=reader, writer=writer)
    if goals:
        raise InputError(f"{system} has no task here, so there is no goal to give a person")
    if str(system).partition(":")[0].lower() in AGENTS["system"]:
        raise InputError(f"{system} serves a domain; name one, such as --domain cafes")
    from duologue.agents.chat.outside import BotChat

    agent = load_chat_agent(system, hardware, seed)
    return _BotHost(agent.name, agent.bot) if isinstance(agent, BotChat) else _ChatHost(agent)


def buttons(dialogue: Dialogue) -> list[str]:
    """The titles of those under the last reply. Saying one clicks it."""
    return list((dialogue.meta.get("replies") or [{}])[-1].get("buttons", ()))


def _checked(text: str, dialogue: Dialogue) -> str:
    if dialogue.ending:
        raise InputError("this conversation is over; start another")
    if len(text) > MAX_MESSAGE:
        raise InputError(f"a message holds at most {MAX_MESSAGE:,} characters; shorten it")
    if re.search("[\ud800-\udfff]", text):
        raise InputError(NOT_UNICODE)
    return text.strip()


def _unbegun(host: Host, number: int | None) -> Dialogue:
    meta = {"user": "person", "system": host.name}
    return Dialogue(format=FORMAT, id=str(_any_number(number)), turns=[], meta=meta)


def _any_number(number: int | None) -> int:
    return secrets.randbits(48) if number is None else number


class _TaskHost:
    def __init__(
        self,
        system: AgentSpec,
        domain: Domain,
        goals: bool,
        hardware: Hardware,
        seed: int,
        **words: Any,
    ) -> None:
        self.domain, self.goals = domain if goals else replace(domain, max_turns=MAX_TURNS), goals
        self._agent = load_agent("system", system, domain, hardware)
        self.name = self._agent.name
        self._conditions = Conditions(
            codec=Codec(Catalog(self.domain)),
            seed=seed,
            refusals=goals,
            channel=open_channel(domain, hardware, text=True, **words),
        )
        self.meta = {
            "user": "person",
            "system": self.name,
            "system_version": self._agent.version,
            "domain": domain.name,
            "domain_version": domain.digest,
        }
        self.turnstile = _turnstile(self._agent.player)
        self.idle: SimpleQueue[Arena] = SimpleQueue()
        self.idle.put(self._arena(self._agent.player))  # what is slow to load loads now

    def _arena(self, player: Player) -> Arena:
        return Arena(self._conditions, Absent(), player, rows=1, capacity=1, record=True)

    def open(self, number: int | None = None) -> Conversation:
        try:
            arena = self.idle.get_nowait()
        except Empty:
            player = self._agent.player
            arena = self._arena(player.twin() if isinstance(player, BotPlayer) else player)
        with self.turnstile:
            arena.begin(_any_number(number))
        arena.users.views["patience"] = _ENDLESS_PATIENCE  # a person leaves when they choose to
        return _TaskConversation(self, arena)


def _turnstile(player: Player) -> AbstractContextManager[object]:
    """What a player in Python shares between its dialogues may not be safe for threads."""
    if isinstance(player, BotPlayer):
        return Semaphore(player.bot.manners.concurrency)
    return Semaphore() if hasattr(player, "act") else nullcontext()


class _TaskConversation:
    def __init__(self, host: _TaskHost, arena: Arena) -> None:
        self._host, self._arenas = host, [arena]
        self._states: list[dict[str, dict[str, str]]] = []
        self._refresh(arena)

    def say(self, text: str) -> Turn:
        if not self._arenas:
            raise InputError("this conversation is closed; start another")
        arena = self._arenas[0]
        arena.users.say_text(0, _checked(text, self.dialogue))
        try:
            with self._host.turnstile:
                arena.settle()
        except BaseException:
            self._arenas.clear()  # it is stuck in the middle of a turn
            raise
        self._states.append(SystemTurn(arena.systems, 0, self._host.domain).state)
        self._refresh(arena)
        return self.dialogue.turns[-1]

    def _refresh(self, arena: Arena) -> None:
        self.dialogue = dialogue = arena.so_far(0)
        if dialogue.goal and dialogue.goal.scope:
            dialogue.meta["scope"] = dialogue.goal.scope
        dialogue.goal = dialogue.goal if self._host.goals else None
        dialogue.meta |= self._host.meta
        for turn, state in zip(dialogue.turns, self._states, strict=False):
            turn.state = state

    def close(self) -> None:
        if self._arenas:
            self._host.idle.put(self._arenas.pop())


class _ChatHost:
    def __init__(self, agent: ChatAgent) -> None:
        self._agent, self.name = agent, agent.name

    def open(self, number: int | None = None) -> Conversation:
        return _ChatConversation(self, number)

    def reply(self, history: Sequence[str]) -> str:
        return self._agent.reply([history])[0]


class _ChatConversation:
    def __init__(self, host: _ChatHost, number: int | None) -> None:
        self._host, self.dialogue = host, _unbegun(host, number)

    def say(self, text: str) -> Turn:
        turns, text = self.dialogue.turns, _checked(text, self.dialogue)
        history = [each.text for turn in turns for each in (turn.user, turn.system)]
        turns.append(Turn(Utterance(text=text), Utterance(text=self._host.reply([*history, text]))))
        return turns[-1]

    def close(self) -> None:
        pass


class _BotHost:
    """A bot with no task. It keeps its own state, so each conversation is a session of its own."""

    def __init__(self, name: str, bot: Bot) -> None:
        self.name, self.bot, self.turnstile = name, bot, Semaphore(bot.manners.concurrency)

    def open(self, number: int | None = None) -> Conversation:
        return _BotConversation(self, number)


class _BotConversation:
    def __init__(self, host: _BotHost, number: int | None) -> None:
        self._host, self._session, self.dialogue = host, host.bot.open(), _unbegun(host, number)
        self._buttons: Sequence[Button] = ()

    def say(self, text: str) -> Turn:
        dialogue, text = self.dialogue, _checked(text, self.dialogue)
        clicked = None if self._host.bot.manners.click == "never" else titled(self._buttons, text)
        turn = Turn(Utterance(text=text), Utterance())
        try:
            with self._host.turnstile:
                reply = self._session.send(clicked.payload if clicked else text)
        except BotError as error:
            dialogue.ending, dialogue.error = Ending.ERROR, str(error)
        else:
            turn.system.text, self._buttons = reply.text, reply.buttons
            titles = [button.title for button in reply.buttons]
            dialogue.meta.setdefault("replies", []).append({"buttons": titles} if titles else {})
        dialogue.turns.append(turn)
        return turn

    def close(self) -> None:
        self._session.close()
