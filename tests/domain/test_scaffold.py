import csv
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from duologue.domain.load import BUILTIN, load_domain
from duologue.domain.scaffold import init
from duologue.domain.validate import validate
from duologue.errors import InputError

CORPORA = Path(__file__).parents[3] / "shared" / "corpora"
# The headers say nothing, so only the values can.
FLATS = """\
A;B;C;D;E;F;G;H
1;Haus Linde;Süd;950,00 €;4,5;ja;0351 4711;
2;Haus Eiche;Nord;1.250,50 €;3,8;nein;0351 4712;
3;Am Markt;Süd;780,00 €;4,1;ja;0351 4713;
4;Alte Mühle;Nord;1.100,00 €;4,9;ja;0351 4714;
"""


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def uses(scaffold, use):
    return [choice.slot for choice in scaffold.columns if choice.use == use]


def test_roles_are_inferred_from_values_alone(tmp_path):
    (table := tmp_path / "Freie Wohnungen.csv").write_text(FLATS, encoding="utf-8")
    scaffold = init(tmp_path / "flats", table)
    assert [(c.use, c.match) for c in scaffold.columns] == [
        ("skip", "equal"),
        ("name", "equal"),
        ("search", "equal"),
        ("search", "at_most"),
        ("search", "at_least"),
        ("search", "equal"),
        ("answer", "equal"),
        ("skip", "equal"),
    ]
    assert "d (number, at most): it is an amount of money" in str(scaffold)
    row = load_domain(tmp_path / "flats").services["freie_wohnungen"].table.row(1)
    assert (row["d"], row["f"], row["g"]) == ("1250.50 €", "no", "0351 4712")


def test_init_writes_the_search_that_a_bare_table_gets(tmp_path):
    init(tmp_path, BUILTIN / "trips" / "hotels.csv")
    written = load_domain(tmp_path).services["hotels"]
    (tmp_path / "domain.yaml").write_text("services: {hotels: {table: hotels.csv}}")
    bare = load_domain(tmp_path).services["hotels"]
    assert (bare.tasks, bare.slots, bare.name_slot) == (written.tasks, written.slots, "name")


def test_the_starter_is_faultless(tmp_path, assert_playable):
    init(tmp_path)
    assert not validate(tmp_path).warnings
    assert_playable(load_domain(tmp_path))


def test_the_commented_booking_works_once_uncommented(tmp_path):
    file = Path(init(tmp_path, BUILTIN / "trips" / "sights.csv").file)
    file.write_text(re.sub(r"# (book:|  )", r"\1", file.read_text()))
    assert load_domain(tmp_path).services["sights"].tasks["book"].transaction


def test_a_code_that_is_called_as_its_table_names_the_rows(tmp_path):
    rows = [["Order #", "status"], *([f"#104{n}", "sent" if n % 2 else "open"] for n in range(6))]
    assert uses(init(tmp_path, write(tmp_path / "Orders.csv", rows)), "name") == ["order #"]


def test_lists_are_asked_for_and_not_searched_by(tmp_path):
    speaks = ["English", "English; Hindi", "English; Polish; Hindi"] * 3
    towns = ["Leeds, UK", "York, UK", "Lyon, France"] * 3
    names = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", ""]
    rows = [["name", "speaks", "town"], *zip(names, speaks, towns, strict=True)]
    scaffold = init(tmp_path, write(tmp_path / "doctors.csv", rows))
    assert (uses(scaffold, "search"), uses(scaffold, "answer")) == (["town"], ["speaks"])
    assert "no name in 1 row" in str(scaffold)
    (file := Path(scaffold.file)).write_text(file.read_text().replace("[town]", "[town, speaks]"))
    assert "'speaks' holds lists" in str(validate(tmp_path))


def test_a_timetable_has_no_name(tmp_path):
    scaffold = init(tmp_path, BUILTIN / "trips" / "ferries.csv")
    assert (uses(scaffold, "name"), uses(scaffold, "answer")) == ([], ["sailing"])


@pytest.mark.parametrize(
    "rows",
    [
        [["plant"], ["rose"], ["tulip"]],
        [["name", "phone"], ["Police station", "01632 960999"]],
        [["x", "y"], ["17", "0.5"], ["40", "0.25"]],
        [[f"f{n}" for n in range(200)], *([letter] * 200 for letter in "abab")],
        [["null", "a: b", "#1", "[x]", "<<", "İl"], *([letter] * 6 for letter in "abab")],
    ],
    ids=["one column", "one row", "all unique", "200 columns", "awkward headers"],
)
def test_odd_tables_work_unedited(tmp_path, rows, assert_playable):
    init(tmp_path, write(tmp_path / "odd.csv", rows))
    assert_playable(load_domain(tmp_path))


CELLS = st.text(max_size=6) | st.sampled_from(
    ["", "?", "yes", "no", "1", "1,200", "2.5", "3,5 €", "007", "9:30", "1/2/2030", "13/2/2030"]
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(1, 4).flatmap(lambda n: st.lists(st.tuples(*[CELLS] * n), min_size=2)))
def test_whatever_init_writes_loads(tmp_path, assert_playable, rows):
    try:
        init(tmp_path, write(tmp_path / "any.csv", rows), force=True)
    except InputError:
        return
    assert_playable(load_domain(tmp_path))


def test_nothing_is_replaced_without_force(tmp_path):
    init(tmp_path)
    with pytest.raises(InputError, match="--force"):
        init(tmp_path)
    init(tmp_path, force=True)


def test_a_failed_init_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        init(tmp_path / "new", tmp_path / "missing.csv")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("table", "name", "searched"),
    [
        ("dstc2/restaurantinfo.csv", "restaurantname", ["pricerange", "area", "food"]),
        ("multiwoz/db/restaurant_db.json", "name", ["area", "food", "pricerange"]),
        ("multiwoz/db/hospital_db.json", "department", []),
    ],
)
def test_public_tables(tmp_path, table, name, searched, assert_playable):
    if not (CORPORA / table).exists():
        pytest.skip(f"needs ../shared/corpora/{table}")
    scaffold = init(tmp_path, CORPORA / table)
    assert (uses(scaffold, "name"), uses(scaffold, "search")) == ([name], searched)
    assert_playable(load_domain(tmp_path))
