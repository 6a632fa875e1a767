import csv
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

import duologue
from duologue.evaluate.comparison import differences
from duologue.evaluate.intervals import over_seeds, paired
from duologue.evaluate.results import Crossplay
from duologue.evaluate.tables import write_table


@pytest.fixture(scope="module")
def cell():
    return duologue.simulate("cafes", n=4)


def test_a_difference_counts_the_goals_that_only_one_system_passed(cell):
    passes = {"a": [1, 1, 1, 0], "b": [1, 0, 0, 1]}
    cells = [replace(cell, system=name, passed=np.array(x, bool)) for name, x in passes.items()]
    (found,) = differences(cells)
    assert (found.system, found.other, found.wins, found.losses) == ("a", "b", 2, 1)
    assert (found.difference, found.interval) == (0.25, paired(2, 1, 4))


@pytest.mark.parametrize(("systems", "pairs"), [(1, 0), (6, 15), (7, 6)])
def test_many_systems_are_compared_only_with_the_first(cell, systems, pairs):
    cells = [replace(cell, user=u, system=str(s)) for u in "ab" for s in range(systems)]
    assert len(differences(cells)) == 2 * pairs


def test_only_runs_that_differ_in_their_seed_alone_are_pooled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed, turns in (("run0", 0, 20_000), ("run1", 1, 20_000), ("shorter", 2, 1)):
        duologue.train("ppo", "cafes", name, seed=seed, turns=turns, threads=1)
    shutil.copytree("run0", "copy")
    systems = ["copy", "run0", "run1", "shorter", "rule"]
    result = duologue.crossplay("cafes", "agenda", systems, 200, tables="a.csv", report="a.html")
    (pool,), rates = result.pooled, [cell.success for cell in result.cells[1:3]]
    assert (pool.user, pool.system, pool.seeds) == ("agenda", "run{0,1}", [0, 1])
    assert (pool.success, pool.success_interval) == (fmean(rates), over_seeds(rates))
    assert Path("a.csv").read_text().splitlines()[-1].startswith('agenda,"run{0,1}",2,400,')
    assert "run{0,1}" in Path("a.html").read_text(encoding="utf-8")


def test_tables_show_user_faults_and_keep_names_as_text(cell, tmp_path):
    faulty = {"success": 0.75, "outcomes": cell.outcomes | {"user_fault": 1}}
    cells = [replace(cell, user="=1+1", system="[a]_b & 5%\\input{x}\n", **faulty)]
    for name in ("a.csv", "a.TEX"):
        write_table(tmp_path / name, Crossplay(cells, [], []))
    with (tmp_path / "a.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["user"], row["system"]) == ("'=1+1", cells[0].system)
    assert (row["success"], row["user_faults"]) == ("0.75", "0.25")
    latex = (tmp_path / "a.TEX").read_text()
    assert r"User & {[a]\_b \& 5\%\textbackslash{}input\{x\} } \\" in latex
    assert r"{=1+1} & 75.0 {\scriptsize [51.0, 100.0] (25.0)} \\" in latex
