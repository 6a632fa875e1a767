"""Clients of the two servers. Each yields when a reply has come."""

import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

from duologue.errors import InputError

Visit = Callable[[str, Path], Iterator[str]]
"""From a server's address, and the folder of inputs."""
_TIMEOUT = 120
_DIALOGUES_READ = 20


def talk(address: str, folder: Path) -> Iterator[str]:
    with closing(_connection(address)) as connection:
        for line in (folder / "said.txt").read_text(encoding="utf-8").splitlines():
            yield _ask(connection, "/webhooks/rest/webhook", json.dumps({"message": line}))


def browse(address: str, folder: Path) -> Iterator[str]:
    """The home page, and then by turns a file's list and one of its dialogues."""
    with closing(_connection(address)) as connection:
        yield (home := _ask(connection, "/"))
        file = re.findall(r'href="(/files/[^"/?]+)"', home)[0]
        for number in range(_DIALOGUES_READ):
            yield _ask(connection, f"{file}?start={number}")
            yield _ask(connection, f"{file}/{number}")


def first_reply(start: Callable[[Callable[[str], None]], object], visit: Visit) -> None:
    """`start` serves for as long as this process lasts, and tells its argument the address."""
    address = Future[str]()

    def serve() -> None:
        try:
            start(address.set_result)
        except Exception as error:
            address.set_exception(error)

    Thread(target=serve, daemon=True).start()
    next(visit(address.result(), Path.cwd()))


def _connection(address: str) -> HTTPConnection:
    return HTTPConnection(urlsplit(address).netloc, timeout=_TIMEOUT)


def _ask(connection: HTTPConnection, path: str, body: str | None = None) -> str:
    headers = {"Content-Type": "application/json"} if body else {}
    connection.request("POST" if body else "GET", path, body and body.encode(), headers)
    reply = connection.getresponse()
    if reply.status != 200:
        raise InputError(f"a measurement failed: {path} answered with status {reply.status}")
    return reply.read().decode()
