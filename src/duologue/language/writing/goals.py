"""A goal as instructions for a person."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from duologue.domain.acts import Act, Intent
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import Domain, Kind
from duologue.domain.values import tidy
from duologue.language.writing.draft import Mention, each, modifiers, noun_phrase
from duologue.language.writing.english import listed
from duologue.language.writing.services import Services, ServiceWords


def describe_goal(goal: Goal, domain: Domain) -> str:
    """One line for each task, with values as the domain spells them.

    >>> from duologue import load_domain
    >>> task = GoalTask("cafe", "find", {"price": "cheap", "wifi": "yes"}, ("phone",))
    >>> describe_goal(Goal((task,)), load_domain("cafes"))
    'You are looking for a cheap cafe with wifi. Ask for the phone number.'
    """
    return goal_describer(domain)(goal)


def goal_describer(domain: Domain) -> Callable[[Goal], str]:
    """For many goals, as a domain's words are slow to gather."""
    return partial(_described, Services(domain))


def _described(services: Services, goal: Goal) -> str:
    lines = [
        " ".join(_sentences(task, services, "Then you" if number else "You"))
        for number, task in enumerate(goal.tasks)
    ]
    return "\n".join([f"This is about the records of {goal.scope}."] * bool(goal.scope) + lines)


def _sentences(task: GoalTask, services: Services, you: str) -> Iterator[str]:
    words = services[task.service]
    doing = words.task(task.task, transaction=True)
    wishes = _mentions(words, task.values | task.first)
    if doing.is_plain_search:
        yield f"{you} are looking for {noun_phrase(wishes, words.nouns[0], _plainest)}."
    else:
        what = doing.book.say("do", _plainest) + modifiers(wishes, _plainest, "target")
        yield f"{you} want to {what}."
    for slot, source in task.links.items():
        service, _, column = source.partition(".")
        chosen = f"the {services[service].nouns[0]} that you chose"
        if column != services[service].service.name_slot:
            chosen = f"the {_label(services[service], column)} of {chosen}"
        yield f"The {_label(words, slot)} is {chosen}."
    if fallbacks := {slot: task.values[slot] for slot in task.first if slot in task.values}:
        refusal = "that is not possible" if doing.task.transaction else "there is none"
        instead = listed(each("short", _mentions(words, fallbacks), _plainest))
        yield f"If {refusal}, try {instead} instead."
    named = [slot for slot in task.requests if words.slots[slot].kind != Kind.YESNO]
    if named:
        yield f"Ask for the {listed([_label(words, slot) for slot in named])}."
    for slot in (slot for slot in task.requests if slot not in named):
        yield f"Ask whether {words.slots[slot].book().say('fact', _plainest)}."


def _mentions(words: ServiceWords, values: Mapping[str, str]) -> list[Mention]:
    found = []
    for name, value in values.items():
        slot = words.slots[name]
        ways, wish, _ = slot.saying(value)
        text = tidy(ways[0]) if ways else ""
        found.append(Mention(Act(Intent.INFORM, words.service.name, name, value), slot, wish, text))
    return found


def _label(words: ServiceWords, slot: str) -> str:
    return words.slots[slot].book().say("label", _plainest)


def _plainest() -> float:
    """Stands in for chance, so that each form's first phrase is taken."""
    return 0.0
