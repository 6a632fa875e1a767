"""The invented corpora of the importers' own tests, damaged."""

import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from functools import cache
from pathlib import Path
from runpy import run_path

import pytest

import duologue
from duologue.corpora import import_corpus
from duologue.corpora.download import Download


@cache
def invented(name):
    return run_path(str(Path(__file__).parents[1] / "corpora" / f"{name}.py"))


def multiwoz():
    corpus = invented("conftest")
    return {f"{name}_db.json": rows for name, rows in corpus["TABLES"].items()} | {
        "taxi_db.json": {"taxi_colors": ["red"], "taxi_types": ["kia"]},
        "data.json": corpus["DIALOGUES"],
        "valListFile.txt": "STAY.json",
        "testListFile.txt": "SECRET.json",
    }


def unified():
    corpus = invented("test_unified")
    goal = {"inform": {"inn": {"price range": "free|cheap"}}, "request": {"inn": {"address": ""}}}
    talks = [corpus["dialogue"]("a", *corpus["TALK"], **more) for more in ({}, {"goal": goal})]
    return {"dialogues.json": talks, "inn_db.json": corpus["INNS"]}


MESSAGES = [{"role": "user", "content": "Hello"}, {"role": "bot", "content": [{"text": "Hi"}]}]
CORPORA = {
    "multiwoz": multiwoz,
    "unified": unified,
    "sgd": lambda: invented("test_sgd")["files"](),
    "m2m": lambda: invented("test_m2m")["FILES"],
    "dstc2": lambda: invented("test_dstc2")["files"].__wrapped__(),
    "movie": lambda: {f"{name}.json": x for name, x in invented("test_movie")["FILES"].items()},
    "babi": lambda: {"task1-trn.txt": invented("test_babi")["TALK"], "kb.txt": "1 inn R_area up"},
    "chat": lambda: {
        "a.json": [{"id": 1, "split": "val", "messages": MESSAGES}],
        "b.csv": "conversation,turn,speaker,text\n1,2,bot,Hi\n,1,Ann,Hello there\n",
        "c.txt": "Ann: Good day\nBot: And you\n\n1 your persona: i ski.\n2 hi\tyo\n",
    },
}


def imported(damage, format, files):
    names = list(files)
    (chosen,) = damage.random.choices(names, [len(str(files[name])) for name in names])
    for name, content in files.items():
        if name == chosen:
            content = (damage.bytes if isinstance(content, str) else damage.document)(content)
        damage.write(f"source/{name}", content)
    import_corpus(format, damage.folder / "source", out := damage.folder / "domain")
    assert (out / "domain.yaml").is_file()


@pytest.mark.parametrize("format", CORPORA)
def test_a_damaged_corpus(fuzz, format):
    files = CORPORA[format]()
    fuzz(4 if format == "multiwoz" else 15)(lambda damage: imported(damage, format, files))


@pytest.mark.parametrize("format", ["unified", "sgd"])
def test_a_damaged_export(fuzz, tmp_path, format):
    duologue.init(domain := tmp_path / "cafes")
    duologue.generate(domain, out := tmp_path / "export", 3, format=format, threads=1)
    paths = (x for x in Download(out).files if x.path.suffix == ".json")
    files = {str(x.path.relative_to(out)): json.loads(x.read()) for x in paths}
    fuzz(15)(lambda damage: imported(damage, format, files))


@pytest.mark.parametrize("key", ["domain", "task", "service"])
def test_an_export_that_names_what_its_ontology_lacks(tmp_path, key):
    duologue.generate("cafes", out := tmp_path / "export", 3, format="unified", threads=1)
    for file in Download(out).files:
        text = re.sub(rf'"{key}": ?"\w+"', f'"{key}": "other"', file.read().decode())
        (tmp_path / file.path.name).write_text(text, encoding="utf-8")
    with pytest.raises(duologue.InputError, match=r"does not fit ontology\.json"):
        import_corpus("unified", tmp_path, tmp_path / "domain")


def test_a_damaged_archive(fuzz):
    content, zipped, tarred = b'{"a": 1}' * 9, io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("é/a.json"), content, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        (info := tarfile.TarInfo("é/a.json")).size = len(content)
        archive.addfile(info, io.BytesIO(content))
    archives = {
        "a.zip": zipped.getvalue(),
        "a.tar": tarred.getvalue()[:2048],
        "a.tar.xz": lzma.compress(tarred.getvalue()),
        "a.json.gz": gzip.compress(content, mtime=0),
    }

    @fuzz(80)
    def read(damage):
        name = damage.random.choice([*archives, "a.zip"])
        for file in Download(damage.write(name, damage.bytes(archives[name]))).files:
            file.read()
