"""The user thinks of one row, and the system has to find it."""

from itertools import product

import pytest

import duologue
from duologue import Act, InputError
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.jsonl import read_dialogues
from duologue.engine.replay import regrade

COLOURS = ["red", "green", "blue", "black", "white", "pink", "grey", "brown"]
SIZES = ["tiny", "small", "middling", "large", "huge", "vast"]
AT_RANDOM = "rule:ask_at_random=yes"
ALL_KNOWN = "optional: {rare: 1, size: 1, colour: 1}"


def creatures(folder, task=ALL_KNOWN, service="", names=48, kind="identify"):
    """Colour tells 3 bits, size fewer, and rarity next to nothing."""
    called = ["Mister " + last + first for first, last in product("wxyzuv", "abcdefgh")]
    rows = [
        f"{called[n % names]},{'yes' if n < 2 else 'no'},{size},{colour}"
        for n, (size, colour) in enumerate(product(SIZES, COLOURS))
    ]
    (folder / "beasts.csv").write_text("\n".join(["name,rare,size,colour", *rows]))
    keys = (
        f"table: beasts.csv, {service or 'name: name'}, tasks: {{guess: {{kind: {kind}, {task}}}}}"
    )
    (folder / "domain.yaml").write_text(f"services:\n  beast: {{{keys}}}")
    return duologue.load_domain(folder)


def played(domain, folder, **options):
    duologue.simulate(domain, save=folder / "played.jsonl", force=True, **options)
    return list(read_dialogues(folder / "played.jsonl"))


def test_the_rule_system_asks_the_most_telling_questions_first(tmp_path):
    domain = creatures(tmp_path)
    for dialogue in played(domain, tmp_path, n=50):
        asked = [act.slot for turn in dialogue.turns for act in turn.system.acts if act.slot]
        assert asked == ["colour", "size", "name"] and dialogue.verdict.outcome == "pass"
    assert duologue.simulate(domain, system=AT_RANDOM).mean_turns > 4.4


@pytest.mark.parametrize(
    ("service", "names"), [("name: name", 48), ("name: name", 8), ("name: none", 48)]
)
def test_any_table_serves_and_the_user_gives_nothing_away(service, names, tmp_path):
    domain = creatures(tmp_path, "optional: [rare, size, colour]", service, names)
    dialogues = played(domain, tmp_path, n=300)
    assert sum(each.verdict.outcome == "pass" for each in dialogues) > 270
    assert {each.verdict.cause for each in dialogues} <= {"", "turn_limit"}
    assert [each.verdict for each in regrade(domain, dialogues)] == [x.verdict for x in dialogues]
    told = [
        [act for act in turn.user.acts if act.intent == "inform"]
        for each in dialogues
        for turn in each.turns
    ]
    assert max(map(len, told)) == 1 and not any(act.slot == "name" for x in told for act in x)
    assert 0.1 < sum(x[0].value == "dontcare" for x in told if x) / sum(map(len, told)) < 0.4


class Pushy:
    """Asks everything at once, and then guesses a row that fits but is another."""

    def act(self, turn):
        if turn.number < 2:
            slots = ["name", "size", "colour"][turn.number :]
            return [Act("request", "beast", slot) for slot in slots]
        return [Act("offer", "beast", "name", "Mister bw"), Act("request", "beast", "colour")]


def test_only_the_row_in_mind_passes_and_a_guess_costs_the_turn(tmp_path):
    domain = creatures(tmp_path)
    goals = [
        Goal((GoalTask("beast", "guess", {"name": name, "size": "tiny"}),))
        for name in ("Mister aw", "Mister bw")
    ]
    wrong, right = played(domain, tmp_path, system=Pushy, goals=goals)
    assert (wrong.verdict.outcome, right.verdict.outcome) == ("fail", "pass")
    assert [str(act) for turn in wrong.turns[:4] for act in turn.user.acts] == [
        "want(beast.guess)",
        "inform(beast.name=dontcare)",
        "inform(beast.size=tiny)",
        "reqalts(beast)",
    ]


def test_misheard_answers_are_asked_again(tmp_path):
    assert duologue.simulate(creatures(tmp_path), noise=0.2).success > 0.85


def test_a_learned_policy_beats_asking_at_random(tmp_path):
    domain, settings = creatures(tmp_path), {"dialogues": 128, "entropy": 0.03, "horizon": 8}
    options = {"turns": 90_000, "threads": 1, "settings": settings, "evaluate": False}
    systems = [duologue.train("ppo", domain, tmp_path / "run", **options).out]
    learned, at_random = duologue.crossplay(domain, systems=[*systems, AT_RANDOM]).cells
    assert learned.success > 0.95 and learned.mean_turns < at_random.mean_turns - 0.3


def test_it_is_another_domain_than_the_same_search(tmp_path):
    same = f"{ALL_KNOWN}, by_name: 0, relax: 0"
    assert creatures(tmp_path, same).digest != creatures(tmp_path, same, kind="search").digest


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("optional: [name, size]", "never gives the name away"),
        ("answers: [size]", "nothing to search by"),
        ("optional: [size], relax: 0.5", "only a search has `relax`"),
    ],
)
def test_a_task_that_cannot_be_played_is_refused(task, message, tmp_path):
    with pytest.raises(InputError, match=message):
        creatures(tmp_path, task)
