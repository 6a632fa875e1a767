"""Bots that only speak in words: behind a URL, or in a class with a `reply` method."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from duologue.agents.remote.conversation import Bot
    from duologue.agents.remote.player import BotPlayer
    from duologue.domain.schema import Domain


class LoadedBot(NamedTuple):
    name: str
    """It holds no secret."""
    version: str
    player: "BotPlayer"


def is_bot(spec: str) -> bool:
    return bool(re.match(r"(?i)(rasa|openai|https?):", spec))


def open_bot(spec: str | type, domain: "Domain | None" = None) -> "Bot":
    """A bot to talk to. Nothing is sent yet. A model gets tools for the domain's services."""
    if isinstance(spec, type):
        from duologue.agents.remote.classes import ClassBot

        return ClassBot(spec)
    from duologue.agents.remote.model import ModelBot
    from duologue.agents.remote.web import WebBot

    kind, _, address = spec.strip().partition(":")
    if kind.lower() == "openai":
        return ModelBot(address, domain)
    if kind.lower() == "rasa":
        return WebBot(address, is_rasa=True)
    return WebBot(spec if address.startswith("//") else address)


def load_bot(spec: str, domain: "Domain") -> LoadedBot:
    from duologue.agents.remote.player import BotPlayer

    bot = open_bot(spec, domain)
    return LoadedBot(bot.name, bot.version, BotPlayer(bot, domain))


def class_player(cls: type, domain: "Domain") -> "BotPlayer":
    from duologue.agents.remote.player import BotPlayer

    return BotPlayer(open_bot(cls), domain)
