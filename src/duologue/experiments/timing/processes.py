"""Fresh Python processes, and what they take."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from duologue.errors import InputError
from duologue.experiments.timing.visits import Visit


class Finished(NamedTuple):
    seconds: float
    """For a server, to its first reply."""
    cpu_seconds: float
    output: str = ""
    messages: str = ""
    request_seconds: float | None = None


def run_python(
    *arguments: str, folder: Path | None = None, typed: str = "", **environment: str
) -> Finished:
    used, started = _cpu_of_children(), perf_counter()
    with _started(arguments, folder, environment) as process:
        output, messages = process.communicate(typed)
    if process.returncode:
        raise _failure(messages or f"exit status {process.returncode}")
    return Finished(perf_counter() - started, _cpu_of_children() - used, output, messages)


def run_timed(kind: str, *arguments: object, folder: Path | None = None) -> Finished:
    """Run a function of this package's `__main__`."""
    return run_python("-m", __package__, kind, json.dumps(arguments), folder=folder)


def visit_server(*arguments: str, folder: Path, visit: Visit) -> Finished:
    used, started, messages = _cpu_of_children(), perf_counter(), ""
    with _started(arguments, folder, {}) as process:
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", messages)):
            if not (line := process.stderr and process.stderr.readline()):
                raise _failure(messages)
            messages += line
        first, *_, last = moments = [perf_counter() for _ in visit(address[0], folder)]
    request = (last - first) / (len(moments) - 1)
    return Finished(first - started, _cpu_of_children() - used, request_seconds=request)


@contextmanager
def _started(
    arguments: Sequence[str], folder: Path | None, environment: dict[str, str]
) -> Iterator["subprocess.Popen[str]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-P", *arguments],
        cwd=folder,
        env=os.environ | environment,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _failure(messages: str) -> InputError:
    last = messages.strip().rpartition("\n")[2]
    return InputError(f"a measurement failed: {last}")


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def peak_megabytes() -> float | None:
    """Of this process or its largest worker. Linux's `ru_maxrss` starts from the parent's size."""
    if sys.platform == "win32":
        return None
    import resource

    workers = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if sys.platform == "darwin":
        return max(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, workers) / 1e6
    (own,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return max(int(own), workers) * 1024 / 1e6
