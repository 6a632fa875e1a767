from collections import Counter

import pytest

import duologue
from duologue.agents.challenge.patterns import BEHAVIOURS, patterns_in
from duologue.domain.jsonl import read_dialogues
from duologue.errors import InputError
from duologue.generation.challenge import word_pairs


def made(folder, domain, **options):
    result = duologue.generate(domain, folder, 250, split=(12, 2, 11), challenge="all", **options)
    return result, {x: list(read_dialogues(folder / f"{x}.jsonl.gz")) for x in result.splits}


def found(domain, dialogues):
    loaded = duologue.load_domain(domain)
    return Counter(name for each in dialogues for name in patterns_in(loaded, each))


@pytest.mark.parametrize("domain", ["bank", "trips"])
def test_only_the_test_split_holds_the_patterns(tmp_path, domain):
    result, splits = made(tmp_path, domain)
    learnt, test = splits["train"] + splits["val"], splits["test"]
    assert result.splits == {"train": 120, "val": 20, "test": 110}
    assert not found(domain, learnt)
    assert found(domain, test) == dict.fromkeys(BEHAVIOURS, 20)
    assert result.patterns["test"] == dict.fromkeys(BEHAVIOURS, 20) | {"out-of-template": 60}
    assert {str(each.goal) for each in learnt}.isdisjoint(str(each.goal) for each in test)
    assert len({each.id for each in learnt + test}) == 250
    familiar = set().union(*map(word_pairs, learnt))
    reworded = [each for each in test if "out-of-template" in each.meta["groups"]["challenge"]]
    assert all(word_pairs(each) - familiar for each in reworded)
    assert duologue.judge(tmp_path / "test.jsonl.gz", domain).success == 1


def test_training_on_patterns_keeps_the_goals_and_the_wording_of_the_test_apart(tmp_path):
    _, splits = made(tmp_path, "bank", train_on_patterns=True)
    assert found("bank", splits["train"]) == dict.fromkeys(BEHAVIOURS, 12)
    assert {str(x.goal) for x in splits["train"]}.isdisjoint(str(x.goal) for x in splits["test"])
    assert {each.meta["writer"] for each in splits["train"]} == {"templates:train"}


def test_a_pattern_with_no_opening_is_named_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr("duologue.generation.sifting._PATIENCE", 100)
    with pytest.raises(InputError, match=r"audit-more.*no opening"):
        options = {"flows": ["cafe.find"], "system": "rule", "challenge": "audit-more"}
        duologue.generate("cafes", tmp_path / "talk.jsonl", 5, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"challenge": "all", "split": (9, 1)}, "three shares"),
        ({"challenge": "all", "split": (8, 1, 1)}, "ask for more"),
        ({"challenge": "all", "writer": "templates"}, "leave out --writer"),
        ({"challenge": "all", "user": "agenda"}, "own user"),
        ({"challenge": "all", "train_on_patterns": True}, "needs --split"),
        ({"train_on_patterns": True}, "needs --challenge"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        duologue.generate("bank", tmp_path / "sets", 20, **options)
