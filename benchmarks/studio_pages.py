"""How long the pages of a huge dialogue file take, before and after it is indexed.

python benchmarks/studio_pages.py [DIALOGUES] [jsonl | jsonl.gz]

The file repeats 1,000 dialogues under new ids. A million take 3 GB unless gzipped.
"""

import os
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from studio_raters import studio

import duologue
from duologue.domain.jsonl import line_writer

if __name__ == "__main__":
    n = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        duologue.simulate("trips", system="flawed", n=1000, noise=0.1, save=".seed.jsonl")
        ends = [line.split(b",", 2)[2] for line in Path(".seed.jsonl").read_bytes().splitlines()]
        with line_writer(f"many.{sys.argv[2] if sys.argv[2:] else 'jsonl'}") as write:
            for number in range(n):
                write(b'{"format":1,"id":"%d",%s' % (number, ends[number % len(ends)]))
        with studio() as (server, client):
            request, started = client(times := []), time.perf_counter()
            file = re.search(r'href="(/files/\w+)"', request("/"))[1]
            print(f"first visit: {1000 * times[0]:.0f} ms")
            pages = ["", "?outcome=fail", f"?start={n - 30}", "?q=nowhere", f"?q={n - 1}"]
            pages = ["/", *(file + x for x in [*pages, "/0", f"/{n - 1}?outcome=fail"])]
            for phase in ("while indexing", "indexed"):
                for page in pages:
                    request(page)
                    print(f"{phase}: {1000 * times[-1]:4.0f} ms  {page}")
                while "Still reading" in request(file):
                    time.sleep(1)
                if phase != "indexed":
                    cpu, memory = sum(server.cpu_times()[:2]), server.memory_info().rss >> 20
                    took = time.perf_counter() - started
                    print(f"indexed after {took:.0f} s: {cpu:.0f} s of CPU, {memory} MB in all")
