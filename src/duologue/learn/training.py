"""Running any method within a budget, into a run folder that survives interruption."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from duologue.agents.registry import AgentSpec, Hardware, distinct
from duologue.arguments import plain_numbers
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.noise import ERROR_MIX
from duologue.errors import InputError
from duologue.evaluate.results import Simulation
from duologue.evaluate.simulation import crossplay
from duologue.files import PathLike, check_free_folder, checked_path, free_outputs
from duologue.language.channel import open_channel
from duologue.learn.learner import Rewarded, Setup
from duologue.learn.loop import run_steps
from duologue.learn.plan import Plan, plan_run
from duologue.learn.results import Training, stages_of
from duologue.learn.rewards.mixture import Mixture
from duologue.nn.hardware import find_device, seeded, using_threads
from duologue.runs.folder import CONFIG, Point, Progress, Run
from duologue.workers.cores import thread_count


@plain_numbers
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

    The `method` is a name or `file.py:Class`.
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
    plays = bool(kind.roles and plan.domains[0].services)
    if report and not plays:
        raise InputError(
            f"{plan.method.name} plays no tasks on {plan.domains[0].name}, so it has no report; "
            "leave out --report"
        )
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
    width = getattr(chosen, "width", 0)
    with using_threads(hardware.threads, width), seeded(seed + state.turns, setup.device):
        reward = Mixture(plan.rewards, setup)
        if reward.parts:
            setup = replace(setup, conditions=Rewarded(**vars(conditions), reward=reward))
        learner = kind(setup, chosen, plan.init)
        if reward.parts and not reward.in_use:
            raise InputError(
                f"{plan.method.name} takes no --reward; use a method that trains a system alone by "
                "playing, such as ppo"
            )
        if run:
            learner.resume(run)
            reward.resume(run)
        config.data = setup.sources
        run = run or Run.start(out, config)
        files = run_steps(learner, reward, run, state, progress)
        measures = learner.measure() if state.finished and evaluate else {}
    evaluation = None
    if state.finished and plays and (evaluate or report):
        evaluation = _evaluate(plan, out, users[0], system, hardware, report)
        files += learner.conclude(out, evaluation)
    curve = run.curve()
    return Training(
        method=plan.method.name,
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
        stages=stages_of(curve),
        deployable=kind.deployable,
        files=[str(file) for file in files],
    )


def _find_unfinished(out: Path, plan: Plan, force: bool) -> tuple[Run | None, Progress]:
    if force or not (checked_path(out) / CONFIG).is_file():
        check_free_folder(out, force)
        return None, Progress()
    run = Run(out)
    state = run.progress()
    remedy = "choose another folder, or pass --force to replace it"
    if state.finished:
        raise InputError(f"{out} holds a finished run; {remedy}")
    if changed := plan.changes(run.config):
        raise InputError(
            f"{out} holds an unfinished run with another {changed[0]}; repeat its command to "
            f"resume it, {remedy}"
        )
    if run.has_weights and (outdated := plan.outdated(run.config)):
        logging.getLogger("duologue").warning(
            "%s began with another %s, which its %s still names; --force starts afresh.",
            *(out, outdated[0], CONFIG),
        )
    return (run if run.has_weights else None), state


def _evaluate(
    plan: Plan,
    out: Path,
    user: AgentSpec,
    system: AgentSpec | None,
    hardware: Hardware,
    report: PathLike | None,
) -> Simulation:
    """The trained sides play with their first partner, or with each other."""
    kind, config, trained = plan.kind, plan.config, plan.method.agent(out)
    users = [trained if "user" in kind.roles else user]
    systems = [trained if "system" in kind.roles else system or "rule"]
    if report and kind.deployable and len(kind.roles) == 2:
        users, systems = [trained, "agenda"], [trained, "rule"]
    return crossplay(
        plan.domains[0],
        users,
        systems,
        kind.evaluation_dialogues,
        noise=config.noise,
        error_mix=config.error_mix,
        **plan.words,
        seed=config.seed,
        threads=hardware.threads,
        device=hardware.device,
        report=report,
        examples=True,
        force=True,  # the name was free when training began
    ).cells[0]
