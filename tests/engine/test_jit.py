import os
import subprocess
import sys

KERNEL = """
import sys
from duologue.engine.jit import Kernel

@Kernel
def double(number):
    return 2 * number

print(double(21), "numba.np.linalg" in sys.modules)
"""


def test_a_kept_kernel_loads_without_the_compiler(tmp_path):
    (script := tmp_path / "kernel.py").write_text(KERNEL)
    environment = os.environ | {"DUOLOGUE_CACHE": str(tmp_path), "NUMBA_DISABLE_JIT": "0"}
    command = [sys.executable, script]
    printed = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert printed == ["42 True\n", "42 False\n"]
