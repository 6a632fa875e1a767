"""The owner talks to any system that the studio has found or was given."""

import secrets
from collections import OrderedDict
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

from fastapi import FastAPI
from starlette.responses import Response

from duologue.agents.hosting import MAX_MESSAGE, Conversation, Host, host
from duologue.agents.registry import AGENTS
from duologue.agents.remote import is_bot
from duologue.domain.jsonl import write_dialogues
from duologue.errors import InputError, UnreachableError
from duologue.web.studio.inspection import turn_notes
from duologue.web.studio.library import opaque
from duologue.web.studio.pages import Fields, download, found, page, see
from duologue.web.studio.workshop import Workshop

MAX_CHATS = 100


class _Choice(NamedTuple):
    spec: str
    group: str
    label: str
    domain: str | None = None
    """The one that it was trained on, or is studied on."""
    version: float = 0.0


class _Chat(NamedTuple):
    conversation: Conversation
    lock: Lock
    choices: dict[str, str]
    domain: str | None


def _systems(shop: Workshop) -> dict[str, _Choice]:
    names = {spec: name for name, spec in shop.trials.specs.copy().items()} if shop.trials else {}
    usual = shop.study.domain or "cafes"
    choices = [
        *(
            # A bot's address may hold a key.
            _Choice(x, "In the study", names.get(x, "a bot" if is_bot(x) else x), shop.study.domain)
            for x in shop.study.systems
        ),
        *(
            # The dot keeps a folder's name from being read as any other kind of agent.
            _Choice(
                f"./{x.name}", "Runs", x.name, shop.library.source_of(x.config.domain), x.changed
            )
            for x in shop.library.runs()
        ),
        *(_Choice(name, "Built in", name, usual) for name in AGENTS["system"]),
    ]
    return {opaque(x.label if x.group == "Runs" else x.group + x.spec): x for x in choices}


def _domains(shop: Workshop) -> dict[str, str]:
    return {opaque(x): x for x in (shop.study.domain, *shop.library.domains()) if x}


def add_routes(app: FastAPI, shop: Workshop) -> None:
    chats: OrderedDict[str, _Chat] = OrderedDict()

    @lru_cache(4)
    def load(spec: str, domain: str | None, version: float) -> Host:
        return host(spec, domain, **shop.options)

    def chat_page(choices: dict[str, str], error: str = "", **facts: Any) -> Response:
        facts |= {"systems": _systems(shop), "domains": _domains(shop), "choices": choices}
        return page("chat", 422 if error else 200, error=error, most=MAX_MESSAGE, **facts)

    def conversation_page(id: str, error: str = "", draft: str = "") -> Response:
        chat = found(chats.get(id))
        dialogue = chat.conversation.dialogue
        notes = turn_notes(dialogue, [turn.state for turn in dialogue.turns])
        facts = {"id": id, "dialogue": dialogue, "notes": notes, "draft": draft}
        return chat_page(chat.choices, error, domain=chat.domain, **facts)

    @app.get("/chat")
    def choose(system: str = "") -> Response:
        return chat_page({"system": system}, dialogue=None)

    @app.post("/chat")
    def start(form: Fields) -> Response:
        system, given = found(_systems(shop).get(form.get("system", ""))), form.get("domain")
        domain = found(_domains(shop).get(given)) if given else system.domain
        try:
            conversation = load(system.spec, domain, system.version).open()
        except (InputError, UnreachableError) as error:
            return chat_page(form, str(error), dialogue=None)
        chats[id := secrets.token_urlsafe(9)] = _Chat(conversation, Lock(), form, domain)
        if len(chats) > MAX_CHATS:
            chats.popitem(last=False)[1].conversation.close()
        return see(f"/chat/{id}")

    @app.get("/chat/{id}")
    def show(id: str) -> Response:
        return conversation_page(id)

    @app.post("/chat/{id}")
    def say(id: str, form: Fields) -> Response:
        chat, text = found(chats.get(id)), form.get("text", "")
        try:
            with chat.lock:
                if text.strip() and form.get("turn") == str(len(chat.conversation.dialogue.turns)):
                    chat.conversation.say(text)
        except (InputError, UnreachableError) as error:
            return conversation_page(id, str(error), text)
        return see(f"/chat/{id}")

    @app.get("/chat/{id}/chat.jsonl")
    def save(id: str) -> Response:
        dialogue = found(chats.get(id)).conversation.dialogue
        return download("chat.jsonl", partial(write_dialogues, dialogues=[dialogue]))
