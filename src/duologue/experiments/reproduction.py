"""Running a recipe, and setting its figures beside the published ones."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from statistics import fmean
from time import perf_counter

from msgspec.structs import replace

from duologue.agents.registry import AGENTS
from duologue.domain.load import load_domain
from duologue.domain.schema import MAX_TURNS
from duologue.domain.splits import split_file
from duologue.engine.judge import RULES
from duologue.engine.runner import thread_count
from duologue.errors import InputError, choices
from duologue.evaluate.grading import scorer_for
from duologue.evaluate.intervals import Interval, over_seeds
from duologue.experiments.jobs import (
    NO_LIMIT,
    QUICK_DIALOGUES,
    QUICK_SEEDS,
    QUICK_TURNS,
    Outcome,
    Play,
    Predict,
    Train,
)
from duologue.experiments.materials import find_corpora, lacking, set_unseen_apart, stand_in
from duologue.experiments.recipe import UNSEEN, Recipe, Row, builtin_recipes, read_recipe
from duologue.experiments.study import Lab, Trial, builtin_studies, load_study
from duologue.experiments.workers import Job, run_jobs
from duologue.files import PathLike


@dataclass(frozen=True, kw_only=True)
class Figure:
    name: str
    metric: str
    rules: str
    published: float | None
    ours: float
    """The mean over seeds."""
    interval: Interval | None
    """Student's, at 95%, over seeds."""
    by_seed: list[float]
    difference: float | None
    """Ours less the published figure."""
    user_faults: float | None
    """The share of the dialogues that failed through the user."""
    source: str


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    recipe: str
    summary: str
    quick: bool
    stand_ins: dict[str, str]
    """For each corpus that was not there, the built-in domain that took its place."""
    seeds: list[int]
    rules: str
    dialogues: int | None = None
    """For each pair and seed, in a recipe that is a cross-play."""
    rows: list[Figure]
    differences: list[str]
    data: list[str] = field(default_factory=list)
    """Which recorded dialogues the runs learnt from and were tested on."""
    out: str
    trained: int | None = None
    reused: int | None = None
    seconds: float


@dataclass(frozen=True)
class Recipes:
    recipes: dict[str, str]
    rows: list[Figure] = field(default_factory=list)


def reproduce(
    name: PathLike | None = None,
    *,
    domains: PathLike | Iterable[PathLike] = (),
    out: PathLike | None = None,
    quick: bool = False,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    force: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> Reproduction | Recipes:
    """Run a built-in recipe or a YAML file, in `threads` processes. With no name, list them.

    Runs go under `out`, by default `runs/NAME`, and quick ones under `quick` within it. Those that
    are there are resumed or reused; `force` replaces those whose config is not the recipe's.
    """
    if name is None:
        return Recipes(all_recipes())
    started, processes, title = perf_counter(), thread_count(threads), Path(name).stem
    folder = Path(out or Path("runs", title), "quick" if quick else "")
    given = [domains] if isinstance(domains, str | os.PathLike) else domains
    if str(name).lower() in builtin_studies():
        lab = Lab(corpora=(), out=str(folder), seed=seed, quick=quick, device=device, force=force)
        return _run_study(title.lower(), lab, given, processes, progress)
    recipe = read_recipe(name, builtin_studies())
    plan = _Plan(recipe, given, folder.resolve(), quick, seed, device, rules, force)
    jobs = plan.jobs()
    outcomes = _outcomes(jobs, processes, progress)
    runs = {name: outcomes[plan.training(name, seed)] for name in recipe.runs}
    reused = [outcomes[job].reused for job in jobs if isinstance(job, Train)]
    return Reproduction(
        recipe=title,
        summary=recipe.summary,
        quick=quick,
        stand_ins=plan.stand_ins,
        seeds=plan.seeds,
        rules=_named(rules),
        dialogues=plan.dialogues,
        rows=[plan.figure(row, outcomes) for row in recipe.rows],
        differences=recipe.differences,
        data=[f"{name}: {each}" for name, run in runs.items() for each in run.data] + plan.notes,
        out=str(folder),
        trained=reused.count(False),
        reused=reused.count(True),
        seconds=perf_counter() - started,
    )


def all_recipes() -> dict[str, str]:
    """The summary of each, by name."""
    return dict(sorted((builtin_recipes() | builtin_studies()).items()))


def _outcomes(
    jobs: list[Job], processes: int, progress: Callable[[str, float], None] | None
) -> dict[Job, Outcome]:
    outcomes = {}
    with closing(run_jobs(jobs, processes)) as finished:
        for job, outcome in finished:
            outcomes[job] = outcome
            if progress:
                progress(f"{len(outcomes)} of {len(jobs)} steps", len(outcomes) / len(jobs))
    return outcomes


def _run_study(
    name: str,
    lab: Lab,
    domains: Iterable[PathLike],
    processes: int,
    progress: Callable[[str, float], None] | None,
) -> Reproduction:
    started, study = perf_counter(), load_study(name)
    corpora = find_corpora(study.corpora, domains)
    missing = {each: study.corpora[each].stand_in for each in study.corpora if each not in corpora}
    if missing and not lab.quick:
        raise lacking(missing)
    for each, builtin in missing.items():
        corpora[each] = stand_in(builtin, Path(lab.out, "stand-ins", each), withhold=False)
    lab = replace(lab, corpora=tuple((each, str(path)) for each, path in corpora.items()))
    seeds = list(range(lab.seed, lab.seed + (1 if lab.quick else study.seeds)))
    jobs: list[Job] = [
        Trial(study=name, name=trial, lab=replace(lab, seed=seed))
        for seed in seeds
        for trial in study.trials
    ]
    outcomes, measured = _outcomes(jobs, processes, progress), defaultdict(list)
    for job in jobs:
        for row, metric, value in outcomes[job].rows:
            measured[row, metric].append(value)
    rows = []
    for (row, metric), values in measured.items():
        published = study.published.get((row, metric))
        rates = all(0 <= value <= 1 for value in values)
        rows.append(
            Figure(
                name=row,
                metric=metric,
                rules=RULES,
                published=published,
                ours=fmean(values),
                interval=over_seeds(values) if rates else over_seeds(values, -inf, inf),
                by_seed=values,
                difference=None if published is None else fmean(values) - published,
                user_faults=None,
                source="" if published is None else study.source,
            )
        )
    return Reproduction(
        recipe=name,
        summary=builtin_studies()[name],
        quick=lab.quick,
        stand_ins=missing,
        seeds=seeds,
        rules=RULES,
        rows=rows,
        differences=list(study.differences),
        out=lab.out,
        seconds=perf_counter() - started,
    )


def _named(rules: str) -> str:
    return RULES if rules == "default" else rules


class _Plan:
    """A recipe as jobs, on the corpora at hand."""

    def __init__(
        self,
        recipe: Recipe,
        domains: Iterable[PathLike],
        out: Path,
        quick: bool,
        seed: int,
        device: str,
        rules: str,
        force: bool,
    ) -> None:
        self.recipe, self.out, self.quick = recipe, out, quick
        self.device, self.rules, self.force = device, rules, force
        self.seeds = list(range(seed, seed + (QUICK_SEEDS if quick else recipe.seeds)))
        self.dialogues = QUICK_DIALOGUES if quick else recipe.crossplay.dialogues
        self.tested = next(iter(recipe.corpora))

        self.corpora = find_corpora(recipe.corpora, domains)
        missing = {name: each for name, each in recipe.corpora.items() if name not in self.corpora}
        if missing and not quick:
            raise lacking(missing)
        self.stand_ins = {name: corpus.stand_in for name, corpus in missing.items()}
        self.services: dict[str, list[str]] = {}
        """What the names in `without` stand for, where not for themselves."""
        for name, corpus in missing.items():
            withhold = recipe.crossplay.unseen and name == self.tested
            self.corpora[name] = stand_in(corpus.stand_in, out / "stand-ins" / name, withhold)
            self.services |= {theirs: [ours] for theirs, ours in corpus.services.items()}

        domain = load_domain(self.corpora[self.tested])
        for each in {rules, *(row.rules or rules for row in recipe.rows)}:
            scorer_for(each, domain)  # wrong rules must not come to light only after the training
        self.goals, self.human, self.notes = None, split_file(domain, "test"), list[str]()
        if recipe.crossplay.unseen:
            self.goals = self.human = out / "unseen.jsonl.gz"
            unseen, count = set_unseen_apart(self.corpora[self.tested], self.goals)
            self.services[UNSEEN] = unseen
            self.notes.append(f"tested on {count:,} val dialogues about {', '.join(unseen)}")

    def jobs(self) -> list[Job]:
        rows = [each for row in self.recipe.rows for each in (row, row.subtracted) if each]
        runs = [self.training(name, seed) for name in self.recipe.runs for seed in self.seeds]
        tests = [job for row in rows for seed in self.seeds for job in self.tests(row, seed)]
        return list(dict.fromkeys([*runs, *tests]))

    def agent(self, name: str, seed: int) -> str:
        """A run's folder, or an agent from outside the recipe as it is named."""
        if run := self.recipe.runs.get(name):
            return str(self.out / f"{name}-{self.seeds[0] if run.once else seed}")
        known = [*self.recipe.runs, *AGENTS["user"], *AGENTS["system"]]
        if ":" not in name and name.lower() not in known and not Path(name).is_dir():
            raise InputError(f"the recipe has no run or agent {name!r}; {choices(name, known)}")
        return name

    def training(self, name: str, seed: int) -> Train:
        run = self.recipe.runs[name]
        seed = self.seeds[0] if run.once else seed
        without = ",".join(each for word in run.without for each in self.services.get(word, [word]))
        return Train(
            method=run.method.lower(),
            domains=tuple(str(self.corpora[each]) for each in run.corpora or [self.tested]),
            out=self.agent(name, seed),
            users=tuple(self.agent(user, seed) for user in run.users),
            system=run.system and self.agent(run.system, seed),
            init=run.init and self.agent(run.init, seed),
            turns=QUICK_TURNS if self.quick else run.turns or NO_LIMIT,
            settings=tuple((run.settings | ({"without": without} if without else {})).items()),
            options=(("text", True),) if self.recipe.text and name in self.recipe.policies else (),
            seed=seed,
            device=self.device,
            force=self.force,
        )

    def tests(self, row: Row, seed: int) -> list[Job]:
        """One for each of the row's users. Every pair and seed meets the same goals.

        Rows that differ only in their metric get equal jobs, so the pair plays once.
        """
        return [self._test(row, self.agent(user, seed), seed) for user in row.users]

    def _test(self, row: Row, user: str, seed: int) -> Job:
        domain, n, first = str(self.corpora[self.tested]), self.dialogues, self.seeds[0]
        if row.metric == "act_f1":
            if not self.human:
                raise InputError(f"{row.name}: act F1 needs a test split, and {domain} has none")
            file = str(self.human)
            return Predict(
                domain=domain, user=user, dialogues=file, n=n, seed=first, device=self.device
            )
        return Play(
            domain=domain,
            user=user,
            system=self.agent(row.system, seed),
            n=n,
            goals=str(self.goals) if self.goals else None,
            rules=row.rules or self.rules,
            text=self.recipe.text,
            seed=first,
            device=self.device,
        )

    def figure(self, row: Row, outcomes: Mapping[Job, Outcome]) -> Figure:
        def value(row: Row, seed: int) -> float:
            measured = [outcomes[job].values for job in self.tests(row, seed)]
            if any(row.metric not in each for each in measured):
                raise InputError(f"{row.name}: the {row.rules} rules found no {row.metric} here")
            values = [each[row.metric] for each in measured]
            worst = max(values) if row.metric == "turns" else min(values)
            other = value(row.subtracted, seed) if row.subtracted else 0.0
            return (worst if row.over_users == "worst" else fmean(values)) - other

        values = [value(row, seed) for seed in self.seeds]
        faults = [outcomes[job].user_faults for seed in self.seeds for job in self.tests(row, seed)]
        most = MAX_TURNS if row.metric == "turns" else 1
        shares = over_seeds([each / most for each in values], lowest=-1 if row.minus else 0)
        one_pair = len(row.users) == 1 and not row.minus and None not in faults
        return Figure(
            name=row.name,
            metric=f"{row.metric}_difference" if row.minus else row.metric,
            rules=_named(row.rules or self.rules),
            published=row.published,
            ours=fmean(values),
            interval=shares and (shares[0] * most, shares[1] * most),
            by_seed=values,
            difference=None if row.published is None else fmean(values) - row.published,
            user_faults=fmean(each or 0.0 for each in faults) if one_pair else None,
            source="" if row.published is None else row.source or self.recipe.source,
        )
