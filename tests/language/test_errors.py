import json
from random import Random

import pytest
from rapidfuzz.distance import Levenshtein

from duologue.errors import InputError
from duologue.language.errors import Recogniser, garble, load_errors, words_in

TEXT = "I'm after a cheap Italian place in the north, for 4 people at 7:30 pm."


def error_rate(errors, rate, text=TEXT, n=600):
    random, words = Random(0), words_in(text)
    wrong = sum(Levenshtein.distance(words, words_in(errors(text, rate, random))) for _ in range(n))
    return wrong / (n * len(words))


def corpus(folder, hypotheses):
    (folder / "dialogues").mkdir()
    (folder / "domain.yaml").write_text("name: calls\n")
    turns = [{"user": {"text": "cheap thai food"}, "system": {}}] * 40
    dialogue = {"format": 1, "id": "0", "turns": turns, "meta": {"asr": hypotheses}}
    (folder / "dialogues" / "train.jsonl").write_text(json.dumps(dialogue))
    return str(folder)


@pytest.mark.parametrize("kind", ["typing", "speech"])
@pytest.mark.parametrize("rate", [0, 0.1, 0.4])
def test_the_rate_is_the_word_error_rate(kind, rate):
    assert error_rate(load_errors(kind), rate) == pytest.approx(rate, rel=0.12)


@pytest.mark.parametrize("kind", ["typing", "speech"])
@pytest.mark.parametrize("text", ["", "?!", "x", "東京 へ", TEXT])
def test_any_text_is_garbled_the_same_way_by_the_same_seed(kind, text):
    assert garble(text, 1, kind, Random(3)) == garble(text, 1, kind, Random(3))


def test_a_typo_is_one_slip_of_the_fingers():
    typos = {garble("map", 1, "typing", Random(seed)) for seed in range(300)}
    assert {"nap", "msp", "mp", "mpa", "maap"} <= typos
    assert not {"map", "qap", "mlp"} & typos


def test_confusions_are_fitted_on_a_domains_hypotheses(tmp_path):
    errors = load_errors(corpus(tmp_path, [[["cheap tie food", -0.1], ["x", -3]]] * 40))
    random = Random(0)
    heard = [errors("cheap thai food", 0.2, random) for _ in range(300)]
    wrong = [text for text in heard if text != "cheap thai food"]
    assert wrong.count("cheap tie food") > 0.7 * len(wrong)
    assert error_rate(errors, 0.2, "cheap thai food") == pytest.approx(0.2, rel=0.15)


def test_a_fit_counts_drops_and_additions():
    fitted = Recogniser.fit([(["a", "b"], ["a"]), (["a"], ["uh", "a"]), (["a", "b"], ["c", "d"])])
    assert (fitted.dropped, fitted.added, fitted.fillers) == (0.25, 0.25, ["uh"])


@pytest.mark.parametrize("hypotheses", [[], 7, [[[3, 0]]]])
def test_a_domain_without_hypotheses_is_refused(tmp_path, hypotheses):
    with pytest.raises(InputError, match="no hypotheses"):
        load_errors(corpus(tmp_path, hypotheses))


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="typing, speech"):
        load_errors("speach")
