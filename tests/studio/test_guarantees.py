import re
import resource
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

import duologue
from duologue.web.studio.store import Store

OWNERS = ["/", "/chat", "/trials", "/acute", "/paraphrases", "/preferences", "/raters", "/compare"]


def test_with_nothing_set_up_it_is_local_helpful_and_writes_nothing(start, tmp_path):
    (tmp_path / "notes.jsonl").write_text('{"not": "a dialogue"}')
    (tmp_path / "run.json").write_text("{")
    studio = start()
    assert studio.address.startswith("http://127.0.0.1:")
    assert all("<h1>" in studio.get(path) for path in OWNERS)
    assert "duologue train" in studio.get("/")
    assert "notes.jsonl" not in studio.get("/")
    assert studio.client.post("/raters", data={"names": "a"}).status_code == 400
    assert not list(tmp_path.glob("*.sqlite*"))


@pytest.mark.parametrize(
    ("method", "path", "request_", "status"),
    [
        ("GET", "/", {"headers": {"host": "elsewhere.example"}}, 400),
        ("GET", "/", {"headers": {"x-forwarded-for": "192.0.2.1"}}, 403),
        ("POST", "/raters", {"headers": {"origin": "https://elsewhere.example"}}, 403),
        ("POST", "/raters", {"headers": {"sec-fetch-site": "cross-site"}}, 403),
        ("POST", "/raters", {"data": {"names": "x" * 70_000}}, 413),
        ("POST", "/raters", {"data": {"names": " "}}, 400),
        ("POST", "/chat", {"data": {"system": "rule"}}, 404),
        ("POST", "/chat", {"data": {"system": "bot.py:Bot"}}, 404),
        ("GET", "/files/.talk.jsonl", {}, 404),
        ("GET", "/files/x?start=-1", {}, 400),
        ("GET", "/exports/study.sqlite", {}, 404),
        ("GET", "/static/base.html", {}, 404),
        ("GET", "/r/guess", {}, 404),
        ("GET", "/trials/99999999999999999999", {}, 404),
    ],
)
def test_what_it_refuses(studio, method, path, request_, status):
    assert studio.client.request(method, path, **request_).status_code == status


def test_with_a_public_address_the_owner_needs_the_token(start):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://localhost:{port}"
    studio = start("--domain=cafes", "--system=rule", f"--port={port}", f"--url={url}")
    assert studio.client.get("/").status_code == 403
    studio.get(studio.link)
    rater = studio.invite()
    with httpx.Client(base_url=url) as other:
        assert other.get(f"{rater.link}/trials").status_code == 200
        paths = [*OWNERS, "/raters/links.csv", f"/?token={rater.link[3:]}", "/exports/trials.csv"]
        assert {other.get(path).status_code for path in paths} == {403}
        assert other.post("/raters", data={"names": "me"}).status_code == 403


def test_answers_and_a_conversation_outlive_a_kill(start, tmp_path):
    duologue.init(tmp_path / "shop")
    studio = start("--domain=shop", "--system=concierge")
    (rater := studio.invite()).trial(rating=5)
    rater.post("trials", turn=0, text=rater.goal()[0])
    before = rater.page("trials")
    studio.kill()
    studio.start()
    assert [row["rating"] for row in studio.rows("trials")] == [5]
    assert rater.page("trials") == before
    assert rater.post("trials", turn=1, text="Anything else?").text.count("<h4>You<") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_on_a_full_disk_nothing_is_taken_for_saved_and_it_goes_on_once_there_is_room(studio):
    (rater := studio.invite()).post("trials", turn=0, text="Hello")
    task, before = rater.task("trials"), rater.page("trials")
    usual = resource.prlimit(studio.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(studio.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        refused = [
            rater.post("trials", task, succeeded="no", rating=2, comment="my remark"),
            rater.post("trials", task, turn=1, text="A cheap cafe"),
            studio.client.post("/raters", data={"names": "unsaved"}),
        ]
        download = studio.client.get("/raters/links.csv")
    finally:
        resource.prlimit(studio.process.pid, resource.RLIMIT_FSIZE, usual)
    assert all(x.is_error and "could not be saved" in x.text for x in refused)
    assert "my remark" in refused[0].text and download.status_code == 503
    assert rater.page("trials") == before and "unsaved" not in studio.get("/raters")
    rater.post("trials", succeeded="no", rating=2)
    assert [row["turns"] for row in studio.rows("trials", rater)] == [1]


def test_a_bot_hears_nothing_twice_and_people_can_just_chat(start, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os\nclass Bot:\n    def reply(self, text):\n        return f'I am {os.getpid()}'\n"
    )
    studio = start("--system=bot.py:Bot")
    (rater := studio.invite()).post("trials", turn=0, text="Hello")
    studio.kill()
    studio.start()
    assert "was interrupted" in rater.page("trials")
    rater.post("trials", turn=0, text="Hello again")
    rater.post("trials", rating=4)
    assert [(x["rating"], x["passed"], x["turns"]) for x in studio.rows("trials")] == [(4, None, 1)]
    assert "4.00" in studio.get("/trials")


def test_a_double_submit_counts_once(studio):
    task = (rater := studio.invite()).task("trials")
    for form in ({"turn": 0, "text": "Hello"}, {"succeeded": "no", "rating": 1}):
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda x: rater.post("trials", task, **x), [form] * 4)
        assert {reply.status_code for reply in replies} == {200}
    assert [row["turns"] for row in studio.rows("trials", rater)] == [1]


def test_a_rater_reaches_only_their_own_task_and_a_bad_answer_loses_nothing(studio):
    first, second = studio.invite(), studio.invite()
    task = first.task("acute")
    second.post("acute", task, chosen=0, reason="Not mine")
    refused = first.post("acute", chosen=2, reason="My long reason")
    assert (refused.status_code, first.task("acute")) == (422, task)
    assert "My long reason" in refused.text
    assert not studio.rows("acute", first) + studio.rows("acute", second)


def test_each_rater_meets_each_system_until_withdrawn(studio):
    rater = studio.invite()
    rater.trial(), rater.trial()
    assert rater.task("trials") is None
    assert sorted(row["system"] for row in studio.rows("trials", rater)) == ["liar", "rule"]
    address = re.findall(r'action="(/raters/\d+)"', studio.get("/raters"))[-1]
    studio.client.post(address, data={"withdrawn": "yes"})
    assert studio.client.get(rater.link).status_code == 404
    assert not studio.rows("trials", rater)


def test_comparisons_never_repeat_change_sides_and_screen_raters(studio):
    careless, careful = studio.invite(), [studio.invite() for _ in range(4)]
    careless.prefer("Zxqv")
    assert careless.task("acute") is None
    sides = set()
    for rater in careful:
        while rater.task("acute"):
            rater.prefer("Gladly")
        rows = studio.rows("acute", rater)
        assert [row["counted"] for row in rows] == [False] + [True] * 6
        assert len({row[side] for row in rows for side in ("winner", "loser")}) == 14
        sides |= {row["side"] for row in rows}
    assert sides == {"left", "right"}
    assert re.search(r"Kappa</dt><dd>1.00", studio.get("/acute"))
    assert ",'=1+1," in studio.get("/exports/acute.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title: a\nsytems: rule", r"study.yaml:2: .*did you mean 'systems'"),
        ("trials:\n  each: many", r"study.yaml:2: `each` is 'many'"),
        ("acute:\n  each: 3", r"study.yaml:1: `acute` needs `files`"),
        ("preferences: {files: a.jsonl}", "needs a domain"),
        ("domain: cafes\nsystems: rul", "did you mean 'rule'"),
    ],
)
def test_a_fault_in_a_study_is_explained_before_it_serves(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(duologue.InputError, match=message):
        duologue.studio(tmp_path / "study.yaml", port=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [("user_version = 2", "reads format 1, not 2"), ("application_id = 0", "not a studio's")],
)
def test_another_kind_of_database_is_left_alone(tmp_path, change, message):
    Store(path := tmp_path / "a.sqlite").close()
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(duologue.InputError, match=message):
        duologue.studio(store=path, port=0)
    assert path.read_bytes() == before


def test_raters_share_a_bot_elsewhere_and_never_learn_its_name(start):
    command = [sys.executable, "-m", "duologue", "serve", "--domain=cafes", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as bot:
        try:
            url = next(x for x in bot.stderr if "Serving" in x).split()[-1].split("/webhooks")[0]
            studio = start("--domain=cafes", f"--system=rasa:{url}")
            raters = [studio.invite() for _ in range(9)]
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda rater: rater.trial(), raters[1:]))
        finally:
            bot.terminate()
    outcomes = [row["outcome"] for row in studio.rows("trials")]
    assert (len(outcomes), "error" in outcomes, "pass" in outcomes) == (8, False, True)
    page = raters[0].post("trials", turn=0, text="Hello").text
    assert re.search("cannot be reached|has ended", page)
    assert url not in page
