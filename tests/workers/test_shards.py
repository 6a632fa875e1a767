import os
import sys
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import psutil
import pytest

import duologue
from duologue import InputError
from duologue.evaluate.sharding import WORTH_A_PROCESS
from duologue.language.writing.templates import TemplateWriter
from duologue.workers.desk import Desk
from duologue.workers.local import Processes
from duologue.workers.needs import corpus_files, domain_files, named_files, relative
from duologue.workers.parcels import Parcel
from duologue.workers.shards import Shards

# It reads a data file, says values from outside the domain, and now and then crashes.
BOT = """
from pathlib import Path
from duologue import Act

NAME = Path("name.txt").read_text()

class Bot:
    def act(self, turn):
        if turn.random.random() < 0.01:
            raise ValueError("oops")
        if turn.number > 1:
            return [Act("bye")]
        return [Act("offer", "cafe", "name", f"{NAME} {turn.random.randrange(50)}")]

class Talker:
    def reply(self, text):
        return "hello"
"""
JOBS = """
import signal, threading, time
from pathlib import Path
from msgspec import Struct

class Count(Struct):
    def prepare(self, root):
        return lambda index: index

class Crash(Struct):
    def run(self):
        threading.Thread(target=lambda: (time.sleep(60), Path("waited").touch())).start()
        raise ValueError("oops")

class Wait(Struct):
    def run(self):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        Path("started").touch()
        if signal.sigtimedwait([signal.SIGINT], 60):
            Path("woken").touch()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """In which small jobs count as large."""
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)
    Path("name.txt").write_text("Nowhere")
    for kind in WORTH_A_PROCESS:
        monkeypatch.setitem(WORTH_A_PROCESS, kind, 100)


def workers():
    """A child that an earlier test has left may be a zombie, or end at any moment."""
    facts = psutil.process_iter(["ppid", "cmdline"], ad_value=[])
    children = (each for each in facts if each.info["ppid"] == os.getpid())
    return [each for each in children if "duologue.workers.local" in each.info["cmdline"]]


def troubles(kill_at, stop_at):
    """A progress callback that kills a worker, and later stops the driver."""
    killed = []

    def progress(done, _):
        if done >= stop_at:
            raise KeyboardInterrupt
        if done >= kill_at and not killed:
            killed.append(workers()[0].kill())

    return progress


def test_simulate_gives_the_same_in_shards_through_a_kill_and_an_interruption(caplog):
    def play(save, **how):
        asked = {"trials": 2, "noise": 0.1, "text": True, "examples": True, "save": save}
        result = duologue.simulate("cafes", "agenda", "bot.py:Bot", 700, **asked, **how)
        return replace(result, seconds=0, turns_per_second=0), result.examples

    whole = play("whole.jsonl.gz", threads=1)
    assert "bot.py:10" in whole[0].first_error
    with pytest.raises(KeyboardInterrupt):
        play("cut.jsonl.gz", threads=2, progress=troubles(1, 1200))
    assert not workers() and not Path("cut.jsonl.gz").exists()
    log = Path("cut.jsonl.gz.shards")
    log.write_bytes(log.read_bytes()[:-9] + bytes(9))  # as a power cut might leave it
    with pytest.raises(InputError, match="unfinished run with other settings"):
        play("cut.jsonl.gz", threads=2, seed=1)
    started = []
    assert play("cut.jsonl.gz", threads=1, progress=lambda *_: started.append(workers())) == whole
    assert [len(each) for each in started] == [0, 0, 0, 0, 1, 1]
    assert Path("cut.jsonl.gz").read_bytes() == Path("whole.jsonl.gz").read_bytes()
    assert "Resuming" in caplog.text and not log.exists()


def test_generate_keeps_the_same_in_shards_through_an_interruption():
    def make(out, **how):
        asked = {"split": [8, 1, 1], "cover": {"reqalts": 0.4}, "flows": ["cafe.find"]}
        result = duologue.generate("cafes", out, 1000, **asked, **how)
        files = [Path(file).read_bytes() for file in result.files]
        return replace(result, seconds=0, dialogues_per_second=0, files=files)

    whole = make("whole", threads=1)
    assert whole.dropped.keys() >= {"duplicates", "off the coverage asked for"}
    with pytest.raises(KeyboardInterrupt):
        make("cut", threads=2, progress=troubles(1000, 200))
    assert make("cut", threads=1) == whole
    assert len([*Path("cut").iterdir()]) == 3


def test_a_class_is_copied_into_processes_only_when_threads_are_asked_for(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    seen = []
    duologue.simulate(
        "cafes", system="bot.py:Bot", n=300, progress=lambda *_: seen.extend(workers())
    )
    assert not seen


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"system": "bot.py:Talker"}, "raise --concurrency"),
        ({"domain": duologue.load_domain("cafes")}, "workers load by name"),
        ({"replay": "failed.jsonl"}, "--replay plays single"),
        ({"ray": "nowhere"}, "HOST:PORT"),
    ],
)
def test_what_cannot_go_to_a_cluster_is_refused(options, cause):
    duologue.simulate("cafes", system="mute", n=2, save="failed.jsonl")
    with pytest.raises(InputError, match=cause):
        duologue.simulate(**{"domain": "cafes", "ray": "nowhere", "save": "a.jsonl"} | options)
    assert not [*Path().glob("a.*")]


@pytest.mark.parametrize("fault", ["import os; os._exit(3)", "print('Welcome!', flush=True)"])
def test_a_worker_that_cannot_start_or_be_understood_gives_an_error(fault, monkeypatch, tmp_path):
    Path("sitecustomize.py").write_text(fault)
    monkeypatch.syspath_prepend(tmp_path)
    with Processes(1) as pool, pytest.raises(InputError, match="and no answer"):
        pool.outcome(pool.submit(Parcel("no:Job", bytes(10**6), origin="/")))
    assert not workers()


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    Path("odd_jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("odd_jobs")
    del sys.modules["odd_jobs"]


def test_a_worker_that_crashes_does_not_wait_for_an_agents_threads(jobs):
    with Processes(1) as pool, pytest.raises(InputError, match="status 1 and no answer"):
        pool.outcome(pool.submit(Parcel.in_place(jobs.Crash())))
    assert not Path("waited").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="waits for a signal")
def test_a_worker_that_is_waiting_is_woken_when_its_driver_stops(jobs):
    with Processes(1) as pool:
        future = pool.submit(Parcel.in_place(jobs.Wait()))
        while not Path("started").exists():
            assert not wait([future], 0.01).done
    assert Path("woken").exists()


@pytest.mark.parametrize("cache", ["name.txt/inside a file", "spoilt"])
def test_a_job_that_saves_nothing_runs_whatever_its_cache_holds(cache, jobs, monkeypatch):
    monkeypatch.setenv("DUOLOGUE_CACHE", cache)
    for _ in range(2):
        with suppress(KeyboardInterrupt), Shards(1, None, "cpu", None, False) as shards:
            assert [*islice(shards.of(jobs.Count(), {}, int, 1), 1, 3)] == [1, 2]
            raise KeyboardInterrupt
        for log in Path().glob("*/*.shards"):
            log.write_bytes(bytes(100))


def test_a_writers_rewordings_are_counted_in_shards_too(monkeypatch):
    def counting(self, speaker, meanings, *rest, write=TemplateWriter.write):
        self.attempts += len(meanings)
        return write(self, speaker, meanings, *rest)

    def made_here(self, job, *_):
        yield from map(job.prepare(""), count())

    monkeypatch.setattr(TemplateWriter, "attempts", 0, raising=False)
    monkeypatch.setattr(TemplateWriter, "write", counting)
    monkeypatch.setattr(Shards, "of", made_here)
    whole, cut = (duologue.simulate("cafes", n=300, text=True, threads=x) for x in (1, 2))
    assert cut.rewordings == whole.rewordings and cut.rewordings["attempts"] > 0


def test_a_name_may_start_with_a_tilde():
    Path("~old").mkdir()
    assert relative("~old") == "~old"


def test_a_worker_with_another_version_refuses_its_job():
    reply = Desk(Parcel("no:Job", b"", origin="/", version="older")).do(None)
    assert "another version of Duologue" in reply.error


def test_a_class_travels_with_the_neighbours_that_it_imports():
    sources = {
        "top": "import os, base",
        "base": "from more.deep import x",
        "more/deep": "import top",
        "more/other": "(",
        "z": "",
    }
    Path("more").mkdir()
    for name, source in sources.items():
        Path(f"{name}.py").write_text(source)
    assert {x.removesuffix(".py") for x in named_files("top.py:Bot")} == sources.keys() - {"z"}


def test_a_domain_travels_with_all_that_a_learner_reads():
    duologue.init("shop")
    Path("shop/dialogues").mkdir()
    for name in ("candidates.txt", "facts.txt", "dialogues/train.jsonl"):
        Path("shop", name).touch()
    every = {str(file) for file in Path("shop").rglob("*.*")}
    assert (domain_files("shop") | corpus_files("shop")).keys() == every
