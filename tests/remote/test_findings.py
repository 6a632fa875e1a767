import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import duologue
from duologue import Act
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues

EXAMPLES = Path(__file__).parents[2] / "examples" / "bots"
SOUND, FAULTY = f"{EXAMPLES}/cafe_bot.py:CafeBot", f"{EXAMPLES}/faulty_bots.py:LostCorrection"


def test_the_sound_bot_passes(bots):
    assert duologue.simulate("cafes", system=bots.CafeBot, n=100).success >= 0.95


@pytest.mark.parametrize(
    ("bot", "name", "place"),
    [
        ("WrongPhone", "false_statement", "cafe.phone"),
        ("IgnoredConstraint", "ignored_constraint", "cafe.price"),
        ("LostCorrection", "lost_correction", "cafe.area"),
        ("WrongBooking", "wrong_transaction", "cafe.people"),
        ("Loop", "loop", "cafe.day"),
    ],
)
def test_each_planted_fault_is_named(bots, bot, name, place):
    result = duologue.simulate("cafes", system=getattr(bots, bot), n=80, save="a.jsonl")
    first, failed = result.bot.findings[0], 80 - result.outcomes["pass"]
    assert first.name == name and place in first.slots and first.count >= 0.8 * failed >= 4
    assert sum(each.count for each in result.bot.findings) == failed
    assert duologue.judge("a.jsonl", "cafes").bot == result.bot


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("", "silence"),
        ("Sorry, I didn't understand that.", "not_understood"),
        ("How about The Brass Bean?", "unanswered_request"),
    ],
)
def test_the_reason_that_a_user_hung_up_is_found(bots, reply, name):
    class Stuck(bots.CafeBot):
        def reply(self, text):
            self.turns = getattr(self, "turns", 0) + 1
            return "The Brass Bean is in the uplands." if self.turns == 1 else reply

    task = duologue.GoalTask("cafe", "find", {"name": "The Brass Bean"}, ("phone",))
    result = duologue.simulate("cafes", system=Stuck, goals=[duologue.Goal((task,))])
    assert result.failures == {"lost_patience": 1} and result.bot.findings[0].name == name


def test_success_is_given_by_persona_and_goal_type(bots):
    groups = duologue.simulate("cafes", "agenda:mixed", bots.LostCorrection, 200).success_by
    assert groups["persona"]["fickle"].success < groups["persona"]["methodical"].success
    assert groups["goal type"]["needs a fallback"].success == 0
    assert (
        groups["goal type"]["find"].dialogues + groups["goal type"]["find, book"].dialogues == 200
    )


def test_trials_repeat_the_goals_and_widen_the_interval(bots):
    result = duologue.simulate("cafes", system=bots.WrongPhone, n=20, trials=3, save="a.jsonl")
    once = duologue.simulate("cafes", system=bots.WrongPhone, n=20)
    goals = [each.goal for each in duologue.read_dialogues("a.jsonl")]
    assert goals == goals[:20] * 3 and result.passed[:20].tolist() == once.passed.tolist()
    assert result.pass_k[2] == result.passed.reshape(3, 20).all(0).mean()
    assert result.success_interval == pytest.approx(once.success_interval, abs=0.05)
    assert duologue.judge("a.jsonl", "cafes").pass_k == result.pass_k


def test_a_baseline_fails_the_run_only_on_a_significant_regression(command):
    assert command(f"--system {SOUND} -n 80 --seed 3 --save good.jsonl")[0] == 0
    status, out, err = command(f"--system {FAULTY} --baseline good.jsonl --json --report a.html")
    compared = json.loads(out)["baseline"]
    assert status == 1 and "below good.jsonl" in err and "Regressed" in Path("a.html").read_text()
    assert compared["pairs"] == 80 and compared["losses"] == len(compared["broken"]) > 5
    status, out, _ = command("--system rule --baseline good.jsonl -n 100 --report b.html")
    assert status == 0 and "no significant change" in out and "of 80" in out


def test_a_baseline_that_cannot_be_compared_is_refused(command):
    command("-n 5 --save a.jsonl --json")
    Path("goal.yaml").write_text("{service: cafe, task: find, values: {name: The Brass Bean}}")
    status, _, err = command("--baseline a.jsonl --goals goal.yaml")
    assert status == 2 and "has none of these goals" in err
    status, _, err = command("--baseline goal.yaml")
    assert status == 2 and "`simulate --save`" in err


@pytest.mark.parametrize(("broken", "mended"), [(FAULTY, SOUND), ("flawed", "rule")], ids="ab")
def test_saved_failures_come_back_exactly_until_they_are_mended(command, broken, mended):
    def failures(file):
        dialogues = duologue.read_dialogues(file)
        return [(x.id, [t.user for t in x.turns]) for x in dialogues if x.verdict.cause]

    command(f"--user agenda:fickle --system {broken} -n 60 --seed 5 --save a.jsonl")
    assert command(f"--system {broken} --replay a.jsonl --save b.jsonl")[0] == 1
    assert failures("a.jsonl") == failures("b.jsonl") != []
    _, out, _ = command(f"--system {mended} --replay a.jsonl --json")
    assert json.loads(out)["dialogues"] == len(failures("a.jsonl"))
    assert json.loads(out)["success"] > 0.8


def test_junit_has_a_case_for_each_dialogue(bots):
    class Noisy(bots.WrongPhone):
        def reply(self, text):
            return super().reply(text) + " \x00]]>&<"

    result = duologue.simulate("cafes", system=Noisy, n=20, junit="a.xml")
    suite = ElementTree.parse("a.xml").find("testsuite")
    failures = suite.findall("testcase/failure")
    assert len(suite) == int(suite.get("tests")) == 20
    assert len(failures) == int(suite.get("failures")) == result.outcomes["fail"] > 0
    assert "as the phone of" in failures[0].get("message") and "\n>>" in failures[0].text


def test_transcripts_of_words_alone_are_read_and_judged(bots):
    result = duologue.simulate("cafes", system=bots.WrongPhone, n=20, save="a.jsonl")

    def bare(dialogue):
        turns = [
            Turn(Utterance(text=x.user.text), Utterance(text=x.system.text)) for x in dialogue.turns
        ]
        return replace(dialogue, turns=turns, verdict=None, meta={"groups": {"source": "logs"}})

    write_dialogues("b.jsonl", map(bare, duologue.read_dialogues("a.jsonl")))
    judged = duologue.judge("b.jsonl", "cafes", report="b.html")
    assert judged.passed.tolist() == result.passed.tolist() and judged.bot.unverified > 0
    assert judged.success_by["source"]["logs"].success == result.success


def test_an_answer_that_the_reader_missed_is_not_called_the_bots_fault():
    name, ask = Act("offer", "cafe", "name", "The Brass Bean"), Act("request", "cafe", "phone")
    turn = Turn(Utterance([ask]), Utterance(heard=[name], text="The Brass Bean: 01632 960450"))
    goal = duologue.Goal((duologue.GoalTask("cafe", "find", requests=("phone",)),))
    write_dialogues("a.jsonl", [Dialogue(format=1, id="0", goal=goal, turns=[turn])])
    assert duologue.judge("a.jsonl", "cafes").bot.findings[0].name == "unread_answer"


@pytest.mark.parametrize(
    ("confirmation", "afterwards", "name"),
    [
        ("Your slot is {day} at {time}.", "Shall I book it?", "unread_outcome"),
        ("Booked for {day} at {time}.", "Just give your name at the door.", "missing_output"),
        ("Booked for {day} at {time}.", "Anything else?", "missing_output"),
    ],
)
def test_a_booking_that_leaves_the_user_asking_is_no_mere_loop(confirmation, afterwards, name):
    details = {"people": "2", "day": "monday", "time": "10:00"}
    again = "Book it, please." if name == "unread_outcome" else "What is the reference?"
    said = [
        ("I want The Brass Bean.", "The Brass Bean it is."),
        ("Book it for 2 people on Monday at 10:00.", confirmation.format(**details)),
        *[(again, afterwards)] * 4,
    ]
    turns = [Turn(Utterance(text=asked), Utterance(text=reply)) for asked, reply in said]
    find = duologue.GoalTask("cafe", "find", {"name": "The Brass Bean"})
    goal = duologue.Goal(
        (find, duologue.GoalTask("cafe", "book", details, requests=("reference",)))
    )
    write_dialogues(
        "a.jsonl", [Dialogue(format=1, id="0", goal=goal, turns=turns, ending="lost_patience")]
    )
    assert [each.name for each in duologue.judge("a.jsonl", "cafes").bot.findings] == [name]


def test_a_wish_that_the_bot_never_takes_up_is_no_mere_loop():
    offer, wish = (
        Act("offer", "cafe", "name", "The Brass Bean"),
        Act("inform", "cafe", "area", "harbour"),
    )
    turns = [
        Turn(Utterance([Act("want", "cafe", task="find")]), Utterance(heard=[offer], text="It"))
    ]
    turns += [Turn(Utterance([wish]), Utterance(heard=[Act("reqmore")], text="More?"))] * 4
    goal = duologue.Goal((duologue.GoalTask("cafe", "find", {"area": "harbour"}),))
    write_dialogues(
        "a.jsonl", [Dialogue(format=1, id="0", goal=goal, turns=turns, ending="lost_patience")]
    )
    (finding,) = duologue.judge("a.jsonl", "cafes").bot.findings
    assert (finding.name, finding.slots) == ("ignored_constraint", {"cafe.area": 1})


@pytest.mark.parametrize("words", ["Ahoy, you are aboard with Beanie.", "We struck out.", "zxcv"])
def test_a_bot_of_unread_words_alone_is_unclear(words):
    class Babbling:
        def reply(self, text):
            return words

    result = duologue.simulate("cafes", system=Babbling, n=20)
    assert result.success == 0 and result.outcomes["unclear"] >= 18
