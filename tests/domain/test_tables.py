import csv
import io
import json
from datetime import date, time

import msgspec
import openpyxl
import pytest

from duologue.domain import sheets, table_files
from duologue.domain.columns import type_column
from duologue.domain.kinds import Conventions
from duologue.domain.sheets import read_sheet
from duologue.errors import InputError

HEADER = ["name", "area", "price", "phone"]
ROWS = [
    ["Café Müller", "north", "12.5", "01632 960001"],
    ["Kettle, The", "south", "8", "01632 960002"],
    ["Crêperie Zoë", "north", "1250.75", "01632 960003"],
]


def delimited(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def records(sheet):
    columns = [type_column(sheet, raw, Conventions()).column for raw in sheet.columns.values()]
    return [[column[row] for column in columns] for row in range(len(sheet.lines))]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / name, **options)

    return read


@pytest.fixture
def typed(read):
    def typed(texts, header="x", conventions=(), **options):
        sheet = read(delimited([["row", header], *enumerate(texts)]))
        return type_column(sheet, sheet.columns[header], Conventions(*conventions), **options)

    return typed


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.txt": delimited(delimiter="\t"),
    "pipes.csv": delimited(delimiter="|", lineterminator="\r"),
    "hint.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.tsv": delimited(delimiter="\t").encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "title.csv": "Our cafes\nSaved,today,,\n\n" + delimited(),
    "margins.csv": delimited([[""] * 6, *(["", *row, ""] for row in (HEADER, *ROWS)), [""] * 6]),
    "capitals.csv": delimited([[f" {header.upper()} " for header in HEADER], *ROWS]),
    "joined.csv": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "joined_capitals.csv": delimited([HEADER, ROWS[0], [*map(str.upper, HEADER)], *ROWS[1:]]),
    "spaced.csv": delimited(lineterminator="\n\n"),
    "signed.csv": delimited() + "\nChecked by Ann\n",
    "units.csv": delimited([HEADER, ["", "", "EUR", ""], *ROWS]),
    "footer.csv": delimited() + "Total,,1271.25,\nSource: our own visits\n",
    "summed.csv": delimited() + "Average,,423.75,\n\nTOTAL (3 cafes),,1271.25,\n",
    "grouped.csv": delimited([HEADER, ROWS[0], ["", "North Total", "12.5", ""], *ROWS[1:]]),
    "wrapped_twice.json": json.dumps({"data": {"cafes": OBJECTS}, "meta": {"page": 1}}),
    "list.json": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"count": 3, "cafes": OBJECTS}),
    "by_id.json": json.dumps(dict(enumerate(OBJECTS))),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    sheet = read(SAVED[name], name)
    assert list(sheet.columns) == HEADER
    assert records(sheet) == ROWS


def test_a_workbook_gives_its_largest_sheet_and_its_typed_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    table = book.create_sheet("Courses")
    table.append(["Summer courses"])
    table.append(["name", "starts", "at", "fee", "open"])
    table.append(["Pottery", date(2030, 1, 2), time(9, 30), 1.234, True])
    table.append(["Welding", date(2030, 2, 1), time(17), 40.0, False])
    book.save(path := tmp_path / "courses.xlsx")
    assert records(read_sheet(path)) == [
        ["Pottery", "2030-01-02", "09:30", "1.234", "yes"],
        ["Welding", "2030-02-01", "17:00", "40", "no"],
    ]
    with pytest.raises(InputError, match="did you mean 'Courses'"):
        read_sheet(path, "Course")
    table["XFD1000000"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="delete what lies outside the table"):
        read_sheet(path)


def test_a_cell_merged_downwards_holds_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["area", "name"], ["north", "Curlew"], [None, "Gannet"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(path := tmp_path / "merged.xlsx")
    assert records(read_sheet(path)) == [["north", "Curlew"], ["north", "Gannet"]]


@pytest.mark.parametrize("name", ["tiers.xlsx", "tiers.csv"])
def test_a_header_of_two_tiers_is_joined(tmp_path, name):
    rows = [
        ["Doctors"],
        ["name", "hours", ""],
        ["", "from", "to"],
        *[["Ann", "9am", "5pm"]] * 3,
    ]
    if (path := tmp_path / name).suffix == ".csv":
        path.write_text(delimited(rows))
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.active.merge_cells("A2:A3")
        book.active.merge_cells("B2:C2")
        book.save(path)
    sheet = read_sheet(path)
    assert list(sheet.columns) == ["name", "hours from", "hours to"]
    assert records(sheet) == rows[3:]


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("0%", 0.07, "7%"),
        ("0.00%", 0.0625, "6.25%"),
        ('"£"#,##0.00', 1234.5, "£1234.50"),
        ("#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", -8, "-8 €"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 1.234, "$1.234"),
        ("00000", 2134, "02134"),
        ('0.0" kg"', 2.5, "2.5 kg"),
        ('0"%"', 15, "15%"),
        ('0,"k"', 5000, "5000"),
        ("#,##0.00", 1234.5, "1234.5"),
    ],
)
def test_a_number_keeps_what_its_format_shows(tmp_path, code, number, shown):
    book = openpyxl.Workbook()
    table = book.create_sheet("Prices")
    table["AA2"], table["AB2"], table["AA3"], table["AB3"] = "name", "x", "Curlew", number
    table["AB3"].number_format = table["AB2"].number_format = table["AC9"].number_format = code
    book.save(path := tmp_path / "formats.xlsx")
    assert records(read_sheet(path)) == [["Curlew", shown]]


@pytest.mark.parametrize(
    ("between", "header", "cause"),
    [
        ([[]], ["Name", "rooms", "stars", "street"], "a second table"),
        ([[], ["Hotels"]], ["hotel", "rooms", "Price", ""], "a second table"),
        ([], ["area", "name", "price", "phone"], "another order"),
    ],
)
def test_a_second_table_is_not_read_as_more_rows(read, between, header, cause):
    rows = [HEADER, *ROWS, *between, header, ["Curlew", "12", "80", ""]]
    with pytest.raises(InputError, match=rf"table.csv:{len(rows) - 1}: .*{cause}"):
        read(delimited(rows))


@pytest.mark.parametrize(
    "last",
    [[[], ["Ask", "ask", "ask"]], [[], ["Half", "ask", "3"]], [["Vague", "ask", "varies"]]],
)
def test_words_under_numbers_are_not_enough_for_a_second_table(read, last):
    rows = [["name", "price", "seats"], ["One", "1", "2"], ["Two\nlines", "3", "4"]]
    for above in (rows[:2], rows):
        assert read(delimited([*above, *last])).columns["name"].texts[-1] == last[-1][0]


def test_a_table_on_its_side_is_refused(read):
    with pytest.raises(InputError, match="on its side"):
        read(delimited(zip(HEADER, *ROWS, strict=True)))
    hours = [["name", "mon", "tue", "wed"], ["A", *"789"], ["B", *"889"], ["C", *["shut"] * 3]]
    assert len(read(delimited(hours)).lines) == 3


def test_a_name_is_not_taken_for_a_total(read):
    rows = [["Total", *"123"], ["Total Recall", "", "", "7"], ["Colgate Total", "3", "4", ""]]
    sheet = read(delimited([["name", *"abc"], *rows, ["Total", *"469"]]))
    assert sheet.columns["name"].texts == [row[0] for row in rows]
    assert [warning.line for warning in sheet.warnings] == [5]


def test_records_keyed_by_id_may_hold_lists_of_objects(read):
    films = {key: {"title": key, "cast": [{"first": "Ann", "last": "Lee"}]} for key in "AB"}
    assert records(read(json.dumps(films), "t.json")) == [["A", "Ann Lee"], ["B", "Ann Lee"]]


def test_stored_numbers_that_are_codes_can_be_saved(read):
    sheet = read('[{"zip": 90210}, {"zip": 10001}]', "t.json")
    assert msgspec.json.encode(records(sheet)) == b'[["90210"],["10001"]]'


def test_json_may_be_nested_and_have_gaps(read):
    sheet = read('[{"a": {"b": 1.250}, "c": NaN}, {"c": ["x", "y"]}]', "t.json")
    assert list(sheet.columns) == ["a b", "c"]
    assert records(sheet) == [["1.250", "unknown"], ["unknown", "x, y"]]


@pytest.mark.parametrize(
    ("content", "headers", "warning"),
    [
        ("name,Name\na,b\n", ["name", "name 2"], "repeats the header"),
        (",name\n0,a\n1,b\n", ["column 1", "name"], "has no header"),
        ("a,north,3\nb,north,4\n", ["a", "north", "3"], "looks like a row of data"),
        (SAVED["windows.csv"], HEADER, "read as cp1252, which gives 'Café'"),
        (SAVED["footer.csv"], HEADER, "looks like a total"),
        (delimited([HEADER, ["A"], ROWS[0], ["B"], ROWS[1]]), HEADER, "if it is a heading"),
    ],
)
def test_a_guess_is_warned_of(read, content, headers, warning):
    sheet = read(content)
    assert list(sheet.columns) == headers
    assert warning in str(sheet.warnings[0])


def test_utf8_full_of_symbols_is_still_utf8(read):
    assert records(read("a,b\n✓,★★★\n✗,★☆☆\n")) == [["yes", "★★★"], ["no", "★☆☆"]]


@pytest.mark.parametrize("word", ["£12", "12 €", "São João", "Peña", "Smørrebrød", "5 m²", "Île"])
def test_a_short_western_file_is_not_taken_for_another_script(read, word):
    sheet = read(f"name,area\n{word},north\nMill,south\n".encode("cp1252"))
    assert records(sheet)[0] == [word, "north"]


@pytest.mark.parametrize(
    ("text", "page"), [("Кафе Пушкин,центр", "cp1251"), ("東京のカフェ,北口", "cp932")]
)
def test_other_code_pages_are_recognised(read, text, page):
    assert records(read(f"name,area\n{text}\n".encode(page))) == [text.split(",")]


def test_a_long_column_has_each_value_once_in_its_commonest_spelling(typed):
    texts = [f"shop {n}" for n in range(5000)]
    column = typed([*texts, "?", *["Shop 7"] * 2, "shop 8."]).column
    assert column.values == (*texts[:7], "Shop 7", *texts[8:])
    assert column.cells.tolist() == [*range(5000), -1, 7, 7, 8]


def test_an_encoding_can_be_given(read):
    assert records(read("miasto\nŁódź\n".encode("cp1250"), encoding="cp1250")) == [["Łódź"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "has no rows"),
        ("t.csv", "name,area\n", "has no rows"),
        ("t.csv", "a,b\n1,2\n3,4\nKettle, The,5\n", r"t.csv:4: this row has 3 cells"),
        ("t.csv", 'a,b\n1,2\n"open,3\n4,5\n', r"t.csv:3: .* close its quotes"),
        ("t.json", '[\n{"a": 1},\n]', r"t.json:\d: not valid JSON"),
        ("t.pdf", "%PDF\n" + "\x01\x02a" * 9, "not text"),
        ("t.json", "[1, 2]", "not a table"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.xlsx", "name,area\n", "not a readable workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (sheets, "MAX_ROWS"),
        (sheets, "MAX_COLUMNS"),
        (sheets, "MAX_CELLS"),
        (sheets, "MAX_CELL_LENGTH"),
        (table_files, "MAX_MEGABYTES"),
    ],
)
def test_limits(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(InputError, match=r"(over|or|of) 0"):
        read(delimited())


@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        (["north", "North", "NORTH ", "North", "north.", "?"], "category", ["North"]),
        (["none", "NA", "none"], "category", ["none", "NA"]),
        (["4", "4.0", "NA", "5"], "number", ["4", "5"]),
        (["23.60 pounds", "1 pound"], "number", ["23.60 pounds", "1 pound"]),
        (["1.200 €", "12,50 €"], "number", ["1200 €", "12.50 €"]),
        (["1,234", "0,5"], "number", ["1.234", "0.5"]),
        (["950", "1.200"], "number", ["950", "1200"]),
        (["£1,234"], "number", ["£1,234"]),
        (["45000", "52000"], "number", ["45000", "52000"]),
        (["01067", "1067"], "text", ["01067", "1067"]),
        (["90210", "10001"], "text", ["90210", "10001"]),
        (["612 345 678", "699 111 222"], "text", ["612 345 678", "699 111 222"]),
        (["52.20501", "52.20502"], "text", ["52.20501", "52.20502"]),
        (["5 minutes", "2 hours"], "text", ["5 minutes", "2 hours"]),
        (["5pm", "17:00", "9:30"], "time", ["5pm", "9:30"]),
        (["01/02/2030", "25/02/2030"], "date", ["2030-02-01", "2030-02-25"]),
        (["01/02/2030", "02/25/2030"], "date", ["2030-01-02", "2030-02-25"]),
        (["$40.00", "($25.00)", " $-   "], "number", ["$40.00", "-$25.00", "$0"]),
        (["800", "5k", "5000", "1.2 million", "1200k"], "number", ["800", "5k", "1.2 million"]),
        (["x", "", "X"], "yesno", ["yes", "no"]),
        (["○", "\u00d7"], "yesno", ["yes", "no"]),
        (["Ja", "nein", "TRUE"], "yesno", ["yes", "no"]),
    ],
)
def test_a_column_shows_its_kind(typed, texts, kind, values):
    found = typed(texts)
    assert (found.kind, list(found.column.values), found.doubt) == (kind, values, None)


@pytest.mark.parametrize(
    ("texts", "conventions", "settled"),
    [
        (["1.234", "5.678"], ("comma", None), ("1234", "5678")),
        (["01/02/2030", "03/04/2030"], (None, "mdy"), ("2030-01-02", "2030-03-04")),
    ],
)
def test_an_ambiguous_column_is_never_guessed(typed, texts, conventions, settled):
    assert typed(texts).kind == "text"
    assert "two ways" in typed(texts).doubt.message
    with pytest.raises(InputError, match=r"table.csv:2: column 'x': .* two ways; write `d"):
        typed(texts, ordered=True)
    assert typed(texts, conventions=conventions).column.values == settled


@pytest.mark.parametrize("texts", [["3", "3a", "4"], ["800", "2m"]])
def test_a_letter_that_changes_a_number_is_not_a_unit(typed, texts):
    found = typed(texts)
    assert (found.kind, list(found.column.values)) == ("text", texts)
    assert "has a letter" in found.doubt.message


def test_a_stray_value_is_named_with_its_line(typed):
    texts = ["1", "2", "3", "about 4", "5", "6"]
    assert typed(texts).doubt.line == 5
    with pytest.raises(InputError, match="'about 4' is not a number"):
        typed(texts, ordered=True)
    with pytest.raises(InputError, match="differ in unit"):
        typed(["5 minutes", "2 hours"], ordered=True)
