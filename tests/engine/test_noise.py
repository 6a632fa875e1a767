"""The error model, and the tracker that has to cope with it."""

from collections import Counter

import pytest

import duologue
from duologue import Act, Goal, GoalTask

SAID = Act("inform", "cafe", "area", "centre")
GOAL = Goal((GoalTask("cafe", "find", {"area": "centre"}),))


def is_true(act):
    return (act.intent, act.slot, act.value) == (SAID.intent, SAID.slot, SAID.value)


@pytest.fixture(scope="module", params=[0.1, 0.4])
def heard(request, play, scripted):
    """The rate, and the n-best lists of one act said many times."""
    user = scripted(";".join(["inform cafe.area=centre", "bye"]))
    dialogues = play("cafes", user, "mute", 4000, noise=request.param, goals=[GOAL])
    return request.param, [(each.turns[0].user.heard or [SAID, None])[:-1] for each in dialogues]


def test_the_best_hypothesis_is_wrong_at_the_given_rate(heard):
    rate, lists = heard
    wrong = [not (guesses and is_true(guesses[0])) for guesses in lists]
    assert sum(wrong) / len(wrong) == pytest.approx(rate, abs=0.02)


def test_confidences_are_calibrated(heard):
    lists = heard[1]
    for guesses in lists:
        confidences = [act.confidence for act in guesses]
        assert confidences == sorted(confidences, reverse=True)
        assert len(guesses) <= 3 and sum(confidences) <= 1.001
    for low, high in [(0, 0.3), (0.3, 0.8), (0.8, 1)]:
        band = [act for guesses in lists for act in guesses if low < act.confidence <= high]
        claimed = sum(act.confidence for act in band) / len(band)
        assert sum(map(is_true, band)) / len(band) == pytest.approx(claimed, abs=0.05)


def test_errors_are_of_value_slot_and_intent(heard):
    kinds = Counter(
        "intent" if act.intent != "inform" else "slot" if act.slot != "area" else "value"
        for guesses in heard[1]
        for act in guesses
        if not is_true(act)
    )
    shares = {kind: count / kinds.total() for kind, count in kinds.items()}
    assert shares == pytest.approx({"value": 0.6, "slot": 0.2, "intent": 0.2}, abs=0.03)


def test_without_noise_all_is_heard_as_said(play):
    assert all(turn.user.heard is None for each in play("trips", n=30) for turn in each.turns)


def area(intent, value, confidence=1.0):
    return Act(intent, "cafe", "area", value, confidence=confidence)


def converse(user_turns, system):
    """The system's replies to a user whose acts carry their own confidences."""

    class User:
        def act(self, turn):
            return [*user_turns, [Act("bye")]][turn.number]

    result = duologue.simulate("cafes", User, system, goals=[GOAL], examples=True)
    assert result.first_error == ""
    return [turn.system.acts for turn in result.examples[0].turns[:-1]]


class Confirmer:
    def act(self, turn):
        believed = turn.state["cafe"].get("area", "")
        return [area("confirm", believed), Act("count", "cafe", value=str(turn.number))]


@pytest.mark.parametrize(
    ("turns", "beliefs"),
    [
        ([[area("inform", "centre", 0.15)]] * 2, ["", "centre"]),
        ([[area("inform", "centre", 0.9)], [area("inform", "harbour", 0.3)]], ["centre"] * 2),
        ([[area("inform", "centre")], [area("inform", "harbour", 0.7)]], ["centre", "harbour"]),
        ([[area("inform", "centre"), area("inform", "harbour")]], ["harbour"]),
        (
            [[area("inform", "centre", 0.6), area("inform", "harbour", 0.3)], [Act("negate")]],
            ["centre", "harbour"],
        ),
        (
            [[area("inform", "centre", 0.3)], [Act("affirm")], [area("inform", "harbour", 0.4)]],
            ["centre"] * 3,
        ),
    ],
    ids=["adds up", "resists", "yields", "takes the later", "hears a no", "hears a yes"],
)
def test_the_tracker(turns, beliefs):
    assert [reply[0].value for reply in converse(turns, Confirmer)] == beliefs


@pytest.mark.parametrize(
    ("guesses", "question", "answer"),
    [
        ([area("inform", "centre", 0.4)], [area("confirm", "centre")], Act("affirm")),
        (
            [area("inform", "harbour", 0.4), area("inform", "centre", 0.3)],
            [area("select", "harbour"), area("select", "centre")],
            SAID,
        ),
    ],
)
def test_the_rule_system_asks_when_unsure_and_then_offers(guesses, question, answer):
    first, second = converse([guesses, [answer]], "rule:confirm_below=0.5")
    assert first == question
    assert second[0].intent == "offer" and SAID in second


def test_noise_costs_turns_and_some_success():
    clean, noisy = (duologue.simulate("trips", n=3000, noise=noise) for noise in (0, 0.3))
    assert noisy.mean_turns > clean.mean_turns + 1
    assert 0.9 < noisy.success < clean.success
