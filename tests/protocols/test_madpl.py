import pytest

import duologue
from duologue.domain.acts import Act
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.evaluate.protocols import protocol

# Row 0 is in the centre and rated 4.5; row 1 is in the uplands and rated 5.
FIND = GoalTask("cafe", "find", {"area": "centre", "rating": "4"}, ("phone",))
BROWSE = GoalTask("cafe", "find", FIND.values)
BOOK = GoalTask("cafe", "book")


@pytest.fixture(scope="module")
def score():
    scorer = protocol("madpl", duologue.load_domain("cafes"))
    return lambda tasks, *turns: scorer(
        Dialogue(format=FORMAT, id="d", goal=Goal(tasks), turns=list(turns))
    )


def tell(**facts):
    return Turn(Utterance(), Utterance([Act("inform", "cafe", *each) for each in facts.items()]))


def book(row):
    done = Utterance([Act("done", "cafe", task="book")])
    return Turn(Utterance(), done, [Call("cafe", "book", entity=row)])


@pytest.mark.parametrize(
    ("tasks", "turns", "inform_f1", "match", "cause"),
    [
        ((FIND, BOOK), [tell(phone="untrue", area="centre"), book(0)], 1, 1, ""),
        ((FIND,), [tell(phone="1", address="unasked")], 2 / 3, None, ""),
        ((BROWSE, BOOK), [book(0)], None, 1, ""),
        ((FIND, BOOK), [tell(phone="dontcare"), book(0)], 0, 1, "unanswered_request"),
        ((FIND, BOOK), [tell(phone="1")], 1, 0, "unmatched_booking"),
        ((BROWSE, BOOK), [book(1), book(0)], None, 0.5, "unmatched_booking"),
        ((BROWSE,), [tell()], None, None, "nothing_to_measure"),
    ],
)
def test_known_answers(score, tasks, turns, inform_f1, match, cause):
    verdict = score(tasks, *turns)
    assert (verdict.scores["inform_f1"], verdict.scores["match"]) == (inform_f1, match)
    assert (verdict.outcome, verdict.cause) == ("fail" if cause else "pass", cause)


def test_a_goal_from_another_domain_is_refused(score):
    with pytest.raises(duologue.InputError, match="cafes has no goal hotel"):
        score((GoalTask("hotel", "find"),))


def test_ceiling_and_floor():
    rule, mute = duologue.crossplay("trips", systems=["rule", "mute"], n=100, rules="madpl").cells
    assert (rule.scores["inform_recall"], rule.scores["match"], mute.success) == (1, 1, 0)
