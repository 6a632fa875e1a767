"""The inside of a timed process: it does one workload or call, and prints its figures as JSON."""

import json
import os
import sys
from time import time
from typing import Any

from duologue.errors import InputError
from duologue.experiments.timing.processes import peak_megabytes


def workload(name: str, job: list[Any]) -> dict[str, float | None]:
    from duologue.experiments.timing.workloads import WORKLOADS, Job

    rate, success = WORKLOADS[name].run(Job(*job))
    return {"value": rate, "success": success, "peak_megabytes": peak_megabytes()}


def call(name: str, inputs: list[Any], spawned: float, again: str) -> dict[str, float | None]:
    """It is made here, and then in the folder `again`."""
    from duologue.experiments.timing.commands import COMMANDS
    from duologue.experiments.timing.inputs import Inputs

    allowed = COMMANDS[name].call(Inputs(*inputs))
    cold, peak = time() - spawned, peak_megabytes()
    os.chdir(again)
    started = time()
    COMMANDS[name].call(Inputs(*inputs))
    return {"allowed": allowed, "cold": cold, "warm": time() - started, "peak": peak}


if __name__ == "__main__":
    try:
        figures = (workload if sys.argv[1] == "workload" else call)(*json.loads(sys.argv[2]))
    except InputError as error:
        sys.exit(str(error))
    print(json.dumps(figures))
