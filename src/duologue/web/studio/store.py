"""Raters and their tasks, in SQLite. Every change is committed before it is seen in memory."""

import logging
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from time import time
from typing import Any, Generic, TypeVar

import msgspec

from duologue.errors import InputError, check_format
from duologue.web.studio.records import AnyItem, Item

FORMAT = 1
_APPLICATION = int.from_bytes(b"Duol")
_SCHEMA = f"""
BEGIN;
CREATE TABLE raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, token TEXT NOT NULL UNIQUE,
    scripted INTEGER NOT NULL, withdrawn INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rater INTEGER NOT NULL REFERENCES raters,
    item TEXT NOT NULL, opened REAL NOT NULL, answered REAL
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_DISK_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)

T = TypeVar("T", bound=Item)


class UnsavedError(InputError):
    """The store is as it was. Raters may read this message; the cause is in the log."""


@dataclass(eq=False)
class Rater:
    id: int
    name: str
    token: str
    scripted: bool
    """A program that tests the study, whose answers are marked wherever they go."""
    withdrawn: bool = False
    lock: Lock = field(default_factory=Lock)
    """Held through each of the rater's requests, so that a double submit comes second."""


@dataclass(eq=False)
class Task(Generic[T]):
    id: int
    rater: Rater
    item: T
    opened: float
    answered: float | None = None


class Store:
    """With no path it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._lock = path, Lock()
        self.raters: dict[str, Rater] = {}
        """By token."""
        self._tasks: defaultdict[tuple[type, Rater | None], list[Task[Any]]] = defaultdict(list)
        if path and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)  # it holds the raters' links
        try:
            self._db = sqlite3.connect(
                path or ":memory:", isolation_level=None, check_same_thread=False
            )
            self._prepare()
            self._load()
        except (sqlite3.DatabaseError, msgspec.DecodeError, InputError) as error:
            raise InputError(self._explained(error)) from None

    def _explained(self, error: Exception) -> str:
        is_disk = getattr(error, "sqlite_errorcode", 0) & 0xFF in _DISK_FAULTS
        remedy = "free some space on its disk" if is_disk else "name another --store"
        return f"cannot use {self.path}: {error}; {remedy}"

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.OperationalError as error:
                with suppress(OSError):  # the log may be on the same disk
                    logging.getLogger("duologue").warning("%s", self._explained(error))
                raise UnsavedError("That could not be saved; please try again soon.") from None

    def _prepare(self) -> None:
        if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            self._db.executescript(_SCHEMA)
        if self._db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            raise sqlite3.DatabaseError("it is not a studio's")
        check_format(self._db.execute("PRAGMA user_version").fetchone()[0], FORMAT)
        # A commit then outlives the process without waiting for the disk.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def _load(self) -> None:
        decode, query = msgspec.json.Decoder(AnyItem).decode, self._db.execute
        tasks = query("SELECT id, rater, item, opened, answered FROM tasks").fetchall()
        rows = query("SELECT id, name, token, scripted, withdrawn FROM raters")
        raters = {x[0]: Rater(x[0], x[1], x[2], bool(x[3]), bool(x[4])) for x in rows}
        self.raters = {rater.token: rater for rater in raters.values()}
        for id, rater, item, *times in tasks:
            self._list(Task(id, raters[rater], decode(item), *times))

    def _list(self, task: Task[Any]) -> None:
        for rater in (None, task.rater):
            self._tasks[type(task.item), rater].append(task)

    def invite(self, names: Sequence[str], scripted: bool = False) -> list[Rater]:
        """A name that already has a link keeps it, and gets no second one."""
        sql = "INSERT INTO raters (name, token, scripted) VALUES (?, ?, ?)"
        with self._changing():
            known = {rater.name: rater for rater in self.raters.values()}
            with self._db:  # all of them or none
                self._db.execute("BEGIN")
                for name in names:
                    if name not in known:
                        row = name, secrets.token_urlsafe(24), scripted
                        known[name] = Rater(self._db.execute(sql, row).lastrowid or 0, *row)
            self.raters = {rater.token: rater for rater in known.values()}
        return [known[name] for name in names]

    def withdraw(self, rater: Rater, withdrawn: bool) -> None:
        with self._changing():
            self._db.execute("UPDATE raters SET withdrawn = ? WHERE id = ?", (withdrawn, rater.id))
            rater.withdrawn = withdrawn

    def tasks(self, kind: type[T], rater: Rater | None = None) -> list[Task[T]]:
        """Oldest first, open or answered."""
        return self._tasks[kind, rater][:]

    def answers(self, kind: type[T], rater: Rater | None = None) -> list[Task[T]]:
        """Those of a rater who has been withdrawn count nowhere, so they must be asked for."""
        tasks = (task for task in self.tasks(kind, rater) if task.answered)
        return [task for task in tasks if rater or not task.rater.withdrawn]

    def assign(self, rater: Rater, item: T) -> Task[T]:
        sql, now = "INSERT INTO tasks (rater, item, opened) VALUES (?, ?, ?)", time()
        with self._changing():
            id = self._db.execute(sql, (rater.id, _json(item), now)).lastrowid
            self._list(task := Task(id or 0, rater, item, now))
        return task

    def update(self, task: Task[T], item: T, answered: bool = False) -> None:
        """An answer is final."""
        sql = "UPDATE tasks SET item = ?, answered = ? WHERE id = ? AND answered IS NULL"
        when = time() if answered else None
        with self._changing():
            self._db.execute(sql, (_json(item), when, task.id))
            task.item, task.answered = item, when

    def drop(self, task: Task[Any]) -> None:
        """Take back a task that is still open."""
        with self._changing():
            self._db.execute("DELETE FROM tasks WHERE id = ? AND answered IS NULL", (task.id,))
            for rater in (None, task.rater):
                self._tasks[type(task.item), rater].remove(task)

    def close(self) -> None:
        with self._lock:
            self._db.close()


def _json(item: Item) -> str:
    return msgspec.json.encode(item).decode()
