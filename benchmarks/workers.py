"""One worker against two, start-up included: python benchmarks/workers.py [ROUNDS]

The two take turns, since a shared machine's speed drifts by more than the overhead in question.
"""

import hashlib
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from safetensors.numpy import load_file

GRID = "domain: trips\nmethods: ppo\nseeds: 4\nturns: {}\n"
JOBS = {
    "sweep": "sweep ../grid.yaml --out runs",
    "simulate": "simulate --domain trips --text -n {} --save out.jsonl.gz",
    "generate": "generate --domain trips -n {} --out out.jsonl.gz",
}
SIZES = {"sweep": 1_000_000, "simulate": 24_576, "generate": 96_000}


def timed(job: str, size: int, workers: int) -> tuple[float, str]:
    """The command's seconds, and a hash of its results."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "grid.yaml").write_text(GRID.format(size))
        (folder := Path(scratch, "work")).mkdir()
        line = [sys.executable, "-m", "duologue", *JOBS[job].format(size).split()]
        started = perf_counter()
        subprocess.run([*line, f"--threads={workers}"], cwd=folder, check=True, capture_output=True)
        seconds, digest = perf_counter() - started, hashlib.sha256()
        for file in [*folder.glob("*.gz"), *folder.glob("runs/summary.csv")]:
            digest.update(file.read_bytes())
        for file in sorted(folder.glob("runs/*/weights.safetensors")):
            for _, array in sorted(load_file(file).items()):  # the header holds a duration
                digest.update(array.tobytes())
        return seconds, digest.hexdigest()


def main(rounds: int) -> None:
    for job, size in SIZES.items():
        timed(job, 10, 1)  # so that nothing is compiled on the clock
        seconds: dict[int, list[float]] = {1: [], 2: []}
        results = set()
        for turn in range(rounds):
            for workers in (2, 1) if turn % 2 else (1, 2):
                taken, result = timed(job, size, workers)
                seconds[workers].append(taken)
                results.add(result)
        ratios = sorted(one / two for one, two in zip(*seconds.values(), strict=True))
        print(
            f"{job}: {median(seconds[1]):.1f} s and {median(seconds[2]):.1f} s,",
            f"ratio {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}),",
            "identical results" if len(results) == 1 else "DIFFERENT results",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
