"""What `--threads` comes to."""

import os

from duologue.errors import InputError

MAX_THREADS = 256


def thread_count(wanted: int | None) -> int:
    """As many as were asked for, or one for each core that this process may use."""
    if wanted is not None and not 1 <= wanted <= MAX_THREADS:
        raise InputError(f"--threads must be from 1 to {MAX_THREADS}, not {wanted}")
    if wanted:
        return wanted
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
