import random
import re
from textwrap import dedent

import pytest

import duologue
from duologue import Act
from duologue.engine.replay import regrade

TOWN = """
acts_per_turn: 4
max_turns: 8
services:
  cafe:
    table: cafe.csv
    name: name
    tasks:
      find: {optional: [area, wifi], answers: [phone, wifi, area]}
      book: {kind: transaction, required: [people, time], answers: {reference: 1}, fails: [time]}
      order: {kind: transaction, required: [time], answers: {reference: 1}}
  bus:
    table: bus.csv
    name: none
    slots:
      leave: {match: at_least}
      fare: {kind: number}
    tasks:
      find: {required: [to], optional: [leave], answers: [line, leave, fare]}
      book: {kind: transaction, required: [people], answers: [reference]}
  taxi:
    slots:
      to: {values_from: [cafe.name]}
      car: {values: [red skoda, grey volvo]}
    tasks:
      order: {kind: transaction, required: [to], answers: [car]}
  parcel:
    table: parcel.csv
    name: item
    scope: owner
    tasks:
      find: {optional: [size], answers: [status]}
links:
  - set: {taxi.to: cafe.name}
goals:
  cafe.find: 1
  cafe.find, cafe.book: 1
  cafe.find, cafe.book, cafe.order: 1
  cafe.find, taxi.order: 1
  bus.find: 1
  bus.find, bus.book: 1
  parcel.find: 1
"""
TOWN_TABLES = {
    "cafe": """name,area,wifi,phone
Fox,north,yes,01 111
Owl,north,no,01 222
Elk,south,yes,01 333
Twin,east,yes,01 444
Twin,east,no,01 555
Twin,west,no,01 666
""",
    "bus": """line,to,leave,fare
A1,port,09:00,3
A2,port,11:00,4
B1,hill,10:00,5
""",
    "parcel": """item,owner,size,status
lamp,ann,big,sent
lamp,bob,big,lost
vase,bob,small,packed
""",
}


@pytest.fixture(scope="session")
def write_domain(tmp_path_factory):
    def write(yaml, **tables):
        folder = tmp_path_factory.mktemp("domain")
        (folder / "domain.yaml").write_text(dedent(yaml), encoding="utf-8")
        for name, text in tables.items():
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return duologue.load_domain(folder)

    return write


@pytest.fixture(scope="session")
def town(write_domain):
    """Duplicate names, two transactions in a service, and nameless, absent and scoped tables."""
    return write_domain(TOWN, **TOWN_TABLES)


@pytest.fixture(scope="session")
def random_domain(write_domain):
    """A domain that differs with the seed in every feature that the format has."""

    def make(seed):
        rng = random.Random(seed)
        services, tables, flows, named = {}, {}, [], []
        for name in "abc"[: rng.randint(1, 3)]:
            services[name], tables[name] = _random_service(rng, name)
            flows.append([f"{name}.{task}" for task in services[name]["tasks"]])
            named += [name] * (services[name]["name"] == "name")
        spec = {"services": services, "acts_per_turn": rng.randint(4, 8), "max_turns": 40}
        goals = [flow[:end] for flow in flows for end in range(1, len(flow) + 1)]
        goals.append([task for flow in flows for task in flow[:2]])
        spec["links"] = [{"set": {f"{b}.c0": "a.c0"}, "chance": 0.5} for b in list(services)[1:]]
        if named:
            order = {"kind": "transaction", "required": ["to"], "answers": ["reference"]}
            slots = {"to": {"values_from": [f"{named[0]}.name"]}}
            services["ride"] = {"slots": slots, "tasks": {"order": order}}
            spec["links"].append({"set": {"ride.to": f"{named[0]}.name"}})
            goals += [["ride.order"], [f"{named[0]}.find", "ride.order"]]
        spec["goals"] = {", ".join(goal): 1 for goal in goals}
        return write_domain(str(spec), **tables)

    return make


def _random_service(rng, name):
    rows, blanks = rng.choice([1, 2, 7, 64, 65, 300]), rng.choice([0, 0, 0.3])
    columns, slots = {}, {}
    for number in range(rng.randint(2, 6)):
        ordered, width = number and rng.random() < 0.4, rng.choice([1, 2, 5, 40])
        values = [str(v) if ordered else f"v{v}" for v in rng.choices(range(width), k=rows)]
        columns[f"c{number}"] = values[:1] + [
            v if rng.random() >= blanks else "?" for v in values[1:]
        ]
        match = rng.choice(["equal", "at_least", "at_most"]) if ordered else "equal"
        slots[f"c{number}"] = {"kind": "number" if ordered else "category", "match": match}
    inputs = list(columns)[:-1]
    find = {"answers": list(columns), "relax": 0.3, "required": inputs[: rng.randint(0, 1)]}
    find["one_of" if rng.random() < 0.3 else "optional"] = inputs[len(find["required"]) :]
    find = {key: value for key, value in find.items() if value}
    spec = {"table": f"{name}.csv", "name": "none", "slots": slots, "tasks": {"find": find}}
    if rng.random() < 0.7:
        spec["name"], distinct = "name", rng.choice([rows, rows // 3 + 1])
        columns["name"] = [f"{name} place {row % distinct}" for row in range(rows)]
    if rng.random() < 0.25:
        spec["scope"], columns["owner"] = "owner", rng.choices(["ann", "bob", "cy"], k=rows)
    for task in ["book", "order"][: rng.randint(0, 2)]:
        details = rng.sample(["people", "time", "day", "nights"], 3)
        spec["tasks"][task] = {
            "kind": "transaction",
            "required": details[:1],
            rng.choice(["optional", "one_of"]): details[1:],
            "answers": ["reference"],
            "fails": {details[0]: 0.3},
        }
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    return spec, "".join(",".join(line) + "\n" for line in lines)


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """Simulate, and return the dialogues as saved. Regrading them must change no verdict."""

    def run(domain, *args, **options):
        file = tmp_path_factory.mktemp("played") / "dialogues.jsonl"
        duologue.simulate(domain, *args, save=file, **options)
        dialogues = list(duologue.read_dialogues(file))
        again = regrade(duologue.load_domain(domain), dialogues)
        assert [each.verdict for each in again] == [each.verdict for each in dialogues]
        return dialogues

    return run


@pytest.fixture(scope="session")
def acts():
    """Read acts written as `offer cafe.name=Fox @0; done cafe:book; bye`."""

    def read(text):
        found = []
        for part in filter(str.strip, text.split(";")):
            pattern = r"(\w+) ?(\w*)(?::(\w+))?\.?(\w*)=?([^@]*?)(?: @(\d+))?"
            intent, service, task, slot, value, row = re.fullmatch(pattern, part.strip()).groups()
            found.append(Act(intent, service, slot, value, task or "", row and int(row)))
        return found

    return read


@pytest.fixture(scope="session")
def scripted(acts):
    """A plain agent that says these lines in turn, and then the last one for ever."""

    def make(*lines):
        class Scripted:
            def act(self, turn):
                return acts(lines[min(turn.number, len(lines) - 1)])

        return Scripted

    return make
