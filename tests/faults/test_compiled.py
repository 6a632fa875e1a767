"""The cache of compiled code is never needed for a right answer."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")

SCRIPT = """
import resource, signal, sys
from duologue.engine.jit import Kernel

def double(x):
    return 2 * x

if sys.argv[1] != "none":
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN if sys.argv[1] == "full" else signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))  # the index fits, and the code does not
print(Kernel(double)(21))
"""


def test_a_kernel_runs_whatever_happens_to_its_cache(tmp_path):
    (script := tmp_path / "kernel.py").write_text(SCRIPT)

    def run(fault, cache=tmp_path / "cache"):
        environment = os.environ | {"DUOLOGUE_CACHE": str(cache), "NUMBA_DISABLE_JIT": "0"}
        command = [sys.executable, "-B", script, fault]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout, "set DUOLOGUE_CACHE" in done.stderr

    assert run("none", cache=script / "inside a file") == (0, "42\n", True)
    assert run("full") == (0, "42\n", True)
    assert run("killed") == (-signal.SIGXFSZ, "", False)
    assert run("none") == (0, "42\n", False)
    assert not (tmp_path / "__pycache__").exists()
