"""Running a recipe, and setting its figures beside the published ones."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import fmean
from time import perf_counter

from duologue.agents.registry import AGENTS
from duologue.arguments import plain_numbers
from duologue.domain.load import load_domain
from duologue.domain.schema import MAX_TURNS
from duologue.domain.splits import split_file
from duologue.engine.judge import RULES
from duologue.errors import InputError, choices
from duologue.evaluate.grading import scorer_for
from duologue.evaluate.intervals import over_seeds
from duologue.experiments.figures import Figure, Recipes, Reproduction
from duologue.experiments.jobs import (
    NO_LIMIT,
    QUICK_DIALOGUES,
    QUICK_SEEDS,
    QUICK_TURNS,
    Job,
    Outcome,
    Play,
    Predict,
    Train,
    outcomes_of,
)
from duologue.experiments.materials import find_corpora, lacking, set_unseen_apart, stand_in
from duologue.experiments.recipe import UNSEEN, Recipe, Row, read_recipe
from duologue.experiments.study import Lab, all_recipes, builtin_studies
from duologue.experiments.trials import run_study
from duologue.files import PathLike, checked_path
from duologue.workers.cores import thread_count


@plain_numbers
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
    folder = checked_path(out or Path("runs", title)) / ("quick" if quick else "")
    given = [domains] if isinstance(domains, str | os.PathLike) else domains
    studies = builtin_studies()
    if str(name).lower() in studies:
        lab = Lab(corpora=(), out=str(folder), seed=seed, quick=quick, device=device, force=force)
        return run_study(title.lower(), lab, given, processes, progress)
    recipe = read_recipe(name, studies)
    plan = _Plan(recipe, given, folder.resolve(), quick, seed, device, rules, force)
    jobs = plan.jobs()
    outcomes = outcomes_of(jobs, processes, progress)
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
