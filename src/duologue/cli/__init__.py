"""The command line: parse, call, show."""

import gc
import os
import sys
from typing import NoReturn

from duologue.cli.reply import Exit


def main() -> NoReturn:
    try:
        from duologue.cli.running import run  # here, so that an early Ctrl-C is caught too

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = Exit.INTERRUPTED
    os.dup2(2, 1)  # what an agent prints while Python exits must not follow the result
    gc.freeze()  # a last collection over Numba's and torch's objects would only delay the exit
    sys.exit(status)
