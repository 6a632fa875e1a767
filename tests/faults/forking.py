"""Runs each command line that it reads in a fork of itself, with a real fault, and reports back.

It is a process of its own because only one without threads can safely fork.
"""

import gc
import json
import os
import resource
import shlex
import signal
import sys
from contextlib import redirect_stdout

from duologue.cli.running import run


def kill_before(steps):
    """A step is what others can see: a file is renamed, or deleted other than with its folder."""

    def count(event, details):
        nonlocal steps
        if event == "os.rename" or (event == "os.remove" and details[1] == -1):
            if not steps:
                os.kill(os.getpid(), signal.SIGKILL)
            steps -= 1

    sys.addaudithook(count)


def suffer(line, step=None, room=None, fatal=False):
    """No file can grow past `room` bytes. The write that tries fails or, if `fatal`, kills."""
    if step is not None:
        kill_before(step)
    if room is not None:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    status = run(shlex.split(line))
    gc.collect()  # a library may complain of what it left open
    return status


def forked(**request):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            os.dup2(os.open(os.devnull, os.O_RDWR), 1)
            os.dup2(writing, 2)
            sys.stderr = os.fdopen(2, "w", buffering=1)
            status = suffer(**request)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as said:
        text = said.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), text


def warmed(line):
    """What it loads here, no later fork has to."""
    with redirect_stdout(sys.stderr):
        status = run(shlex.split(line))
    gc.freeze()
    return status, ""


if __name__ == "__main__":
    requests = os.fdopen(os.dup(0))
    for request in map(json.loads, requests):
        os.chdir(request.pop("folder"))
        with open(request.pop("typed", os.devnull)) as sys.stdin:  # noqa: PTH123
            reply = (warmed if request.pop("warm", False) else forked)(**request)
        print(json.dumps(reply), flush=True)
