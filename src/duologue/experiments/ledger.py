"""Doing each of a sweep's tasks once, however often the sweep is begun."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from duologue.errors import InputError, check_format
from duologue.experiments.jobs import Check, Outcome, Play, Train
from duologue.files import atomic_file, atomic_folder, recover
from duologue.workers.desk import unsealed
from duologue.workers.parcels import Parcel
from duologue.workers.pool import Pool

RECEIPTS = "tasks"

Job = Train | Play | Check
Progress = Callable[[str, float], None]


class Ledger:
    """A task's receipt is named by a hash of all that it reads, Duologue included."""

    def __init__(self, out: Path, pool: Pool, pack: Callable[[Job], Parcel], force: bool) -> None:
        self._receipts, self._pool, self._pack, self._force = out / RECEIPTS, pool, pack, force
        self.done = self.reused = 0

    def checked(self, check: Check, runs: int) -> Outcome:
        """Each worker that will have a run does it, so that they all load PyTorch at once."""
        parcel = self._pack(check)
        if not (receipt := self._receipt(check, parcel)).is_file():
            first, *_ = (self._pool.submit(parcel) for _ in range(min(self._pool.size, runs)))
            self._store(check, unsealed(self._pool.outcome(first), Outcome), receipt)
        return _read(receipt)

    def complete(
        self, needs: Mapping[Job, list[Job]], progress: Progress | None
    ) -> dict[Job, Outcome]:
        """A task is packed only when its turn comes, so the runs are never all in memory."""
        outcomes, receipts = dict[Job, Outcome](), dict[Job, Path]()
        for job in needs:
            if isinstance(job, Train):
                self._check_free(self._receipt(job, self._pack(job)))

        def begin(job: Job) -> Parcel | None:
            receipts[job] = self._receipt(job, parcel := self._pack(job))
            return None if receipts[job].is_file() else parcel

        work = left = sum(map(_weight, needs))
        for job, outcome in self._pool.as_finished(needs, begin):
            if outcome:
                self._store(job, unsealed(outcome, Outcome), receipts[job])
            outcomes[job] = _read(receipts.pop(job))
            self.done, self.reused = self.done + bool(outcome), self.reused + (not outcome)
            if progress:
                left -= _weight(job)
                progress(f"{len(outcomes)} of {len(needs)} tasks", 1 - left / work)
        return outcomes

    def _receipt(self, job: Job, parcel: Parcel) -> Path:
        if isinstance(job, Train):  # it comes and goes with its run
            return Path(job.out, f"task-{parcel.digest()[:16]}.json")
        return self._receipts / f"{parcel.digest()}.json"

    def _check_free(self, receipt: Path) -> None:
        recover(receipt.parent)
        if receipt.parent.exists() and not (receipt.is_file() or self._force):
            raise InputError(
                f"{receipt.parent} was trained for another sweep, or by another version of "
                "Duologue; choose another --out, or pass --force to train again those that differ"
            )

    def _store(self, job: Job, outcome: Outcome, receipt: Path) -> None:
        files, outcome.files = outcome.files, {}
        if not isinstance(job, Train):
            with atomic_file(receipt) as scratch:
                scratch.write_bytes(msgspec.json.encode(outcome))
            return
        with atomic_folder(receipt.parent, receipt.parent.glob("task-*.json")) as scratch:
            for name, content in (files | {receipt.name: msgspec.json.encode(outcome)}).items():
                (scratch / Path(name).name).write_bytes(content)


def _weight(job: Job) -> int:
    """Roughly, in time."""
    return 30 if isinstance(job, Train) else 1


def _read(receipt: Path) -> Outcome:
    try:
        fields = msgspec.json.decode(receipt.read_bytes(), type=dict[str, Any])
        check_format(fields.get("format", 1), Outcome().format)
        return msgspec.convert(fields, Outcome)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{receipt}: {error}; delete it to do that task again") from None
