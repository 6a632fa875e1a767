"""Speed and peak memory on this machine. Each measurement gets a fresh process."""

import json
import os
import platform
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from duologue.domain.load import load_domain
from duologue.errors import InputError, choices
from duologue.experiments.timing.commands import COMMANDS
from duologue.experiments.timing.inputs import SIZES
from duologue.experiments.timing.processes import run_python, run_timed
from duologue.experiments.timing.random_domains import write_random_domain
from duologue.experiments.timing.stopwatch import CommandTime, Stopwatch
from duologue.experiments.timing.workloads import WORKLOADS, Job
from duologue.files import PathLike

STARTS = {
    "help": ("`duologue --help`", 0.3),
    "start": ("a warm `duologue simulate -n 1000`", 1.5),
    "compile": ("the same with nothing compiled yet", 30),
}
"""Each with its aim, in seconds."""


@dataclass(frozen=True, kw_only=True)
class Measurement:
    name: str
    description: str
    value: float
    unit: str
    limit: float
    distance: float
    """How many times slower than the limit it is."""
    success: float | None = None
    """Of the dialogues that were timed: a speed means little without it."""
    peak_megabytes: float | None = None


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    domain: str
    machine: str
    quick: bool
    seed: int
    rows: list[Measurement]
    commands: list[CommandTime]


def bench(
    domain: PathLike | None = None,
    *,
    only: Iterable[str] = (),
    quick: bool = False,
    seed: int = 0,
    device: str = "cpu",
    progress: Callable[[str, float], None] | None = None,
) -> Benchmark:
    """Take every measurement, or `only` some. `progress` is told each name as its turn comes.

    Rates are measured on `domain`, by default a random one. Commands always get random ones.
    """
    rates, commands = _chosen(set(only), quick)
    if not 0 <= seed < 1 << 62:
        raise InputError(f"--seed must be from 0 to 2**62 - 1, not {seed}")

    def tell(name: str) -> None:
        if progress:
            progress(name, (len(rows) + len(times)) / (len(rates) + len(commands)))

    rows, times = list[Measurement](), list[CommandTime]()
    with TemporaryDirectory(prefix="duologue-bench-") as scratch:
        source = domain or write_random_domain(Path(scratch, "random"), 5, 200, seed)
        title, job = load_domain(source).name, Job(os.fspath(source), scratch, quick, device, seed)
        for name in rates:
            tell(name)
            rows.append(_workload(name, job) if name in WORKLOADS else _start(name, job))
        stopwatch = Stopwatch(job)
        for name, size in commands:
            tell(f"{name}:{size}")
            times.append(stopwatch.time(name, size))
    system = f"{platform.system()} {platform.machine()}"
    machine = f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
    return Benchmark(
        domain=title, machine=machine, quick=quick, seed=seed, rows=rows, commands=times
    )


def _chosen(only: set[str], quick: bool) -> tuple[list[str], list[tuple[str, str]]]:
    """A measurement is taken if `only` holds any of its names."""
    rates = {name: {name, "rates"} for name in (*WORKLOADS, *STARTS)}
    commands = {
        (name, size): {name, "commands", size}
        for name, command in COMMANDS.items()
        for size in (SIZES if command.scales else ["small"])
    }
    if quick:
        rates["compile"] = {"compile"}
        commands = {key: names if key[1] == "small" else set() for key, names in commands.items()}
    commands = {key: {*names, ":".join(key)} for key, names in commands.items()}
    known = sorted(set().union(*rates.values(), *commands.values()))
    for name in only.difference(known):
        raise InputError(f"there is no measurement {name!r}; {choices(name, known)}")
    wanted = only or {"rates", "commands"}
    return (
        [name for name, names in rates.items() if names & wanted],
        [key for key, names in commands.items() if names & wanted],
    )


def _workload(name: str, job: Job) -> Measurement:
    figures = json.loads(run_timed("workload", name, job).output)
    description, _, aim, unit = WORKLOADS[name]
    distance = aim / figures["value"]
    return Measurement(
        name=name, description=description, unit=unit, limit=aim, distance=distance, **figures
    )


def _start(name: str, job: Job) -> Measurement:
    line = ["--help"] if name == "help" else ["simulate", "--domain", job.domain, "-n", "1000"]
    if name == "compile":
        value = run_python("-m", "duologue", *line, DUOLOGUE_CACHE=str(job.path("cache"))).seconds
    else:
        runs = [run_python("-m", "duologue", *line) for _ in range(2 if job.quick else 6)]
        value = median(run.seconds for run in runs[1:])  # the first fills the caches
    description, aim = STARTS[name]
    return Measurement(
        name=name, description=description, value=value, unit="s", limit=aim, distance=value / aim
    )
