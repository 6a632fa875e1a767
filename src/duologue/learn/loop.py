"""Stepping a learner through its budget, with a curve and checkpoints."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import isnan
from pathlib import Path
from time import perf_counter

from numba.core.event import install_timer

from duologue.evaluate.tally import mean_return
from duologue.learn.learner import Learner, Step
from duologue.learn.rewards.mixture import Mixture
from duologue.runs.folder import Point, Progress, Run

CURVE_POINTS = 100
CHECKPOINT_SECONDS = 5.0


def run_steps(
    learner: Learner,
    reward: Mixture,
    run: Run,
    state: Progress,
    progress: Callable[[Point, float], None] | None,
) -> list[Path]:
    """Learn until the budget is spent or Ctrl-C comes, and keep `state` and the run up to date.

    Returns the files that the learner has written.
    """
    budget = run.config
    curve = [point for point in run.curve() if point.turns <= state.turns]
    step, diverged = Step(), False

    def spent() -> float:
        share = (
            state.turns / budget.turns if budget.turns else state.seconds / (budget.seconds or 1)
        )
        return max(share, step.done)

    recent, plotted = Step(), spent()
    started, saved = perf_counter() - state.seconds, state.seconds
    compiling: list[float] = []  # on a new machine it could take the whole budget
    with _catching_interrupt() as interrupted:
        while not state.finished and not interrupted.is_set():
            with install_timer("numba:compiler_lock", compiling.append):
                step = learner.step(spent())
            recent.add(step)
            state.turns += step.turns
            state.dialogues += step.dialogues
            recent.diagnostics |= reward.learn(spent())
            diverged = diverged or _warn_of_divergence(recent, state)
            state.seconds = perf_counter() - started - sum(compiling)
            state.finished = spent() >= 1
            if state.finished or spent() - plotted >= 1 / CURVE_POINTS:
                curve.append(_point(state, recent, reward.take_returns()))
                recent, plotted = Step(), spent()
                if progress:
                    progress(curve[-1], min(spent(), 1.0))
            if state.seconds - saved >= CHECKPOINT_SECONDS and not state.finished:
                run.save(learner.arrays(False) | reward.arrays(False), state, curve)
                saved = state.seconds
        arrays = learner.arrays(state.finished) | reward.arrays(state.finished)
        return run.save(arrays, state, curve, learner.write if state.finished else None)


def _warn_of_divergence(recent: Step, state: Progress) -> bool:
    """Else its weights, or the random ones that it began with, would pass for a result."""
    if lost := [name for name, figure in recent.diagnostics.items() if isnan(figure)]:
        logging.getLogger("duologue").warning(
            "`%s` is not a number after %s turns, so training has diverged; lower learning_rate.",
            *(lost[0], f"{state.turns:,}"),
        )
    return bool(lost)


def _point(state: Progress, recent: Step, rewards: dict[str, float]) -> Point:
    point = Point(
        state.seconds, state.turns, state.dialogues, diagnostics=recent.diagnostics, rewards=rewards
    )
    if recent.dialogues:
        point.success = recent.passes / recent.dialogues
        point.mean_turns = recent.finished_turns / recent.dialogues
        point.mean_return = mean_return(recent.dialogues, recent.passes, recent.finished_turns)
    return point


@contextmanager
def _catching_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the step finish, so that the checkpoint is whole. A second one acts."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
