"""The demo: train a policy, play it beside the rule system, and report."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from duologue.domain.dialogues import Dialogue
from duologue.errors import InputError
from duologue.evaluate.results import Simulation
from duologue.evaluate.simulation import crossplay
from duologue.files import PathLike, checked_path
from duologue.learn.results import Training
from duologue.learn.training import train
from duologue.runs.folder import Point

DOMAIN = "trips"
USERS = ("agenda", "agenda:terse", "agenda:fickle")
"""The policy trains with the first, and has never met the others."""
_SAMPLE_TURNS = 6


@dataclass(frozen=True, kw_only=True)
class Demo:
    training: Training
    cells: list[Simulation]
    sample: Dialogue
    """One of the trained policy's dialogues."""
    report: str


def demo(
    out: PathLike = "duologue-demo",
    *,
    seconds: float = 20.0,
    n: int = 2000,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Callable[[Point, float], None] | None = None,
) -> Demo:
    """Write `ppo` and `report.html` under `out`; the next time, `ppo-2` and `report-2.html`."""
    if n < 1:  # cross-play would say so too, but only after the training
        raise InputError(f"-n must be at least 1, not {n}")
    run, report = _unused_names(checked_path(out))
    training = train(
        "ppo",
        DOMAIN,
        run,
        seconds=seconds,
        seed=seed,
        threads=threads,
        device=device,
        progress=progress,
    )
    if not training.finished:
        raise KeyboardInterrupt
    systems = (run, "rule")
    cells = crossplay(
        DOMAIN, USERS, systems, n, seed=seed, threads=threads, device=device, report=report
    ).cells
    return Demo(training=training, cells=cells, sample=_sample(cells[0]), report=str(report))


def _unused_names(out: Path) -> tuple[Path, Path]:
    suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
    names = ((out / f"ppo{suffix}", out / f"report{suffix}.html") for suffix in suffixes)
    return next(pair for pair in names if not any(path.exists() for path in pair))


def _sample(result: Simulation) -> Dialogue:
    """A pass if there is one, of a length that fits on a screen."""

    def unsuitability(dialogue: Dialogue) -> tuple[bool, int]:
        failed = not dialogue.verdict or bool(dialogue.verdict.cause)
        return failed, abs(len(dialogue.turns) - _SAMPLE_TURNS)

    return min(result.examples, key=unsuitability)
