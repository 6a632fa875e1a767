from pathlib import Path

import numpy as np
import pytest

import duologue
from duologue.experiments.study import Lab, load_study
from duologue.learn import loop
from duologue.learn.emergent.pointing import Scenes
from duologue.learn.emergent.referential import measure_run
from duologue.runs.folder import Run

SMALL = {"captions": 1500, "epochs": 6, "batch": 16, "candidates": 4}


@pytest.fixture(scope="module")
def reranked(train, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "rerank"
    return train("referential", "shapes", out, turns=10**9, settings=SMALL | {"updates": 60})


def test_the_distractor_is_like_the_target_but_never_it():
    cells = np.indices((4, 4, 4)).reshape(3, -1).T
    scenes = Scenes.draw(cells, np.arange(640) % 64, np.random.default_rng(0), "cpu")
    differences = (scenes.targets != scenes.distractors).sum(1)
    assert differences.min() == 1 and differences.float().mean() < 1.5


def test_reranking_is_understood_outside_and_drifts_less_than_fine_tuning(
    train, reranked, tmp_path
):
    settings = SMALL | {"speaker": "fine-tune", "updates": 150}
    tuned = train("referential", "shapes", tmp_path, init=reranked.out, settings=settings)
    assert reranked.measures["outside_accuracy"] > 0.8 and tuned.measures["accuracy"] > 0.8
    for drift in ("structural_drift", "semantic_drift", "pragmatic_drift"):
        assert reranked.measures[drift] < tuned.measures[drift]


def test_the_game_changes_neither_the_rerankers_captioner_nor_the_judges(train, reranked, tmp_path):
    first = Run(reranked.out)
    train(
        "referential", "shapes", tmp_path, init=first.folder, settings={"speaker": "both"}, turns=1
    )
    same = np.testing.assert_equal
    same(first.load("players.speaker.")[0], first.load("pretrained.captioner.")[0])
    same(first.load("pretrained.")[0], Run(tmp_path).load("pretrained.")[0])


def test_the_folder_gives_back_the_measures_and_shows_messages(reranked):
    assert measure_run(Run(reranked.out), duologue.load_domain("shapes")) == reranked.measures
    assert Path(*reranked.files).read_text().count("\nread as ") == 30


@pytest.mark.parametrize("when", [0.2, 0.7], ids=["pretraining", "playing"])
def test_a_crashed_run_resumes_on_a_users_table(when, train, plants, tmp_path, monkeypatch):
    def crash(point, done):
        if done > when:
            raise MemoryError

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    settings = {"captions": 64, "epochs": 4, "updates": 15, "batch": 2, "speaker": "tied"}
    call = {"domain": plants, "out": tmp_path, "settings": settings, "evaluate": False}
    with pytest.raises(MemoryError):
        train("referential", **call, progress=crash)
    result = train("referential", **call)
    assert result.resumed and result.turns == 64 * 4 + 15 * 2 * 4


def test_the_recipe_measures_every_speaker(tmp_path):
    lab = Lab(corpora=(), out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    measures = load_study("language-drift").trials["speakers"](lab)
    assert len(measures) == 6 * 5 and np.isfinite(list(measures.values())).all()
