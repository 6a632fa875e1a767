"""Every command that writes, killed at each step and on a disk that fills up."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import pytest

import duologue
from duologue.files import recover
from duologue.runs.folder import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks with libraries loaded")

PLAY = "--domain cafes -n 4 --seed {0} --threads 1"
TALK = "../talk{0}.jsonl --domain cafes"
AS_ONE = {
    "init": "init out --from ../{0}/shop.csv",
    "import": "import chat ../{0}/chats.jsonl --out out",
    "train": "train bigram --domain ../{0} --out out --threads 1",
    "lexicon": "train task-and-talk --domain shapes --seed {0} --turns 2000 --out out --threads 1",
    "generate": f"generate {PLAY} --out out.jsonl.gz",
    "splits": f"generate {PLAY} --split 2,1,1 --out out.jsonl",
    "rasa": f"export {TALK} --format rasa --out out",
    "sgd": f"export {TALK} --format sgd --out out --split {{0}},1,1",
    "unified": f"export {TALK} --format unified --out out",
    "workbook": f"paraphrase {TALK} --out out.xlsx",
    "rewrite": f"rewrite {TALK} --from ../sheet{{0}}.csv --out out.jsonl",
    "wording": "wording --domain ../{0} --out out.yaml",
    "selfchat": "selfchat --system ../bot.py:Echo -n {0} --turns 1 --threads 1 --save out.jsonl",
    "chat": "chat --domain cafes --seed {0} --system ../bot.py:Bot{0} --save out.jsonl",
    "answers": "studio --store ../{0}/studio.sqlite --export out",
}
"""Each gives one result with 1 for `{0}`, and another with 2."""
FILE_BY_FILE = {
    "simulate": f"simulate {PLAY} --save a.jsonl.gz --junit a.xml --report a.html",
    "crossplay": f"crossplay {PLAY} --system rule --system liar --save out --table a.csv",
}
BOTS = """
class Echo:
    def reply(self, text):
        return "Go on."

class Bot1(Echo): ...
class Bot2(Echo): ...
"""


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("faults")
    (top / "bot.py").write_text(BOTS)
    (top / "typed.txt").write_text("Hello\n")
    for n in (1, 2):
        folder, talk = top / str(n), top / f"talk{n}.jsonl"
        duologue.init(folder)
        duologue.generate("cafes", talk, 6, seed=n, threads=1)
        duologue.paraphrase(talk, "cafes", top / f"sheet{n}.csv", n=1)
        (folder / "dialogues").mkdir()
        duologue.generate(folder, folder / "dialogues", 12, split=(10, 1, 1), seed=n, threads=1)
        (folder / "shop.csv").write_text(f"name,size{n}\nash,big\nelm,big\nfig,small\n")
        chats = (json.dumps({"messages": [f"hello {n}", str(each)]}) for each in range(30))
        (folder / "chats.jsonl").write_text("\n".join(chats))
        answer(folder / "studio.sqlite", f"reworded {n}")
    return top


def answer(path, text):
    from duologue.web.studio.records import Rewrite
    from duologue.web.studio.store import Store

    item, store = Rewrite(key="1", original="", context="", keep=[], text=text * 4000), Store(path)
    store.update(store.assign(*store.invite(["script"], True), item), item, answered=True)
    store.close()


@pytest.fixture(scope="module")
def command(top):
    """Gives a line's exit status, or minus its fatal signal, and its standard error."""
    script, pipe = Path(__file__).with_name("forking.py"), subprocess.PIPE
    options = {"stdin": pipe, "stdout": pipe, "stderr": subprocess.DEVNULL, "text": True}
    single = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen([sys.executable, script], env=os.environ | single, **options) as server:

        def call(folder, line, **fault):
            folder.mkdir(exist_ok=True)
            request = {"folder": str(folder), "line": line, "typed": str(top / "typed.txt")}
            print(json.dumps(request | fault), file=server.stdin, flush=True)
            return tuple(json.loads(server.stdout.readline()))

        yield call


def timeless(name, content):
    if content.startswith(b"PK"):
        archive = ZipFile(io.BytesIO(content))
        return {x: archive.read(x) for x in archive.namelist() if not x.startswith("docProps")}
    if name.endswith(".safetensors"):
        return content[8 + int.from_bytes(content[:8], "little") :]
    return re.sub(rb'("seconds":|time=")[\d.e-]+', b"", content)


def leftovers(folder):
    return list(folder.rglob(".*"))


def results(folder):
    """As Duologue finds them when it next looks there."""
    for each in (folder, folder / "out"):
        recover(each)
    assert not leftovers(folder)
    files = {str(x.relative_to(folder)): x for x in folder.rglob("*") if x.is_file()}
    return {name: timeless(name, file.read_bytes()) for name, file in files.items()}


def copied(source, name):
    shutil.rmtree(source.with_name(name), ignore_errors=True)
    return shutil.copytree(source, source.with_name(name))


@pytest.mark.parametrize("name", AS_ONE | FILE_BY_FILE)
def test_results_are_the_old_or_the_new_whatever_happens(name, command, top):
    line = (AS_ONE | FILE_BY_FILE)[name]
    first, second, earlier = line.format(1), f"{line.format(2)} --force", top / f"{name}-1"
    assert command(earlier, first, warm=True)[0] == 0
    later = copied(earlier, f"{name}-2")
    assert command(later, second)[0] == 0
    old, new = results(earlier), results(later)
    assert old != new
    largest = max(x.stat().st_size for x in later.rglob("*") if x.is_file())

    def is_whole(found):
        each = all(found.get(x) in (old.get(x), new.get(x)) for x in {*found, *old})
        return found in (old, new) or (each and name in FILE_BY_FILE)

    work = top / f"{name}-fresh"
    assert command(work, first, step=0)[0] == -signal.SIGKILL
    assert not [x for x in work.glob("[!.]*") if x.is_file() or list(x.glob("[!.]*"))]
    assert command(work, first)[0] == 0
    assert not leftovers(work) and results(work) == old

    for room in (0, largest - 40):
        status, said = command(work := copied(earlier, "full"), second, room=room)
        assert status == 2 and re.fullmatch(r"(warning: .*\n)*error: \S.*; .*disk\n", said), said
        assert not re.search(r"duologue-partial|shop.csv|Errno", said), (
            "it blames no scratch file or input"
        )
        assert not leftovers(work) and is_whole(results(work))

    work = copied(earlier, "cut")
    assert command(work, second, room=largest - 40, fatal=True)[0] == -signal.SIGXFSZ
    assert command(work, second)[0] == 0
    assert not leftovers(work) and results(work) == new

    for step in count():
        status, said = command(work := copied(earlier, "killed"), second, step=step)
        assert status in (0, -signal.SIGKILL), said
        assert is_whole(results(work)), f"killed before step {step}"
        if not status:
            break


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("init", lambda folder: duologue.load_domain(folder).digest),
        ("train", lambda folder: (Run(folder).config, str(Run(folder).load()[0]))),
    ],
)
def test_a_reader_completes_a_replacement_that_was_cut_short(name, read, command, top):
    first, second = AS_ONE[name].format(1), f"{AS_ONE[name].format(2)} --force"
    work, clean = top / f"{name}-read", top / f"{name}-clean"
    assert command(work, first, warm=True)[0] == command(clean, second)[0] == 0
    assert command(work, second, step=2)[0] == -signal.SIGKILL
    assert read(work / "out") == read(clean / "out")


@pytest.mark.parametrize("fatal", [False, True])
def test_a_bots_dialogues_outlast_the_fault_and_the_run_goes_on(fatal, command, top):
    line = "simulate --domain cafes --system ../bot.py:Echo -n 4 --concurrency 1 --save a.jsonl"
    work, clean = top / f"bot-{fatal}", top / f"bot-{fatal}-clean"
    assert command(clean, line)[0] == 0
    status, said = command(work, line, room=(clean / "a.jsonl").stat().st_size // 2, fatal=fatal)
    assert status == (-signal.SIGXFSZ if fatal else 2) and not (work / "a.jsonl").exists()
    assert fatal or re.search(r"Kept \d .*\nerror: a.jsonl\S*: file too large; .*\n$", said), said
    status, said = command(work, line)
    assert status == 0 and "Resuming after" in said
    assert not leftovers(work) and results(work) == results(clean)
