"""Listening on a port, and the guards that every server of ours has."""

import ipaddress
import re
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from duologue.errors import InputError

LOOPBACK = "127.0.0.1"
MAX_BODY = 1 << 16
"""Bytes in a request."""
EVERYWHERE = ("0.0.0.0", "::")
_LOCAL_NAMES = ("localhost", LOOPBACK, "::1")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guarded_app(host: str, names: tuple[str, ...] = ()) -> FastAPI:
    """It answers only to its own `names` and address, so that a web page cannot rebind to it.

    Where it listens on every address and is given no name, it cannot know its own.
    """
    app = FastAPI(openapi_url=None)
    own = {name.lower() for name in (*_LOCAL_NAMES, host, *names)}
    app.add_middleware(_RequestGuard, names=own if names or host not in EVERYWHERE else None)
    return app


class _RequestGuard:
    """Refuses a foreign Host, a write from another site's page, and a body over the limit."""

    def __init__(self, app: ASGIApp, names: set[str] | None) -> None:
        self.app, self.names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        name = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()
        if self.names and name not in self.names and name != scope["server"][0]:
            return PlainTextResponse("This server does not answer to that name.", 400)
        return None if scope["method"] in ("GET", "HEAD") else _write_refusal(headers)


def _write_refusal(headers: Headers) -> PlainTextResponse | None:
    if site := headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:  # browsers send that header only to HTTPS and loopback
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != headers.get(
            "host"
        )
    if foreign:
        return PlainTextResponse("A request from another site is refused.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("Send a Content-Length.", 411)
    if int(headers.get("content-length", 0)) > MAX_BODY:
        return PlainTextResponse(f"A request holds at most {MAX_BODY:,} bytes.", 413)
    return None


def listen(app: FastAPI, host: str, port: int, ready: Callable[[str], None] | None = None) -> None:
    """Serve until Ctrl-C. `ready` is told the address; port 0 picks a free one."""
    if not 0 <= port < 1 << 16:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    six = ":" in host
    try:
        bound = socket.create_server(
            (host, port), family=socket.AF_INET6 if six else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise InputError(
            f"cannot listen on {host}:{port}: {cause}; choose another --port or --host"
        ) from None
    with bound:
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply waits 40 ms
        if ready:
            ready(f"http://{f'[{host}]' if six else host}:{bound.getsockname()[1]}")
        # No access log: a rater's link is a secret.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([bound])
