from pathlib import Path
from statistics import mean

import pytest

import duologue
from duologue import Act, Goal, GoalTask, InputError
from duologue.agents.registry import AGENTS
from duologue.agents.users.agenda import PERSONAS

GOLDEN = Path(__file__).parent / "golden"
STEADY = "agenda:change_mind=0,alternatives=0"
WISHES = {"area": "centre", "price": "moderate", "speciality": "cakes", "wifi": "yes"}
FIND = GoalTask("cafe", "find", WISHES, ("phone",))
BOOK = GoalTask("cafe", "book", {"people": "2", "day": "monday", "time": "10:00"})


@pytest.fixture
def play(tmp_path):
    def run(user, system="rule", n=300, domain="cafes", **options):
        duologue.simulate(domain, user, system, n, save=tmp_path / "d", force=True, **options)
        return list(duologue.read_dialogues(tmp_path / "d"))

    return run


def said(dialogue, intent, turn=slice(None)):
    return [act for each in dialogue.turns[turn] for act in each.user.acts if act.intent == intent]


def saying(*acts):
    class System:
        def act(self, turn):
            return acts

    return System


@pytest.mark.parametrize("initiative", [1, 3])
def test_initiative_bounds_what_it_says_at_once(play, initiative):
    dialogues = play(f"agenda:initiative={initiative}", goals=[Goal((FIND,))])
    counts = {len(said(each, "inform", slice(1))) for each in dialogues}
    assert counts == set(range(1, initiative + 1))


@pytest.mark.parametrize("patience", [1, 2, 5])
def test_patience_is_the_number_of_silences_that_it_bears(patience):
    result = duologue.simulate("cafes", f"agenda:patience={patience}", "mute", 20)
    assert (result.mean_turns, result.endings) == (patience, {"lost_patience": 20})


@pytest.mark.parametrize("volunteer", [0, 1])
def test_volunteer_adds_to_an_answer(play, volunteer):
    system = saying(Act("request", "cafe", "rating"))
    dialogues = play(f"{STEADY},volunteer={volunteer}", system, 40, goals=[Goal((FIND,))])
    answers = [said(each, "inform", slice(1, 2)) for each in dialogues]
    assert all(answer[0] == Act("inform", "cafe", "rating", "dontcare") for answer in answers)
    assert any(len(answer) > 1 for answer in answers) == volunteer


@pytest.mark.parametrize("chance", [0, 0.5, 1])
def test_change_mind_gives_another_value_first(play, chance):
    goal = Goal((GoalTask("cafe", "find", {"area": "centre"}),))
    dialogues = play(f"agenda:change_mind={chance}", goals=[goal])
    values = [[act.value for act in said(each, "inform")] for each in dialogues]
    assert mean(each[0] != "centre" for each in values) == pytest.approx(chance, abs=0.08)
    assert all(each[-1] == "centre" for each in values)


@pytest.mark.parametrize("chance", [0, 0.5, 1])
def test_alternatives_asks_for_another_option_once(play, chance):
    dialogues = play(f"agenda:alternatives={chance}", goals=[Goal((FIND,))])
    assert mean(len(said(each, "reqalts")) for each in dialogues) == pytest.approx(chance, abs=0.08)


@pytest.mark.parametrize(("shuffle", "openers"), [("no", {"area"}), ("yes", set(WISHES))])
def test_shuffle_frees_the_order_of_slots(play, shuffle, openers):
    dialogues = play(f"agenda:shuffle={shuffle}", n=50, goals=[Goal((FIND,))])
    assert {said(each, "inform")[0].slot for each in dialogues} == openers


@pytest.mark.parametrize("persona", PERSONAS)
def test_the_rule_system_serves_every_persona(persona):
    assert duologue.simulate("trips", f"agenda:{persona}", n=2000).success >= 0.98


@pytest.mark.parametrize(
    ("reply", "reaction"),
    [
        (Act("confirm", "cafe", "area", "centre"), ["affirm(cafe.area=centre)"]),
        (
            Act("confirm", "cafe", "area", "harbour"),
            ["negate(cafe.area=harbour)", "inform(cafe.area=centre)"],
        ),
        (Act("select", "cafe", "area", "harbour"), ["inform(cafe.area=centre)"]),
        (Act("nooffer", "cafe", "area", "atlantis"), ["inform(cafe.area=centre)"]),
        (Act("offer", "cafe", "name", "The Brass Bean"), ["request(cafe.phone)"]),
        (Act("inform", "cafe", "area", "uplands"), ["inform(cafe.area=centre)"]),
        (Act("propose", "cafe", task="book"), ["negate(cafe.book)"]),
        (Act("request", "cafe", "people"), ["negate(cafe.book)"]),
        (Act("nooffer", "cafe"), ["bye()"]),
    ],
)
def test_it_reacts_to_what_it_hears_and_knows_nothing_else(play, reply, reaction):
    goal = Goal((GoalTask("cafe", "find", {"area": "centre"}, ("phone",)),))
    [dialogue] = play(STEADY, saying(reply), 1, goals=[goal])
    assert [str(act) for act in dialogue.turns[1].user.acts[: len(reaction)]] == reaction


def test_it_says_yes_to_a_proposal_and_the_system_gets_its_turn(play):
    system = saying(Act("offer", "cafe", "name", "The Amber Scone"), Act("propose", "cafe"))
    goal = Goal((GoalTask("cafe", "find", {"area": "centre"}), BOOK))
    [dialogue] = play(STEADY, system, 1, goals=[goal])
    assert Act("affirm", "cafe", task="book") in dialogue.turns[1].user.acts
    assert not said(dialogue, "bye")


def test_settings_change_a_persona(play):
    assert play("agenda: Terse, Patience=1", "mute", 1)[0].turns == (
        play("agenda:initiative=1,volunteer=0,patience=1", "mute", 1)[0].turns
    )


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ("agenda:terce", "did you mean 'terse'"),
        ("agenda:patiense=2", "did you mean 'patience'"),
        ("agenda:patience=0", "patience=0: .*greater than or equal to 1"),
        ("agenda:patience=" + "9" * 30, "less than or equal to"),
        ("agenda:volunteer=often", "volunteer=often"),
        ("agenda:volunteer=nan", "volunteer=nan"),
        ("agenda:terse,fickle", "KEY=VALUE"),
        ("agendas", "did you mean 'agenda'"),
    ],
)
def test_a_bad_setting_is_explained(user, message):
    with pytest.raises(InputError, match=message):
        duologue.simulate("cafes", user)


def test_agenda_and_rule_play_as_their_versions_did(play):
    """A change of behaviour needs a new version in the registry, and so a new transcript."""
    lines = []
    for dialogue in play("agenda", n=8, domain="trips") + play(
        "agenda:fickle", n=4, domain="trips", noise=0.3, seed=1
    ):
        lines.append(f"# {dialogue.goal}")
        for turn in dialogue.turns:
            lines.append(" ".join(["user:  ", *map(str, turn.user.acts)]))
            lines.append(" ".join(["system:", *map(str, turn.system.acts)]))
        lines.append(f"{dialogue.verdict.outcome} {dialogue.verdict.cause}".strip() + "\n")
    versions = AGENTS["user"]["agenda"].version, AGENTS["system"]["rule"].version
    file = GOLDEN / "agenda-{}-rule-{}.txt".format(*versions)
    if not file.exists():
        file.write_text("\n".join(lines), encoding="utf-8")
        pytest.fail(f"wrote {file.name}; read it, and commit it")
    assert "\n".join(lines) == file.read_text(encoding="utf-8")
