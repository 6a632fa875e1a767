"""Workers on this machine.

Each is a fresh interpreter that runs this module, so a caller's script needs no `__main__` guard.
It reads orders from its standard input. When that closes, however its parent came to an end, it
takes it for a Ctrl-C: it saves its checkpoint and leaves.
"""

import os
import signal
import subprocess
import sys
import traceback
from _thread import interrupt_main
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread, main_thread

import msgspec

from duologue.workers.desk import Desk, Reply
from duologue.workers.frames import read_frame, write_frame
from duologue.workers.parcels import Parcel
from duologue.workers.pool import RETRIES, Pool

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class _Order(msgspec.Struct):
    parcel: Parcel | None
    """Left out if it is the last one again."""
    shard: int | None


class Processes(Pool):
    """A process starts when there is work for it."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._threads, self._workers = ThreadPoolExecutor(size), [_Worker() for _ in range(size)]
        self._idle = self._workers.copy()

    @property
    def size(self) -> int:
        return len(self._workers)

    def submit(self, parcel: Parcel, shard: int | None = None) -> Future[Reply]:
        return self._threads.submit(self._do, parcel, shard)

    def _do(self, parcel: Parcel, shard: int | None) -> Reply:
        worker = self._idle.pop()
        try:
            return worker.do(parcel, shard)
        finally:
            self._idle.append(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.dismiss()
        self._threads.shutdown()
        for worker in self._workers:
            worker.join()


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._held: Parcel | None = None
        self._dismissed, self._lock = False, Lock()

    def do(self, parcel: Parcel, shard: int | None) -> Reply:
        status = 0
        for _ in range(1 + RETRIES):
            with self._lock:
                if self._dismissed:
                    break
                process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            order = msgspec.msgpack.encode(_Order(None if parcel is self._held else parcel, shard))
            self._held = parcel
            with suppress(BrokenPipeError, ValueError):  # it has died, or been dismissed
                write_frame(process.stdin, order)
            if reply := read_frame(process.stdout):
                return msgspec.msgpack.decode(reply, type=Reply)
            if (status := self.join()) >= 0:  # only a kill is bad luck
                break
        remedy = "mend any error above, and the same command resumes"
        if status < 0:
            remedy = "if memory is short, lower --threads; the same command resumes"
        return Reply(error=f"a worker ended with status {status} and no answer; {remedy}")

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process and self._process.stdin:
                with suppress(BrokenPipeError):
                    self._process.stdin.close()

    def join(self) -> int:
        with self._lock:
            process, self._process, self._held = self._process, None, None
        if process is None:
            return 0
        with suppress(BrokenPipeError), process:  # which closes its pipes
            pass
        return process.wait()


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # a Ctrl-C must reach it once, not from the terminal too
    )


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background parent ignores it
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # what an agent reads is no order
    os.dup2(2, 1)  # and what it prints is no reply
    orders, desk = SimpleQueue[bytes](), None

    def listen() -> None:
        while order := read_frame(incoming):
            orders.put(order)
        if sys.platform == "win32":
            interrupt_main()
        else:  # only a real signal wakes an agent that is waiting for something
            signal.pthread_kill(main_thread().ident or 0, signal.SIGINT)
        orders.put(b"")

    Thread(target=listen, daemon=True).start()
    while frame := orders.get():
        order = msgspec.msgpack.decode(frame, type=_Order)
        if order.parcel:
            if desk:
                desk.clear()
            desk = Desk(order.parcel)
        assert desk
        reply = desk.do(order.shard)
        sys.stdout.flush()
        write_frame(replies, msgspec.msgpack.encode(reply))


if __name__ == "__main__":
    status = 0
    try:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            _serve()
    except BaseException:
        status = 1
        traceback.print_exc()
    finally:  # a usual exit would wait for an agent's threads, and a second for torch and Numba
        os._exit(status)
