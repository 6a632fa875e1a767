from pathlib import Path

import pytest

import duologue
from duologue.runs.folder import Run

FLAWED = "flawed:crowded=yes"


@pytest.fixture(scope="module")
def adversary(train, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "adversary"
    return train("adversary", "trips", out, system=FLAWED, turns=400_000)


def test_it_finds_a_planted_fault_ten_times_as_often_as_the_agenda_user(adversary):
    usual, sought = (
        duologue.simulate("trips", user, FLAWED, 5000, threads=1).failures["false_refusal"]
        for user in ("agenda", adversary.out)
    )
    assert sought >= 10 * usual


def test_it_cannot_make_a_sound_system_fail_by_lying_or_stalling(adversary):
    result = duologue.simulate("trips", adversary.out, "rule", 2000, threads=1)
    assert result.outcomes["user_fault"] == 0
    assert result.success >= 0.97


def test_it_yields_the_shortest_failures_by_cause(adversary):
    failures, report = map(Path, adversary.files)
    found = list(duologue.read_dialogues(failures))
    refusals = [len(each.turns) for each in found if each.verdict.cause == "false_refusal"]
    assert found[0].verdict.cause == "false_refusal"
    assert refusals == sorted(refusals) and refusals[0] <= 3
    assert duologue.judge(failures, "trips").success == 0
    assert "false" in report.read_text()


def test_a_plain_python_system_can_be_its_target(train, tmp_path):
    class Silent:
        def act(self, turn):
            return []

    settings = {"dialogues": 16}
    run = train("adversary", "cafes", tmp_path / "run", system=Silent, turns=500, settings=settings)
    assert list(run.evaluation.failures) == ["lost_patience"]


def test_a_league_grows_and_its_system_serves_users_it_never_met(train, tmp_path):
    settings = {"generations": 2, "dialogues": 256}
    run = train("league", "cafes", tmp_path / "run", turns=300_000, settings=settings)
    sizes = [point.diagnostics["population"] for point in Run(run.out).curve()]
    assert (sizes[0], sizes[-1]) == (2, 4)
    cells = duologue.crossplay("cafes", ["agenda:terse", "agenda:fickle"], [run.out], 500).cells
    assert min(cell.success for cell in cells) >= 0.9
