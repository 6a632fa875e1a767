from pathlib import Path

import pytest

import duologue
from duologue import Act, Goal, GoalTask
from duologue.agents.challenge.patterns import BEHAVIOURS, PATTERNS, patterns_in
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import read_dialogues
from duologue.errors import InputError

BANK = duologue.load_domain("bank")
VALUES = {"type": "debit", "reason": "loss", "colour": "blue", "delivery": "post"}
WANT, DONE, FAILED = (Act(intent, "card", task="replace") for intent in ("want", "done", "failed"))
RED = Act("inform", "card", "colour", "coral")
CAFE_BOT = f"{Path(__file__).parents[2]}/examples/bots/cafe_bot.py:CafeBot"


def give(*slots):
    return [Act("inform", "card", slot, VALUES[slot]) for slot in slots]


def ask(*slots):
    return [Act("request", "card", slot) for slot in slots]


OPENING = [WANT, *give("type")], ask("reason", "colour", "delivery")
REST = give("reason", "colour", "delivery")


@pytest.mark.parametrize(
    ("turns", "found"),
    [
        ([OPENING, (REST, [DONE])], {}),
        ([([WANT, *give("type", "reason")], [])], {"turn-compression": [0]}),
        ([([WANT, *give("colour")], [])], {"reordering": [0]}),
        ([([WANT], ask("colour")), (give("colour"), [])], {}),
        ([([WANT], ask("type")), (give("colour"), [])], {"another-slot": [1]}),
        ([([WANT], ask("type")), (give("type", "reason"), [])], {"audit-more": [1]}),
        ([OPENING, (REST, [DONE]), ([RED], [DONE])], {"new-api": [2]}),
        ([OPENING, (REST, [FAILED]), ([RED], [DONE])], {}),
    ],
)
def test_the_detector_on_written_dialogues(turns, found):
    goal = Goal((GoalTask("card", "replace", VALUES),))
    spoken = [Turn(Utterance(user), Utterance(system)) for user, system in turns]
    assert patterns_in(BANK, Dialogue(format=FORMAT, id="", goal=goal, turns=spoken)) == found


@pytest.mark.parametrize(("name", "system"), [("bank", "form"), ("trips", "rule")])
def test_the_user_shows_only_its_pattern_and_a_sound_system_copes(tmp_path, name, system):
    domain, file = duologue.load_domain(name), tmp_path / "talk.jsonl"
    result = duologue.simulate(domain, system=system, n=280, challenge="all", save=file)
    rates = result.success_by["challenge"]
    assert all(rates[x].success >= 0.95 and rates[x].dialogues > 20 for x in BEHAVIOURS)
    assert "out-of-template" not in rates and ("not reached" in rates) == (name == "trips")
    for dialogue in read_dialogues(file):
        assert {*patterns_in(domain, dialogue)} == {dialogue.meta["groups"]["challenge"]} & {
            *BEHAVIOURS
        }


class Stubborn:
    """It makes its call once, and then only repeats that it has."""

    call = None

    def act(self, turn):
        ((service, known),) = turn.state.items()
        (task,) = turn.domain.services[service].tasks.values()
        if lacking := [slot for slot in task.required if slot not in known]:
            return [Act("request", service, lacking[0])]
        self.call = self.call or turn.transact(service, task.name, known)
        outputs = (Act("inform", service, *each) for each in self.call.outputs.items())
        return [Act("done", service, task=task.name), *outputs]


def test_a_flaw_shows_under_its_own_pattern_and_can_be_replayed(tmp_path):
    report, file = tmp_path / "report.html", tmp_path / "talk.jsonl"
    result = duologue.simulate(
        "bank", "agenda", Stubborn, 70, challenge="all", report=report, save=file
    )
    rates = {name: rate.success for name, rate in result.success_by["challenge"].items()}
    assert rates == dict.fromkeys(PATTERNS[:-1], 1) | {"new-api": 0}
    assert "new-api" in report.read_text()
    mended = duologue.simulate("bank", system="form", replay=file).success_by["challenge"]
    assert [(name, x.dialogues, x.success) for name, x in mended.items()] == [("new-api", 10, 1)]


def test_a_bot_in_words_gets_a_score_for_each_pattern():
    rates = duologue.simulate("cafes", system=CAFE_BOT, n=70, challenge="all").success_by[
        "challenge"
    ]
    assert {*PATTERNS} <= rates.keys() and rates["in-pattern"].success > 0.5


def test_held_out_wording_is_used_in_its_own_dialogues_alone(tmp_path):
    def openings(**options):
        file = tmp_path / "talk.jsonl"
        duologue.simulate("bank", system="form", n=20, save=file, force=True, **options)
        return [dialogue.turns[0].user.text for dialogue in read_dialogues(file)]

    mixed = openings(challenge="out-of-template")
    assert mixed[::2] == openings(user="challenge", writer="templates:train")[::2]
    assert mixed[1::2] == openings(user="challenge", writer="templates:held-out")[1::2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"challenge": "audit"}, "audit-more"), ({"challenge": "all", "user": "tus"}, "own user")],
)
def test_bad_challenges(options, cause):
    with pytest.raises(InputError, match=cause):
        duologue.simulate("bank", **options)
