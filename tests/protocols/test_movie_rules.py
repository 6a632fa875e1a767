from copy import deepcopy

import pytest
from msgspec.structs import replace

import duologue
from duologue.domain.acts import Intent
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.jsonl import read_dialogues
from duologue.domain.verdicts import Ending
from duologue.evaluate.protocols import protocol


@pytest.fixture(scope="module")
def score():
    return protocol("movie", duologue.load_domain("trips"))


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    find = GoalTask("hotel", "find", {"area": "harbour"}, ("phone",))
    book = GoalTask("hotel", "book", {"people": "2", "day": "Monday", "nights": "1"})
    file = tmp_path_factory.mktemp("played") / "one.jsonl"
    duologue.simulate("trips", goals=[Goal((find, book))], save=file, threads=1)
    return next(read_dialogues(file))


@pytest.fixture
def dialogue(played):
    return deepcopy(played)


def booking(dialogue):
    return next(turn for turn in dialogue.turns if turn.calls)


def test_the_return_is_the_papers(score, dialogue):
    verdict = score(dialogue)
    assert (verdict.outcome, verdict.rules) == ("pass", "movie/1")
    assert verdict.scores["return"] == 80 - (len(dialogue.turns) - 1)
    dialogue.ending = Ending.TURN_LIMIT
    assert score(dialogue).cause == "unfinished"
    assert score(dialogue).scores["return"] == -40 - (len(dialogue.turns) - 1)


def test_only_the_last_booking_counts(score, dialogue):
    wrong = deepcopy(booking(dialogue))
    wrong.calls[0].values["people"] = "7"
    assert score(replace(dialogue, turns=[wrong, *dialogue.turns])).outcome == "pass"
    assert score(replace(dialogue, turns=[*dialogue.turns, wrong])).cause == "wrong_booking"
    booking(dialogue).calls.clear()
    assert score(dialogue).cause == "missing_booking"


def test_a_request_needs_an_answer_but_not_a_true_one(score, dialogue):
    for turn in dialogue.turns:
        acts = turn.system.acts
        acts[:] = [replace(act, value="0") if act.slot == "phone" else act for act in acts]
    assert score(dialogue).outcome == "pass"
    for turn in dialogue.turns:
        turn.system.acts[:] = [act for act in turn.system.acts if act.intent != Intent.INFORM]
    assert score(dialogue).cause == "unanswered_request"
