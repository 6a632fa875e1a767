"""Starting the studio."""

import gc
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from duologue.errors import InputError, UnreachableError, explained
from duologue.files import PathLike, checked_path
from duologue.web.listening import EVERYWHERE, LOOPBACK, guarded_app, is_loopback, listen
from duologue.web.studio.access import STATIC, Access
from duologue.web.studio.exports import ExportedAnswers, export_answers
from duologue.web.studio.pages import environment, found, problem
from duologue.web.studio.routes import chatting, exploring, raters, results
from duologue.web.studio.store import Store, UnsavedError
from duologue.web.studio.study import Study, read_study
from duologue.web.studio.workshop import Workshop

PORT = 8400
_ASSETS = {"studio.css": "text/css", "studio.js": "text/javascript"}


def studio(
    study: PathLike | None = None,
    *,
    domain: PathLike | None = None,
    systems: PathLike | Sequence[PathLike] = (),
    learn: PathLike | None = None,
    store: PathLike | None = None,
    export: PathLike | None = None,
    host: str = LOOPBACK,
    port: int = PORT,
    url: str | None = None,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
    ready: Callable[[str], None] | None = None,
) -> ExportedAnswers | None:
    """Serve what lies below the current folder until Ctrl-C. `ready` is told the owner's link.

    `domain`, `systems` and `learn` stand in for a study file, or change it. `url` is the address
    that raters reach it at. With `export`, it writes the answers to that folder and serves nothing.
    """
    path = checked_path(store or (Path(study).with_suffix(".sqlite") if study else "studio.sqlite"))
    if export:
        if not path.is_file():
            raise InputError(f"{path} does not exist; name the study file, or its --store")
        with closing(Store(path)) as answers:
            return export_answers(answers, Path(export), force)
    plan = read_study(study) if study else Study()
    named = [systems] if isinstance(systems, str | os.PathLike) else systems
    plan.domain = str(domain) if domain else plan.domain
    plan.systems = [*map(str, named)] if named else plan.systems
    plan.trials.learn.out = str(learn or plan.trials.learn.out)
    names = _names(host, url)
    options = {"reader": reader and str(reader), "writer": writer, "seed": seed}
    is_kept = study or store or plan.systems or learn or path.exists()
    with ExitStack() as stack:
        answers = stack.enter_context(closing(Store(path if is_kept else None)))
        shop = Workshop(plan, answers, options | {"threads": threads, "device": device})
        stack.callback(shop.close)
        token, private = secrets.token_urlsafe(24), is_loopback(host) and not url
        app = guarded_app(host, names)

        def announce(address: str) -> None:
            if host in EVERYWHERE:
                address = f"http://{socket.gethostname()}:{urlsplit(address).port}"
            app.state.address = (url or address).rstrip("/")
            if ready:
                ready(app.state.address + ("/" if private else f"/?token={token}"))

        _furnish(app, shop)
        app.router.add_event_handler("shutdown", stack.close)  # SIGTERM never gets past `listen`
        app.add_middleware(Access, token=token, private=private)
        gc.freeze()  # or a collection goes through all that was loaded, while raters wait
        stack.callback(gc.unfreeze)
        listen(app, host, port, announce)
    return None


def _names(host: str, url: str | None) -> tuple[str, ...]:
    own = (socket.gethostname(),) if host in EVERYWHERE else ()
    if not url:
        return own
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise InputError("--url is a site's address with no path, such as https://study.example")
    return (*own, parts.hostname)


def _furnish(app: FastAPI, shop: Workshop) -> None:
    for name in environment().list_templates(["html"]):
        environment().get_template(name)  # or a crowd's first requests would each compile it
    for module in (raters, exploring, chatting, results):
        module.add_routes(app, shop)

    @app.get(STATIC + "{name}")
    async def asset(name: str) -> Response:
        kind = found(_ASSETS.get(name))
        return Response(_asset(name), media_type=kind, headers={"cache-control": "max-age=600"})

    async def explain(request: Request, error: Any) -> Response:
        if isinstance(error, HTTPException):
            missing = "There is nothing at this address. Check that the link is whole."
            return problem(error.status_code, missing if error.status_code == 404 else error.detail)
        if isinstance(error, RequestValidationError):
            return problem(400, "A part of this address is not valid.")
        if isinstance(error, UnreachableError):
            return problem(502, str(error))
        if isinstance(error, OSError):  # such as a full disk under a download
            return problem(503, explained(error))
        return problem(503 if isinstance(error, UnsavedError) else 400, str(error))

    for kind in (HTTPException, RequestValidationError, InputError, OSError):
        app.add_exception_handler(kind, explain)


@cache
def _asset(name: str) -> str:
    return environment().get_template(name).render()
