"""A grid of training runs and their cross-play, on this machine or on a cluster."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from time import perf_counter

from duologue.agents.remote import is_bot
from duologue.arguments import plain_numbers
from duologue.domain.sheet_writing import write_sheet
from duologue.errors import InputError
from duologue.evaluate.intervals import Interval, interquartile_mean
from duologue.experiments.grid import Grid, Variant, read_grid
from duologue.experiments.jobs import Check, Outcome, Play, SentTrain, Train, needs_of
from duologue.experiments.ledger import RECEIPTS, Job, Ledger, Progress
from duologue.files import PathLike, check_free_folder, checked_path
from duologue.workers.cores import thread_count
from duologue.workers.needs import corpus_files, domain_files, named_files, relative
from duologue.workers.parcels import Parcel, code_version
from duologue.workers.pool import open_pool

ALL_USERS = "all"
_SUMMARY = "summary.csv"


@dataclass(frozen=True, kw_only=True)
class Standing:
    system: str
    user: str
    success: float
    """The interquartile mean over seeds, and for `all` over users too."""
    interval: Interval | None
    """A 95% bootstrap interval, over seeds."""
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


@plain_numbers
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
    folder = checked_path(out or Path("runs", Path(file).stem))
    if not (folder / RECEIPTS).is_dir():
        check_free_folder(folder, force)
    plan = _Plan(grid, folder, range(seed, seed + grid.seeds), device, rules)
    with open_pool(thread_count(threads), ray, device) as pool:
        ledger = Ledger(folder, pool, plan.pack, force)
        plan.cast(ledger.checked(plan.check(), plan.runs).roles)
        outcomes = ledger.complete(needs_of([*plan.trainings(), *plan.plays()]), progress)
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
    """The files that it is given are read once, so an edit in mid-sweep reaches no task."""

    def __init__(self, grid: Grid, out: Path, seeds: range, device: str, rules: str) -> None:
        self.grid, self.out, self.seeds, self.device, self.rules = grid, out, seeds, device, rules
        if any(map(is_bot, grid.baselines)):  # no receipt could tell that it has changed
            raise InputError("a sweep's baselines run here; test an outside bot with crossplay")
        if any(".py" in method for method in grid.methods):
            raise InputError("a sweep takes methods by name; install yours as an entry point")
        self.users: dict[str, Variant | None] = dict.fromkeys(grid.test_users or grid.users)
        self.systems: dict[str, Variant | None] = dict.fromkeys(grid.baselines)
        self.variants: list[Variant] = []
        self._kinds = [x for method in grid.methods for x in grid.variants(method, False)]
        self.runs = len(self._kinds) * len(grid.users) * len(seeds)
        """At most."""
        self._domain, self._version = relative(grid.domain), code_version()
        self._tables, self._corpus = domain_files(grid.domain), corpus_files(grid.domain)
        check = self.check()
        self._given = {name: named_files(name) for name in (*check.agents, *_values(check))}

    def check(self) -> Check:
        grid = self.grid
        return Check(
            domain=self._domain,
            rules=self.rules,
            users=tuple(map(relative, grid.test_users)),
            systems=tuple(map(relative, grid.baselines)),
            partners=tuple(map(relative, grid.users)),
            methods=tuple((each.method, _settings(each)) for each in self._kinds),
            turns=grid.turns,
        )

    def cast(self, roles: dict[str, list[str]]) -> None:
        """Put each method's runs on the sides that it trains."""
        for method in self.grid.methods:
            sides = roles[method.lower()]
            for variant in self.grid.variants(method, with_users="user" not in sides):
                self.variants.append(variant)
                for side in sides:
                    seats = self.users if side == "user" else self.systems
                    if seats.get(variant.label, variant) is None:
                        raise _namesake(variant.label)
                    seats[variant.label] = variant
        if ALL_USERS in self.users:
            raise _namesake(ALL_USERS)
        if len({variant.folder(0).lower() for variant in self.variants}) < len(self.variants):
            raise InputError("two runs would share a folder; list each method and user once")
        for run in self._given.keys() & {job.out for job in self.trainings()}:
            raise InputError(f"{run} is one of this sweep's own runs; copy it, or change --out")
        self.systems = self.systems or {"rule": None}

    def pack(self, job: Job) -> Parcel:
        files = self._tables | ({} if isinstance(job, Play) else self._corpus)
        for name in (*job.agents, *_values(job)):
            files |= self._given[name] if name in self._given else named_files(name)
        return Parcel.packed(job, files, self._version)

    def _agent(self, name: str, variant: Variant | None, seed: int) -> str:
        return os.path.relpath(self.out / variant.folder(seed)) if variant else relative(name)

    def trainings(self) -> Iterator[Train]:
        for seed, variant in product(self.seeds, self.variants):
            yield SentTrain(
                method=variant.method,
                domains=(self._domain,),
                out=self._agent("", variant, seed),
                users=(relative(variant.user),),
                system=None,
                init=None,
                turns=self.grid.turns,
                settings=_settings(variant),
                options=(("noise", self.grid.noise), ("text", self.grid.text)),
                seed=seed,
                device=self.device,
                force=False,
            )

    def plays(self) -> Iterator[Play]:
        return (self._play(*each) for each in product(self.systems, self.users, self.seeds))

    def _play(self, system: str, user: str, seed: int) -> Play:
        """Every pair of one seed meets the same goals."""
        return Play(
            domain=self._domain,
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

    def standings(self, outcomes: dict[Job, Outcome]) -> list[Standing]:
        tables = []
        for system in self.systems:
            scores = {
                user: [outcomes[self._play(system, user, x)].values["success"] for x in self.seeds]
                for user in self.users
            }
            groups = {user: [each] for user, each in scores.items()}
            if len(scores) > 1:
                groups = {ALL_USERS: list(scores.values())} | groups
            tables.append([_standing(system, user, each) for user, each in groups.items()])
        return [row for rows in sorted(tables, key=lambda rows: -rows[0].success) for row in rows]


def _settings(variant: Variant) -> tuple[tuple[str, str], ...]:
    return tuple((key, value and relative(value)) for key, value in variant.settings)


def _values(job: Job) -> list[str]:
    """Those of its settings. Any may name a file or a run folder, which the job then reads."""
    if isinstance(job, Check):
        return [value for _, settings in job.methods for _, value in settings]
    return [value for _, value in job.settings] if isinstance(job, Train) else []


def _namesake(folder: str) -> InputError:
    return InputError(f"the folder {folder} has the name of one of the rows; write ./{folder}")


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
