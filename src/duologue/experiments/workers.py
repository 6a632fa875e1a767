"""Running jobs in parallel, each once the runs that it needs are trained.

Workers are fresh interpreters that run this module, so a caller's script needs no `__main__` guard.
A worker reads jobs from its standard input. When that closes, however its parent came to an end,
it takes it for a Ctrl-C: it saves its checkpoint and leaves.
"""

import logging
import os
import signal
import subprocess
import sys
from _thread import interrupt_main
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from logging.handlers import BufferingHandler
from queue import SimpleQueue
from threading import Lock, Thread

import msgspec

from duologue.errors import InputError
from duologue.experiments.jobs import Outcome, Play, Predict, Train
from duologue.experiments.parcels import Parcel
from duologue.experiments.study import Trial

Job = Train | Play | Predict | Trial | Parcel

RETRIES = 2
"""How often a job is tried again after its worker has died."""
_LOG = logging.getLogger("duologue")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class _Reply(msgspec.Struct):
    outcome: Outcome | str
    """Or why there is none."""
    warnings: list[str]


class _Worker:
    def __init__(self) -> None:
        self._dismissed, self._lock = False, Lock()
        self._start()

    def _start(self) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,  # a Ctrl-C must reach it once, not from the terminal too
        )
        assert process.stdin and process.stdout
        self._jobs, self._replies = process.stdin, process.stdout

    def do(self, job: Job) -> _Reply:
        for tries_left in range(RETRIES, -1, -1):
            with suppress(BrokenPipeError, ValueError):  # it has died, or been dismissed
                self._jobs.write(msgspec.json.encode(job) + b"\n")
                self._jobs.flush()
            if (line := self._replies.readline()).endswith(b"\n"):
                return msgspec.json.decode(line, type=_Reply)
            status = self._process.wait()
            with self._lock:
                if self._dismissed or status >= 0 or not tries_left:  # only a kill is bad luck
                    break
                self._close_jobs()
                self._replies.close()
                self._start()
        return _Reply(f"a worker ended with status {status}; the same command resumes", [])

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            self._close_jobs()

    def _close_jobs(self) -> None:
        with suppress(BrokenPipeError):
            self._jobs.close()

    def join(self) -> None:
        self._process.wait()
        self._replies.close()


def run_jobs(jobs: Iterable[Job], processes: int) -> Generator[tuple[Job, Outcome], None, None]:
    """As they finish. Of the jobs that are ready, the earliest goes first."""
    waiting, warned = list(jobs), set[str]()
    untrained = {job.out for job in waiting if isinstance(job, Train)}
    workers = [_Worker() for _ in range(min(processes, len(waiting)))]
    idle, busy = workers.copy(), dict[Future[_Reply], tuple[Job, _Worker]]()
    threads = ThreadPoolExecutor(processes)
    try:
        while waiting or busy:
            for job in [job for job in waiting if untrained.isdisjoint(job.agents)][: len(idle)]:
                waiting.remove(job)
                worker = idle.pop()
                busy[threads.submit(worker.do, job)] = job, worker
            if not busy:
                raise InputError("some runs each need the other to train with; break the circle")
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                (job, worker), reply = busy.pop(future), future.result()
                for warning in set(reply.warnings) - warned:
                    _LOG.warning("%s", warning)
                    warned.add(warning)
                if isinstance(reply.outcome, str):
                    raise InputError(reply.outcome)
                if isinstance(job, Train):
                    untrained.remove(job.out)
                idle.append(worker)
                yield job, reply.outcome
    finally:
        for worker in workers:
            worker.dismiss()
        threads.shutdown()
        for worker in workers:
            worker.join()


def outcomes_of(
    jobs: list[Job], processes: int, progress: Callable[[str, float], None] | None
) -> dict[Job, Outcome]:
    outcomes = {}
    with closing(run_jobs(jobs, processes)) as finished:
        for job, outcome in finished:
            outcomes[job] = outcome
            if progress:
                progress(f"{len(outcomes)} of {len(jobs)} steps", len(outcomes) / len(jobs))
    return outcomes


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background parent ignores it
    replies, lines = os.fdopen(os.dup(1), "wb"), SimpleQueue[bytes]()
    os.dup2(2, 1)  # what an agent prints is no reply
    _LOG.addHandler(log := BufferingHandler(sys.maxsize))

    def listen() -> None:
        for line in os.fdopen(os.dup(0), "rb"):
            lines.put(line)
        interrupt_main()
        lines.put(b"")

    Thread(target=listen, daemon=True).start()
    while line := lines.get():
        outcome: Outcome | str
        try:
            outcome = msgspec.json.decode(line, type=Job).run()
        except (InputError, OSError) as error:
            outcome = str(error)
        warnings = [record.getMessage() for record in log.buffer]
        replies.write(msgspec.json.encode(_Reply(outcome, warnings)) + b"\n")
        replies.flush()
        log.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
    os._exit(0)  # all is saved, and unloading torch and Numba takes a second
