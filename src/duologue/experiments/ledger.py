"""Doing each of a sweep's tasks once, however often the sweep is begun."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from duologue.errors import InputError
from duologue.experiments.jobs import Outcome, Train
from duologue.experiments.parcels import Parcel
from duologue.files import atomic_file, atomic_folder

RECEIPTS = "tasks"

Execute = Callable[[list[Parcel]], Generator[tuple[Any, Outcome], None, None]]
Progress = Callable[[str, float], None]


class Ledger:
    """A task's receipt is named by a hash of all that it reads, and is written last."""

    def __init__(self, out: Path, execute: Execute, force: bool, progress: Progress | None) -> None:
        self._receipts, self._execute = out / RECEIPTS, execute
        self._force, self._progress = force, progress
        self.done = self.reused = 0

    def complete(self, what: str, parcels: Iterable[Parcel]) -> dict[str, Outcome]:
        outcomes, waiting, receipts = {}, [], {}
        for parcel in parcels:
            receipt = receipts[parcel.name] = self._receipt(parcel)
            if self._is_done(parcel, receipt):
                outcomes[parcel.name] = msgspec.json.decode(receipt.read_bytes(), type=Outcome)
            else:
                waiting.append(parcel)
        self.reused, total = self.reused + len(outcomes), len(outcomes) + len(waiting)
        self._receipts.mkdir(parents=True, exist_ok=True)
        with closing(self._execute(waiting)) as finished:
            for parcel, outcome in finished:
                self._store(parcel, outcome, receipts[parcel.name])
                outcomes[parcel.name], self.done = outcome, self.done + 1
                if self._progress:
                    self._progress(f"{len(outcomes)} of {total} {what}", len(outcomes) / total)
        return outcomes

    def _receipt(self, parcel: Parcel) -> Path:
        if isinstance(parcel.job, Train):  # it comes and goes with its run
            return Path(parcel.job.out, f"task-{parcel.digest()[:16]}.json")
        return self._receipts / f"{parcel.digest()}.json"

    def _is_done(self, parcel: Parcel, receipt: Path) -> bool:
        if receipt.is_file():
            return True
        if isinstance(parcel.job, Train) and receipt.parent.exists() and not self._force:
            raise InputError(
                f"{receipt.parent} was trained for another sweep; choose another --out, or pass "
                "--force to train again the runs that differ"
            )
        return False

    def _store(self, parcel: Parcel, outcome: Outcome, receipt: Path) -> None:
        files, outcome.files = outcome.files, {}
        if not isinstance(parcel.job, Train):
            with atomic_file(receipt) as scratch:
                scratch.write_bytes(msgspec.json.encode(outcome))
            return
        for outdated in receipt.parent.glob("task-*.json"):
            outdated.unlink()
        with atomic_folder(receipt.parent) as scratch:
            for name, content in (files | {receipt.name: msgspec.json.encode(outcome)}).items():
                (scratch / Path(name).name).write_bytes(content)
