"""Running a study's trials, and gathering their measures over seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from math import inf
from pathlib import Path
from statistics import fmean
from time import perf_counter

from msgspec.structs import replace

from duologue.engine.judge import RULES
from duologue.evaluate.intervals import over_seeds
from duologue.experiments.figures import Figure, Reproduction
from duologue.experiments.jobs import Job, outcomes_of
from duologue.experiments.materials import find_corpora, lacking, stand_in
from duologue.experiments.study import Lab, Trial, builtin_studies, load_study
from duologue.files import PathLike


def run_study(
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
    outcomes, measured = outcomes_of(jobs, processes, progress), defaultdict(list)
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
