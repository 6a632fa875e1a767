from itertools import product

from duologue.corpora.statistics import fill_statistics
from duologue.domain.goals import Goal, GoalTask


def counted(goals, links=()):
    def service():
        find = {"optional": ["area"], "answers": ["area"]}
        return {"name": "name", "slots": {"area": {"values": {}}}, "tasks": {"find": find}}

    draft = {"services": {"inn": service(), "pub": service()}}
    fill_statistics(draft, goals, links)
    return draft


def pair(inn, pub):
    return Goal((GoalTask("inn", "find", {"area": inn}), GoalTask("pub", "find", {"area": pub})))


def test_chances_are_counted_among_the_goals_that_could_hold_them():
    tasks = [
        GoalTask("inn", "find", {"name": "otter"}, requests=("area",)),
        GoalTask("inn", "find", {"area": "west"}, first={"area": "east"}),
        GoalTask("inn", "find", {"area": "west"}),
        GoalTask("inn", "find", {}),
    ]
    draft = counted([Goal((task,)) for task in tasks])
    assert draft["services"]["inn"]["tasks"]["find"] == {
        "optional": {"area": 0.67},
        "answers": {"area": 0.5},
        "by_name": 0.25,
        "relax": 0.33,
    }
    assert draft["services"]["inn"]["slots"]["area"]["values"] == {"east": 1, "west": 2}
    assert draft["goals"] == {"inn.find": 4}


def test_a_link_counts_only_the_agreement_that_luck_does_not_explain():
    link, backwards = {"pub.area": "inn.area"}, {"inn.area": "pub.area"}
    independent = [pair(*areas) for areas in product("ab", repeat=2)]
    copied = [pair(area, area) for area in "abab"]
    assert counted(independent, [link])["links"] == []
    assert counted(independent + copied, [backwards, link])["links"] == [
        {"set": link, "chance": 0.5}
    ]
