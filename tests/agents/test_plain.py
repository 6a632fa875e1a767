import gc
import re
import sys
import weakref
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest

import duologue
from duologue import Act, Goal, GoalTask, InputError
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.plain import PlainPlayer
from duologue.agents.registry import Hardware, load_agent
from duologue.engine.arena import Arena
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.language.channel import open_channel

DOCS = Path(__file__).parents[2] / "docs"
DETAILS = {"people": "2", "day": "monday", "time": "10:00"}


def agent(reply):
    return type("Agent", (), {"act": lambda self, turn: reply(turn)})


def test_the_documented_agents_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    text = (DOCS / "agents.md").read_text(encoding="utf-8")
    for code, name in re.findall(r"```python\n(# (\w+\.py)\n.*?)```", text, re.DOTALL):
        Path(name).write_text(code, encoding="utf-8")
    users, systems = ["agenda", "customer.py:Customer"], ["rule", "waiter.py:Waiter"]
    for cell in duologue.crossplay("cafes", users, systems, 100).cells:
        assert cell.success >= 0.98, (cell.user, cell.system, cell.failures)


def test_the_documented_goals_and_dialogue_pass(tmp_path):
    text = (DOCS / "dialogues.md").read_text(encoding="utf-8")
    goals, dialogue = (
        re.search(rf"```{kind}\n(.*?)```", text, re.S)[1] for kind in ("yaml", "json")
    )
    (tmp_path / "goals.yaml").write_text(goals, encoding="utf-8")
    (tmp_path / "one.jsonl").write_text(dialogue.replace("\n", ""), encoding="utf-8")
    assert duologue.simulate("trips", goals=tmp_path / "goals.yaml").success == 1
    assert duologue.judge(tmp_path / "one.jsonl", "cafes").success == 1


@pytest.mark.parametrize("role", ["user", "system"])
def test_an_exception_costs_one_dialogue(role):
    class Flaky:
        made = 0

        def __init__(self):
            Flaky.made += 1
            self.broken = Flaky.made == 3

        def act(self, turn):
            return [Act("bye")][self.broken]

    result = duologue.simulate("cafes", n=10, **{role: Flaky})
    assert (result.dialogues, result.scored, result.failures["agent_error"]) == (10, 9, 1)
    assert re.fullmatch(r"Flaky: IndexError: .* \(.*test_plain.py:\d+\)", result.first_error)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda turn: "Hello", "expected an Act"),
        (lambda turn: Act("infrom"), "did you mean 'inform'"),
        (lambda turn: Act("inform", "cafe", "fone"), "did you mean 'phone'"),
        (lambda turn: Act("inform", slot="phone"), "needs a service"),
        (lambda turn: Act("done", "cafe", task="find"), "has no transaction 'find'"),
        (lambda turn: Act("offer", "cafe", entity=60), "rows are numbered 0 to 59"),
        (lambda turn: Act("greet", confidence=2), "confidence outside"),
        (lambda turn: turn.search("cafe", {"people": "2"}), "not a column"),
        (lambda turn: turn.transact("cafe", "book", DETAILS), "needs the entity"),
        (lambda turn: turn.transact("cafe", "book", DETAILS, -1), "has no row -1"),
        (lambda turn: turn.transact("cafe", "book", {"people": 2}, 0), "needs day, time"),
        (lambda turn: turn.transact("cafe", "book", {"area": "x"}, 0), "takes no 'area'"),
        (lambda turn: sys.exit("no key"), "SystemExit: no key"),
    ],
)
def test_a_mistake_is_explained(reply, message):
    result = duologue.simulate("cafes", system=agent(reply), n=2)
    assert result.outcomes["error"] == 2
    assert message in result.first_error


def test_a_reply_without_end_is_an_overflow():
    result = duologue.simulate("cafes", system=agent(lambda turn: repeat(Act("greet"))), n=2)
    assert result.failures == {"overflow": 2}


def test_a_class_without_act_is_refused():
    with pytest.raises(InputError, match="needs a method `act"):
        duologue.simulate("cafes", system=dict)


def test_a_system_sees_no_goal_and_a_user_no_table_or_fallback():
    seen = {}

    def looking(role):
        def look(turn):
            seen[role] = {name: getattr(turn, name) for name in dir(turn) if name[0] != "_"}
            return Act("bye")

        return agent(look)

    goal = Goal((GoalTask("cafe", "find", {"area": "centre"}, first={"area": "atlantis"}),))
    duologue.simulate("cafes", looking("user"), looking("system"), goals=[goal])
    shared = {"domain", "heard", "number", "random"}
    assert seen["system"].keys() == shared | {"search", "state", "transact"}
    assert seen["user"].keys() == shared | {"goal", "refused"}
    assert seen["user"]["goal"] == Goal((GoalTask("cafe", "find", {"area": "atlantis"}),))
    assert seen["user"]["domain"].services["cafe"].table is seen["user"]["domain"].folder is None


def test_a_turn_has_its_own_seeded_randomness():
    def draws(seed):
        found = []
        system = agent(lambda turn: found.append(turn.random.random()))
        duologue.simulate("cafes", system=system, n=5, seed=seed)
        return found

    assert draws(0) == draws(0) != draws(1)
    assert len(set(draws(0))) == 15


@pytest.mark.parametrize("in_words", [False, True])
def test_a_served_player_does_not_keep_its_finished_conversations(in_words):
    catalog = Catalog(domain := duologue.load_domain("cafes"))
    model = SimpleNamespace(desk=Desk(catalog), replies=lambda asked: [Reply(["hi"])] * len(asked))
    plain = PlainPlayer(agent(lambda turn: []), domain, is_user=False)
    system = EndToEndPlayer(model) if in_words else plain
    channel = open_channel(domain, Hardware(), [system])
    user = load_agent("user", "agenda", domain, Hardware()).player
    conditions = Conditions(codec=Codec(catalog), channel=channel)
    arena = Arena(conditions, user, system, rows=1, capacity=1)
    arena.play(0, 1)
    side = weakref.ref(arena.systems)
    del arena
    gc.collect()
    assert side() is None
