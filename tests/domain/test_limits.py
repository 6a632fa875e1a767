"""Small files that would take hours or all of memory, were they not refused."""

import gzip
import io
import json
import sys
import zipfile
from itertools import pairwise
from struct import pack

import openpyxl
import pytest

import duologue
from duologue.corpora import import_corpus
from duologue.domain import jsonl, workbooks
from duologue.domain.dialogues import Dialogue
from duologue.domain.goal_files import read_goals
from duologue.domain.index import DialogueIndex
from duologue.domain.load import load_domain
from duologue.domain.scaffold import init
from duologue.domain.sheets import read_sheet
from duologue.domain.splits import lessons, worded
from duologue.domain.text_files import MAX_LINE_BYTES
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError


def aliases(first, step, times):
    """Each anchor holds the one before it."""
    rest = (f"a{n + 1}: &a{n + 1} {step.replace('*', f'*a{n}')}" for n in range(times))
    return "\n".join([f"a0: &a0 {first}", *rest])


@pytest.mark.parametrize(
    "text",
    [
        aliases("x", "[*, *, *, *, *, *, *, *, *]", 9),
        aliases("x" * 20_000, "[*, *, *, *, *, *, *, *, *]", 4),
        aliases("x", "[[[*]]]", 100),
        aliases("{k: x}", "{<<: [*, *, *, *, *, *, *, *, *]}", 9),
        "- " * 10_000,
    ],
    ids=["many values", "a long text", "deep by aliases", "merges", "deep"],
)
def test_yaml_that_grows_without_bound(tmp_path, text):
    (file := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match="500,000 values or 16 levels"):
        read_yaml(file)


def test_yaml_escapes_give_only_real_characters(tmp_path):
    (file := tmp_path / "a.yaml").write_text(r'["\ud83d\ude00", "\ud83d"]')
    assert read_yaml(file)[0] == ["😀", "\ufffd"]
    file.write_text(r'["\U99999999"]')
    with pytest.raises(InputError, match="not valid YAML"):
        read_yaml(file)


def form(slots=None):
    slots = slots or {"day": {}}
    return {"slots": slots, "tasks": {"go": {"kind": "transaction", "required": [*slots]}}}


def chained(services, slots):
    """Each slot draws its values from the next."""
    refs = [(f"s{m}", f"x{n}") for m in range(services) for n in range(slots)]
    drawn = {ref: {"values_from": ".".join(to)} for ref, to in pairwise(refs)}
    return {
        name: form(
            {slot: drawn.get((name, slot), {"values": "a"}) for s, slot in refs if s == name}
        )
        for name in dict(refs)
    }


@pytest.mark.parametrize(
    ("services", "message"),
    [
        ({f"s{n}": form() for n in range(65)}, "over 64 services"),
        (chained(1, 49), "49 slots are over the limit of 48"),
        (chained(8, 48), "through too many others"),
        ({"s": form() | {"slots": {"code": {"pattern": "#" * 101}}}}, "at most 100 characters"),
        ({"s": {"table": "x" * 5000}}, "there is no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_domain_that_is_too_large(domain_folder, services, message):
    with pytest.raises(InputError, match=message):
        load_domain(domain_folder(json.dumps({"services": services})))


def test_a_name_that_only_looks_like_a_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~$old.csv").write_text("name\nCurlew\nGannet\n")
    init("~$inns", "~$old.csv")
    assert load_domain("~$inns").name == "~$inns"


@pytest.mark.parametrize("depth", [600, 100_000])
def test_deep_json(tmp_path, depth):
    deep = "[" * depth + "]" * depth
    (file := tmp_path / "a.jsonl").write_text(f'{{"messages": [{{"text": {deep}}}], "id": {deep}}}')
    for read in (
        read_sheet,
        lambda file: list(read_goals(file)),
        lambda file: list(jsonl.read_dialogues(file)),
        lambda file: import_corpus("chat", file, tmp_path / "chat"),
    ):
        with pytest.raises(InputError, match=r"a\.jsonl"):
            read(file)


def test_an_endless_line(tmp_path):
    (file := tmp_path / "a.jsonl").write_bytes(b"," * (MAX_LINE_BYTES + 1))
    with pytest.raises(InputError, match="a line may hold 16 MB"):
        list(jsonl.read_dialogues(file))
    with pytest.raises(InputError, match="a line may hold 16 MB"):
        read_sheet(file.rename(tmp_path / "a.csv"))


def test_a_long_line_is_indexed(tmp_path):
    dialogues = [Dialogue(format=1, id=str(n), turns=[], error="x" * 10**n) for n in (1, 6, 2)]
    jsonl.write_dialogues(file := tmp_path / "a.jsonl", dialogues)
    assert [each for _, each in DialogueIndex(file).advance().take(range(3))] == dialogues


def test_endless_empty_lines(tmp_path):
    (file := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\n" * 10**6) * 1000)
    with pytest.raises(InputError, match="1: over 100,000 empty lines"):
        list(jsonl.read_dialogues(file))


def test_a_file_too_large_to_hold_gives_an_even_sample(tmp_path, monkeypatch, caplog):
    dialogues = [Dialogue(format=1, id=str(n), turns=[]) for n in range(100, 200)]
    jsonl.write_dialogues(file := tmp_path / "a.jsonl", dialogues)
    assert jsonl.hold_dialogues(file) == dialogues and not caplog.text
    monkeypatch.setattr(jsonl, "MAX_HELD_MEGABYTES", file.stat().st_size / 3e6)
    assert jsonl.hold_dialogues(file) == dialogues[::4]
    assert "only one dialogue in 4 is used" in caplog.text


def test_training_takes_a_sample_but_no_score_is_of_one(tmp_path, monkeypatch):
    init(tmp_path)
    for split in ("train", "test"):
        file = tmp_path / "dialogues" / f"{split}.jsonl"
        duologue.simulate(tmp_path, n=16, text=True, save=file, threads=1)
    monkeypatch.setattr(jsonl, "MAX_HELD_MEGABYTES", file.stat().st_size / 2e6)
    assert 0 < len(lessons(load_domain(tmp_path)).training) < 9
    with pytest.raises(InputError, match="the most that can be scored"):
        duologue.assess(tmp_path, ["agenda"])
    with pytest.raises(InputError, match="the most that can be scored"):
        worded(load_domain(tmp_path), "test")


def test_texts_with_the_same_bytes_in_memory_stay_apart(tmp_path):
    (file := tmp_path / "a.csv").write_text("name,tide\nA,no\nB,潮\nC,B0\nD,あ", encoding="utf-8")
    assert read_sheet(file).columns["tide"].texts == ["no", "潮", "B0", "あ"]


def workbook(path, parts):
    openpyxl.Workbook().save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({x: old.read(x) for x in old.namelist()} | parts).items():
            new.writestr(name, content)
    return path


def sheet(rows):
    return {"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>"}


def test_a_workbook_with_a_stray_cell_far_away(tmp_path):
    rows = '<row r="9000"><c r="XFD9000"><v>1</v></c></row>'
    with pytest.raises(InputError, match="reaches to row 9,000 and column 16,384"):
        read_sheet(workbook(tmp_path / "a.xlsx", sheet(rows)))


def test_the_cells_of_all_sheets_count_together(tmp_path):
    book = openpyxl.Workbook()
    book.active["J10"] = book.create_sheet("Notes")["J10"] = "stray"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="sheet 'Notes' reaches to row 10"):
        workbooks.read_workbook(path, None, 150, [])


def binary_workbook(path, rows, text):
    """An xlsb file of one column, whose cells all hold the text."""

    def record(kind, body=b""):
        def short(n):
            return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + short(n >> 7)

        return short(kind) + short(len(body)) + body

    def wide(words):
        return pack("<I", len(words)) + words.encode("utf-16-le")

    cells = (record(0, pack("<I13x", n)) + record(7, bytes(12)) for n in range(rows))
    parts = {
        "workbook.bin": [record(156, bytes(8) + wide("r") + wide("A")), record(144), record(157)],
        "_rels/workbook.bin.rels": [b'<a><Relationship Id="r" Target="worksheets/a.bin"/></a>'],
        "sharedStrings.bin": [record(159, pack("<II", 1, 1)), record(19, b"\0" + wide(text))],
        "worksheets/a.bin": [record(148, bytes(16)), record(145), *cells, record(146), record(130)],
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, records in parts.items():
            archive.writestr(f"xl/{name}", b"".join(records))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_a_binary_workbook_that_repeats_one_long_text(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 10**8)
    small = binary_workbook(tmp_path / "a.xlsb", 2, "x")
    assert workbooks.read_workbook(small, None, 9, []) == [["x"], ["x"]]
    with pytest.raises(InputError, match="unpacks to over"):
        read_sheet(binary_workbook(tmp_path / "a.xlsb", 10_000, "x" * 30_000))


def test_an_open_document_that_repeats_its_cells(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "a.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table-row table:number-rows-repeated="1000000">'
            '<table:table-cell table:number-columns-repeated="40" office:value-type="string">',
        )
    with pytest.raises(InputError, match="unpacks to over 1 GB"):
        read_sheet(file)


def test_a_workbook_that_repeats_one_long_text(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 10**6)
    texts = {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 10_000}</t></si></sst>"}
    rows = sheet('<row><c t="s"><v>0</v></c></row>' * 200)
    with pytest.raises(InputError, match="unpacks to over"):
        read_sheet(workbook(tmp_path / "a.xlsx", texts | rows))
