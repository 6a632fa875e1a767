import json
import zipfile

import openpyxl
import pytest

import duologue
from duologue.agents.chat.conversations import talks_in

WANTED = [["Hi, you.", "Hello: at 5?", "Café?"], ["Bye", "See you"]]
ROWS = [("a", "Ann", "Hi,"), ("b", "Cy", "Bye"), ("a", "Ann", "you."), ("b", "Di", "See you")]
ROWS += [("a", "Bo", "Hello: at 5?"), ("a", "Ann", "Café?")]


def messages(talk):
    said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(talk)]
    return [{"role": "system", "content": "Be brief."}, *said, {"role": "tool", "content": "{}"}]


def lines(records):
    return "\n".join(map(json.dumps, records))


FILES = {
    "openai.jsonl": lines({"messages": messages(talk)} for talk in WANTED),
    "bare.jsonl": lines(map(messages, WANTED)),
    "lists.json": json.dumps({"version": 1, "data": WANTED}),
    "share.json": json.dumps(
        [
            {"conversations": [{"from": n % 2 + 1, "value": text} for n, text in enumerate(talk)]}
            for talk in WANTED
        ]
    ),
    "rows.jsonl": lines(dict(zip(("sessionId", "role", "text"), r, strict=True)) for r in ROWS),
    "rows.json": json.dumps([dict(zip(("chat", "role", "text"), r, strict=True)) for r in ROWS]),
    "rows.csv": "\ufeffOur logs;;\n\nConversation ID;Speaker;TEXT\n"
    + "\n".join(map(";".join, ROWS)),
    "pairs.csv": 'chat,user,bot\n1,"Hi, you.",Hello: at 5?\n,Café?,\n2,Bye,See you\n',
    "turns.tsv": "dialogue\tturn\ttext\n1\t10\tCafé?\n1\t1\tHi, you.\n1\t2\tHello: at 5?\n"
    "2\t1\tBye\n2\t2\tSee you\n",
    "plain.txt": "\r\n\r\n\r\n".join(map("\r\n".join, WANTED)),
    "named.txt": "Ann: Hi,\nyou.\nBo: Hello: at 5?\nAnn: Café?\n---\nNoon\nCy: Bye\nDi: See you\n",
    "daily.txt": "\n".join(" __eou__ ".join([*talk, ""]) for talk in WANTED),
    "persona.txt": "1 your persona: i ski.\n2 __SILENCE__\tHi, you.\n3 Hello: at 5?\tCafé?\t\ta|b\n"
    "1 Bye\tSee you\n",
}


def imported(path, split="train"):
    summary = duologue.import_corpus("chat", path, path.parent / "out")
    return talks_in(duologue.load_domain(summary.folder), split)


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_conversations(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert imported(tmp_path / name) == WANTED


def test_a_workbook_is_read_from_an_archive(tmp_path):
    book = openpyxl.Workbook()
    for row in [("thread", "author", "message"), *ROWS]:
        book.active.append(row)
    book.save(tmp_path / "val.xlsx")
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.write(tmp_path / "val.xlsx", "val.xlsx")
    assert imported(tmp_path / "logs.zip", "val") == WANTED


def test_no_tested_conversation_is_also_learnt_from(tmp_path):
    for name, text in {
        "a/train.txt": "a\nb\n\nc\nd",
        "b/train.txt": "e\nf",
        "test.txt": "A\nB",
    }.items():
        (file := tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert imported(tmp_path / "logs") == [["c", "d"], ["e", "f"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "x,y\n1,2\n", "a.csv: no column of x, y holds messages"),
        ("a.jsonl", '{"messages": ["a", "b"]}\n{oops', "a.jsonl:2: not valid JSON"),
        ("a.txt", "", "holds no conversation"),
        ("a.txt", "alone", "holds no conversation"),
    ],
)
def test_bad_files_are_explained_and_nothing_is_written(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(duologue.InputError, match=message):
        imported(tmp_path / name)
    assert not (tmp_path / "out").exists()


def test_persona_chat(shared, tmp_path):
    duologue.import_corpus("chat", shared("corpora/personachat"), tmp_path / "out")
    domain = duologue.load_domain(tmp_path / "out")
    assert domain.name == "personachat" and sum(map(len, talks_in(domain, "val"))) == 2 * 7801
