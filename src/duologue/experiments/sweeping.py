"""A grid of training runs and their cross-play, on this machine or on a cluster."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

from duologue.agents.registry import Hardware, load_agent
from duologue.agents.remote import is_bot
from duologue.domain.load import load_domain
from duologue.domain.sheet_writing import write_sheet
from duologue.engine.runner import thread_count
from duologue.errors import InputError, choices
from duologue.evaluate.intervals import Interval, interquartile_mean
from duologue.experiments.cluster import connected, run_on_ray
from duologue.experiments.grid import Grid, Variant, read_grid
from duologue.experiments.jobs import Outcome, Play, Train
from duologue.experiments.ledger import RECEIPTS, Execute, Ledger, Progress
from duologue.experiments.parcels import Parcel, agent_files, domain_files, relative
from duologue.experiments.workers import run_jobs
from duologue.files import PathLike, check_free_folder
from duologue.learn.registry import METHODS

ALL_USERS = "all"
_SUMMARY = "summary.csv"
_GPU_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class Standing:
    system: str
    user: str
    success: float
    """The interquartile mean over seeds, and for `all` over users too."""
    interval: Interval | None
    """A 95% bootstrap interval, over the seeds of each user."""
    by_seed: list[float]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    domain: str
    seeds: list[int]
    dialogues: int
    rules: str
    rows: list[Standing]
    """The best system first."""
    done: int
    reused: int
    """Tasks, like `done`."""
    out: str
    seconds: float


def sweep(
    file: PathLike,
    *,
    out: PathLike | None = None,
    ray: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    force: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Run in `threads` processes, or on the cluster at `ray`. No finished task is run again."""
    started, grid = perf_counter(), read_grid(file)
    folder = Path(out or Path("runs", Path(file).stem))
    if not (folder / RECEIPTS).is_dir():
        check_free_folder(folder, force)
    plan = _Plan(grid, folder, range(seed, seed + grid.seeds), device, rules)
    with ExitStack() as stack:
        execute: Execute = partial(run_jobs, processes=thread_count(threads))
        if ray:
            gpus = _GPU_SHARE if device.startswith("cuda") else 0
            execute = partial(run_on_ray, stack.enter_context(connected(ray)), gpus=gpus)
        ledger = Ledger(folder, execute, force, progress)
        ledger.complete("runs", plan.trainings())
        outcomes = ledger.complete("pairs", plan.plays())
    rows = plan.standings(outcomes)
    _write_summary(folder / _SUMMARY, rows)
    return Sweep(
        domain=grid.domain,
        seeds=list(plan.seeds),
        dialogues=grid.dialogues,
        rules=rules,
        rows=rows,
        done=ledger.done,
        reused=ledger.reused,
        out=str(folder),
        seconds=perf_counter() - started,
    )


class _Plan:
    """Making one checks all that can be checked before any work."""

    def __init__(self, grid: Grid, out: Path, seeds: range, device: str, rules: str) -> None:
        from duologue.evaluate.grading import scorer_for
        from duologue.learn.plan import plan_run

        self.grid, self.out, self.seeds, self.device, self.rules = grid, out, seeds, device, rules
        domain = load_domain(grid.domain)
        scorer_for(rules, domain)
        self.domain, self.domain_files = relative(grid.domain), domain_files(grid.domain)
        self.agent_files = cache(agent_files)
        self.users: dict[str, Variant | None] = dict.fromkeys(grid.test_users or grid.users)
        self.systems: dict[str, Variant | None] = dict.fromkeys(grid.baselines)
        for name in self.users:
            load_agent("user", name, domain, Hardware())
        for name in self.systems:
            if is_bot(name):  # no receipt could tell that it has changed
                raise InputError("a sweep's baselines run here; test an outside bot with crossplay")
            load_agent("system", name, domain, Hardware())
        self.variants: list[Variant] = []
        for method in grid.methods:
            if method.lower() not in METHODS:
                raise InputError(f"there is no method {method!r}; {choices(method, METHODS)}")
            kind = resolve_name(f"duologue.learn.{METHODS[method.lower()].target}")
            if not (kind.roles and kind.deployable):
                raise InputError(f"{method} makes no agent that can join a cross-play")
            for variant in grid.variants(method, with_users="user" not in kind.roles):
                asked: dict[str, Any] = {
                    "users": [variant.user],
                    "settings": dict(variant.settings),
                }
                plan_run(
                    method,
                    domain,
                    **asked,
                    system=None,
                    init=None,
                    turns=grid.turns,
                    seed=0,
                    hardware=Hardware(),
                )
                self.variants.append(variant)
                for role in kind.roles:
                    (self.users if role == "user" else self.systems)[variant.label] = variant
        if len({variant.folder(0).lower() for variant in self.variants}) < len(self.variants):
            raise InputError("two runs would share a folder; list each method and user once")
        self.systems = self.systems or {"rule": None}

    def _agent(self, name: str, variant: Variant | None, seed: int) -> str:
        return (
            relative(name) if variant is None else os.path.relpath(self.out / variant.folder(seed))
        )

    def _parcel(self, name: str, job: Train | Play) -> Parcel:
        files = {path: x for agent in job.agents for path, x in self.agent_files(agent).items()}
        return Parcel(name=name, job=job, files=self.domain_files | files)

    def trainings(self) -> Iterable[Parcel]:
        for seed, variant in product(self.seeds, self.variants):
            job = Train(
                method=variant.method,
                domains=(self.domain,),
                out=self._agent("", variant, seed),
                users=(relative(variant.user),),
                system=None,
                init=None,
                turns=self.grid.turns,
                settings=variant.settings,
                options=(("noise", self.grid.noise), ("text", self.grid.text)),
                seed=seed,
                device=self.device,
                force=False,
            )
            yield self._parcel(variant.folder(seed), job)

    def plays(self) -> Iterable[Parcel]:
        """Every pair of one seed meets the same goals."""
        for system, user, seed in product(self.systems, self.users, self.seeds):
            job = Play(
                domain=self.domain,
                user=self._agent(user, self.users[user], seed),
                system=self._agent(system, self.systems[system], seed),
                n=self.grid.dialogues,
                goals=None,
                rules=self.rules,
                seed=seed,
                device=self.device,
                noise=self.grid.noise,
                text=self.grid.text,
            )
            yield self._parcel(_pair(system, user, seed), job)

    def standings(self, outcomes: dict[str, Outcome]) -> list[Standing]:
        tables = []
        for system in self.systems:
            scores = {
                user: [outcomes[_pair(system, user, seed)].values["success"] for seed in self.seeds]
                for user in self.users
            }
            groups = {user: [each] for user, each in scores.items()}
            if len(scores) > 1:
                groups = {ALL_USERS: list(scores.values())} | groups
            tables.append([_standing(system, user, each) for user, each in groups.items()])
        return [row for rows in sorted(tables, key=lambda rows: -rows[0].success) for row in rows]


def _pair(system: str, user: str, seed: int) -> str:
    return f"{system} against {user}, seed {seed}"


def _standing(system: str, user: str, scores: list[list[float]]) -> Standing:
    success, interval = interquartile_mean(scores)
    by_seed = [sum(each) / len(each) for each in zip(*scores, strict=True)]
    return Standing(system=system, user=user, success=success, interval=interval, by_seed=by_seed)


def _write_summary(path: Path, rows: list[Standing]) -> None:
    def cells(row: Standing) -> list[str]:
        bounds = [f"{x:.6g}" for x in row.interval] if row.interval else ["", ""]
        return [row.system, row.user, f"{row.success:.6g}", *bounds, str(len(row.by_seed))]

    columns = "system", "user", "success", "success_low", "success_high", "seeds"
    write_sheet(path, dict.fromkeys(columns, 20), map(cells, rows))
