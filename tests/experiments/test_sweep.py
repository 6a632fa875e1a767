import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from platformdirs import user_cache_path

import duologue
from duologue import InputError
from duologue.domain.load import BUILTIN
from duologue.experiments.grid import read_grid
from duologue.experiments.jobs import Outcome
from duologue.experiments.ledger import Ledger

GRID = """
domain: ../shop
methods:
  ppo: {width: [16, 32]}
test_users: [agenda, "agenda:terse"]
baselines: rule
seeds: 2
turns: 40000
dialogues: 50
"""
BOT = """
class Bot:
    def act(self, turn):
        import odds
        if turn.random.random() < odds.CRASH:
            raise ValueError("oops")
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    top = tmp_path_factory.mktemp("sweep")
    shutil.copytree(BUILTIN / "cafes", top / "shop")
    (top / "work").mkdir()
    (top / "work" / "grid.yaml").write_text(GRID)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(top / "work")
        yield top / "work"


@pytest.fixture(scope="module")
def local(home):
    return duologue.sweep("grid.yaml", threads=1)


def test_every_variant_is_trained_ranked_and_done_once(local):
    assert (local.done, local.reused) == (4 + 12, 0)
    overall = {row.system: row for row in local.rows if row.user == "all"}
    assert overall.keys() == {"ppo width=16", "ppo width=32", "rule"}
    assert local.rows[0].system == "rule" and overall["rule"].interval == (1, 1)
    played = duologue.simulate("../shop", "agenda:terse", "runs/grid/ppo_width=16-1", 50, seed=1)
    [row] = [x for x in local.rows if (x.system, x.user) == ("ppo width=16", "agenda:terse")]
    assert 0 < row.by_seed[1] == played.success
    again = duologue.sweep("grid.yaml", threads=1)
    assert (again.done, again.reused, again.rows) == (0, 16, local.rows)


def test_runs_of_another_grid_are_not_replaced_unasked(local):
    Path("longer.yaml").write_text(GRID.replace("40000", "50000"))
    with pytest.raises(InputError, match="was trained for another sweep"):
        duologue.sweep("longer.yaml", out="runs/grid")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width", "widht", "did you mean 'width'"),
        ("seeds: 2", "seeds: 9000", "over 10,000 runs"),
        ("seeds: 2", "seed: 2", "no key 'seed'; did you mean 'seeds'"),
        ("seeds: 2", "Settings:\nseeds: two", "bad.yaml:8: seeds: .* integer"),
        ("seeds: 2", "seeds: [0, 1]", "seeds: give one whole number, which says how many"),
        ("seeds: 2", "noise: [0, 0.1]", "noise: give one value, not a list"),
        ("[16, 32]", "16, Width: 32", "given twice, in two spellings"),
        ("turns: 40000", "", "turns: Field required"),
        ("rule", "rasa:bot.yaml", "test an outside bot with crossplay"),
        ("  ppo: {width: [16, 32]}", "  - ppo\n  - ppo: {width: 8}", "name each method once"),
        ("rule", "rulle", "did you mean 'rule'"),
        ("../shop", "bad.yaml", "bad.yaml"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(home, old, new, message):
    Path("bad.yaml").write_text(GRID.replace(old, new))
    with pytest.raises(InputError, match=message):
        duologue.sweep("bad.yaml")
    assert not Path("runs/bad").exists()


@pytest.mark.parametrize(
    ("baseline", "message"),
    [("ppo", "write ./ppo"), ("clash/ppo-0/", "clash/ppo-0 is one of this sweep's own runs")],
)
def test_no_run_takes_the_place_of_a_baseline(local, baseline, message, monkeypatch):
    monkeypatch.setattr(Ledger, "checked", lambda *_: Outcome(roles={"ppo": ["system"]}))
    shutil.copytree("runs/grid/ppo_width=16-0", baseline)
    Path("clash.yaml").write_text(GRID.replace("[16, 32]", "16").replace("rule", baseline))
    with pytest.raises(InputError, match=message):
        duologue.sweep("clash.yaml", out="clash", force=True)


def test_a_file_that_a_setting_names_travels_with_its_task(home):
    duologue.simulate("cafes", n=10, save="logs.jsonl")
    grid = "{domain: cafes, methods: {mlp: {real: logs.jsonl}}, seeds: 1, turns: 1, dialogues: 5}"
    Path("logs.yaml").write_text(grid)
    assert duologue.sweep("logs.yaml", threads=1).done == 3


def test_a_killed_worker_and_a_killed_driver_lose_and_repeat_nothing(local):
    import psutil

    def wait_for(count):
        while len([*Path("killed").glob("ppo*")]) < count:
            assert driver.poll() is None
            time.sleep(0.005)

    command = ["-m", "duologue", "sweep", "grid.yaml", "--out", "killed", "--threads", "1"]
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.DEVNULL) as driver:
        wait_for(1)
        psutil.Process(driver.pid).children()[0].kill()
        wait_for(3)
        driver.send_signal(signal.SIGKILL)
    resumed = duologue.sweep("grid.yaml", out="killed", threads=1)
    assert resumed.rows == local.rows
    assert resumed.reused >= 3 and resumed.done + resumed.reused == 16


def test_receipts_of_another_version_are_not_reused(local, monkeypatch):
    monkeypatch.setattr("duologue.experiments.sweeping.code_version", lambda: "newer")
    monkeypatch.setattr(Ledger, "checked", lambda *_: Outcome(roles={"ppo": ["system"]}))
    with pytest.raises(InputError, match="by another version of Duologue"):
        duologue.sweep("grid.yaml")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of two nodes."""
    home = tmp_path_factory.mktemp("ray-home")
    # With a cluster file in its home, Ray does not ask the network which cloud it is in.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "DUOLOGUE_CACHE", os.environ.get("DUOLOGUE_CACHE") or str(user_cache_path("duologue"))
        )
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # which keeps it on loopback
        from ray._private import ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "an earlier test has imported ray"
        node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100 << 20}
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            assert nodes.address.startswith("127.0.0.1:")
            yield nodes.address
        finally:
            nodes.shutdown()


def test_two_ray_nodes_give_the_same_results(local, cluster):
    assert duologue.sweep("grid.yaml", out="on-ray", ray=cluster).rows == local.rows


def test_two_ray_nodes_simulate_and_generate_the_same(cluster, home):
    import ray

    Path("odds.py").write_text("CRASH = 0.01")
    Path("bot.py").write_text(BOT)

    def results(out, **how):
        shop, saved = home.parent / "shop", Path(out, "saved.jsonl")
        played = [
            duologue.simulate(shop, system=f"{home}/bot.py:Bot", n=600, save=saved, **how),
            duologue.simulate(shop, n=40, challenge="all", text=True, **how),
        ]
        asked = {"challenge": "audit-more", "system": "form", "format": "sgd"}
        made = duologue.generate("../shop", f"{out}/sgd", 20, **asked, **how)
        files = {x.relative_to(out): x.read_bytes() for x in Path(out).rglob("*.*")}
        return [replace(x, seconds=0, turns_per_second=0) for x in played], made.dropped, files

    here = results("here", threads=1)
    assert f"{home}/bot.py:6" in here[0][0].first_error
    with ray.init(cluster):  # one connection keeps the same workers for all three
        assert results("there", ray=cluster) == here


def test_methods_may_be_a_list_that_holds_settings(tmp_path):
    (file := tmp_path / "grid.yaml").write_text(GRID.replace("  ppo:", "  - a2c\n  - ppo:"))
    assert read_grid(file).methods == {"a2c": {}, "ppo": {"width": ["16", "32"]}}


def test_a_grid_is_read_as_people_type_it(tmp_path):
    (file := tmp_path / "grid.yaml").write_text(
        "domain: cafes\nMethods: ppo, a2c\nturns: 3e5\ndialogues: 1,000\ntest-users: agenda"
    )
    grid = read_grid(file)
    assert (list(grid.methods), grid.test_users) == (["ppo", "a2c"], ["agenda"])
    assert (grid.turns, grid.dialogues) == (300_000, 1000)


def test_a_methods_own_setting_replaces_the_shared_one_in_any_spelling(tmp_path):
    (file := tmp_path / "grid.yaml").write_text(GRID + "settings: {Width: [4, 8]}")
    variants = [(each.label, each.settings) for each in read_grid(file).variants("ppo", True)]
    assert variants == [(f"ppo width={x}", (("width", x),)) for x in ("16", "32")]
