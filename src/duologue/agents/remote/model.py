"""A language model on an OpenAI-compatible server, with tools that the domain's tables back."""

import re
from typing import Any

import msgspec

from duologue.agents.remote.conversation import BotError, Manners, Reply, Tools
from duologue.agents.remote.settings import Settings
from duologue.agents.remote.tools import Toolbox
from duologue.agents.remote.transport import Server
from duologue.domain.schema import Domain
from duologue.domain.text_files import check_size, read_text
from duologue.domain.values import yes_or_no
from duologue.language.models import parse_endpoint

MAX_CALLS = 8
"""In one turn, after which the model has to speak."""
_THOUGHTS = re.compile(r"(?s)^.*</think>|<think>.*")


class _Function(msgspec.Struct):
    name: str = ""
    arguments: Any = ""


class _Call(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [{"text": self.content}]
        said = "".join(str(part.get("text") or "") for part in parts)
        return _THOUGHTS.sub("", said).strip() or self.refusal or ""


class ModelBot:
    is_remote = True

    def __init__(self, address: str, domain: Domain | None) -> None:
        settings = Settings(address, ("model", "prompt", "prompt_file", "tools"), Manners(16, 120))
        if settings.file:
            if not (model := settings.get("model", str, "")):
                raise settings.fault("model", "name the model, as `model: NAME`")
            url = settings.filled("url", settings.get("url", str, ""))
            address = f"{model}@{url}" if url else model
        endpoint = parse_endpoint(f"openai:{address}")
        base = endpoint.url.removesuffix("/chat/completions")
        self.server = Server(settings, base, endpoint.key_variable, stateless=True)
        self.url = f"{base}/chat/completions"
        self.name = f"openai:{settings.file or f'{endpoint.model}@{self.server.shown}'}"
        self.version, self.manners = settings.version, settings.manners
        if not (with_tools := yes_or_no(settings.get("tools", str, "yes"))):
            raise settings.fault("tools", "tools must be yes or no")
        self.toolbox = Toolbox(domain if with_tools == "yes" else None)
        self.uses_tools = bool(self.toolbox.schemas)
        if not isinstance(extra := settings.request({}), dict):
            raise settings.fault("request", "request must be `name: value` lines")
        self.request = extra | {"model": endpoint.model}
        usual = self.toolbox.instructions
        self.prompt: str = settings.get("prompt", str, usual)
        if settings.file and (name := settings.get("prompt_file", str, "")):
            check_size(file := settings.file.parent / name, 1)
            self.prompt = read_text(file).text

    def open(self) -> "_Conversation":
        return _Conversation(self)


class _Conversation:
    def __init__(self, bot: ModelBot) -> None:
        self._bot, self._client = bot, bot.server.client()
        self._messages: list[dict[str, Any]] = []
        if bot.prompt:
            self._messages.append({"role": "system", "content": bot.prompt})

    def send(self, text: str, tools: Tools | None = None) -> Reply:
        self._messages.append({"role": "user", "content": text})
        seconds, made = 0.0, 0
        offer = {"tools": self._bot.toolbox.schemas} if tools and self._bot.uses_tools else {}
        while True:
            spent = made >= MAX_CALLS
            message, took = self._complete(offer | {"tool_choice": "none"} if spent else offer)
            seconds += took
            if not (tools and offer and message.tool_calls):  # `finish_reason` cannot be trusted
                self._messages.append({"role": "assistant", "content": message.text})
                return Reply(message.text, seconds=seconds)
            if spent:
                raise BotError(f"the model made {MAX_CALLS} calls in a turn, and would not stop")
            calls = message.tool_calls[: MAX_CALLS - made]
            self._answer(message, calls, tools)
            made += len(calls)

    def close(self) -> None:
        self._client.close()

    def _complete(self, options: dict[str, Any]) -> tuple[_Message, float]:
        bot = self._bot
        request = bot.request | options | {"messages": self._messages}
        body, seconds = bot.server.ask(self._client, bot.url, request)
        try:
            return msgspec.convert(body["choices"][0]["message"], _Message), seconds
        except (LookupError, TypeError, msgspec.ValidationError):
            raise BotError(f"the reply is no chat completion: {str(body)[:200]}") from None

    def _answer(self, message: _Message, calls: list[_Call], tools: Tools) -> None:
        """Each call must be followed at once by its result."""
        echoes, results = [], []
        for number, call in enumerate(calls):
            name, arguments = call.function.name, call.function.arguments
            key = call.id or f"call_{len(self._messages)}_{number}"
            result = self._bot.toolbox.call(tools, name, arguments)
            function = {"name": name, "arguments": _as_json(arguments)}
            echoes.append({"id": key, "type": "function", "function": function})
            results.append({"role": "tool", "tool_call_id": key, "content": result})
        echo = {"role": "assistant", "content": message.text, "tool_calls": echoes}
        self._messages += [echo, *results]


def _as_json(arguments: Any) -> str:
    """Some servers refuse a history that holds their own model's broken arguments."""
    try:
        given = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
    except (msgspec.DecodeError, RecursionError):
        given = {}
    return msgspec.json.encode(given if isinstance(given, dict) else {}).decode()
