"""Timing one command and its Python call."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import time

from duologue.experiments.timing.commands import COMMANDS
from duologue.experiments.timing.inputs import SIZES, Inputs, write_inputs
from duologue.experiments.timing.processes import Finished, run_python, run_timed, visit_server
from duologue.experiments.timing.workloads import Job


@dataclass(frozen=True, kw_only=True)
class CommandTime:
    """In seconds. A server's are to its first reply."""

    name: str
    size: str
    line: str
    seconds: float
    cpu_seconds: float
    cold_call: float
    """The Python call in a fresh process, from the start of that process."""
    warm_call: float
    request_seconds: float | None
    """A server's mean, after its first reply."""
    peak_megabytes: float | None
    """After the cold call."""
    limit: float
    distance: float
    """`seconds` over the limit, or a server's requests over theirs if that is more."""


class Stopwatch:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._inputs: dict[str, Inputs] = {}
        self._floors: dict[tuple[str, ...], float] = {}

    def time(self, name: str, size: str) -> CommandTime:
        job, command = self._job, COMMANDS[name]
        if size not in self._inputs:
            self._inputs[size] = write_inputs(job.path(size), SIZES[size], job.seed, job.device)
        called = self._call(name, size)
        if "Compiling" in called.messages:
            called = self._call(name, size)
        figures, line = json.loads(called.output), command.line.format(x=self._inputs[size])
        typed, folder = ("-m", "duologue", *line.split()), self._copy(size, "cold")
        if command.visit:
            run = visit_server(*typed, folder=folder, visit=command.visit[0])
        else:
            said = (folder / "said.txt").read_text(encoding="utf-8")
            run = run_python(*typed, folder=folder, typed=said)
        limit = self._floor(command.libraries) + figures["allowed"]
        requests = (run.request_seconds or 0) * (command.visit[1] if command.visit else 0)
        return CommandTime(
            name=name,
            size=size,
            line=f"duologue {line}",
            seconds=run.seconds,
            cpu_seconds=run.cpu_seconds,
            cold_call=figures["cold"],
            warm_call=figures["warm"],
            request_seconds=run.request_seconds,
            peak_megabytes=figures["peak"],
            limit=limit,
            distance=max(run.seconds / limit, requests),
        )

    def _call(self, name: str, size: str) -> Finished:
        cold, warm = self._copy(size, "cold"), self._copy(size, "warm")
        return run_timed("call", name, self._inputs[size], time(), str(warm), folder=cold)

    def _copy(self, size: str, name: str) -> Path:
        shutil.rmtree(self._job.path(name), ignore_errors=True)
        return shutil.copytree(self._job.path(size), self._job.path(name))

    def _floor(self, libraries: tuple[str, ...]) -> float:
        if libraries not in self._floors:
            start = partial(run_python, "-c", f"import os, {', '.join(libraries)}; os._exit(0)")
            self._floors[libraries] = min(start().seconds, start().seconds)
        return self._floors[libraries]
