import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from numba.core import event

import duologue
from duologue import InputError
from duologue.learn import loop
from duologue.learn.ppo import PPO
from duologue.runs.folder import Run

DEEP = """
from dataclasses import dataclass
from pathlib import Path
from duologue.learn import ppo

@dataclass(frozen=True, kw_only=True)
class Settings(ppo.Settings):
    layers: tuple[int, ...] = (8, 8)
    notes: Path = Path("notes.txt")

class Deep(ppo.PPO):
    stored_as, defaults = "ppo", Settings(dialogues=2)
"""


def stop_at(share, how):
    def progress(point, done):
        if done >= share:
            how()

    return progress


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def crash():
    raise MemoryError


def test_ctrl_c_saves_and_the_same_call_resumes(train, tmp_path):
    call = {"method": "ppo", "domain": "cafes", "out": tmp_path / "run", "turns": 250_000}
    handler = signal.getsignal(signal.SIGINT)
    stopped = train(**call, progress=stop_at(0.6, ctrl_c))
    assert (stopped.finished, stopped.evaluation) == (False, None)
    assert signal.getsignal(signal.SIGINT) is handler
    with pytest.raises(InputError, match="unfinished run with another `seed`"):
        train(**call, seed=1)
    with pytest.raises(InputError, match=r"another `width` \(96\)"):
        train(**call, settings={"width": 8})

    points = []
    resumed = train(**call, progress=lambda point, done: points.append(point))
    assert resumed.resumed and resumed.finished
    assert points[0].turns > stopped.turns
    assert points[0].success > 0.7, "it must go on from the saved weights"
    turns = [point.turns for point in Run(call["out"]).curve()]
    assert turns == sorted(set(turns)) and turns[0] < stopped.turns


@pytest.mark.parametrize("method", ["ppo", "tus"])
def test_a_crashed_run_resumes_from_its_last_checkpoint(
    method, train, logged, tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    call = {"method": method, "domain": logged, "out": tmp_path / "run", "turns": 30_000}
    with pytest.raises(MemoryError):
        train(**call, progress=stop_at(0.5, crash))
    saved = Run(call["out"]).load()[1]
    assert 0 < saved.turns < 30_000
    points = []
    assert train(**call, progress=lambda point, done: points.append(point)).resumed
    assert points[0].turns > saved.turns


def test_nothing_is_replaced_without_force(train, ppo, tmp_path):
    with pytest.raises(InputError, match="finished run"):
        train("ppo", "trips", ppo.out, turns=1)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        train("ppo", "cafes", tmp_path, turns=1)
    assert train("ppo", "cafes", tmp_path, turns=1, force=True).finished
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_run_names_its_versions_and_results_name_its_weights(ppo):
    config = json.loads(Path(ppo.out, "run.json").read_text())
    assert config["format"] == 1
    assert config["versions"].items() >= {"rules": "default/2", "user agenda": "1"}.items()
    assert len(ppo.evaluation.system_version) == 12


def edit_config(change):
    def edit(folder):
        config = json.loads((folder / "run.json").read_text())
        change(config)
        (folder / "run.json").write_text(json.dumps(config))

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "weights.safetensors").unlink(), "is missing"),
        (lambda run: (run / "weights.safetensors").write_bytes(b"junk"), "is damaged"),
        (lambda run: (run / "run.json").write_text("{"), "is damaged"),
        (lambda run: (run / "run.json").unlink(), "not a run folder"),
        (edit_config(lambda config: config["settings"].update(width=12)), "do not fit"),
        (edit_config(lambda config: config["versions"].update(features="0")), "other features"),
        (edit_config(lambda config: config.update(format=2)), "reads format 1, not 2"),
    ],
)
def test_missing_or_mismatched_weights_are_an_error(damage, message, ppo, tmp_path):
    folder = Path(shutil.copytree(ppo.out, tmp_path / "run"))
    damage(folder)
    with pytest.raises(InputError, match=message):
        duologue.simulate("trips", system=folder, n=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 1, "turns": 1}, "not both"),
        ({"turns": 1.5}, "turns must be a whole number"),
        ({"users": "x" * 300}, "too long for a name"),
        ({"init": "x" * 300}, "too long for a name"),
        ({"seconds": 0}, "above zero"),
        ({"seconds": float("nan")}, "above zero"),
        ({"settings": {"epocs": 1}}, "did you mean 'epochs'"),
        ({"settings": {"clip": "-1"}}, "clip=-1"),
        ({"device": "abacus"}, "--device abacus"),
        ({"noise": 30}, "such as 0.2"),
        ({"system": "rule"}, "takes no --system"),
    ],
)
def test_bad_options_leave_no_folder(options, message, train, tmp_path):
    with pytest.raises(InputError, match=message):
        train("ppo", "cafes", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_an_option_that_a_method_would_ignore_is_refused(train, tmp_path):
    with pytest.raises(InputError, match="takes no --user"):
        train("madpl", "cafes", tmp_path / "run", users=["agenda:terse"])
    with pytest.raises(InputError, match="has no report"):
        train("nlg", "cafes", tmp_path / "run", report=tmp_path / "report.html")


def test_numbers_may_be_numpys_or_have_an_exponent(train, tmp_path):
    numbers = {"seed": np.int64(1), "noise": np.float64(0.25)}
    settings = {"dialogues": np.int64(2), "entropy": np.float64(0.5)}
    out = train("ppo", "cafes", tmp_path / "run", turns=1e1, settings=settings, **numbers).out
    config = Run(out).config
    assert (config.turns, config.seed, config.settings["entropy"]) == (10, 1, 0.5)
    assert duologue.simulate("cafes", n=1e1, save=tmp_path / "a.jsonl", **numbers).dialogues == 10


def test_a_run_that_diverges_says_so_once(train, logged, tmp_path, caplog):
    settings = {"learning_rate": 1e30}
    train("mlp", logged, tmp_path / "run", turns=5000, settings=settings, evaluate=False)
    assert caplog.text.count("training has diverged") == 1


def test_a_run_with_any_settings_resumes_and_tells_of_a_changed_method(train, tmp_path, caplog):
    (file := tmp_path / "deep.py").write_text(DEEP)
    call = {"method": f"{file}:Deep", "domain": "cafes", "out": tmp_path / "run", "turns": 100}
    assert not train(**call, progress=stop_at(0, ctrl_c)).finished
    file.write_text(DEEP + "# mended")
    assert train(**call, evaluate=False).resumed
    assert "began with another version of `method deep.py:Deep`" in caplog.text


def test_a_run_plays_once_however_its_folder_is_spelt(ppo):
    systems = [ppo.out, f"{ppo.out}/", Path(ppo.out, "..", "ppo")]
    assert len(duologue.crossplay("trips", systems=systems, n=1).cells) == 1


def test_a_run_plays_only_the_side_that_it_trained(train, ppo, logged, tmp_path):
    with pytest.raises(InputError, match="makes no user"):
        duologue.simulate("trips", user=ppo.out)
    with pytest.raises(InputError, match="tus starts from a run of tus, mlp"):
        train("tus", logged, tmp_path / "tus", init=ppo.out)


def test_compiling_is_not_charged_to_the_budget(train, tmp_path, monkeypatch):
    clock, step = [0.0], PPO.step

    def slow_step(self, done):
        if not done:
            with event.trigger_event("numba:compiler_lock"):
                clock[0] += 100
        clock[0] += 1
        return step(self, done)

    monkeypatch.setattr(PPO, "step", slow_step)
    monkeypatch.setattr(loop, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(event, "timer", lambda: clock[0])
    small = {"dialogues": 2, "horizon": 1}
    run = train("ppo", "cafes", tmp_path / "run", seconds=3, settings=small, evaluate=False)
    assert (run.seconds, run.turns) == (3, 6)
