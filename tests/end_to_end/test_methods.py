import shutil
import signal

import pytest

from duologue import InputError, read_dialogues, score, simulate, train
from duologue.domain.load import BUILTIN
from duologue.experiments.study import Lab, load_study
from duologue.runs.folder import Run

SMALL = {"width": 48, "embedding": 24, "batch": 8, "learning_rate": 0.015, "dropout": 0}


@pytest.fixture(scope="module")
def domain(tmp_path_factory):
    folder = shutil.copytree(BUILTIN / "cafes", tmp_path_factory.mktemp("worded") / "cafes")
    for seed, (split, n) in enumerate({"train": 150, "val": 30, "test": 30}.items()):
        file = folder / f"dialogues/{split}.jsonl"
        simulate(folder, n=n, seed=seed, threads=1, text=True, save=file)
    return folder


def trained(method, domain, out, init=None, progress=None, **settings):
    options = {"init": init, "progress": progress, "settings": SMALL | settings}
    return train(method, domain, out, turns=10**9, threads=1, evaluate=False, **options)


def series(run, name):
    return [each.diagnostics[name] for each in Run(run).curve() if name in each.diagnostics]


@pytest.fixture(scope="module")
def lava(domain, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "lava"
    trained("lava", domain, out, variables=4, classes=8, encoding_epochs=8, epochs=4, rl_epochs=0)
    return out


def test_seq2seq_learns_to_reply_and_rewarded_words_raise_success(domain, tmp_path):
    trained("seq2seq", domain, tmp_path / "plain", epochs=3)
    before = score(tmp_path / "plain", domain)
    assert before.bleu > 0.1 and before.inform > 0.5
    trained("word-rl", domain, tmp_path / "rl", tmp_path / "plain", rl_learning_rate=3e-3)
    rewards = series(tmp_path / "rl", "reward")
    assert sum(rewards[-3:]) > sum(rewards[:3])


@pytest.mark.parametrize("latent", ["categorical", "gaussian"])
@pytest.mark.parametrize("bound", ["lite", "full"])
def test_every_bound_falls(domain, tmp_path, latent, bound):
    trained("larl", domain, tmp_path, latent=latent, bound=bound, epochs=1, rl_epochs=0)
    losses = series(tmp_path, "loss")
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize(
    "stage", [{"rl_epochs": 3}, {"rl_epochs": 0, "live_turns": 4000, "live_dialogues": 32}]
)
def test_rewarded_actions_do_better_and_leave_the_decoder_alone(domain, lava, tmp_path, stage):
    rates = {"rl_learning_rate": 3e-3, "live_learning_rate": 3e-3}
    trained("lava", domain, tmp_path, lava, **stage, **rates)
    before, after = (
        simulate(domain, system=run, n=100, threads=1)
        if "live_turns" in stage
        else score(run, domain)
        for run in (lava, tmp_path)
    )
    assert after.success > before.success
    for part in ("system.decoder.", "system.meanings", "system.embedding."):
        old, new = Run(lava).load(part)[0], Run(tmp_path).load(part)[0]
        assert old and all((old[name] == new[name]).all() for name in old)


def test_replies_are_explained_and_the_report_has_a_map(domain, lava, tmp_path):
    saved, report = tmp_path / "played.jsonl", tmp_path / "report.html"
    simulate(domain, system=lava, n=3, threads=1, save=saved, report=report)
    why = next(read_dialogues(saved)).meta["explanations"][0]
    assert len(why["latent_action"].split("-")) == 4 and why["usual_acts"]
    assert "Latent actions" in (page := report.read_text()) and "[cafe_name]" in page


def test_a_run_resumes_in_the_stage_that_it_had_reached(domain, tmp_path):
    settings = {"encoding_epochs": 0.1, "epochs": 0.1, "rl_epochs": 0.1, "rl_batch": 2}
    settings |= {"live_turns": 80, "live_dialogues": 2}
    reached = []
    for share in (0.1, 0.35, 0.6, 0.8, 2):

        def interrupt(point, done, share=share):
            if done > share:
                signal.raise_signal(signal.SIGINT)

        result = trained("lava", domain, tmp_path, progress=interrupt, **settings)
        reached += [] if result.finished else [Run(tmp_path).load("stage")[0][""][0]]
    assert result.finished and result.resumed and reached == [0, 1, 2, 3]


def test_a_domain_without_dialogues_gets_some_played(tmp_path):
    result = trained("seq2seq", "trips", tmp_path, demonstrations=10, epochs=0.2)
    assert result.data == ["trips: dialogues played by rule (9 dialogues)"]
    with pytest.raises(InputError, match="speaks only of the services of trips"):
        simulate("cafes", system=tmp_path, n=1)


@pytest.mark.parametrize("name", ["word-rl", "larl", "lava"])
def test_a_quick_recipe_has_its_rows(domain, tmp_path, name):
    corpora = (("multiwoz", str(domain)),)
    lab = Lab(corpora=corpora, out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    study = load_study(name)
    rows = {row for trial in study.trials.values() for row in trial(lab)}
    metrics = ("inform", "success", "bleu", "interactive_success")
    assert {*study.published, *((name, metric) for metric in metrics)} <= rows
