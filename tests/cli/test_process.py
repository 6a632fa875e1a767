"""What only a real process shows: imports, file descriptors and signals."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

CHATTY = """
import atexit, os, subprocess, sys

print("loading")
atexit.register(print, "leaving")
subprocess.run([sys.executable, "-c", "print('child')"])

class Bot:
    def act(self, turn):
        print("thinking")
        os.write(1, b"raw")
"""
SLOW = """
import signal, time

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"

class Bot:
    def act(self, turn):
        print("busy", flush=True)
        time.sleep(60)
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numba", "numpy", "torch"}),
        ("train --help", {"numba", "numpy", "torch"}),
        ("simulate --domain cafes -n 10", {"torch", "jinja2"}),
        ("list", {"numba", "torch"}),
    ],
)
def test_slow_imports_wait_until_they_are_needed(spawn, line, unwanted):
    process = spawn(line, "-X", "importtime")
    log = process.communicate()[1].splitlines()
    imported = {row.rpartition("|")[2].strip().partition(".")[0] for row in log}
    assert process.returncode == 0
    assert "cyclopts" in imported
    assert not imported & unwanted


def test_json_stays_alone_on_standard_output_whatever_an_agent_prints(spawn):
    Path("bot.py").write_text(CHATTY)
    out, err = spawn("simulate --domain cafes --system bot.py:Bot -n 2 --json").communicate()
    assert json.loads(out)["scored"] == 2
    assert all(word in err for word in ("loading", "child", "thinking", "raw", "leaving"))


def test_a_terminal_that_lacks_a_character_gets_its_escape(spawn):
    process = spawn("init 咖啡", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert r"Wrote \u5496\u5561" in process.communicate()[0]
    assert process.returncode == 0


def test_a_reader_that_leaves_early_is_no_error(spawn):
    process = spawn("init example")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


@posix
def test_ctrl_c_leaves_no_traceback_and_no_half_a_file(spawn):
    Path("bot.py").write_text(SLOW)
    process = spawn("simulate --domain cafes --system bot.py:Bot --save out/a.jsonl")
    assert process.stdout.readline() == "busy\n"
    process.send_signal(signal.SIGINT)
    err = process.communicate()[1]
    assert process.returncode == 130
    assert err.endswith("Interrupted.\n") and "Traceback" not in err
    assert not list(Path().glob("out/*"))


@posix
def test_ctrl_c_in_training_says_how_to_resume_and_that_works(duologue, monkeypatch):
    line = "train ppo --domain cafes --out run --turns 40000 --threads 1 --json"
    with monkeypatch.context() as patch:
        target = "duologue.cli.progress.Meter.training"
        patch.setattr(target, lambda *_: signal.raise_signal(signal.SIGINT))
        status, out, err = duologue(line)
    assert (status, json.loads(out)["finished"]) == (130, False)
    assert "the same command resumes it" in err
    status, out, _ = duologue(line)
    assert (status, json.loads(out)["resumed"], json.loads(out)["finished"]) == (0, True, True)
