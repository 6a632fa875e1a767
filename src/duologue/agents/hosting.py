"""A system that people talk to: in the terminal, over HTTP or in the studio."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from duologue.agents.plain import SystemTurn
from duologue.agents.registry import AGENTS, AgentSpec, load_agent
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.load import load_domain
from duologue.domain.schema import MAX_TURNS, Domain
from duologue.engine.arena import Arena, Conditions
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.players import Absent
from duologue.engine.runner import thread_count
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.language.channel import open_channel
from duologue.runs.hardware import Hardware

MAX_MESSAGE = 2000
"""Characters."""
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
    return _ChatHost(system, hardware, seed)


def _checked(text: str, dialogue: Dialogue) -> str:
    if dialogue.ending:
        raise InputError("this conversation is over; start another")
    if len(text) > MAX_MESSAGE:
        raise InputError(f"a message holds at most {MAX_MESSAGE:,} characters; shorten it")
    return text.strip()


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
        self.idle: SimpleQueue[Arena] = SimpleQueue()
        self.idle.put(self._arena())  # what is slow to load loads now

    def _arena(self) -> Arena:
        player = self._agent.player
        return Arena(self._conditions, Absent(), player, rows=1, capacity=1, record=True)

    def open(self, number: int | None = None) -> Conversation:
        try:
            arena = self.idle.get_nowait()
        except Empty:
            arena = self._arena()
        arena.begin(_any_number(number))
        arena.users.views["patience"] = _ENDLESS_PATIENCE  # a person leaves when they choose to
        return _TaskConversation(self, arena)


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
        arena.settle()
        self._states.append(SystemTurn(arena.systems, 0, self._host.domain).state)
        self._refresh(arena)
        return self.dialogue.turns[-1]

    def _refresh(self, arena: Arena) -> None:
        self.dialogue = dialogue = arena.so_far(0)
        dialogue.goal = dialogue.goal if self._host.goals else None
        dialogue.meta |= self._host.meta
        for turn, state in zip(dialogue.turns, self._states, strict=False):
            turn.state = state

    def close(self) -> None:
        if self._arenas:
            self._host.idle.put(self._arenas.pop())


class _ChatHost:
    def __init__(self, system: AgentSpec, hardware: Hardware, seed: int) -> None:
        from duologue.agents.chat import load_chat_agent

        self._agent = load_chat_agent(system, hardware, seed)
        self.name: str = self._agent.name

    def open(self, number: int | None = None) -> Conversation:
        return _ChatConversation(self, _any_number(number))

    def reply(self, history: Sequence[str]) -> str:
        return self._agent.reply([history])[0]


class _ChatConversation:
    def __init__(self, host: _ChatHost, number: int) -> None:
        self._host, meta = host, {"user": "person", "system": host.name}
        self.dialogue = Dialogue(format=FORMAT, id=str(number), turns=[], meta=meta)

    def say(self, text: str) -> Turn:
        turns, text = self.dialogue.turns, _checked(text, self.dialogue)
        history = [each.text for turn in turns for each in (turn.user, turn.system)]
        turns.append(Turn(Utterance(text=text), Utterance(text=self._host.reply([*history, text]))))
        return turns[-1]

    def close(self) -> None:
        pass
