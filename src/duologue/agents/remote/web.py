"""A bot behind a URL, with any shape of JSON. Rasa's REST channel is one such shape."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from duologue.agents.remote.conversation import (
    BotError,
    Effect,
    Manners,
    Reply,
    Tools,
    read_buttons,
    read_effects,
)
from duologue.agents.remote.settings import Settings, map_texts
from duologue.agents.remote.transport import Server
from duologue.errors import choices

TOKEN_VARIABLE = "DUOLOGUE_BOT_TOKEN"
_PLACE = re.compile(r"\{(text|session|history)\}")
_REQUEST = {"session": "{session}", "text": "{text}"}
_PATHS = {"text": "", "buttons": "buttons", "effects": "effects", "session": ""}
_USUAL_TEXTS = ("text", "reply", "response", "message", "answer", "output")
_RASA_REQUEST = {"sender": "{session}", "message": "{text}"}
_RASA_PATHS = _PATHS | {"text": "text", "effects": "custom.effects"}


class WebBot:
    is_remote, uses_tools = True, False

    def __init__(self, address: str, *, is_rasa: bool = False) -> None:
        settings = Settings(address, ("reply", "opening", "effects_url"), Manners(64))
        url = settings.get("url", str, "")
        if re.match(r"[\w.-]+:\d+(/|$)", url):
            url = f"http://{url}"
        self.server = Server(settings, url, TOKEN_VARIABLE)
        self.url = _webhook(self.server.url) if is_rasa else self.server.url
        kind = "rasa:" if is_rasa else "http:" if settings.file else ""
        self.name, self.version = f"{kind}{settings.file or self.server.shown}", settings.version
        self.manners, self.is_rasa = settings.manners, is_rasa
        self.opening: str = settings.get("opening", str, "")
        self.request = settings.request(_RASA_REQUEST if is_rasa else _REQUEST)
        if not {"text", "history"} & set(_PLACE.findall(str(self.request))):
            remedy = 'put "{text}", with its quotes, where the user\'s words go'
            raise settings.fault("request", f"the request holds no words; {remedy}")
        given = {
            key.lower(): path for key, path in settings.get("reply", dict[str, str], {}).items()
        }
        for key in given.keys() - _PATHS.keys():
            raise settings.fault("reply", f"a reply has no part {key!r}; {choices(key, _PATHS)}")
        self.paths = (_RASA_PATHS if is_rasa else _PATHS) | given
        self.has_hook = "effects" in given
        effects_url = settings.get("effects_url", str, "")
        self.effects_url = effects_url and self.server.address("effects_url", effects_url)[0]

    def open(self) -> "_Conversation":
        return _Conversation(self)


def _webhook(url: str) -> str:
    """
    >>> _webhook("http://host/?a=1"), _webhook("http://host/webhooks/mine/webhook")
    ('http://host/webhooks/rest/webhook?a=1', 'http://host/webhooks/mine/webhook')
    """
    base, mark, query = url.partition("?")
    if not (base := base.rstrip("/")).endswith("/webhook"):
        base += "/webhook" if "/webhooks/" in base else "/webhooks/rest/webhook"
    return base + mark + query


class _Conversation:
    def __init__(self, bot: WebBot) -> None:
        self._bot, self._client = bot, bot.server.client()
        # Never from the seed, or a second run would go on with the first one's conversations.
        self._session = "" if bot.paths["session"] else f"duologue-{uuid4().hex}"
        self._history: list[dict[str, str]] = []
        self._reported = 0

    def send(self, text: str, tools: Tools | None = None) -> Reply:
        if self._bot.opening and not self._history:
            self._exchange(self._bot.opening)
        return self._exchange(text)

    def close(self) -> None:
        self._client.close()

    def _exchange(self, text: str) -> Reply:
        bot = self._bot
        self._history.append({"role": "user", "content": text})
        parts = {"text": text, "session": self._session, "history": self._history}
        request = map_texts(bot.request, lambda template: _filled(template, parts))
        body, seconds = bot.server.ask(self._client, self._address(bot.url), request)
        if bot.paths["session"]:
            self._session = str(next(iter(pick(body, bot.paths["session"]) or ()), self._session))
        buttons = read_buttons(pick(body, bot.paths["buttons"]) or ())
        said = _rasa_text(body, bot.paths["text"]) if bot.is_rasa else self._text(body, buttons)
        self._history.append({"role": "assistant", "content": said})
        return Reply(said, buttons, self._effects(body), seconds)

    def _address(self, url: str) -> str:
        return url.replace("{session}", quote(self._session, safe=""))

    def _text(self, body: Any, buttons: list[Any]) -> str:
        path = self._bot.paths["text"]
        if isinstance(body, str) and re.match(r"(?i)\s*(<!doctype|<html|\{|\[\s*[{\"\[])", body):
            raise BotError("the reply is a web page or broken JSON; check the URL's path")
        for each in [path] if path else ["", *_USUAL_TEXTS, *(f"{x}.text" for x in _USUAL_TEXTS)]:
            found = pick(body, each)
            if found is not None and all(isinstance(part, str) for part in found):
                return _joined(found)
        if buttons or not body:
            return ""
        keys = list(
            dict.fromkeys(k for x in pick(body, "") or () if isinstance(x, dict) for k in x)
        )
        lacks = f"no text at {path!r}" if path else "no `text`"
        remedy = "in a settings file, give `reply: {text: PATH}`"
        raise BotError(f"the reply has {lacks}, only {', '.join(keys)[:200] or 'data'}; {remedy}")

    def _effects(self, body: Any) -> list[Effect] | None:
        bot = self._bot
        if not bot.effects_url:
            found = pick(body, bot.paths["effects"])
            return None if found is None and not bot.has_hook else read_effects(found or [])
        listed = bot.server.ask(self._client, self._address(bot.effects_url)).body
        every = read_effects(listed.get("effects") if isinstance(listed, dict) else listed)
        new, self._reported = every[self._reported :], len(every)
        return new


def _filled(template: str, parts: Mapping[str, Any]) -> Any:
    if whole := _PLACE.fullmatch(template):
        return parts[whole[1]]
    return _PLACE.sub(lambda found: str(parts[found[1]]), template)


def _rasa_text(body: Any, path: str) -> str:
    if not isinstance(body, list):
        raise BotError("the reply is not Rasa's list of messages; for another bot, use http:URL")
    texts = pick(body, path) or pick(body, "custom.text") or ()
    shows = [kind for kind in ("image", "attachment") if pick(body, kind)]
    return _joined([str(text) for text in texts]) or " ".join(f"[{kind}]" for kind in shows)


def _joined(texts: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, texts)))


def pick(node: Any, path: str) -> list[Any] | None:
    """All that stands at a dotted path, or None if there is no such place. Lists are opened.

    >>> body = {"out": [{"text": "a"}, {"image": "b"}, {"text": ["c", None]}]}
    >>> pick(body, "out.text"), pick(body, "out[-1].text"), pick(body, "text")
    (['a', 'c'], ['c'], None)
    """
    return _walk(node, re.findall(r"[^.\[\]*$]+", path))


def _walk(node: Any, keys: list[str]) -> list[Any] | None:
    if isinstance(node, list):
        if keys and re.fullmatch(r"-?[0-9]+", keys[0]):
            index = int(keys[0])
            return _walk(node[index], keys[1:]) if -len(node) <= index < len(node) else []
        found = [each for item in node if (each := _walk(item, keys)) is not None]
        return [x for each in found for x in each] if found or not (node or keys) else None
    if not keys:
        return [] if node is None else [node]
    return _walk(node[keys[0]], keys[1:]) if isinstance(node, dict) and keys[0] in node else None
