"""A system behind the shape of Rasa's REST channel."""

import logging
from collections import OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from duologue.agents.hosting import MAX_MESSAGE, Conversation, Host, buttons
from duologue.agents.hosting import host as make_host
from duologue.agents.registry import AgentSpec
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.errors import InputError, UnreachableError
from duologue.files import PathLike
from duologue.web.listening import LOOPBACK, guarded_app, is_loopback, listen

PORT = 5005
MAX_CONVERSATIONS = 1000
"""Past it, the one that has been quiet for longest is forgotten."""
_LOG = logging.getLogger("duologue")


class _Message(BaseModel, coerce_numbers_to_str=True):
    sender: Annotated[str, Field(max_length=256)] = "default"
    message: Annotated[str, Field(max_length=MAX_MESSAGE)]


def serve(
    system: AgentSpec = "rule",
    domain: PathLike | Domain | None = None,
    *,
    host: str = LOOPBACK,
    port: int = PORT,
    ready: Callable[[str], None] | None = None,
    **options: Any,
) -> None:
    """Serve until Ctrl-C. `ready` is told the address, and `options` are those of `chat`."""
    app = rest_channel(make_host(system, domain, **options), host)
    if not is_loopback(host):
        _LOG.warning("Anyone who can reach %s can talk to this system: it asks for no key.", host)
    listen(app, host, port, ready)


def rest_channel(system: Host, address: str = LOOPBACK) -> FastAPI:
    app, senders = guarded_app(address), _Senders(system)

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
        """Without the input, which may not be text."""
        faults = [{"loc": each["loc"], "msg": each["msg"]} for each in error.errors()]
        return JSONResponse({"detail": faults}, 422)

    @app.get("/")
    @app.get("/webhooks/rest/")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/webhooks/rest/webhook")
    def webhook(body: _Message) -> list[dict[str, Any]]:
        try:
            items = senders.answer(body.sender, body.message)
        except UnreachableError as error:
            raise HTTPException(502, str(error)) from None
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        return [{"recipient_id": body.sender, **item} for item in items]

    return app


def _items(dialogue: Dialogue) -> list[dict[str, Any]]:
    """The last reply, as Rasa's messages."""
    turn, choices = dialogue.turns[-1], [{"title": x, "payload": x} for x in buttons(dialogue)]
    words = {"text": turn.system.text} | ({"buttons": choices} if choices else {})
    items: list[dict[str, Any]] = [words] if turn.system.text or choices else []
    return items + [{"custom": {"effects": msgspec.to_builtins(turn.calls)}}] * bool(turn.calls)


class _Senders:
    """Each sender's conversation. One that has ended makes way for a new one."""

    def __init__(self, system: Host) -> None:
        self._system, self._lock = system, Lock()
        self._seats: OrderedDict[str, tuple[Lock, list[Conversation]]] = OrderedDict()

    def answer(self, sender: str, text: str) -> list[dict[str, Any]]:
        with self._lock:
            lock, held = self._seats.setdefault(sender, (Lock(), []))
            self._seats.move_to_end(sender)
            dropped = len(self._seats) > MAX_CONVERSATIONS and self._seats.popitem(last=False)[1]
        if dropped:
            with dropped[0]:
                _close(dropped[1])
        with lock:
            if text.strip() == "/restart":
                _close(held)
                return []
            if not held:
                held.append(self._system.open())
            try:
                held[0].say(text)
            except Exception:
                _close(held)
                raise
            if (dialogue := held[0].dialogue).ending:
                _close(held)
            if dialogue.error:
                _LOG.warning("%s", dialogue.error)
                raise HTTPException(500, "The system failed; the server's log says why.")
            return _items(dialogue)


def _close(held: list[Conversation]) -> None:
    if held:
        held.pop().close()
