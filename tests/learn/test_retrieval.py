import shutil
from random import Random

import pytest

import duologue
from duologue.corpora import import_corpus
from duologue.domain.load import BUILTIN
from duologue.errors import InputError
from duologue.experiments.materials import stand_in
from duologue.experiments.study import Lab, load_study

ENDLESS = {"turns": 10**9, "threads": 1}
SMALL = {"embedding": 16, "hops": 2, "learning_rate": 0.03, "dropout": 0}
COLOURS = ("red", "green", "blue")


def story(random, place):
    """The last colour named must be recalled, and a phone number read from the facts."""
    first, last = random.sample(COLOURS, 2)
    return (
        f"1 inn{place} R_phone phone{place}\n2 i like {first}\tnoted\n3 i like {last}\tnoted\n"
        f"4 order it\tone moment\n5 <SILENCE>\tapi_call {last}\n6 its phone\tcall phone{place}\n\n"
    )


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("task"), Random(0)
    (files := folder / "files").mkdir()
    for name, places in {"trn": range(90), "dev": range(90, 110), "tst": range(110, 140)}.items():
        (files / f"{name}.txt").write_text("".join(story(random, place) for place in places))
    (files / "candidates.txt").write_text("".join(f"1 call phone{n}\n" for n in range(140)))
    (files / "kb.txt").write_text("".join(f"1 inn{n} R_phone\tphone{n}\n" for n in range(140)))
    import_corpus("babi", files, folder / "domain")
    return folder / "domain"


def learnt(task, out, **settings):
    return duologue.train("memn2n", task, out, settings=SMALL | settings, **ENDLESS).measures


def test_time_tells_the_last_value_and_match_types_find_unseen_ones(task, tmp_path):
    assert learnt(task, tmp_path / "full", match_types=True)["test_response_accuracy"] > 0.95
    assert learnt(task, tmp_path / "untyped")["test_response_accuracy"] == pytest.approx(
        0.79, abs=0.015
    )
    assert learnt(task, tmp_path / "timeless", time=False)["test_response_accuracy"] < 0.78

    talk = duologue.chat(tmp_path / "full")
    replies = [talk.say(text).system.text for text in ("i like red", "i like blue", "order it")]
    assert replies == ["noted", "noted", "one moment\napi_call blue"]
    with pytest.raises(InputError, match="no services"):
        duologue.simulate("bank", system=tmp_path / "full")


def test_an_interrupted_run_resumes(task, tmp_path, monkeypatch):
    def stop(_, done):
        if done > 0.3:
            raise KeyboardInterrupt

    monkeypatch.setattr("duologue.learn.loop.CHECKPOINT_SECONDS", 0)
    options = {"settings": SMALL | {"match_types": True}, **ENDLESS}
    with pytest.raises(KeyboardInterrupt):
        duologue.train("memn2n", task, tmp_path / "run", progress=stop, **options)
    result = duologue.train("memn2n", task, tmp_path / "run", **options)
    assert result.resumed and result.measures["test_response_accuracy"] > 0.95


def test_mmn_routes_serves_and_fails_on_a_pattern_that_it_never_saw(tmp_path, monkeypatch):
    monkeypatch.setattr("duologue.learn.retrieval.MMN.roles", ())
    bank, run = shutil.copytree(BUILTIN / "bank", tmp_path / "bank"), tmp_path / "run"
    patterns, services = ["in-pattern", "audit-more"], ["card", "bill"]
    options = {"split": (8, 1, 1), "system": "form", "challenge": patterns, "services": services}
    duologue.generate(bank, bank / "dialogues", 400, **options)
    settings = SMALL | {"epochs": 8, "batch": 32}
    measures = duologue.train("mmn", bank, run, settings=settings, **ENDLESS).measures
    assert measures["test_in_pattern_accuracy"] > 0.9 > 0.5 > measures["test_audit_more_accuracy"]

    talk = duologue.chat(run, bank)
    for text in ("I'd like to replace a card, a debit one.", "Theft.", "Blue.", "By post."):
        turn = talk.say(text)
    assert turn.calls[0].values["colour"] == "blue"
    assert turn.calls[0].outputs["reference"] in turn.system.text
    assert talk.dialogue.meta["explanations"][-1]["intent"] == "card.replace"
    with pytest.raises(InputError, match="--domain"):
        duologue.chat(run)


@pytest.mark.parametrize(("name", "trial"), [("babi", "task 4 with types"), ("challenge", "mmn")])
def test_recipes_run_quickly_with_no_corpus(tmp_path, name, trial):
    corpora = (("babi", str(stand_in("bank", tmp_path / "babi", False))),) * (name == "babi")
    lab = Lab(corpora=corpora, out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    measures = load_study(name).trials[trial](lab)
    published = {key for key in load_study(name).published if key[0].startswith("MMN")}
    assert measures and published <= measures.keys()
    assert all(0 <= value <= 1 for value in measures.values())
