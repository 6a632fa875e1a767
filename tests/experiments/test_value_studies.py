import pytest

import duologue
from duologue.experiments.materials import stand_in
from duologue.experiments.study import Lab, load_study


def quick(name, folder):
    """Every trial, in this process, since a worker takes longer to start than they do."""
    study = load_study(name)
    corpora = [
        (corpus, str(stand_in(each.stand_in, folder / corpus, withhold=False)))
        for corpus, each in study.corpora.items()
    ]
    lab = Lab(
        corpora=tuple(corpora), out=str(folder), seed=0, quick=True, device="cpu", force=False
    )
    measures = {key: x for trial in study.trials.values() for key, x in trial(lab).items()}
    assert study.published.keys() <= measures.keys()
    return measures


def test_ddq_gives_each_method_at_three_budgets(tmp_path):
    measures = quick("ddq", tmp_path)
    for row in ("dqn", "ddq", "d3q"):
        assert all(0 <= measures[row, f"success@{epoch}"] <= 1 for epoch in (100, 200, 300))
        assert 3 <= measures[row, "dialogues_to_0.9"] <= 6


def test_hierarchical_keeps_to_goals_of_linked_services(tmp_path):
    assert ("hierarchical on trips", "dialogues_to_0.9") in quick("hierarchical", tmp_path)
    linked, whole = map(duologue.load_domain, (tmp_path / "linked-trips-0", "trips"))
    assert linked.flows.items() < whole.flows.items()
    assert all(len({task.service for task in flow}) > 1 for flow in linked.flows)
    assert linked.links == whole.links


def test_error_model_covers_each_kind_of_error(tmp_path):
    measures = quick("error-model", tmp_path)
    assert measures["no errors", "rule_success"] == pytest.approx(1)
    assert all((f"{kind} errors at 0.2", "success") in measures for kind in ("slot", "intent"))
