import re
from pathlib import Path

import numpy as np
import pytest
import torch

from duologue.errors import InputError
from duologue.experiments.study import Lab, load_study
from duologue.learn import loop
from duologue.nn.talkers import Answerer, Pair
from duologue.runs.folder import Run


@pytest.fixture(scope="module")
def memoryless(train, tmp_path_factory):
    return train("task-and-talk", "shapes", tmp_path_factory.mktemp("runs") / "talk", turns=10**9)


def test_without_memory_each_exchange_comes_to_mean_one_value(memoryless):
    assert memoryless.measures["seen_accuracy"] == 1
    assert memoryless.measures["unseen_accuracy"] >= 0.87
    assert memoryless.measures["topographic_similarity"] > 0.7
    lexicon = Path(*memoryless.files).read_text()
    assert len(set(re.findall(r"Q\d A\d: (\w+=\w+) \(", lexicon))) == 12


@pytest.mark.parametrize("memory", [False, True])
def test_only_memory_lets_the_first_round_change_an_answer(memory):
    answerer, one = Answerer(12, 3, 4, memory), torch.tensor([1])
    first, second = (answerer(torch.tensor([[0, 4, 8]]), one, past) for past in ([], [one, one]))
    assert first.equal(second) != memory


def test_training_never_meets_an_unseen_object(train, plants, tmp_path, monkeypatch):
    met, forward = set(), Pair.forward

    def watched(pair, objects, *rest):
        met.update(map(tuple, objects.tolist()))
        return forward(pair, objects, *rest)

    monkeypatch.setattr(Pair, "forward", watched)
    monkeypatch.setattr("duologue.learn.emergent.task_and_talk.TaskAndTalk.write", lambda *_: [])
    train("task-and-talk", plants, tmp_path, turns=1, evaluate=False)
    assert len(met) == (~Run(tmp_path).load()[0]["held_out"]).sum() == 15


def test_it_learns_a_users_table(train, plants, tmp_path):
    settings = {"vocabulary": "attribute-value", "pairs": 1}
    result = train("task-and-talk", plants, tmp_path, turns=10**9, settings=settings)
    assert result.measures["seen_accuracy"] > 0.8
    assert "soil=clay" in Path(*result.files).read_text()


def test_a_warm_start_keeps_the_language_and_the_split(train, memoryless, tmp_path):
    again = train("task-and-talk", "shapes", tmp_path / "a", init=memoryless.out, seed=5, turns=1)
    assert again.measures == memoryless.measures
    splits = (Run(each.out).load()[0]["held_out"] for each in (again, memoryless))
    assert np.array_equal(*splits)
    with pytest.raises(InputError, match="another table"):
        train("task-and-talk", "cafes", tmp_path / "b", init=memoryless.out)


def test_a_crashed_run_goes_on_with_its_next_pair(train, tmp_path, monkeypatch):
    def crash(point, done):
        if done > 0.5:
            raise MemoryError

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    call = {"domain": "shapes", "out": tmp_path, "settings": {"pairs": 3, "updates": 10}}
    with pytest.raises(MemoryError):
        train("task-and-talk", **call, progress=crash)
    result, curve = train("task-and-talk", **call), Run(tmp_path).curve()
    assert result.resumed and [point.diagnostics["pair"] for point in curve] == [1, 2, 3]
    best = max(point.diagnostics["seen_accuracy"] for point in curve)
    assert result.measures["seen_accuracy"] == best


def test_the_recipe_gives_every_published_figure(tmp_path):
    study = load_study("task-and-talk")
    lab = Lab(corpora=(), out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    measured = {key for trial in study.trials.values() for key in trial(lab)}
    assert measured > set(study.published)
