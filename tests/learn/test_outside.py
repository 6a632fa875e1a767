"""Methods from a file or from another package."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import duologue
from duologue import InputError
from duologue.learn.registry import METHODS

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "methods"
FITTED_Q, OPTIMIST = f"{EXAMPLES}/fitted_q.py:FittedQ", f"{EXAMPLES}/optimist.py:Optimist"
SMALL = {"turns": 100, "settings": {"dialogues": 8}, "evaluate": False}


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def fitted(train, tmp_path_factory):
    return train(FITTED_Q, "cafes", tmp_path_factory.mktemp("runs") / "q", turns=60_000)


def success(system, **options):
    return duologue.simulate("cafes", system=system, n=200, threads=1, **options).success


def test_the_manual_shows_the_examples_and_lists_every_method():
    page = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    for name in ("fitted_q.py", "optimist.py"):
        assert (EXAMPLES / name).read_text(encoding="utf-8") in page
    table = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8")
    cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert sorted(re.findall(r"`(.+?)`", cells)) == sorted(METHODS)


def test_a_method_in_a_file_learns_plays_and_goes_on(fitted, train, tmp_path):
    assert fitted.method == "fitted_q.py:FittedQ" and fitted.evaluation.success > 0.85
    assert success(f"{FITTED_Q}@{fitted.out}") > 0.85
    more = train(FITTED_Q, "cafes", tmp_path / "more", init=fitted.out, turns=1)
    assert more.evaluation.success > 0.85
    with pytest.raises(InputError, match="ppo starts from a run of ppo"):
        train("ppo", "cafes", tmp_path / "ppo", init=fitted.out)
    with pytest.raises(InputError, match="makes no user"):
        success("rule", user=f"{FITTED_Q}@{fitted.out}")
    with pytest.raises(InputError, match="not by Optimist"):
        success(f"{OPTIMIST}@{fitted.out}")


def test_a_run_folder_alone_imports_no_file(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fitted_q.py").write_text("open('imported', 'w')")
    with pytest.raises(InputError, match=r"give it as fitted_q\.py:FittedQ@"):
        success(fitted.out)
    assert not Path("imported").exists()


def test_a_variant_plays_as_the_method_that_it_is_stored_as(train, tmp_path):
    source = Path(shutil.copy(EXAMPLES / "optimist.py", tmp_path))
    run = train(f"{source}:Optimist", "cafes", tmp_path / "run", **SMALL)
    source.unlink()
    assert duologue.simulate("cafes", system=run.out, n=5).dialogues == 5
    config = json.loads((tmp_path / "run" / "run.json").read_text())
    assert config["method"] == "ppo" and "method optimist.py:Optimist" in config["versions"]


def test_a_variant_does_not_resume_the_run_of_its_parent(train, tmp_path):
    def crash(point, done):
        raise MemoryError

    with pytest.raises(MemoryError):
        train("ppo", "cafes", tmp_path / "run", progress=crash, **SMALL)
    with pytest.raises(InputError, match="another `method`"):
        train(OPTIMIST, "cafes", tmp_path / "run", **SMALL)


def test_an_installed_method_has_a_name_and_its_runs_need_no_more(train, tmp_path, monkeypatch):
    (record := tmp_path / "mine-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[duologue.methods]\nfitted-q = fitted_q:FittedQ\n")
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.syspath_prepend(tmp_path)
    run = train("fitted-q", "cafes", tmp_path / "run", turns=60_000, evaluate=False)
    assert success(run.out) > 0.85
    (record / "entry_points.txt").unlink()
    with pytest.raises(InputError, match=r"from mine 1\.0; install that"):
        success(run.out)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("class Mine: pass", "derive it from"),
        ("class Mine(Learner): pass", "does not say how its runs play"),
        ("class Mine(Learner): stored_as = 'poo'", "did you mean 'ppo'"),
        ("class Mien(Learner): pass", "no class 'Mine'.*Mien"),
    ],
)
def test_a_method_that_could_not_play_is_refused_before_it_trains(body, message, train, tmp_path):
    (tmp_path / "mine.py").write_text(f"from duologue.learn.learner import Learner\n{body}\n")
    with pytest.raises(InputError, match=message):
        train(f"{tmp_path}/mine.py:Mine", "cafes", tmp_path / "run")
    assert not (tmp_path / "run").exists()
