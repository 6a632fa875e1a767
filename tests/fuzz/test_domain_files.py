import csv
import io
import json
import zipfile
from datetime import date, time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duologue.domain.load import BUILTIN, load_domain
from duologue.domain.scaffold import init
from duologue.domain.table_files import read_rows
from duologue.domain.validate import validate
from duologue.domain.values import fold, magnitude, parse_number, tidy, tidy_and_fold
from duologue.domain.wording import load_wording
from duologue.domain.yaml_files import quoted, read_yaml
from duologue.engine.catalog import Catalog

seeded = settings(derandomize=True, deadline=None, max_examples=50)

ROWS = [
    ["name", "area", "price", "opens", "from", "wifi"],
    ["Café Müller", "north", "1.200,50 €", "9:30", "13/2/2030", "yes"],
    ["Kettle, The", "south", "8 €", "5pm", "March 3, 2030", "no"],
    ["Old Mill", "north", "", "noon", "2030-04-01", "yes"],
]
DOMAIN = """\
name: tiny
max_turns: 20
services:
  cafe:
    table: cafes.csv
    encoding: utf-8
    name: name
    slots:
      area: &area {synonyms: {north: [uptown]}, wording: {inform: ["in the {value}"]}}
      price: {kind: number, match: at_most}
      people: {values: {1: 2, 2: 0.5}}
      reference: {pattern: "??##"}
    tasks:
      find: {one_of: [area, price], optional: {wifi: 50%}, answers: [opens], relax: 0.1}
      book: {kind: transaction, required: [people, day], answers: [reference], fails: [day]}
  taxi:
    slots: {to: {<<: {description: "where to"}, values_from: [cafe.name]}}
    tasks: {order: {kind: transaction, required: [to]}}
links: [{set: {taxi.to: cafe.name}, chance: 0.8}]
goals: {"cafe.find, cafe.book": 2, "cafe.find, taxi.order": 1}
"""
WORDING = {
    "system": {"greet()": ["Hello"], "done(cafe.book)": ["Booked."], "count(cafe)": ["{count}"]},
    "user": {
        "inform(cafe.wifi=yes)": ["I need to get online."],
        "want(cafe.find) + inform(cafe.area) + request(cafe.phone)": ["In the {area}? Its number?"],
    },
}


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@seeded
@given(st.lists(st.text("aB .\u00a0\té", max_size=3)))
def test_texts_are_folded_together_as_one_by_one(texts):
    assert tidy_and_fold(texts) == ([*map(tidy, texts)], [*map(fold, texts)])


@seeded
@given(st.from_regex(r"[0-9]{1,14}(\.[0-9]{1,6})?", fullmatch=True))
def test_a_bare_number_reads_as_one_with_spaces_round_it(text):
    assert parse_number(text) == parse_number(f" {text} ")


def test_damaged_values(fuzz):
    values = [*ROWS[1], *ROWS[2], "3 mar 2030 est", "-$1'200.-", "2030年3月25日", "1.5e3 m²"]

    @fuzz(200)
    def read(damage):
        text = damage.bytes(damage.random.choice(values)).decode(errors="replace")
        for kind in ("number", "time", "date"):
            assert abs(magnitude(kind, text) or 0) < 1e13


@seeded
@given(st.lists(st.text(), max_size=3))
def test_quoted_text_reads_back_from_yaml(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.yaml"
    path.write_text(f"texts: [{', '.join(map(quoted, texts))}]", encoding="utf-8")
    assert read_yaml(path)[0] == {"texts": texts}


@seeded
@given(
    st.lists(st.tuples(*[st.text('aé,;"\n ')] * 3), max_size=3),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_reads_back(tmp_path_factory, body, separator, encoding):
    rows, path = [ROWS[0][:3], *map(list, body)], tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(delimited(rows, delimiter=separator, quoting=csv.QUOTE_ALL).encode(encoding))
    assert [row for _, row in read_rows(path, None, None, [])] == rows


def test_a_sound_domain_to_damage(tmp_path):
    (tmp_path / "cafes.csv").write_text(delimited(ROWS), encoding="utf-8")
    (tmp_path / "domain.yaml").write_text(DOMAIN)
    assert validate(tmp_path).errors == ()


@pytest.mark.parametrize("part", ["bytes", "keys", "table"])
def test_a_damaged_domain(fuzz, tmp_path, part):
    (sound := tmp_path / "domain.yaml").write_text(DOMAIN)
    keys, _ = read_yaml(sound)

    @fuzz(40)
    def load(damage):
        damage.write("cafes.csv", delimited(ROWS))
        damage.write("domain.yaml", damage.document(keys) if part == "keys" else DOMAIN)
        if part == "bytes":
            damage.write("domain.yaml", damage.bytes(DOMAIN))
        if part == "table":
            damage.write("cafes.csv", damage.bytes(delimited(ROWS)))
        if (report := validate(damage.folder)).ok:
            assert Catalog(load_domain(damage.folder)).recipes
        assert report.ok != bool(report.errors)


def started(damage, name, content):
    """Whatever `init` accepts must load."""
    init(folder := damage.folder / "domain", damage.write(name, content))
    assert validate(folder).errors == ()


def test_a_damaged_csv_file(fuzz):
    @fuzz(50)
    def start(damage):
        text = delimited(ROWS, delimiter=damage.random.choice(",;\t"))
        encoding = damage.random.choice(["utf-8", "utf-8", "cp1252", "utf-16"])
        started(damage, "cafes.csv", damage.bytes(text.encode(encoding)))


def test_a_damaged_json_table(fuzz):
    records = [dict(zip(ROWS[0], row, strict=True)) | {"at": {"floor": 1}} for row in ROWS[1:]]

    @fuzz(40)
    def start(damage):
        either = [damage.document(records), damage.bytes(json.dumps(records))]
        started(damage, "cafes.json", damage.random.choice(either))


def test_a_damaged_workbook(fuzz):
    book = openpyxl.Workbook()
    for row in (*ROWS, ["Quay", None, 2.5, time(9), date(2030, 1, 2), True]):
        book.active.append(row)
    book.active.merge_cells("B4:B5")
    book.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}

    @fuzz(40)
    def start(damage):
        chosen = damage.random.choice([None, *parts, *["xl/worksheets/sheet1.xml"] * 6])
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name, part in parts.items():
                content = damage.bytes(part) if name == chosen else part
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        started(damage, "cafes.xlsx", out.getvalue() if chosen else damage.bytes(out.getvalue()))


def test_damaged_acts_in_a_wording_file(fuzz):
    cafes = load_domain(BUILTIN / "cafes")

    @fuzz(60)
    def load(damage):
        either = [damage.document(WORDING), damage.bytes(json.dumps(WORDING))]
        load_wording(cafes, damage.write("wording.yaml", damage.random.choice(either)))
