"""Answers to requests: pages from the studio's templates and the report's macros, and files."""

import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse

from duologue.domain.problems import counted
from duologue.evaluate.report import charts, pages
from duologue.evaluate.report.transcripts import excerpt

T = TypeVar("T")


@cache
def environment() -> Environment:
    shared = pages.environment()
    assert shared.loader is not None
    loader = ChoiceLoader([PackageLoader("duologue.web.studio"), shared.loader])
    made = shared.overlay(loader=loader, auto_reload=False)
    made.filters = made.filters | {
        "abbreviated": charts.abbreviated,
        "counted": lambda n, noun: counted(noun, n),
        "excerpt": excerpt,
        "query": _query,
        "shell": lambda word: shlex.quote(str(word)),
    }
    return made


def _query(given: dict[str, Any], **changes: Any) -> str:
    return "?" + urlencode({name: x for name, x in (given | changes).items() if x})


def page(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    text = environment().get_template(f"{template}.html").render(context)
    return HTMLResponse(text.encode(errors="replace"), status)


def problem(status: int, message: str) -> HTMLResponse:
    return page("problem", status, message=message, code=status)


def see(address: str) -> RedirectResponse:
    """After a POST, so that a reload sends nothing again."""
    return RedirectResponse(address, 303)


def found(thing: T | None) -> T:
    if thing is None:
        raise HTTPException(404)
    return thing


def download(name: str, write: Callable[[Path], object]) -> FileResponse:
    """The name must be the server's own."""
    folder = TemporaryDirectory()
    write(path := Path(folder.name, name))
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {name: value for name, value in form.items() if isinstance(value, str)}


Fields = Annotated[dict[str, str], Depends(_fields)]
