from collections import Counter

import pytest
from msgspec.structs import replace

import duologue
from duologue.agents.registry import Hardware, load_agent
from duologue.engine.arena import Arena
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions


def draw(domain, n, **options):
    """The dialogues, which are short, as the system is mute."""
    domain = duologue.load_domain(domain)
    specs = {"user": "agenda:impatient", "system": "mute"}
    players = [load_agent(*spec, domain, Hardware()).player for spec in specs.items()]
    conditions = Conditions(codec=Codec(Catalog(domain)), **options)
    return Arena(conditions, *players, rows=1, capacity=n, record=True).play(0, n)


def goals(*args, **options):
    return [dialogue.goal for dialogue in draw(*args, **options)]


def content(goal):
    return str(replace(goal, tasks=tuple(replace(task, first={}) for task in goal.tasks)))


def assert_sound(domain, drawn):
    catalog = Catalog(domain)
    for goal in drawn:
        for task in goal.tasks:
            service = domain.services[task.service]
            assert "unknown" not in [*task.values.values(), *task.first.values()]
            assert all(task.values[slot] != value for slot, value in task.first.items())
            if service.tasks[task.task].transaction:
                assert set(service.tasks[task.task].required) <= {*task.values, *task.links}
                continue
            wishes = task.values | ({service.scope_slot: goal.scope} if service.scope_slot else {})
            assert catalog.search(task.service, wishes, 1)
            assert not (task.first and catalog.search(task.service, wishes | task.first, 1))
            for slot in task.requests:
                assert slot not in task.values
                assert not catalog.search(task.service, wishes | {slot: "unknown"}, 1)


@pytest.mark.parametrize("name", ["cafes", "trips", "multiwoz"])
def test_goals_can_be_met_and_first_choices_cannot(request, name):
    domain = duologue.load_domain(request.getfixturevalue(name) if name == "multiwoz" else name)
    drawn = goals(domain, 1000)
    assert any(task.first for goal in drawn for task in goal.tasks)
    assert_sound(domain, drawn)


@pytest.mark.parametrize("seed", range(100, 115))
def test_goals_of_random_domains_are_sound(random_domain, seed):
    domain = random_domain(seed)
    assert_sound(domain, goals(domain, 150))


def test_a_goal_keeps_to_one_scope_across_tables(write_domain):
    service = "{table: %s.csv, name: item, scope: owner, tasks: {find: {answers: [state]}}}"
    domain = write_domain(
        f"services: {{a: {service % 'a'}, b: {service % 'b'}}}\ngoals: ['a.find, b.find']",
        a="item,owner,state\nlamp,ann,new\nvase,bob,old\nrug,cy,old\n",
        b="item,owner,state\nlamp,bob,sent\nbed,dee,lost\n",
    )
    drawn = goals(domain, 100)
    assert_sound(domain, drawn)
    assert {goal.scope for goal in drawn if len(goal.tasks) == 2} == {"bob"}


def test_links_hold():
    same_day = []
    for goal in goals("trips", 3000):
        tasks = {f"{task.service}.{task.task}": task for task in goal.tasks}
        if {"taxi.order", "restaurant.book"} <= tasks.keys():
            taxi = tasks["taxi.order"]
            assert taxi.values["arrive"] == tasks["restaurant.book"].values["time"]
            assert "leave" not in taxi.values
            if name := tasks["restaurant.find"].values.get("name"):
                assert taxi.values["to"] == name
            else:
                assert taxi.links["to"] == "restaurant.name"
        if {"restaurant.book", "ferry.find"} <= tasks.keys():
            days = {tasks[name].values["day"] for name in ("restaurant.book", "ferry.find")}
            same_day.append(len(days) == 1)
    assert sum(same_day) / len(same_day) == pytest.approx(0.6 + 0.4 / 7, abs=0.08)


def test_frequencies_follow_the_statistics():
    domain, drawn = duologue.load_domain("trips"), goals("trips", 6000)
    flows = Counter(tuple((task.service, task.task) for task in goal.tasks) for goal in drawn)
    for flow, weight in domain.flows.items():
        assert flows[flow] / len(drawn) == pytest.approx(weight / 100, abs=0.012)

    def assert_share(flags, share):
        assert sum(flags) / len(flags) == pytest.approx(share, abs=0.04)

    hotel = [goal.tasks for goal in drawn if goal.tasks[0].service == "hotel"]
    searches = [tasks[0] for tasks in hotel]
    bookings = [tasks[1] for tasks in hotel if len(tasks) > 1 and tasks[1].task == "book"]
    assert_share(["name" in task.values for task in searches], 0.2)
    assert_share(["stars" in task.values for task in searches if "name" not in task.values], 0.45)
    assert_share([task.values["nights"] == "2" for task in bookings], 4 / 12)
    assert_share(["nights" in task.first for task in bookings], 0.2)
    assert_share(["day" in task.first for task in bookings], 0.1)


def test_a_goal_depends_on_the_seed_and_its_number_alone(play, scripted):
    expected = goals("trips", 60, seed=3)
    for user, system, noise in [("agenda", "random", 0.3), (scripted("bye"), "rule", 0)]:
        played = play("trips", user, system, 40, seed=3, noise=noise)
        assert [each.goal for each in played] == expected[:40]
    assert goals("trips", 60, seed=4) != expected


def test_threads_and_chunks_change_no_dialogue(play, monkeypatch):
    whole = play("trips", "agenda", "rule", 120, noise=0.3, threads=1)
    monkeypatch.setattr("duologue.engine.runner._RECORDED_TURNS", 7 * 20)
    assert play("trips", "agenda", "rule", 120, noise=0.3, threads=3) == whole


def test_training_and_evaluation_share_no_goal():
    training, evaluation = goals("cafes", 3000, training=True), goals("cafes", 3000)
    assert len(set(map(content, evaluation))) < 3000  # goals do recur, within a half
    assert not set(map(content, training)) & set(map(content, evaluation))
    assert duologue.simulate("cafes").goal_overlap == 0


@pytest.mark.parametrize("people", range(1, 7))
def test_a_domain_with_one_goal_reports_its_overlap(write_domain, people):
    yaml = f"""
    services:
      s:
        slots: {{people: {{values: [{people}]}}}}
        tasks: {{order: {{kind: transaction, required: [people]}}}}
    """
    assert duologue.simulate(write_domain(yaml), n=20).goal_overlap == 1
