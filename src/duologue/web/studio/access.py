"""Who may see what: a rater's link opens their tasks, and the owner's token all the rest."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from duologue.web.studio.pages import problem

RATERS, STATIC = "/r/", "/static/"
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Access:
    """Every address is the owner's unless it is listed here, so a new page starts closed."""

    def __init__(self, app: ASGIApp, token: str, private: bool) -> None:
        """`private` says that only this machine can reach it, so that no token is needed."""
        self.app, self._token, self._private = app, token, private
        self._cookie = f"duologue-{secrets.token_hex(4)}"  # a host's ports share their cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        is_owners = scope["type"] == "http" and not scope["path"].startswith((RATERS, STATIC))
        answer = self._challenge(Request(scope)) if is_owners else None
        await (answer or self.app)(scope, receive, send_guarded)

    def _challenge(self, request: Request) -> Response | None:
        if self._is_token(request.query_params.get("token", "")):
            entered = RedirectResponse("/", 303)
            entered.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return entered
        is_local = self._private and not any(name in request.headers for name in _PROXY_HEADERS)
        if is_local or self._is_token(request.cookies.get(self._cookie, "")):
            return None
        return problem(403, "This page is the owner's. Open the link that the studio printed.")

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._token.encode())
