"""Real studios on loopback. Every rater here is a script, and is invited as one."""

import html
import json
import re
import subprocess
import sys
from contextlib import ExitStack, chdir
from time import monotonic, sleep
from uuid import uuid4

import httpx
import pytest

import duologue

STUDY = """
title: Cafes <u>study</u>
domain: cafes
systems: [rule, liar]
trials: {each: 2, simulated: 10}
acute:
  files: [.chats.jsonl]
  questions: [Humanness, Who is <i>politer</i>?]
  each: 6
  twice: 100%
  screening: {good: .good.jsonl, poor: .poor.jsonl}
paraphrase: {file: .talk.jsonl, side: user, each: 2}
preferences: {files: [.talk.jsonl, .random.jsonl], each: 40}
"""


class Rater:
    def __init__(self, studio, link):
        self.studio, self.link = studio, link

    def page(self, activity):
        return self.studio.get(f"{self.link}/{activity}")

    def task(self, activity):
        found = re.search(r'name="task" value="(\d+)"', self.page(activity))
        return found and found[1]

    def post(self, activity, task=None, **form):
        form["task"] = task or self.task(activity)
        return self.studio.client.post(f"{self.link}/{activity}", data=form)

    def goal(self):
        """As someone would say it."""
        lines = map(html.unescape, re.findall(r"<li>(.*?)</li>", self.page("trials")))
        said = re.sub(r"If .*?instead\.", "", "\n".join(lines)).replace("Ask for", "What is")
        return re.sub(r"(Then y|Y)ou", "I", said).replace("I are", "I am").splitlines()

    def trial(self, rating=3):
        for turn, text in enumerate(self.goal()):
            self.post("trials", turn=turn, text=text)
        return self.post("trials", succeeded="yes", rating=rating)

    def prefer(self, word):
        """The speaker who says this more often."""
        left, right = self.page("acute").split("Conversation 2")
        return self.post("acute", chosen=int(right.count(word) > left.count(word)), reason="=1+1")


class Studio:
    def __init__(self, folder, *arguments):
        self.folder, self.arguments = folder, arguments
        self.start()

    def start(self):
        command = [sys.executable, "-m", "duologue", "studio", "--threads=1"]
        command += ["--port=0"] * all("--port" not in each for each in self.arguments)
        log = self.folder / f".{uuid4()}.log"
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [*command, *self.arguments], cwd=self.folder, stderr=errors
            )
        self.until(lambda: " is at " in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.link = log.read_text().split()[-1]
        self.address = "/".join(self.link.split("/")[:3])
        self.client = httpx.Client(base_url=self.address, follow_redirects=True, timeout=300)

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    @staticmethod
    def until(holds):
        deadline = monotonic() + 600
        while not holds():
            assert monotonic() < deadline
            sleep(0.3)

    def get(self, path):
        return self.client.get(path).raise_for_status().text

    def rows(self, table, rater=None):
        reply = self.client.get(f"/exports/{table}.jsonl")
        rows = [] if reply.status_code == 404 else map(json.loads, reply.text.splitlines())
        return [row for row in rows if rater is None or row["rater"] == rater.name]

    def invite(self):
        name = f"script-{uuid4().hex[:6]}"
        self.client.post("/raters", data={"names": name, "scripted": "on"}).raise_for_status()
        rater = Rater(self, re.search(rf"{name},\S+(/r/[\w-]+)", self.get("/raters/links.csv"))[1])
        rater.name = name
        return rater


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def started(*arguments):
            stack.callback((studio := Studio(tmp_path, *arguments)).kill)
            return studio

        yield started


def write_chats(path, replies, n):
    with path.open("w") as file:
        for agent, reply in replies.items():
            for number in range(n):
                turn = {"user": {"text": f"Topic {number}?"}, "system": {"text": reply}}
                chat = {"format": 1, "id": str(number), "turns": [turn] * 2}
                print(json.dumps(chat | {"meta": {"agent": agent}}), file=file)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """With every kind of task. Tests share it, so each invites raters of its own."""
    with chdir(folder := tmp_path_factory.mktemp("studio")):
        duologue.crossplay("cafes", ["agenda", "agenda:terse"], ["rule", "liar"], 30, save="played")
        for name, system in (("talk", "rule"), ("random", "random")):
            duologue.simulate("cafes", system=system, n=15, text=True, save=f".{name}.jsonl")
    markup = "<img src=x onerror=alert(1)> No."
    write_chats(folder / ".chats.jsonl", {"warm": "Gladly! And how are you?", "curt": markup}, 30)
    write_chats(folder / ".good.jsonl", {"person": "Gladly, my friend."}, 1)
    write_chats(folder / ".poor.jsonl", {"noise": "Zxqv."}, 1)
    (folder / "study.yaml").write_text(STUDY)
    yield (running := Studio(folder, "study.yaml"))
    running.kill()
