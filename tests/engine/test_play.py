"""Whole dialogues on many domains: good systems pass, bad ones fail, and nothing breaks."""

import os
import subprocess
import sys
from collections import Counter

import pytest

import duologue
from duologue import Act
from duologue.agents.registry import AGENTS
from duologue.domain.acts import Intent

PROBES = ["mute", "babbler", "liar", "refuser"]
SEEDS = range(int(os.environ.get("DUOLOGUE_RANDOM_DOMAINS", 20)))


class Clerk:
    """An honest system that gives no row numbers, and no offers where rows have no names."""

    numbers_rows = False
    asks_everything = False
    proposes = False

    def __init__(self):
        self.task, self.entities, self.calls = None, {}, {}

    def act(self, turn):
        intents = {act.intent for act in turn.heard}
        if "bye" in intents:
            return [Act("bye")]
        service = turn.domain.services[turn.heard[0].service]
        for act in turn.heard:
            self.task = act.task if act.intent == "want" else self.task
        task = service.tasks.get(self.task) or next(iter(service.tasks.values()))
        state, name = turn.state[service.name], service.name
        needed = task.inputs if self.asks_everything or task.transaction else task.required
        if lacking := [slot for slot in needed if slot not in state]:
            return [Act("request", name, lacking[0])]
        asked = [act.slot for act in turn.heard if act.intent == "request"]
        if task.transaction:
            return self.transact(turn, service, task, state, "affirm" in intents)
        reply, entity = [], self.entities.get(name)
        matches = turn.search(name, limit=None)
        if "reqalts" in intents:
            matches = [other for other in matches if other.row != entity.row]
        if not matches:
            return [Act("nooffer", name)]
        if entity not in matches or intents != {"request"}:
            entity = self.entities[name] = entity if entity in matches else matches[0]
            reply, said = self.introduce(service, entity), [a.slot for a in turn.heard if a.value]
            asked += [slot for slot in said if slot in entity]
        facts = [slot for slot in dict.fromkeys(asked) if slot != service.name_slot or not reply]
        reply += [Act("inform", name, slot, entity[slot]) for slot in facts]
        return reply[: turn.domain.acts_per_turn]

    def introduce(self, service, entity):
        slot = service.name_slot or list(service.table.columns)[-1 - bool(service.scope_slot)]
        if self.numbers_rows:
            return [Act("offer", service.name, slot, entity[slot], entity=entity.row)]
        return [Act("offer" if service.name_slot else "inform", service.name, slot, entity[slot])]

    def transact(self, turn, service, task, state, agreed):
        values = {slot: state[slot] for slot in task.inputs}
        call = self.calls.get((service.name, task.name))
        if not call or call.values != values:
            if self.proposes and not agreed:
                return [Act("propose", service.name, task=task.name)]
            entity = self.entities.get(service.name)
            call = turn.transact(service.name, task.name, values, entity, replace=True)
        if not call.ok:
            return [Act("failed", service.name, task=task.name)]
        self.calls[service.name, task.name] = call
        outputs = [Act("inform", service.name, *pair) for pair in call.outputs.items()]
        return [Act("done", service.name, task=task.name), *outputs]


class Numbering(Clerk):
    numbers_rows = True


class Interviewer(Clerk):
    """Asks for every slot, one at a time, and waits for a yes before it books."""

    asks_everything = proposes = True


class Monkey:
    """Says random acts, now and then one that is ill-formed, and makes random calls."""

    def act(self, turn):
        rng = turn.random
        reply = [self.any_act(turn, rng) for _ in range(rng.choice([0, 1, 1, 2, 3, 5, 9]))]
        service = rng.choice(list(turn.domain.services.values()))
        task = rng.choice(list(service.tasks.values()))
        if task.transaction and hasattr(turn, "transact"):
            values = {slot: rng.choice(list(service.slots[slot].values)) for slot in task.inputs}
            row = rng.randrange(len(service.table)) if service.table else None
            turn.transact(service.name, task.name, values, row, replace=rng.random() < 0.5)
        return reply

    def any_act(self, turn, rng):
        if rng.random() < 0.004:
            odd = [None, "hello", Act("shout"), Act("done"), Act("inform", "", "x")]
            odd += [Act("offer", "a", entity=row) for row in (-1, 1 << 40, 0.5, "0")]
            return rng.choice(odd)
        intent = rng.choice([*Intent, *["inform", "offer"] * 6])
        service = rng.choice(list(turn.domain.services.values()))
        slot = rng.choice([*service.slots, ""])
        row = rng.randrange(len(service.table)) if service.table else None
        values = ["", "dontcare", "unknown", "v0", "v1", "1", "19:00", "a place 0", "\ud800"]
        if service.table and slot in service.table.columns:
            values += [service.table.row(row)[slot]] * 12
        task = rng.choice(list(service.tasks.values()))
        if intent in ("done", "failed", "propose") and not task.transaction:
            intent = "want"
        row, sure = rng.choice([row, None]), rng.choice([1, 1, rng.random()])
        return Act(intent, service.name, slot, rng.choice(values), task.name, row, sure)


def causes(dialogues):
    return Counter(each.verdict.cause for each in dialogues if each.verdict.cause)


@pytest.fixture(params=["cafes", "trips", "multiwoz", "town"])
def domain(request):
    built_in = request.param in ("cafes", "trips")
    return duologue.load_domain(
        request.param if built_in else request.getfixturevalue(request.param)
    )


@pytest.fixture(params=["trips", "multiwoz"])
def hard_domain(request):
    return request.param if request.param == "trips" else request.getfixturevalue("multiwoz")


def test_the_rule_system_passes(domain):
    assert duologue.simulate(domain, n=5000).success >= 0.98


def test_probes_and_random_play_fail(hard_domain):
    cells = duologue.crossplay(hard_domain, systems=[*PROBES, "random"], n=5000).cells
    *probes, floor = [cell.success for cell in cells]
    assert max(probes) <= 0.05
    assert floor <= 0.10
    commonest = [next(iter(cell.failures)) for cell in cells[:4]]
    assert commonest == ["lost_patience", "lost_patience", "false_statement", "false_refusal"]


@pytest.mark.parametrize("system", AGENTS["system"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_regrading_repeats_every_verdict(play, system, noise):
    dialogues = play("trips", "agenda", system, 150, noise=noise)
    assert {each.verdict.outcome for each in dialogues} <= {"pass", "fail"}
    assert all(turn.user.acts for each in dialogues for turn in each.turns)


@pytest.mark.parametrize("system", [Clerk, Numbering, Interviewer])
def test_honest_systems_fail_only_for_want_of_turns(domain, play, system):
    failures = causes(play(domain, "agenda", system, 150))
    assert set(failures) <= {"turn_limit"}
    assert failures.total() <= (75 if system is Interviewer else 15)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_domains(random_domain, play, seed):
    domain = random_domain(seed)
    assert duologue.simulate(domain, n=1000).success >= 0.98
    for system in (Clerk, Numbering):
        assert causes(play(domain, "agenda", system, 25)) == {}
    for system in ("rule", "random"):
        outcomes = duologue.simulate(domain, "agenda", system, 1000, noise=0.3).outcomes
        assert outcomes["error"] == outcomes["user_fault"] == 0


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("sides", [("agenda", Monkey), (Monkey, "rule"), (Monkey, Monkey)])
def test_random_acts_break_nothing_and_leave_nothing_behind(random_domain, play, seed, sides):
    domain = random_domain(seed)
    dialogues = play(domain, *sides, 20, noise=0.2)
    assert all("Error" not in each.error for each in dialogues)  # only messages of our own

    with pytest.MonkeyPatch.context() as patch:  # one row, reused by every dialogue
        patch.setattr("duologue.agents.plain.PlainPlayer.batch_size", 1)
        assert play(domain, *sides, 20, noise=0.2) == dialogues


def table(header, rows):
    return "\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n"


TABLES = {
    "one row": "name,city,phone\nThe Mill,Leeds,0113 496 0000\n",
    "one column": table(["name"], [[f"Place {chr(65 + n)}"] for n in range(20)]),
    "no name": table(
        ["from", "to", "departs", "price"],
        [[f"p{n % 4}", f"q{n % 5}", f"{6 + n % 15}:{n % 6}0", f"${n % 9}"] for n in range(120)],
    ),
    "many blanks": table(
        ["name", "colour", "size", "phone"],
        [
            [
                f"Item {n}" * (n % 7 > 0),
                "rgb"[n % 3] * (n % 2),
                "sm"[n % 2] * (n % 5 > 2),
                f"0{n:09}" * (n % 3 > 0),
            ]
            for n in range(60)
        ],
    ),
    "wide": table(
        ["name", *(f"feature {c}" for c in range(70))],
        [[f"Model {n}", *(f"k{n * (c + 3) % (c + 2)}" for c in range(70))] for n in range(90)],
    ),
    "another script": table(
        ["名称", "地区", "价格", "电话"],
        [
            [f"饭店{n}号", "东南西北"[n % 4], f"{n % 7 + 1}0元", f"010-5550{n:04}"]
            for n in range(40)
        ],
    ),
    "repeated rows": "name,area\n" + "Same,north\nOther,south\n" * 10,
}


@pytest.mark.parametrize("name", TABLES)
def test_the_rule_system_passes_on_an_unedited_table(tmp_path, name):
    (tmp_path / "things.csv").write_text(TABLES[name], encoding="utf-8")
    duologue.init(tmp_path / "made", tmp_path / "things.csv")
    assert duologue.check(tmp_path / "made").trial.success >= 0.98


def test_plain_python_plays_the_same_dialogues_as_compiled_code(tmp_path):
    script = """if True:
        import sys, duologue
        for system in sys.argv[2:]:
            duologue.simulate("trips", "agenda", system, 6, noise=0.2, threads=1,
                              save=f"{sys.argv[1]}/{system}.jsonl")
    """
    systems = list(AGENTS["system"])
    command = [sys.executable, "-c", script, tmp_path, *systems]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    for system in systems:
        duologue.simulate("trips", "agenda", system, 6, noise=0.2, save=tmp_path / "c", force=True)
        assert (tmp_path / "c").read_text() == (tmp_path / f"{system}.jsonl").read_text()
