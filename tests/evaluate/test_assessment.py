import numpy as np
import pytest

import duologue
from duologue import Act, Goal, GoalTask
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.engine.catalog import Catalog
from duologue.evaluate.agreement import Pair, agreement
from duologue.evaluate.conduct import conduct, length_distance
from duologue.evaluate.discrimination import discrimination
from duologue.experiments.materials import stand_in


def inform(slot, value="x", service="cafe"):
    return Act("inform", service, slot, value)


def test_agreement_counts_the_acts_that_name_a_slot():
    first = [
        Pair([inform("area"), inform("day"), Act("want", "cafe")], [inform("area", "other")]),
        Pair([Act("thank")], [Act("bye")]),
    ]
    second = [Pair([inform("area")], [Act("request", "cafe", "area")]), Pair([inform("day")], [])]
    result = agreement([first, second])
    assert {name: estimate.value for name, estimate in vars(result).items()} == {
        "precision": 1 / 2,
        "recall": 1 / 4,
        "f1": 1 / 3,
        "turn_accuracy": 1 / 4,
        "acts_per_turn": 2 / 4,
        "human_acts_per_turn": 1,
    }
    assert result.f1.interval == (0, 2 / 3)


def test_the_classifier_is_at_chance_unless_the_acts_differ():
    random = np.random.default_rng(0)

    def accuracy(predicted):
        turns = [some() for _ in range(400)]
        return discrimination([[Pair(turn, predicted(turn))] for turn in turns]).value

    def some():
        return [inform(f"slot{each}") for each in random.integers(30, size=2)]

    assert accuracy(lambda turn: turn) == 0.5
    assert accuracy(lambda turn: [*turn, Act("want", "cafe"), Act("thank")]) == 0.5
    assert accuracy(lambda _: some()) == pytest.approx(0.5, abs=0.06)
    assert accuracy(lambda turn: [*turn, Act("request", "cafe", "phone")]) == 1
    # Half of the turns are given away, and the rest are a toss-up.
    assert accuracy(lambda turn: turn * random.integers(2)) == pytest.approx(0.75, abs=0.04)
    assert discrimination([[Pair([], [])]]) is None


def test_goal_consistency_knows_first_choices_open_slots_and_spellings():
    goal = Goal(
        (
            GoalTask("restaurant", "book", {"time": "18:00"}, first={"time": "19:00"}),
            GoalTask("taxi", "order", links={"to": "restaurant.name"}),
        )
    )
    agreeing = [("time", "6 pm"), ("time", "19:00"), ("day", "dontcare")]
    others = [("time", "20:00"), ("time", "dontcare"), ("day", "monday"), ("day", "friday")]
    acts = [inform(*each, "restaurant") for each in (*agreeing, *others, ("name", "any"))]
    turn = Turn(Utterance([*acts, inform("to", "any", "taxi")]), Utterance())
    dialogue = Dialogue(format=1, id="0", goal=goal, turns=[turn, turn])
    result = conduct(Catalog(duologue.load_domain("trips")), [dialogue])
    assert (result.goal_consistency.value, result.lengths) == (3 / 7, {2: 1})


def test_the_length_distance_of_a_shift_is_the_shift():
    assert length_distance({1: 1, 4: 3}, {4: 2, 7: 6}) == pytest.approx(3)


def test_the_user_who_spoke_the_dialogues_is_the_likest(tmp_path, caplog):
    domain = stand_in("cafes", tmp_path / "cafes", withhold=False)
    duologue.train("graph", domain, tmp_path / "graph", threads=1)
    result = duologue.assess(domain, ["agenda", "agenda:terse", tmp_path / "graph"])
    same, terse, graph = result.users
    assert result.dialogues == result.goals == same.play.dialogues == 50
    assert same.f1.value > terse.f1.value
    assert same.length_distance < terse.length_distance
    assert same.classifier_accuracy.value < terse.classifier_accuracy.value
    assert (same.play.success, same.user_faults, same.data) == (1, 0, [])
    assert graph.data == ["cafes: trained on train, chosen on val (200 dialogues)"]
    assert "may have learnt" not in caplog.text
    duologue.assess(domain, tmp_path / "graph", split="val")
    assert "may have learnt from the val split" in caplog.text
