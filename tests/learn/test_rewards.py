import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import duologue
from duologue import InputError, load_domain
from duologue.agents.registry import Hardware, load_agent
from duologue.cli.running import run as command
from duologue.domain.jsonl import read_dialogues
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.players import Absent
from duologue.experiments.study import Lab, load_study
from duologue.learn import rollout
from duologue.learn.learner import Rewarded, Setup
from duologue.learn.rewards.asking import next_pairs
from duologue.learn.rewards.choices import Choice, read_choices, write_choices
from duologue.learn.rewards.mixture import Mixture
from duologue.learn.rewards.specs import read_spec
from duologue.learn.rewards.turns import Episodes
from duologue.runs.folder import Run

CAFES = load_domain("cafes")
SMALL = {"dialogues": 128}
FUNCTIONS = """
def brevity(dialogue): return -5 * len(dialogue.turns)
def wordy(dialogue): return len(dialogue.turns[0].system.text) > 0
def broken(dialogue): return 1 / 0
def empty(dialogue): return None
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewards")
    (folder / "own.py").write_text(FUNCTIONS)
    (folder / "empty.jsonl").touch()
    for system in ("rule", "random"):
        duologue.simulate(CAFES, system=system, n=150, save=folder / f"{system}.jsonl")
    return folder


@pytest.fixture(scope="module")
def choices(files):
    """Of a person who prefers the rule system's dialogues to random ones."""
    good, bad = (list(read_dialogues(files / f"{name}.jsonl")) for name in ("rule", "random"))
    return [
        Choice(format=1, a=a, b=b, better="a") if n % 2 else Choice(format=1, a=b, b=a, better="b")
        for n, (a, b) in enumerate(zip(good, bad, strict=True))
    ]


def environment(*rewards, rows=8):
    catalog = Catalog(CAFES)
    conditions = Conditions(codec=Codec(catalog), training=True)
    common = {"users": [], "system": None, "device": "cpu", "threads": 1, "start": 0}
    setup = Setup(method="", conditions=conditions, catalogs=[catalog], **common)
    mixture = Mixture([read_spec(text) for text in rewards], setup)
    rewarded = Rewarded(**vars(conditions), reward=mixture)
    user = load_agent("user", "agenda", CAFES, Hardware()).player
    dialogues = rollout.Dialogues(rewarded, [user], Absent(), rows, 0)
    return dialogues, mixture, replace(setup, conditions=rewarded)


def random_turn(dialogues, random, rows=None):
    seen = dialogues.observe() if rows is None else dialogues.observe().take(rows)
    main, moves = ((random.random(x.shape) * x).argmax(0) for x in seen[3:])
    dialogues.reply(main, moves * (random.random(moves.shape) < 0.2), rows)
    return dialogues.end_turn()


@pytest.mark.parametrize(
    ("reward", "turns"),
    [
        ("discriminator:{}/rule.jsonl", 160_000),
        ("gdpl:{}/rule.jsonl", 90_000),
        ("preferences:simulated=500", 90_000),
    ],
)
def test_a_learned_reward_alone_teaches_true_success(reward, turns, train, files, tmp_path):
    rewards = reward.format(files)
    result = train("ppo", CAFES, tmp_path, rewards=rewards, turns=turns, settings=SMALL)
    assert result.stages["start"].success < 0.3 < 0.75 < result.evaluation.success
    name = reward.partition(":")[0]
    assert all(name in point.rewards for point in Run(tmp_path).curve())
    assert Run(tmp_path).load(f"rewards.{name}.network.")[0]


def test_choices_from_a_file_teach_it_too(train, choices, tmp_path):
    write_choices(file := tmp_path / "choices.jsonl", choices)
    assert list(read_choices(file)) == choices
    out, rewards = tmp_path / "run", f"preferences:{file}"
    result = train("ppo", CAFES, out, rewards=rewards, turns=40_000, settings=SMALL)
    assert result.data == ["choices.jsonl (150 choices)"]
    assert result.diagnostics["preferences_accuracy"] > 0.85
    start, end = result.stages["start"], result.stages["end"]
    assert end.rewards["preferences"] > start.rewards["preferences"] + 20


def test_nothing_of_the_judge_reaches_the_learner(train, files, tmp_path, monkeypatch):
    def weights(name):
        rewards = f"discriminator:{files}/rule.jsonl"
        options = {"turns": 8000, "settings": SMALL, "evaluate": False}
        train("ppo", CAFES, tmp_path / name, rewards=rewards, **options)
        return {key: array.tobytes() for key, array in Run(tmp_path / name).load()[0].items()}

    honest = weights("honest")
    for name, value in {"PASS_REWARD": -500, "TURN_REWARD": 9, "appraise": None}.items():
        monkeypatch.setattr(rollout, name, value)
    assert weights("mad") == honest

    dialogues, _, setup = environment(f"{files}/own.py:brevity", rows=64)
    random = np.random.default_rng(0)
    feedback = [random_turn(dialogues, random) for _ in range(12)]
    assert dialogues.take_tally().passes and not setup.judged
    assert len({*np.concatenate([each.outcome for each in feedback])}) == 1
    assert len({*np.concatenate([each.cause for each in feedback])}) == 1
    assert not any(each.progress.any() for each in feedback) and not dialogues.insights.any()


def test_parts_add_up_by_weight_and_idle_rows_earn_nothing(files):
    plain, _, _ = environment("judge")
    mixed, mixture, setup = environment("judge:weight=0.5", f"{files}/own.py:brevity, weight=2")
    randoms, lengths = [np.random.default_rng(0) for _ in range(2)], np.zeros(8)
    for turn in range(20):
        rows = np.arange(8 if turn % 3 else 5)
        judged, paid = map(random_turn, (plain, mixed), randoms, (rows, rows))
        lengths[rows] += 1
        assert paid.reward == pytest.approx(judged.reward / 2 - 10 * lengths * judged.ended)
        assert paid.progress == pytest.approx(judged.progress / 2)
        assert not paid.reward[len(rows) :].any()
        lengths[judged.ended] = 0
    tally = mixed.take_tally()
    assert setup.judged and tally.turns == 7 * 5 + 13 * 8
    assert mixture.take_returns()["brevity"] == pytest.approx(
        -5 * tally.finished_turns / tally.dialogues
    )


def test_a_live_dialogue_and_its_transcript_have_the_same_features(files):
    dialogues, mixture, _ = environment(f"{files}/own.py:brevity", rows=32)
    seen, random = [], np.random.default_rng(0)
    mixture.parts["brevity"].pay = lambda exchange: seen.append(exchange) or exchange.judged
    for _ in range(15):
        random_turn(dialogues, random)
    live = Episodes.join([each.finished for each in seen])
    recorded = Episodes.recorded(Catalog(CAFES), [x for each in seen for x in each.transcripts])
    assert len(live) > 50 and np.array_equal(live.lengths, recorded.lengths)
    assert np.allclose(live.turns, recorded.turns)


def test_reward_models_and_their_labels_resume(train, files, tmp_path):
    rewards = ["preferences:simulated=200", f"gdpl:{files}/rule.jsonl,weight=0.1"]
    call = {"rewards": rewards, "turns": 16_000, "settings": SMALL, "evaluate": False}

    def interrupt(point, done):
        if done > 0.5:
            signal.raise_signal(signal.SIGINT)

    asked = train("ppo", CAFES, tmp_path, **call, progress=interrupt).diagnostics
    with pytest.raises(InputError, match="another `rewards`"):
        train("ppo", CAFES, tmp_path, **call | {"rewards": rewards[:1]})
    saved = Run(tmp_path).load("rewards.")[0]
    _, mixture, _ = environment(*rewards)
    mixture.resume(Run(tmp_path))
    restored = {key[len("rewards.") :]: x for key, x in mixture.arrays(final=False).items()}
    assert saved.keys() == restored.keys()
    assert all(np.allclose(saved[key], restored[key]) for key in saved)
    resumed = train("ppo", CAFES, tmp_path, **call)
    assert resumed.resumed
    assert 0 < asked["preferences_choices"] < resumed.diagnostics["preferences_choices"] == 200


def test_the_command_shows_a_hacked_reward_beside_true_success(files, tmp_path, capfd):
    line = f"train ppo --domain cafes --turns 12000 --set dialogues=64 --threads 1 --out {tmp_path}"
    assert command([*line.split(), "--reward", f"{files}/own.py:brevity"]) == 0
    rows = [row.split() for row in capfd.readouterr().out.splitlines()]
    paid = [float(x) for row in rows if row[:1] == ["brevity"] for x in row[1:]]
    (success,) = (row[2:] for row in rows if row[:2] == ["true", "success"])
    assert paid[0] < paid[-1] and float(success[-1].rstrip("%")) < 20


def test_training_in_words_keeps_its_options_and_shows_a_function_the_text(train, files, tmp_path):
    options = {"turns": 256, "settings": {"dialogues": 16}, "evaluate": False}
    rewards = f"{files}/own.py:wordy"
    result = train("ppo", CAFES, tmp_path, text=True, errors="speech", rewards=rewards, **options)
    assert result.stages["end"].rewards["wordy"] > 0.5
    config = json.loads(Path(tmp_path, "run.json").read_text())
    assert (config["text"], config["errors"]) == (True, "speech")


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ("discriminater", "did you mean 'discriminator'"),
        ("discriminator", "no dialogues to learn from"),
        ("gdpl:{}/empty.jsonl", "holds no turns"),
        ("gdpl:{}/missing.jsonl", "cannot read"),
        ("judge:0.5", "weight=0.5"),
        ("judge:weight=nan", "finite"),
        ("judge:wieght=2", "did you mean 'weight'"),
        ("preferences", "simulated=1000"),
        ("preferences:{}/empty.jsonl", "holds no choice"),
        ("preferences:{}/rule.jsonl", r"rule.jsonl:1: .* one choice"),
        ("{}/own.py", "name the function"),
        ("{}/own.py:brevety", "did you mean 'brevity'"),
        ("{}/own.py:broken", "ZeroDivisionError"),
        ("{}/own.py:empty", "gave None"),
    ],
)
def test_a_bad_reward_names_its_cause(reward, message, train, files, tmp_path):
    with pytest.raises(InputError, match=message):
        train("ppo", CAFES, tmp_path, rewards=reward.format(files), turns=1, settings=SMALL)


def test_a_method_that_would_ignore_the_reward_refuses_it(train, tmp_path):
    with pytest.raises(InputError, match="takes no --reward"):
        train("rl-user", CAFES, tmp_path, system="rule", rewards="judge:weight=2", turns=1)
    assert not any(tmp_path.iterdir())


def test_a_choices_file_may_be_untidy_but_not_ambiguous(choices, tmp_path):
    write_choices(file := tmp_path / "choices.jsonl", choices[1:3])
    clean = file.read_text()
    untidy = "\ufeff" + clean.replace('"better":"a"', '"better":" A "').replace("\n", "\r\n\r\n")
    file.write_text(untidy, encoding="utf-8", newline="")
    assert list(read_choices(file)) == choices[1:3]
    file.write_text(clean.replace('"better":"b"', '"better":"left"'))
    with pytest.raises(InputError, match=r"choices.jsonl:2: .*a, b, tie, skip"):
        list(read_choices(file))


def test_the_next_pairs_are_new_and_the_hard_ones(choices):
    dialogues = [each for choice in choices[:20] for each in (choice.a, choice.b)]
    good = [choice.better == side for choice in choices[:20] for side in "ab"]
    pairs = next_pairs(CAFES, dialogues, choices, 10)
    assert len({index for pair in pairs for index in pair}) == 20
    assert sum(good[a] == good[b] for a, b in pairs) >= 8, "good against bad is settled"
    skipped = Choice(format=1, a=dialogues[1], b=dialogues[0], better="skip")
    left = next_pairs(CAFES, dialogues[:3], [skipped])
    assert sorted(map(sorted, left)) == [[0, 2], [1, 2]]
    assert next_pairs(CAFES, dialogues[:1]) == []


def test_the_recipe_runs_quickly(logged, tmp_path):
    options = {"out": str(tmp_path), "seed": 0, "quick": True, "device": "cpu", "force": False}
    lab, study = Lab(corpora=(("multiwoz", str(logged)),), **options), load_study("learned-reward")
    found = {key: x for trial in study.trials.values() for key, x in trial(lab).items()}
    assert study.published.keys() <= found.keys()
    assert all(found[row, "starting_success"] < 0.3 for row in study.trials)
