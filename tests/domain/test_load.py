import io
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from duologue.domain.load import BUILTIN, builtin_domains, load_domain
from duologue.domain.validate import validate
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError

DOCS = Path(__file__).parents[2] / "docs" / "domains.md"
EXAMPLES = re.findall(r"```yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
HOTELS = """\
name,Part of town,stars,phone,customer
Curlew,centre,3,01632 960011,ann
Gannet,north,4,01632 960012,ann
Petrel,centre,5,01632 960013,bo
"""
BOOK = "book: {kind: transaction, required: [people, day]}"


def cafe(keys="", rest=""):
    return f"services:\n  cafe:\n    table: cafes.csv\n    {keys}\n{rest}"


def flows(domain):
    return {", ".join(map(str, flow)) for flow in domain.flows}


@pytest.mark.parametrize("name", builtin_domains())
def test_built_in_domains_are_faultless(name, assert_playable):
    assert builtin_domains()[name] and not validate(name).warnings
    assert_playable(load_domain(name))


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_load(example, domain_folder, assert_playable):
    assert_playable(load_domain(domain_folder(example, hotels=HOTELS)))


def test_ten_lines_get_every_default(domain_folder):
    domain = load_domain(domain_folder(EXAMPLES[0]))
    service = domain.services["cafe"]
    find = service.tasks["find"]
    assert list(service.table.columns) == ["name", "area", "price", "phone", "address"]
    assert service.table.row(2)["phone"] == "unknown"
    assert (find.optional, find.by_name, find.relax) == ({"area": 0.5, "price": 0.5}, 0.1, 0.1)
    kinds = [service.slots[slot].kind for slot in ("people", "day", "time")]
    assert kinds == ["number", "category", "time"]
    assert flows(domain) == {"cafe.find", "cafe.find, cafe.book"}


def test_a_table_with_no_search_gets_one(domain_folder):
    domain = load_domain(domain_folder(cafe(f"tasks: {{{BOOK}}}", "goals: [cafe.book]")))
    service = domain.services["cafe"]
    assert service.tasks["find"].inputs == ("area", "price", "stars")
    assert service.slots["stars"].match == "at_least"
    assert flows(domain) == {"cafe.find, cafe.book"}


def test_a_link_brings_its_column_its_values_and_its_flow(domain_folder):
    taxi = "  taxi: {tasks: {order: {kind: transaction, required: to, answers: ref}}}\n"
    yaml = cafe("tasks: {find: {optional: area}}", taxi + "links: {set: {taxi.to: cafe.address}}")
    domain = load_domain(domain_folder(yaml))
    slots = domain.services["taxi"].slots
    assert tuple(slots["to"].values) == domain.services["cafe"].table.columns["address"].values
    assert slots["ref"].pattern == "??######"
    assert flows(domain) == {"cafe.find", "taxi.order", "cafe.find, taxi.order"}


def test_values_stay_as_typed_and_follow_their_columns_spelling(domain_folder):
    slots = """slots:
      area: {values: {NORTH: 2, north: 1, South: 50%}, synonyms: {North: uptown}}
      code: {values: [007, no, 5:45, 1.50]}"""
    found = load_domain(domain_folder(cafe(slots))).services["cafe"].slots
    assert found["area"].values == {"north": 3, "south": 0.5}
    assert found["area"].synonyms == {"north": ("uptown",)}
    assert list(found["code"].values) == ["007", "no", "5:45", "1.50"]


def test_names_may_be_in_any_script_and_hold_spaces(domain_folder, assert_playable):
    yaml = """
    services:
      食事 処:
        table: shops.csv
        tasks:
          店を 探す: {optional: [район города]}
    goals: [食事 処.店を 探す]
    """
    table = "屋号,Район_Города\nさくら,север\nうめ,север\n"
    domain = load_domain(domain_folder(yaml, shops=table))
    assert_playable(domain)
    assert domain.services["食事 処"].table.row(1) == {"屋号": "うめ", "район города": "север"}


def test_fifty_linked_services_have_few_flows(domain_folder):
    services = "".join(f"  s{n}: {{table: cafes.csv}}\n" for n in range(50))
    pairs = [(a, b) for a in range(50) for b in range(max(0, a - 8), a)]
    links = "".join(f"- set: {{s{a}.area: s{b}.area}}\n" for a, b in pairs)
    assert (
        len(load_domain(domain_folder(f"services:\n{services}links:\n{links}")).flows) == 50 + 256
    )


def test_the_digest_follows_the_content_and_not_the_folder(domain_folder, tmp_path):
    folder = domain_folder(EXAMPLES[0])
    copy = shutil.copytree(folder, tmp_path / "elsewhere")
    assert (
        load_domain(folder).digest == load_domain(copy / "domain.yaml").digest == "6c8e20718d9729f4"
    )
    (copy / "cafes.csv").write_text((folder / "cafes.csv").read_text().replace("3 Weir", "9 Weir"))
    assert load_domain(copy).digest != load_domain(folder).digest


def test_loading_imports_nothing_heavy():
    heavy = {"clevercsv", "dateutil", "numba", "pydantic", "python_calamine", "torch"}
    probe = "import sys, duologue.domain.load as m; m.load_domain('trips'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, check=True)
    assert not heavy & set(loaded.stdout.decode().split())


def test_a_source_that_is_no_domain(tmp_path):
    with pytest.raises(InputError, match="did you mean 'trips'"):
        load_domain("trip")
    with pytest.raises(InputError, match="duologue init"):
        load_domain(tmp_path)
    with pytest.raises(InputError, match="--from"):
        load_domain(BUILTIN / "cafes" / "cafes.csv")


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
TASKS = f"tasks: {{find: {{optional: [area, stars]}}, {BOOK}}}"


@pytest.mark.parametrize(
    ("yaml", "line", "message"),
    [
        ("", None, "no `services`"),
        ("services:\n\tcafe:", 2, "tab"),
        ("services: [a\nname: b", 2, "starts on line 1"),
        ("name: a\nname: b", 2, "already given on line 1"),
        (BOMB, 7, "counting aliases"),
        ("a: " + "[" * 500, 1, "16 levels"),
        ("a: &a [*a]", 1, "not defined"),
        (cafe(rest="format: 2"), 5, "upgrade"),
        (cafe(rest="max_turns: 900"), 5, "from 1 to 200"),
        (cafe("tasks: {find: {optinal: [area]}}"), 4, "did you mean 'optional'"),
        (cafe("tasks: {find: {optional: {area: 2}}}"), 4, "a chance from 0 to 1"),
        (cafe("tasks: {find: {optional: [area, prise]}}"), 4, "did you mean 'price'"),
        (cafe("tasks: {book: {required: [people]}}"), 4, "kind: transaction"),
        (cafe("tasks: {find: {required: area, optional: area}}"), 4, "listed twice"),
        (cafe("tasks: {b: {kind: transaction, required: colour}}"), 4, "no values to give"),
        (cafe("tasks: {a: {optional: area}, b: {kind: transaction, required: area}}"), 4, "both"),
        (cafe("name: none\n    tasks: {a: {optional: area, by_name: 1}}"), 5, "no name column"),
        (cafe("slots: {area: {match: at_most}}"), 4, "have an order"),
        (cafe("slots: {n: {kind: number, values: [1, few]}}"), 4, "'few' is not a number"),
        (cafe("slots: {n: {values: [a, unknown]}}"), 4, "no value"),
        (cafe("slots: {area: {wording: {ask: Where}}}"), 4, "not an intent"),
        (cafe("encoding: klingon"), 4, "no encoding"),
        (cafe().replace("cafes.csv", "cafe.csv"), 3, "did you mean 'cafes.csv'"),
        ("services: {taxi: {tasks: {order: {}}}}", 1, "no table to search"),
        (cafe(TASKS, "goals: [cafe.fnid]"), 5, "did you mean 'cafe.find'"),
        (cafe(TASKS, "goals: ['cafe.book, cafe.find']"), 5, "put the search before"),
        (cafe(TASKS, "links: {set: {cafe.people: cafe.area}}"), 5, "same `kind`"),
        (cafe(TASKS, "links: {set: {cafe.day: cafe.name, cafe.area: cafe.price}}"), 5, "one task"),
        (
            cafe(
                "slots: {d: {values: a}}\n    tasks: {b: {kind: transaction, one_of: d, fails: d}}"
            ),
            4,
            "second choice",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_fault_is_reported_once_with_its_line_and_remedy(domain_folder, yaml, line, message):
    folder = domain_folder(yaml)
    (error,) = validate(folder).errors
    assert (error.line, message in error.message) == (line, True), error
    with pytest.raises(InputError, match=re.escape(str(error))):
        load_domain(folder)


def test_check_reports_independent_faults_together(domain_folder):
    yaml = """
    services:
      a: {tabel: cafes.csv}
      b: {table: cafes.csv, scope: owner}
      c: {table: cafes.csv, slots: {area: {match: at_least}}}
    links: [set: {c.area: a.area}]
    goals: [a.find, b.find, c.book]
    """
    report = validate(domain_folder(yaml))
    assert not report.ok and [error.line for error in report.errors] == [2, 3, 4, 6]


def test_check_warns_of_what_has_no_effect(domain_folder):
    keys = f"slots: {{area: {{synonyms: {{nort: up}}}}, tip: {{}}}}\n    {TASKS}"
    rest = "links: {set: {cafe.people: cafe.stars}}\ngoals: [cafe.find]"
    report = validate(domain_folder(cafe(keys, rest)))
    assert report.ok and report.summary.services["cafe"].rows == 4
    for part in ("uses 'price'", "mean 'north'", "uses 'tip'", "holds cafe.book", "never applies"):
        assert part in str(report)


def containers(node):
    if isinstance(node, dict | list) and node:
        yield node
        for child in node.values() if isinstance(node, dict) else node:
            yield from containers(child)


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_domain_is_refused_or_playable(seed, domain_folder, assert_playable):
    rng = random.Random(seed)
    folder = domain_folder(EXAMPLES[1], hotels=HOTELS)
    document, _ = read_yaml(folder / "domain.yaml")
    words = re.findall(r"[\w.]+", re.sub(r"# .*", "", EXAMPLES[1]))
    for _ in range(rng.randint(1, 2)):
        node = rng.choice(list(containers(document)))
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        word = rng.choice(words)
        if rng.random() < 0.5:
            node[key] = rng.choice([word, [word], {word: None}, None, "0", ""])
        elif (value := node.pop(key)) and isinstance(node, dict) and rng.random() < 0.4:
            node[word] = value
    YAML().dump(document, text := io.StringIO())
    if validate(domain_folder(text.getvalue())).ok:
        assert_playable(load_domain(folder))
