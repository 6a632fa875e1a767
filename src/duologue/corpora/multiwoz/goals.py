"""The corpus's goals as ordered lists of tasks."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations

from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.names import BOOK, FIND, SERVICES, VENUES, slot_name
from duologue.corpora.multiwoz.records import ServiceGoal, SourceGoal
from duologue.corpora.statistics import Sources
from duologue.corpora.wishes import differing
from duologue.domain.acts import DONTCARE
from duologue.domain.goals import Goal, GoalTask

# Only the instructions to the crowd worker say in which order the services come.
_MENTIONS = {
    "restaurant": re.compile(r">(particular )?(restaurant|place to dine)<"),
    "hotel": re.compile(r">(particular )?(hotel|place to stay)<"),
    "attraction": re.compile(r">(particular )?(attraction|places to go)<"),
    "train": re.compile(r">train<"),
}
_LEAVES = re.compile(r"leave the <[^>]*>(\w+)<")


def instructions(source: SourceGoal) -> str:
    return source.message if isinstance(source.message, str) else ". ".join(source.message)


def convert_goal(source: SourceGoal, lexicon: Lexicon) -> Goal:
    message = instructions(source)
    wanted: dict[str, ServiceGoal] = {
        service: goal
        for service in SERVICES
        if (goal := getattr(source, service)) and (goal.info or goal.reqt or goal.book)
    }

    def position(service: str) -> int:
        mention = service in _MENTIONS and _MENTIONS[service].search(message)
        return mention.start() if mention else len(message)

    order = sorted(wanted, key=position)
    tasks: list[GoalTask] = []
    for service in order:
        goal = wanted[service]
        values = _values(service, goal.info, lexicon)
        asked = (slot_name(service, slot) for slot in goal.reqt)
        requests = tuple(slot for slot in asked if lexicon.has(service, slot))
        if service == "taxi":
            table = next((task for task in tasks if "time" in task.values), None)
            if table and "by the booked time" in message:
                values["arrive"] = table.values["time"]  # the corpus may hold the refused time
            links = _taxi_ends([venue for venue in order if venue in VENUES], values, message)
            tasks.append(GoalTask(service, BOOK, values, requests, links=links))
            continue
        first = differing(_values(service, goal.fail_info, lexicon), values)
        # A first choice of name is a leftover of goal generation: no worker was ever shown it.
        first.pop("name", None)
        tasks.append(GoalTask(service, FIND, values, requests, first))
        if details := _values(service, goal.book, lexicon):
            first = differing(_values(service, goal.fail_book, lexicon), details)
            tasks.append(GoalTask(service, BOOK, details, ("reference",), first))
    return Goal(tuple(tasks))


def _values(service: str, given: Mapping[str, str | bool], lexicon: Lexicon) -> dict[str, str]:
    values = {
        slot: lexicon.snap(service, slot, value)
        for spelling, value in given.items()
        if isinstance(value, str) and lexicon.has(service, slot := slot_name(service, spelling))
    }
    return {slot: value for slot, value in values.items() if value not in ("", DONTCARE)}


def _taxi_ends(venues: list[str], values: dict[str, str], message: str) -> dict[str, str]:
    """A taxi "between the two places" leaves the one named, or arrives in time for the table."""
    if leaves := _LEAVES.search(message):
        venues.sort(key=lambda venue: venue != leaves[1])
    elif "arrive" in values:
        venues.sort(key=lambda venue: venue == "restaurant")
    missing = [end for end in ("departure", "destination") if end not in values]
    return {end: f"{venue}.name" for end, venue in zip(missing, venues, strict=False)}


def candidate_links(lexicon: Lexicon) -> Iterator[Sources]:
    """The links that the corpus's goal generator may have used, the most specific first."""
    rides = [
        {"taxi.departure": f"{start}.name", "taxi.destination": f"{end}.name"}
        for start, end in permutations(VENUES, 2)
    ]
    for ride in rides:
        if ride["taxi.destination"] == "restaurant.name":
            yield ride | {"taxi.arrive": "restaurant.time"}
    yield from rides
    for slot in ("area", "price", "day", "people"):
        holders = [service for service in SERVICES if lexicon.has(service, slot)]
        for source, target in permutations(holders, 2):
            yield {f"{target}.{slot}": f"{source}.{slot}"}
