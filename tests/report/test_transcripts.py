import pytest

from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.verdicts import Outcome, Verdict
from duologue.evaluate.report.pages import environment
from duologue.evaluate.report.transcripts import lost, misheard, phrases, showpieces


@pytest.mark.parametrize("intent", Intent)
def test_every_intent_has_words_of_its_own(intent):
    assert str(phrases([Act(intent)])[0]) != intent


def test_a_service_is_named_where_the_talk_turns_to_it():
    said = [
        Act("negate", "inn", "area", "north"),
        Act("thank"),
        Act("request", "inn", "phone"),
        Act("offer", "bus", entity=0),
    ]
    assert [str(phrase) for phrase in phrases(said, "inn")] == [
        "says no to area=north",
        "says thanks",
        "asks for phone",
        "offers row 0 (bus)",
    ]


def test_a_row_number_or_a_doubt_is_no_mishearing():
    offer, fact = Act("offer", "inn", "name", "Swan", entity=3), Act("inform", "inn", "stars", "2")
    utterance = Utterance([offer, fact], [Act("offer", "inn", "name", "Swan", confidence=0.4)])
    assert (lost(utterance), misheard(utterance)) == ([fact], [])


def test_examples_cover_every_cause_before_any_repeats():
    def example(cause, turns):
        verdict = Verdict(Outcome.FAIL if cause else Outcome.PASS, "default/1", cause)
        silence = [Turn(Utterance(), Utterance())] * turns
        return Dialogue(format=1, id=f"{cause}{turns}", turns=silence, verdict=verdict)

    examples = [example(cause, turns) for cause in ("", "b", "a") for turns in (3, 1, 2)]
    chosen = showpieces(examples, ["a", "b"], failures=3, passes=1)
    assert [each.id for each in chosen] == ["a1", "a2", "b1", "3"]
    assert [each.id for each in showpieces(examples, ["a", "b"], 1, 0)] == ["a1", "b1"]


@pytest.mark.parametrize(("user", "listener"), [("agenda", "The user"), ("person", "The reader")])
def test_a_person_is_never_said_to_have_missed_anything(user, listener):
    turn = Turn(Utterance(text="Hi"), Utterance([Act("greet")], heard=[], text="Hello"))
    dialogue = Dialogue(format=1, id="0", turns=[turn], meta={"user": user})
    page = environment().get_template("dialogues.html").module.dialogue(dialogue)
    assert f"{listener} missed" in page
