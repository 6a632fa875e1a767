"""Running any method within a budget, into a run folder that survives interruption."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import torch

from duologue.agents.registry import AgentSpec, Hardware, distinct
from duologue.domain.schema import Domain
from duologue.engine.arena import Conditions
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.noise import ERROR_MIX
from duologue.engine.runner import thread_count
from duologue.errors import InputError
from duologue.evaluate.results import Simulation
from duologue.evaluate.simulation import crossplay
from duologue.evaluate.tally import mean_return
from duologue.files import PathLike, check_free_folder, free_outputs
from duologue.language.channel import open_channel
from duologue.learn.learner import Learner, Rewarded, Setup, Step
from duologue.learn.plan import Plan, plan_run
from duologue.learn.rewards.mixture import Mixture
from duologue.nn.hardware import find_device, using_threads
from duologue.runs.folder import CONFIG, Point, Progress, Run

CURVE_POINTS = 100
CHECKPOINT_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What the learner was paid at one point of its training, and how it truly did."""

    success: float
    rewards: dict[str, float]
    """The mean return under each part."""


@dataclass(frozen=True, kw_only=True)
class Training:
    method: str
    domain: str
    data: list[str]
    """Which recorded dialogues it learnt from."""
    out: str
    turns: int
    dialogues: int
    seconds: float
    turns_per_second: float
    """With the updates, and without loading or the final evaluation."""
    resumed: bool
    finished: bool
    """False after Ctrl-C. The same call then resumes the run."""
    evaluation: Simulation | None
    """The result on goals that training never draws. A pair plays with itself."""
    measures: dict[str, float]
    """The method's own figures on held-out data, such as a perplexity."""
    diagnostics: dict[str, float]
    """The last value of each figure that the method tracks."""
    stages: dict[str, Stage]
    """With `--reward`: the `start`, `middle` and `end` of training."""
    deployable: bool
    """False if its sides can play only with each other."""
    files: list[str]
    """What the method has written besides the run."""


def train(
    method: str,
    domain: PathLike | Domain | Sequence[PathLike | Domain],
    out: PathLike,
    *,
    users: AgentSpec | Iterable[AgentSpec] = ("agenda",),
    system: AgentSpec | None = None,
    init: PathLike | None = None,
    noise: float = 0.0,
    error_mix: tuple[float, float, float] | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
    rewards: str | Iterable[str] = (),
    seconds: float | None = None,
    turns: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    report: PathLike | None = None,
    force: bool = False,
    evaluate: bool = True,
    progress: Callable[[Point, float], None] | None = None,
) -> Training:
    """Train for `seconds` or for `turns`. If `out` holds this very run, unfinished, it resumes.

    A method that learns from recorded dialogues takes several domains, and is tried on the first.
    A system is paid the weighted sum of the `rewards`, each as it is typed after `--reward`.
    A `report` shows the final evaluation, and each side of a pair with its rule-based partner.
    """
    out = Path(out)  # never taken for an agent's name
    if init is not None and Path(init).resolve() == out.resolve():
        raise InputError(f"--init and --out are both {out}; train into a new folder")
    free_outputs(report, force=force)
    hardware, users = Hardware(device, thread_count(threads)), distinct(users, "user")
    plan = plan_run(
        method,
        domain,
        users=users,
        system=system,
        init=init,
        noise=noise,
        error_mix=error_mix,
        text=text,
        reader=reader,
        writer=writer,
        errors=errors,
        rewards=rewards,
        seconds=seconds,
        turns=turns,
        settings=settings or {},
        seed=seed,
        hardware=hardware,
    )
    config, kind, chosen = plan.config, plan.kind, plan.settings
    catalogs = [Catalog(each) for each in plan.domains]
    players = [agent.player for agent in (*plan.users, plan.system) if agent]
    conditions = Conditions(
        codec=Codec(catalogs[0]),
        seed=seed,
        noise=noise,
        error_mix=config.error_mix or ERROR_MIX,
        channel=open_channel(plan.domains[0], hardware, players, **plan.words),
        training=True,
    )
    run, state = _find_unfinished(out, plan, force)
    resumed = run is not None
    setup = Setup(
        method=config.method,
        conditions=conditions,
        catalogs=catalogs,
        users=plan.users,
        system=plan.system,
        device=find_device(device),
        threads=hardware.threads,
        start=state.turns,
    )
    with using_threads(hardware.threads, getattr(chosen, "width", 0)), torch.random.fork_rng([]):
        torch.manual_seed(seed + state.turns)
        reward = Mixture(plan.rewards, setup)
        if reward.parts:
            setup = replace(setup, conditions=Rewarded(**vars(conditions), reward=reward))
        learner = kind(setup, chosen, plan.init)
        if reward.parts and not reward.in_use:
            raise InputError(
                f"{config.method} takes no --reward; use a method that trains a system alone by "
                "playing, such as ppo"
            )
        if run:
            learner.resume(run)
            reward.resume(run)
        config.data = setup.sources
        run = run or Run.start(out, config)
        _learn(learner, reward, run, state, progress)
        measures = learner.measure() if state.finished and evaluate else {}
        files = learner.write(out) if state.finished else []
    evaluation = None
    if state.finished and kind.roles and plan.domains[0].services and (evaluate or report):
        tried_users: list[AgentSpec] = [out if "user" in kind.roles else users[0]]
        tried_systems: list[AgentSpec] = [out if "system" in kind.roles else system or "rule"]
        if report and kind.deployable and len(kind.roles) == 2:
            tried_users, tried_systems = [out, "agenda"], [out, "rule"]
        cells = crossplay(
            plan.domains[0],
            tried_users,
            tried_systems,
            kind.evaluation_dialogues,
            noise=noise,
            error_mix=config.error_mix,
            **plan.words,
            seed=seed,
            threads=threads,
            device=device,
            report=report,
            examples=True,
            force=True,  # the name was free when training began
        ).cells
        evaluation, files = cells[0], files + learner.conclude(out, cells[0])
    curve = run.curve()
    return Training(
        method=config.method,
        domain=config.domain,
        data=config.data,
        out=str(out),
        turns=state.turns,
        dialogues=state.dialogues,
        seconds=state.seconds,
        turns_per_second=state.turns / max(state.seconds, 1e-9),
        resumed=resumed,
        finished=state.finished,
        evaluation=evaluation,
        measures=measures,
        diagnostics={key: x for point in curve for key, x in point.diagnostics.items()},
        stages=_stages(curve),
        deployable=kind.deployable,
        files=[str(file) for file in files],
    )


def _stages(curve: list[Point]) -> dict[str, Stage]:
    paid = [Stage(success=x.success, rewards=x.rewards) for x in curve if x.success is not None]
    if not (paid := [stage for stage in paid if stage.rewards]):
        return {}
    return {"start": paid[0], "middle": paid[len(paid) // 2], "end": paid[-1]}


def _find_unfinished(out: Path, plan: Plan, force: bool) -> tuple[Run | None, Progress]:
    if force or not (out / CONFIG).is_file():
        check_free_folder(out, force)
        return None, Progress()
    run = Run(out)
    state = run.load()[1] if run.has_weights else Progress()
    remedy = "choose another folder, or pass --force to replace it"
    if state.finished:
        raise InputError(f"{out} holds a finished run; {remedy}")
    if changed := plan.changes(run.config):
        raise InputError(
            f"{out} holds an unfinished run with another `{changed[0]}`; repeat its command to "
            f"resume it, {remedy}"
        )
    return (run if run.has_weights else None), state


def _learn(
    learner: Learner,
    reward: Mixture,
    run: Run,
    state: Progress,
    progress: Callable[[Point, float], None] | None,
) -> None:
    budget = run.config
    curve = [point for point in run.curve() if point.turns <= state.turns]

    step = Step()

    def spent() -> float:
        share = (
            state.turns / budget.turns if budget.turns else state.seconds / (budget.seconds or 1)
        )
        return max(share, step.done)

    recent, plotted = Step(), spent()
    started, saved = perf_counter() - state.seconds, state.seconds
    with _catching_interrupt() as interrupted:
        while not state.finished and not interrupted.is_set():
            step = learner.step(spent())
            recent.add(step)
            state.turns += step.turns
            state.dialogues += step.dialogues
            recent.diagnostics |= reward.learn(spent())
            state.seconds = perf_counter() - started
            state.finished = spent() >= 1
            if state.finished or spent() - plotted >= 1 / CURVE_POINTS:
                curve.append(_point(state, recent, reward.take_returns()))
                recent, plotted = Step(), spent()
                if progress:
                    progress(curve[-1], min(spent(), 1.0))
            if state.seconds - saved >= CHECKPOINT_SECONDS and not state.finished:
                run.save(learner.arrays(False) | reward.arrays(False), state, curve)
                saved = state.seconds
        run.save(learner.arrays(state.finished) | reward.arrays(state.finished), state, curve)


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
