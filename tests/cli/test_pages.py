"""The examples on each page of the manual, run in order with small budgets.

One that needs a server, a download or a whole corpus is only parsed.
"""

import csv
import io
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
import xlsxwriter

from duologue import crossplay
from duologue.cli.commands import app
from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.domain.load import BUILTIN
from duologue.experiments.materials import stand_in

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

OUTSIDE = re.compile(
    r"^(import|serve|studio|reproduce|bench)\b|rasa:|http:|openai:|hf:|gentus|--ray|--wav|METHOD"
    r"|babi|--domain movie|--system full|--errors dstc2|--ratings"
    r"|import_corpus|GRPOTrainer|ask_someone|protocol\("
)

# What the pages take as given: a small simulated corpus for each real one, and what these make.
CORPORA = ["mwoz", "multiwoz", "dstc2", "camrest", "kvret", "dailydialog"]
GIVEN = {
    "evaluation": [
        f"train {method} --domain mwoz --out runs/{name} --seed {seed}"
        for seed, (name, method) in enumerate(
            {"ppo-0": "ppo", "ppo-1": "ppo", "ppo-2": "ppo", "tus": "tus", "graph": "graph"}.items()
        )
    ],
    "few-dialogues": [
        "init shop",
        "simulate --domain shop --save week1.jsonl",
        "simulate --domain shop --save week2.jsonl --seed 1",
    ],
    "memory-models": [
        f"simulate --domain cafes --text --save {name}.jsonl" for name in ("played", "chats")
    ],
}


def examples(page):
    """Each is a `command`, some `python`, or the file that its first line names."""
    for language, text in BLOCK.findall(PAGES[page].read_text(encoding="utf-8")):
        text = textwrap.dedent(text)
        if named := re.match(r"# (\S+\.\w+)\n", text):
            yield named[1], re.sub(r"seeds: .*\nturns: .*", "seeds: 1\nturns: 600", text)
        elif language == "python":
            yield "python", text
        else:
            for line in re.findall(r"^duologue (.+)", text.replace("\\\n", ""), re.MULTILINE):
                yield "command", shlex.join(shlex.split(line, comments=True))


def shrunk(line):
    line = re.sub(r"-n \d+", "-n 120" if "--split" in line else "-n 30", line)
    if re.match("train (wen|mem2seq|lava)", line):
        line += " --set demonstrations=40"
    if line.startswith("train"):
        return re.sub(r" --(seconds|turns) \d+", "", line) + " --turns 600 --threads 1"
    if line.startswith(("simulate", "crossplay")) and not re.search("-n |--goals|--replay", line):
        return f"{line} -n 30"
    return line


def briefly(domain, users, systems, n, **options):
    """The evaluation that ends a training."""
    return crossplay(domain, users, systems, 20, **options)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    corpus = stand_in("cafes", tmp_path_factory.mktemp("corpus") / "cafes", withhold=False)
    for file in list(corpus.glob("dialogues/*.jsonl")):
        write_dialogues(file.with_suffix(".jsonl.gz"), list(read_dialogues(file))[:40])
        file.unlink()
    for name in CORPORA:
        (folder / name).symlink_to(corpus)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "our-terms.txt").write_text("nincompoop\n")
    (folder / "films").mkdir()
    table = shutil.copy(BUILTIN / "cafes" / "cafes.csv", folder / "films" / "films.csv")
    with xlsxwriter.Workbook(folder / "products.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(csv.reader(table.read_text(encoding="utf-8").splitlines())):
            sheet.write_row(number, 0, row)
    return folder


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses(page):
    for kind, text in examples(page):
        if kind == "command" and "METHOD" not in text:
            app.parse_args(shlex.split(text), print_error=False, exit_on_error=False)


@pytest.mark.parametrize("page", [page for page in PAGES if page != "commands"])
def test_the_examples_run_in_order(page, duologue, given, monkeypatch):
    monkeypatch.setattr("duologue.learn.training.crossplay", briefly)
    shutil.copytree(given, ".", symlinks=True, dirs_exist_ok=True)
    steps = [*(("command", line) for line in GIVEN.get(page, ())), *examples(page)]
    for kind, text in sorted(steps, key=lambda step: "." not in step[0]):  # files first
        if OUTSIDE.search(text):
            continue
        if kind == "python":
            exec(text, {})
        elif kind == "command":
            monkeypatch.setattr("sys.stdin", io.StringIO("hello\n"))
            status, out, err = duologue(shrunk(text))
            assert status == 0 and out, f"{text}\n{err}"
        else:
            Path(kind).write_text(text)
