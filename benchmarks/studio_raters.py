"""Response times while 50 scripted raters work through every kind of task at once.

python benchmarks/studio_raters.py [RATERS] [MEAN SECONDS BETWEEN A RATER'S ANSWERS]
"""

import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit

import psutil

import duologue

STUDY = """
domain: trips
systems: [rule, concierge]
trials: {each: 1}
acute: {files: [rule.jsonl, form.jsonl], each: 2}
paraphrase: {file: rule.jsonl, each: 2}
preferences: {files: [rule.jsonl, form.jsonl], each: 2}
"""
LINES = ["I need a cheap hotel", "Any area is fine", "What is its phone number?", "Thanks, bye"]
STEPS = [
    *(("trials", {"turn": turn, "text": text}) for turn, text in enumerate(LINES)),
    ("trials", {"succeeded": "no", "rating": 3}),
    *[("acute", {"chosen": 0, "reason": "scripted"})] * 2,
    *[("paraphrase", {"text": "A hotel", "draft": 1}), ("paraphrase", {"text": "A hotel"})] * 2,
    *[("preferences", {"better": "a"})] * 2,
    ("validate", {"same": "no"}),
]


@contextmanager
def studio(*arguments):
    """Its process, and a maker of clients that note how long each request took."""
    command = [sys.executable, "-m", "duologue", "studio", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = urlsplit(next(x for x in server.stderr if "The studio is at" in x).split()[-1])

        def client(times):
            connection = HTTPConnection(address.netloc)

            def request(path, form=None):
                started, body = time.perf_counter(), form and urlencode(form)
                kind = {"content-type": "application/x-www-form-urlencoded"}
                connection.request("POST" if form else "GET", path, body, kind)
                text = (reply := connection.getresponse()).read().decode()
                times.append(time.perf_counter() - started)
                assert reply.status in (200, 303), (path, reply.status)
                return text

            return request

        try:
            yield psutil.Process(server.pid), client
        finally:
            server.terminate()


def work(request, link, pause):
    for activity, form in STEPS:
        time.sleep(random.uniform(0, 2 * pause))
        if task := re.search(r'name="task" value="(\d+)"', request(f"{link}/{activity}")):
            request(f"{link}/{activity}", {"task": task[1], **form})


if __name__ == "__main__":
    raters = int(sys.argv[1]) if sys.argv[1:] else 50
    pause = float(sys.argv[2]) if sys.argv[2:] else 1.0
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for system in ("rule", "form"):
            duologue.simulate("trips", system=system, n=60, text=True, save=f"{system}.jsonl")
        Path("study.yaml").write_text(STUDY)
        with studio("study.yaml") as (server, client):
            owner, times = client([]), []
            owner("/raters", {"names": "\n".join(map(str, range(raters))), "scripted": "on"})
            links = re.findall(r"/r/[\w-]+", owner("/raters/links.csv"))
            before = sum(server.cpu_times()[:2])
            with ThreadPoolExecutor(raters) as pool:
                list(pool.map(lambda link: work(client(times), link, pause), links))
            cost = (sum(server.cpu_times()[:2]) - before) / len(times)
    cuts = [1000 * cut for cut in quantiles(times, n=100)]
    print(f"{raters} raters, {len(times):,} requests, no errors")
    print(f"median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms, slowest {1000 * max(times):.0f} ms")
    print(f"{1000 * cost:.1f} ms of the server's CPU a request")
