import shlex
import subprocess
import sys
from typing import NamedTuple

import pytest

from duologue.cli.running import run


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture
def duologue(capfd):
    """Runs a command line in this process, which is quick."""

    def call(line):
        return Finished(run(shlex.split(line)), *capfd.readouterr())

    return call


@pytest.fixture
def spawn():
    """Starts a command line as a process of its own."""
    started = []

    def start(line, *python_options, **options):
        command = [sys.executable, *python_options, "-m", "duologue", *shlex.split(line)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
