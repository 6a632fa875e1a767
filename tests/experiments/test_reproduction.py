import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import duologue
from duologue.domain.splits import labelled, services_of
from duologue.experiments.materials import stand_in
from duologue.experiments.recipe import builtin_recipes, read_recipe
from duologue.runs.folder import Run

PROBES = """
summary: known answers
source: a paper
corpora: {cafes: {stand_in: cafes}}
seeds: 2
crossplay: {dialogues: 20}
rows:
  - {name: ceiling, user: agenda, published: .75}
  - {name: mean, user: [agenda, "leaver.py:User"]}
  - {name: worst, user: [agenda, "leaver.py:User"], over_users: worst}
  - {name: loss, user: agenda, system: mute, minus: {system: rule}}
  - {name: faults, user: "leaver.py:User"}
"""
LEAVER = """
from duologue import Act

class User:
    def act(self, turn):
        print("this is no reply to the parent")
        return [Act("bye")]
"""
POLICY = """
summary: one policy
corpora: {cafes: {stand_in: cafes}}
seeds: 1
policies:
  policy: {method: ppo, turns: %d}
crossplay: {dialogues: 20}
rows: [{name: policy, user: agenda, system: policy}]
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", builtin_recipes())
def test_every_recipe_runs_quickly_without_a_corpus(name):
    recipe, result = read_recipe(name), duologue.reproduce(name, quick=True, threads=2)
    assert list(result.stand_ins) == list(recipe.corpora)
    assert [row.published for row in result.rows] == [row.published for row in recipe.rows]
    assert all(len(row.by_seed) == 2 for row in result.rows)
    assert all(
        row.ours >= 1 if row.metric == "turns" else abs(row.ours) <= 1 for row in result.rows
    )
    if recipe.crossplay.unseen:
        tested = labelled(Path(result.out, "unseen.jsonl.gz"))
        assert set().union(*map(services_of, tested)) == {"restaurant"}
        assert Run(Path(result.out, "joint-1")).config.settings["without"] == "restaurant"


def test_the_recipe_in_the_manual_is_sound():
    manual = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    Path("mine.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert list(read_recipe("mine.yaml").runs) == ["counted", "on-counted", "on-agenda"]


def test_rows_have_known_answers():
    Path("probes.yaml").write_text(PROBES)
    Path("leaver.py").write_text(LEAVER)
    result = duologue.reproduce("probes.yaml", domains="cafes", seed=5)
    ceiling, *_, faults = result.rows
    assert (result.seeds, result.stand_ins) == ([5, 6], {})
    assert [row.ours for row in result.rows] == [1, 0.5, 0, -1, 0]
    assert (ceiling.difference, ceiling.interval, ceiling.source) == (0.25, (1, 1), "a paper")
    assert (ceiling.user_faults, faults.user_faults) == (0, 1)


def test_a_pair_plays_once_for_each_set_of_rules():
    rows = [f"metric: {metric}, rules: madpl" for metric in ("match", "success", "turns")]
    listed = "".join(
        f"  - {{name: row, user: agenda, {row}}}\n" for row in [*rows, "metric: turns"]
    )
    Path("a.yaml").write_text(PROBES.partition("  - ")[0] + listed)
    steps = []
    result = duologue.reproduce("a.yaml", domains="cafes", progress=lambda *at: steps.append(at))
    match, _, turns, ours = result.rows
    assert (len(steps), match.ours, match.rules, ours.rules) == (2, 1, "madpl", result.rules)
    assert turns.ours == ours.ours > 1 and turns.interval == pytest.approx((turns.ours,) * 2)


def test_a_run_is_stale_once_the_run_that_it_started_from_changes():
    second = "\n  second: {method: ppo, init: policy, turns: 10}\ncrossplay"
    Path("a.yaml").write_text((POLICY % 10).replace("\ncrossplay", second))
    assert duologue.reproduce("a.yaml", domains="cafes", threads=1).trained == 2
    duologue.train("ppo", "cafes", "other", turns=10, seed=1, evaluate=False)
    Path("other/weights.safetensors").replace("runs/a/policy-0/weights.safetensors")
    with pytest.raises(duologue.InputError, match=r"second-0 .* another version of `init`"):
        duologue.reproduce("a.yaml", domains="cafes", threads=1)


def test_a_run_is_reused_only_with_the_same_config():
    stand_in("cafes", Path("cafes"), withhold=False)  # found by its folder's name
    Path("a.yaml").write_text(POLICY % 10)
    first, second = (duologue.reproduce("a.yaml") for _ in range(2))
    assert (first.trained, second.trained, second.reused) == (1, 0, 1)
    assert first.rows == second.rows
    Path("a.yaml").write_text(POLICY % 11)
    with pytest.raises(duologue.InputError, match="policy-0 was trained with another `turns`"):
        duologue.reproduce("a.yaml")
    assert duologue.reproduce("a.yaml", force=True).trained == 1


def test_ctrl_c_in_a_script_with_no_main_guard_leaves_a_checkpoint():
    Path("a.yaml").write_text(POLICY % 10**10)
    Path("script.py").write_text(
        "import duologue, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: duologue.reproduce('a.yaml', domains='cafes')\n"
        "except KeyboardInterrupt: print('stopped')\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], **pipes) as script:
        try:
            while (
                script.poll() is None and not Path("runs/a/policy-0/weights.safetensors").exists()
            ):
                time.sleep(0.05)
            script.send_signal(signal.SIGINT)
            out, err = script.communicate(timeout=120)  # returns once the workers have gone too
        finally:
            script.kill()
    assert out == "stopped\n" and "Traceback" not in err
    progress = Run("runs/a/policy-0").load()[1]
    assert progress.turns and not progress.finished


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds: 1", "seeds: none", r"a.yaml:\d+: seeds: .*integer"),
        ("method: ppo", "method: ppo, corpora: [cafe]", "did you mean 'cafes'"),
        ("system: policy", "system: policy, published: 1", "needs a `source`"),
        ("system: policy", "system: polcy", "did you mean 'policy'"),
        ("method: ppo", "method: ppo, users: [policy]", "break the circle"),
        ("system: policy", "system: policy, metric: match", "needs `rules`"),
        ("system: policy", "system: policy, rules: madlp", "did you mean 'madpl'"),
        (", turns: 10", "", "needs `turns`"),
    ],
)
def test_a_faulty_recipe_says_what_to_mend(old, new, message):
    Path("a.yaml").write_text((POLICY % 10).replace(old, new))
    with pytest.raises(duologue.InputError, match=message):
        duologue.reproduce("a.yaml", domains="cafes")
