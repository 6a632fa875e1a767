import json
from collections import Counter

import pytest

import duologue
from duologue import Act, InputError
from duologue.engine.judge import RULES

FIGURES = [
    "dialogues",
    "success",
    "success_interval",
    "mean_turns",
    "mean_return",
    "outcomes",
    "failures",
    "failures_by_service",
    "success_by_service",
    "endings",
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run with many kinds of failure, and its file."""
    file = tmp_path_factory.mktemp("run") / "run.jsonl.gz"
    return duologue.simulate("trips", n=500, noise=0.5, save=file), file


def test_the_figures_are_those_of_the_saved_dialogues(run):
    result, dialogues = run[0], list(duologue.read_dialogues(run[1]))
    passed = [each.verdict.outcome == "pass" for each in dialogues]
    returns = [(80 if ok else -40) - len(d.turns) for ok, d in zip(passed, dialogues, strict=True)]
    assert result.passed.tolist() == passed
    assert result.success_interval[0] < result.success == sum(passed) / 500
    assert result.success < result.success_interval[1]
    assert result.mean_return == pytest.approx(sum(returns) / 500)
    assert result.turns == sum(len(each.turns) for each in dialogues)
    assert result.endings == Counter(each.ending for each in dialogues)
    assert result.failures == Counter(d.verdict.cause for d in dialogues if d.verdict.cause)
    taxis = [any(task.service == "taxi" for task in each.goal.tasks) for each in dialogues]
    assert result.success_by_service["taxi"].success == result.passed[taxis].mean()


def test_judge_gives_the_same_figures_whatever_verdicts_the_file_holds(run, tmp_path):
    result, file = run
    duologue.judge(file, "trips", save=tmp_path / "same.jsonl")
    text = (tmp_path / "same.jsonl").read_text().replace('"outcome":"fail"', '"outcome":"pass"')
    (tmp_path / "forged.jsonl").write_text(text)
    score = duologue.judge(tmp_path / "forged.jsonl", "trips")
    for name in FIGURES:
        assert getattr(score, name) == getattr(result, name), name


def test_results_and_dialogues_name_what_made_them(run):
    result, meta = run[0], next(duologue.read_dialogues(run[1])).meta
    assert (result.rules, result.user, result.system) == (RULES, "agenda", "rule")
    assert result.domain_version == duologue.load_domain("trips").digest
    assert meta == {name: getattr(result, name) for name in meta}
    assert {"user_version", "system_version", "domain_version", "seed", "noise"} <= meta.keys()


def test_examples_are_few_and_cover_every_failure():
    result = duologue.simulate("trips", n=5000, noise=0.5, examples=True, threads=2)
    kept = Counter((each.verdict.service, each.verdict.cause) for each in result.examples)
    assert kept.pop(("", "")) == 5
    assert kept == {
        (service, cause): min(count, 3)
        for service, causes in result.failures_by_service.items()
        for cause, count in causes.items()
    }


def test_errors_count_against_success_and_spoil_the_measurement(tmp_path):
    class Crashing:
        def act(self, turn):
            return [[Act("greet")]][turn.number]

    result = duologue.simulate("cafes", system=Crashing, n=4, save=tmp_path / "d")
    assert (result.success, result.dialogues, result.scored, result.measured) == (0, 4, 0, False)
    score = duologue.judge(tmp_path / "d", "cafes")
    for name in [*FIGURES, "first_error"]:
        assert getattr(score, name) == getattr(result, name), name


def test_a_content_user_is_counted_apart_from_success():
    result = duologue.simulate("cafes", system="liar", n=50)
    assert (result.endings, result.success) == ({"goodbye": 50}, 0)


def test_each_cell_of_a_crossplay_is_that_simulation():
    users, systems, steps = ["agenda", "agenda:terse"], ["rule", "random", "rule"], []
    options = {"n": 200, "noise": 0.2, "seed": 5}
    result = duologue.crossplay(
        "trips", users, systems, **options, progress=lambda *s: steps.append(s)
    )
    pairs = [(cell.user, cell.system) for cell in result.cells]
    assert pairs == [(user, system) for user in users for system in systems[:2]]
    for cell in result.cells:
        alone = duologue.simulate("trips", cell.user, cell.system, **options)
        assert (cell.passed.tolist(), cell.turns) == (alone.passed.tolist(), alone.turns)
    assert steps == sorted(steps) and steps[-1] == (800, 800)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "-n must be at least 1"),
        ({"noise": 1}, "--noise is a rate"),
        ({"noise": float("nan")}, "--noise is a rate"),
        ({"seed": -1}, "--seed must be"),
        ({"threads": 0}, "--threads must be"),
        ({"rules": "defualt"}, "did you mean 'default'"),
        ({"system": "missing.py:Bot"}, "does not exist"),
        ({"goals": "missing.yaml"}, "does not exist"),
        ({"save": __file__}, "pass --force"),
    ],
)
def test_a_bad_option_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        duologue.simulate("cafes", **options)


def line(**changes):
    goal = {"tasks": [{"service": "cafe", "task": "find"}]}
    return json.dumps({"format": 1, "id": "d7", "goal": goal, "turns": []} | changes)


def turn(**act):
    return [{"user": {}, "system": {"acts": [{"intent": "offer", "service": "cafe"} | act]}}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no dialogues"),
        (f"{line()}\n{line()[:-5]}", r"d\.jsonl:2: .*each line must be one dialogue"),
        (line(format=2, novelty=1), "reads format 1, not 2"),
        (line(goal=None), "dialogue d7: it has no goal"),
        (line(turns=turn(slot="fone")), "dialogue d7: turn 1: .*did you mean 'phone'"),
        (line(turns=turn(entity=60)), "dialogue d7: turn 1: cafe has no row 60"),
        (line(turns=turn() * 201), "more than 200 turns"),
    ],
)
def test_a_faulty_dialogue_file_is_explained_and_nothing_is_saved(tmp_path, text, message):
    (tmp_path / "d.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        duologue.judge(tmp_path / "d.jsonl", "cafes", save=tmp_path / "out.jsonl")
    assert [file.name for file in tmp_path.iterdir()] == ["d.jsonl"]


def test_numbers_may_be_written_as_exporters_write_them(tmp_path):
    turns = turn(slot="name", value="The Brass Bean", entity=1.0, confidence="0.5")
    (tmp_path / "d.jsonl").write_text(line(turns=turns))
    assert duologue.judge(tmp_path / "d.jsonl", "cafes").success == 1


def test_check_plays_a_sound_domain_and_no_other(tmp_path):
    sound = duologue.check("cafes")
    assert sound.ok and sound.trial.success >= 0.98
    (tmp_path / "domain.yaml").write_text("services: {cafe: {table: missing.csv}}")
    faulty = duologue.check(tmp_path)
    assert (faulty.ok, faulty.trial, len(faulty.validation.errors)) == (False, None, 1)
