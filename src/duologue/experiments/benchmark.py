"""Speed and peak memory on this machine. Each measurement gets a fresh process."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from duologue.domain.load import load_domain
from duologue.errors import InputError, choices
from duologue.experiments.workloads import WORKLOADS, Job
from duologue.files import PathLike

COMMANDS = {
    "help": "`duologue --help`",
    "start": "a warm `duologue simulate -n 1000`",
    "compile": "the same with nothing compiled yet",
}


@dataclass(frozen=True)
class Measurement:
    name: str
    description: str
    value: float
    unit: str
    success: float | None = None
    """Of the dialogues that were timed: a speed means little without it."""
    peak_megabytes: float | None = None


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    domain: str
    machine: str
    quick: bool
    rows: list[Measurement]


def bench(
    domain: PathLike = "trips",
    *,
    only: Iterable[str] = (),
    quick: bool = False,
    device: str = "cpu",
    progress: Callable[[str, float], None] | None = None,
) -> Benchmark:
    """Take every measurement, or `only` some. `progress` is told each name as its turn comes."""
    known, wanted = [*WORKLOADS, *COMMANDS], set(only)
    for name in wanted.difference(known):
        raise InputError(f"there is no measurement {name!r}; {choices(name, known)}")
    wanted = wanted or set(known) - ({"compile"} if quick else set())
    title, rows = load_domain(domain).name, list[Measurement]()
    with TemporaryDirectory(prefix="duologue-bench-") as scratch:
        job = Job(os.fspath(domain), scratch, quick, device)
        for name in filter(wanted.__contains__, known):
            if progress:
                progress(name, len(rows) / len(wanted))
            rows.append(_workload(name, job) if name in WORKLOADS else _command(name, job))
    system = f"{platform.system()} {platform.machine()}"
    machine = f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
    return Benchmark(domain=title, machine=machine, quick=quick, rows=rows)


def _workload(name: str, job: Job) -> Measurement:
    output = _python("-m", "duologue.experiments.workloads", name, json.dumps(job))
    figures: dict[str, Any] = json.loads(output)
    return Measurement(name, WORKLOADS[name].description, unit=WORKLOADS[name].unit, **figures)


def _command(name: str, job: Job) -> Measurement:
    simulation = ["simulate", "--domain", job.domain, "-n", "1000"]

    def seconds(**environment: str) -> float:
        started = perf_counter()
        _python("-m", "duologue", *(["--help"] if name == "help" else simulation), **environment)
        return perf_counter() - started

    if name == "compile":
        value = seconds(DUOLOGUE_CACHE=str(Path(job.scratch) / "cache"))
    else:
        seconds()  # fills the caches
        value = median(seconds() for _ in range(1 if job.quick else 5))
    return Measurement(name, COMMANDS[name], value, "s")


def _python(*arguments: str, **environment: str) -> str:
    done = subprocess.run(
        [sys.executable, "-P", *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(f"a measurement failed: {last}")
    return done.stdout
