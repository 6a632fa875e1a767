"""What every kind of task shares: one open task for each rater, and an answer that counts once."""

import hashlib
from collections.abc import Iterable, Mapping
from threading import Lock
from time import time
from typing import Any, ClassVar, Generic

import msgspec

from duologue.domain.dialogues import Dialogue
from duologue.errors import InputError
from duologue.web.studio.store import Rater, Store, T, Task

MAX_TEXT = 2000
"""Characters in anything that a rater types."""
_HELD_SECONDS = 1800

Form = Mapping[str, str]


class Activity(Generic[T]):
    name: ClassVar[str]
    """In addresses, and of its template."""
    title: ClassVar[str]
    summary: ClassVar[str]
    kind: type[T]

    def __init__(self, store: Store, each: int) -> None:
        self.store, self.each, self._lock = store, each, Lock()

    def propose(self, rater: Rater) -> T | None:
        """The rater's next task, if there is one for them."""
        raise NotImplementedError

    def accept(self, task: Task[T], form: Form) -> T:
        """The task's item with the answer in it. InputError says what the rater must mend."""
        raise NotImplementedError

    def show(self, task: Task[T]) -> dict[str, Any]:
        """What the template needs besides the task."""
        return {}

    def is_current(self, item: T) -> bool:
        """Whether it can still be done, as the study may have changed since it was given."""
        return True

    def done(self, rater: Rater) -> int:
        return len(self.store.answers(self.kind, rater))

    def open_task(self, rater: Rater) -> Task[T] | None:
        task = next((x for x in self.store.tasks(self.kind, rater) if not x.answered), None)
        if task and not self.is_current(task.item):
            self.store.drop(task)
            return None
        return task

    def next_task(self, rater: Rater) -> Task[T] | None:
        if (task := self.open_task(rater)) or self.done(rater) >= self.each:
            return task
        with self._lock:
            item = self.propose(rater)
            return self.store.assign(rater, item) if item else None

    def answer(self, task: Task[T], form: Form) -> None:
        self.store.update(task, self.accept(task, form), answered=True)

    def taken(self) -> list[Task[T]]:
        """The tasks that need no other rater. One that is left open for long is offered again."""
        since, tasks = time() - _HELD_SECONDS, self.store.tasks(self.kind)
        return [x for x in tasks if (x.answered or x.opened > since) and not x.rater.withdrawn]


def chosen(form: Form, name: str, options: Iterable[str], missing: str) -> str:
    if form.get(name) not in list(options):
        raise InputError(missing)
    return form[name]


def typed(form: Form, name: str, missing: str = "") -> str:
    text = form.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > MAX_TEXT:
        raise InputError(f"That is over {MAX_TEXT:,} characters; please shorten it.")
    if missing and not text:
        raise InputError(missing)
    return text


def fingerprint(dialogue: Dialogue) -> str:
    """Ids repeat from one file to the next."""
    return hashlib.sha256(msgspec.json.encode(dialogue.turns)).hexdigest()[:10]
