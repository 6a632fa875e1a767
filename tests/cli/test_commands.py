import errno
import json
from dataclasses import replace
from pathlib import Path

import pytest

from duologue import simulate

CRASHING = """
class Bot:
    def act(self, turn):
        raise ValueError("[bold]no\\x1b[2J database")
"""


def test_simulate_names_who_played_under_which_rules_and_how_many(duologue):
    status, out, _ = duologue("simulate --domain cafes --system mute -n 100")
    assert status == 0
    for fact in (
        "User agenda with system mute on cafes",
        "0% (95% interval 0% to 3.7%)",
        "100 planned, 100 scored, 0 errored",
        "default/2, seed 0",
        "lost_patience  The user hung up",
    ):
        assert fact in out


def test_json_has_the_promised_fields_and_no_bulky_ones(duologue):
    result = json.loads(duologue("simulate --domain cafes --system mute -n 100 --json").out)
    assert (result["dialogues"], result["success"]) == (100, 0)
    assert result["success_interval"] == pytest.approx([0, 0.037], abs=1e-3)
    assert result["failures"] == {"lost_patience": 100}
    assert result["outcomes"]["fail"] == 100
    assert result["turns"] == round(100 * result["mean_turns"])
    assert result["turns_per_second"] == pytest.approx(result["turns"] / result["seconds"])
    assert not {"passed", "examples", "curves"} & set(result)


def test_crossplay_gives_a_cell_for_each_pair(duologue):
    line = "crossplay --domain cafes --user agenda --user agenda:terse --system mute --system rule"
    cells = json.loads(duologue(f"{line} -n 20 --json").out)["cells"]
    assert [(cell["user"], cell["system"], cell["success"]) for cell in cells] == [
        ("agenda", "mute", 0),
        ("agenda", "rule", 1),
        ("agenda:terse", "mute", 0),
        ("agenda:terse", "rule", 1),
    ]
    rows = [" ".join(row.split()) for row in duologue(f"{line} -n 20").out.splitlines()]
    assert any(row.startswith("agenda:terse rule 100% 83.9% to 100% 0% 20 0") for row in rows)


def test_judge_agrees_with_simulate_and_names_the_recorded_players(duologue):
    line = "simulate --domain trips --noise 0.5 -n 100 --seed 3 --save a.jsonl --json"
    played = json.loads(duologue(line).out)
    judged = json.loads(duologue("judge a.jsonl --domain trips --json").out)
    assert judged.items() <= played.items()
    assert "User agenda with system rule" in duologue("judge a.jsonl --domain trips").out


@pytest.mark.parametrize(("system", "status"), [("rule", 0), ("mute", 1)])
def test_min_success_is_a_gate(duologue, system, status):
    done = duologue(f"simulate --domain cafes --system {system} -n 50 --min-success 1 --json")
    assert done.status == status
    assert json.loads(done.out)["dialogues"] == 50
    assert ("success is 0, below --min-success 1" in done.err) == bool(status)


@pytest.mark.parametrize("command", ["simulate", "crossplay"])
def test_a_run_of_errors_fails_and_shows_the_first_as_plain_text(duologue, command):
    Path("bot.py").write_text(CRASHING)
    status, _, err = duologue(f"{command} --domain cafes --system bot.py:Bot -n 10")
    assert status == 1
    assert "only 0 of 10 dialogues could be scored" in err
    assert "ValueError: [bold]no" in err and "\x1b" not in err


def test_a_table_cannot_style_or_steer_the_terminal(duologue):
    rows = "".join(f"shop {row},{'ab'[row % 2]}\n" for row in range(8))
    Path("[red]\x1b[2J.csv").write_text(f"name,[blink]:smile:\n{rows}")
    status, out, _ = duologue("init shops --from '[red]\x1b[2J.csv'")
    assert status == 0
    assert r"[red]\x1b[2j" in out and "\x1b" not in out


def test_overlap_with_training_goals_is_mentioned_only_where_there_is_some(duologue, monkeypatch):
    assert "Goal overlap" not in duologue("simulate --domain trips -n 10").out
    overlapping = replace(simulate("trips", n=10), goal_overlap=0.25)
    monkeypatch.setattr("duologue.evaluate.simulation.simulate", lambda *_, **__: overlapping)
    assert "can also draw 25.0% of these goals" in duologue("simulate --domain trips").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulat", "simulate"),
        ("simulate", "See `duologue simulate --help`"),
        ("simulate --domain cafes -n many", "many"),
        ("simulate --domain cafes -n 0", "at least 1"),
        ("simulate --domain cafes --colour", "--colour"),
        ("simulate --domain cafe", "cafes"),
        ("simulate --domain cafes --system rul", "did you mean 'rule'?"),
        ("simulate --domain cafes --min-success 95", "from 0 to 1"),
        ("simulate --domain cafes --min-success nan", "from 0 to 1"),
        ("judge absent.jsonl --domain cafes", "absent.jsonl"),
        ("import multiwos here --out there", "did you mean 'multiwoz'?"),
        ("train ppo --domain cafes --out run --set epochs", "KEY=VALUE"),
        ("bench --only rul", "did you mean 'rule'?"),
        ("crossplay --domain cafes --table a.xlsx", "end its name in .csv or .tex"),
        ("assess --domain cafes", "cafes has no test dialogues"),
        ("assess --domain cafes --split tset", "did you mean 'test'?"),
        ("reproduce tus-crosplay", "did you mean 'tus-crossplay'?"),
        ("reproduce tus-crossplay", "duologue import multiwoz --out multiwoz"),
        ("reproduce nus-crossplay", "duologue import dstc2 PATH --out dstc2"),
        ("reproduce nus-crossplay --domain cafes", "this recipe needs dstc2"),
        ("demo -n 0", "at least 1"),
    ],
)
def test_bad_input_gives_one_message(duologue, line, message):
    status, out, err = duologue(f"{line} --json")
    assert status == 2
    assert message in err
    assert err.endswith(f"error: {json.loads(out)['error']}\n")


def test_a_full_disk_gives_a_remedy(duologue, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    status, _, err = duologue("simulate --domain cafes -n 5 --report a.html")
    assert status == 2
    assert "no space left on device; free some space" in err
    assert not list(Path().iterdir())


def test_only_force_replaces_a_file(duologue):
    Path("a.html").write_text("mine")
    assert duologue("simulate --domain cafes -n 5 --report a.html").status == 2
    assert Path("a.html").read_text() == "mine"
    assert "Wrote a.html" in duologue("simulate --domain cafes -n 5 --report a.html --force").out


def test_check_fails_with_the_place_of_the_problem(duologue):
    duologue("init shop")
    file = Path("shop/domain.yaml")
    file.write_text(file.read_text().replace("name: name", "name: title"))
    status, out, _ = duologue("check shop")
    assert status == 2
    assert "domain.yaml:7:" in out
    assert json.loads(duologue("check shop --json").out)["validation"]["errors"][0]["line"] == 7


def test_a_user_learns_from_several_domains_and_shows_its_data_and_loss(duologue):
    for name in ("one", "two"):
        duologue(f"init {name}")
        duologue(f"simulate --domain {name} -n 20 --save {name}/dialogues/train.jsonl")
    status, out, _ = duologue("train graph --domain one --domain two --out run")
    assert status == 0
    assert out.count("trained on train, chosen on a held-out tenth of it (18 dialogues)") == 2
    assert "It ended at held-out loss" in out
