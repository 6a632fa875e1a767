import pytest

import duologue
from duologue.runs.folder import Run


@pytest.fixture(scope="module")
def clone(train, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "bc"
    settings = {"demonstrations": 1000, "epochs": 40, "slot_width": 24}
    return train("bc", "trips", out, system="rule", settings=settings)


def test_it_learns_the_rule_systems_moves(clone):
    assert clone.evaluation.success >= 0.9


def test_ppo_starts_where_imitation_ended(train, clone, tmp_path):
    run = Run(train("ppo", "trips", tmp_path / "ppo", init=clone.out, turns=8000).out)
    assert run.curve()[0].success >= 0.7
    assert run.config.settings["slot_width"] == 24


def test_it_learns_from_a_domains_own_logs(train, logged, tmp_path):
    run = train("bc", logged, tmp_path / "bc", settings={"epochs": 30})
    assert run.data == ["trips: trained on train, chosen on a held-out tenth of it (270 dialogues)"]
    assert duologue.simulate(logged, "agenda:terse", run.out, 500, threads=1).success >= 0.7


def test_it_learns_from_people(train, multiwoz, tmp_path):
    run = train("bc", multiwoz, tmp_path / "bc", settings={"epochs": 10})
    assert run.evaluation.success > duologue.simulate(multiwoz, system="random").success + 0.1
