"""Requests to a bot's server: limits, retries, and what each failure means."""

import json
import logging
import random
import re
import socket
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from time import monotonic, sleep, time
from typing import Any, NamedTuple
from weakref import WeakSet

import httpx

from duologue.agents.remote.conversation import BotError, NoAnswerError, too_slow, whole
from duologue.agents.remote.settings import Settings
from duologue.domain.values import tidy
from duologue.errors import UnreachableError

MAX_BYTES = 1 << 20
MAX_DEPTH = 64
MAX_WAIT = 120.0
"""Seconds between the tries of one request, in all."""
_TRIES, _TRIES_WHEN_BUSY = 3, 8
_SERVERS: "WeakSet[Server]" = WeakSet()

# httpx logs each URL, which may hold a key.
logging.getLogger("httpx").addFilter(
    lambda record: all(s.hide(line := record.getMessage()) == line for s in list(_SERVERS))
)


class Answer(NamedTuple):
    body: Any
    """JSON, or else text."""
    seconds: float


class Server:
    """A `stateless` one keeps no conversation, so a request can safely be sent to it twice."""

    def __init__(
        self, settings: Settings, url: str, key_variable: str, *, stateless: bool = False
    ) -> None:
        self._settings, self._key_variable, self._stateless = settings, key_variable, stateless
        self.hide: Callable[[str], str] = settings.secrets.hide
        self.url, self.shown = self.address("url", url)
        self._headers = {"Accept-Encoding": "identity"} | settings.headers(key_variable)
        self._trust = httpx.create_ssl_context()  # slow to make, so conversations share it
        _SERVERS.add(self)

    def address(self, key: str, typed: str) -> tuple[str, str]:
        """A URL to send to, and one that is safe to show."""
        secrets, url = self._settings.secrets, self._settings.filled(key, typed)
        try:
            parts = httpx.URL(url)
            sound = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 65536
        except httpx.InvalidURL:
            sound = False
        if not sound:
            example = "http://localhost:5005, or name a .yaml file that has a `url`"
            raise self._settings.fault(key, f"the bot needs a whole URL; write one like {example}")
        for name, value in parts.params.multi_items():
            secrets.consider(name, value)
        if parts.userinfo:
            secrets.add(parts.password or parts.username)
            secrets.add(parts.userinfo.decode())
            secrets.add(b64encode(f"{parts.username}:{parts.password}".encode()).decode())
        return url, self.hide(re.sub(r"(?<=//)[^/?#]*@|[?#].*", "", typed))

    def client(self) -> httpx.Client:
        """Each conversation has its own, so that none sees another's cookies."""
        timeout = self._settings.manners.timeout
        limits = httpx.Timeout(timeout, connect=min(timeout, 5))
        return httpx.Client(headers=self._headers, verify=self._trust, timeout=limits)

    def ask(self, client: httpx.Client, url: str, body: Any = None) -> Answer:
        """POST the body, or GET. A turn that the bot may have acted on is never sent again."""
        repeatable, waited = self._stateless or body is None, 0.0
        for tries in count(1):
            started, wait, most = monotonic(), None, _TRIES
            try:
                response, text = self._fetch(client, url, body)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                remedy = "start the bot, or check the URL"
                cause = f"cannot reach {self.shown} ({self._quote(error)}); {remedy}"
                failure: Exception = UnreachableError(cause)
            except httpx.TimeoutException:
                raise too_slow(self._settings.manners.timeout) from None
            except httpx.HTTPError as error:
                failure = NoAnswerError(f"the connection broke ({self._quote(error)})")
                most = _TRIES if repeatable else 1
            else:
                if response.is_success:
                    return Answer(_parsed(text), monotonic() - started)
                failure, wait = self._failure(response, text), asked_wait(response.headers)
                most = _tries(response, failure, repeatable, wait)
            if wait is None:
                wait = min(0.25 * 2**tries, 8) * random.uniform(0.75, 1)
            if tries >= most or (waited := waited + wait) > MAX_WAIT:
                break
            sleep(wait)
        raise failure

    def _fetch(self, client: httpx.Client, url: str, body: Any) -> tuple[httpx.Response, str]:
        deadline, content = monotonic() + self._settings.manners.timeout, bytearray()
        method, extras = "GET" if body is None else "POST", {"trace": _OnePacket()}
        with client.stream(method, url, json=body, extensions=extras) as response:
            for piece in response.iter_bytes():
                content += piece
                if len(content) > MAX_BYTES:
                    raise BotError(f"a reply is over the limit of {MAX_BYTES >> 20} MB")
                if monotonic() > deadline:
                    raise httpx.ReadTimeout("")
        text = content.decode(response.encoding or "utf-8", "replace")
        return response, self.hide(text.removeprefix("\ufeff"))

    def _failure(self, response: httpx.Response, text: str) -> Exception:
        status = response.status_code
        said = f"{self.shown} answered {status} ({self._quote(text or response.reason_phrase)})"
        if status in (401, 403):
            return UnreachableError(f"{said}; put its key in {self._key_variable}")
        if status in (404, 405) or response.is_redirect:
            what = (
                "the model's name and the /v1 in the URL" if self._stateless else "the URL's path"
            )
            return UnreachableError(f"{said}; check {what}")
        if status == 402 or "insufficient_quota" in text:
            return UnreachableError(f"{said}; its account has run out of credit")
        if status == 429:
            return NoAnswerError(f"{said}; lower --concurrency")
        return (NoAnswerError if status in (502, 503, 504) else BotError)(said)

    def _quote(self, said: object) -> str:
        words = tidy(self.hide(str(said))) or type(said).__name__
        return words if len(words) <= 200 else f"{words[:200]}..."


class _OnePacket:
    """Holds a new connection's headers back until its body follows.

    A Linux server with a short queue of connections, such as Python's own, can drop the first of
    two packets and then reset the connection, which would cost the dialogue.
    """

    _socket: Any = None

    def __call__(self, event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete" and hasattr(socket, "TCP_CORK"):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event == "connection.start_tls.started":  # the handshake has shown it is accepted
            self._socket = None
        elif self._socket and event.endswith(("request_headers.started", "request_body.complete")):
            with suppress(OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, "headers" in event)


def _tries(
    response: httpx.Response, failure: Exception, repeatable: bool, wait: float | None
) -> int:
    status = response.status_code
    if isinstance(failure, UnreachableError) or response.headers.get("x-should-retry") == "false":
        return 1
    if status == 429 or (status == 503 and wait is not None):  # it turned the request away
        return _TRIES_WHEN_BUSY
    return _TRIES if repeatable and (status >= 500 or status in (408, 409)) else 1


def asked_wait(headers: httpx.Headers) -> float | None:
    """The seconds that a server asks for.

    >>> [asked_wait(httpx.Headers({"Retry-After": x})) for x in ("1.5", "soon", "1 Jan 2001 0:00")]
    [1.5, None, 0.0]
    """
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time(), 0.0)
    except (ValueError, OverflowError):
        return None


def _parsed(text: str) -> Any:
    try:
        body = json.loads(text) if text.lstrip().startswith(("{", "[", '"')) else text
    except (ValueError, RecursionError):
        return text
    return _sound(body, MAX_DEPTH)


def _sound(node: Any, levels: int) -> Any:
    """With whole texts, and shallow enough for whatever walks it next."""
    if levels < 0:
        raise BotError(f"a reply is nested over the limit of {MAX_DEPTH} levels")
    if isinstance(node, dict):
        return {whole(key): _sound(value, levels - 1) for key, value in node.items()}
    if isinstance(node, list):
        return [_sound(item, levels - 1) for item in node]
    return whole(node) if isinstance(node, str) else node
