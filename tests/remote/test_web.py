import logging
import threading
from pathlib import Path

import pytest

import duologue
from duologue import Goal, GoalTask, InputError
from duologue.agents.remote import open_bot
from duologue.agents.remote.conversation import BotError
from duologue.errors import UnreachableError

FIND = GoalTask("cafe", "find", {"name": "The Brass Bean"})
BOOK = GoalTask("cafe", "book", {"people": "2", "day": "monday", "time": "10:00"}, ("reference",))
BOOKING = [Goal((FIND, BOOK))]


def settings(text):
    Path("bot.yaml").write_text(text)
    return "http:bot.yaml"


def said(spec, text="hello"):
    conversation = open_bot(spec).open()
    try:
        return conversation.send(text)
    finally:
        conversation.close()


@pytest.fixture
def plain(cafe):
    def answer(request):
        text, effects = cafe(request.body["session"], request.body["text"])
        return {"text": text, "effects": effects}

    return answer


def test_rasa_is_driven_through_its_rest_channel_with_fresh_senders(serve, cafe, caplog):
    def answer(request):
        text, effects = cafe(sender := request.body["sender"], request.body["message"])
        items = [{"text": part} for part in text.split("! ")] + [{"image": "a.png"}]
        items += [{"custom": {"effects": effects}}] * bool(effects)
        return [{"recipient_id": sender, **item} for item in items]

    rasa = serve(answer)
    for _ in range(2):
        result = duologue.simulate("cafes", system=f"rasa:{rasa.url}", n=5, goals=BOOKING)
        assert result.success == 1 and result.bot.unverified == 0
    assert {request.path for request in rasa.requests} == {"/webhooks/rest/webhook"}
    assert len({request.body["sender"] for request in rasa.requests}) == 10
    assert "really carries out" in caplog.text


def test_a_rasa_bot_that_sends_nothing_is_silent_and_not_unclear(serve, command):
    status, out, _ = command(f"--system rasa:{serve(lambda _: []).url} -n 3")
    assert status == 0 and "3  silence" in out and "check the action server" in out


@pytest.mark.parametrize(
    "body",
    [b"Hi.", b"\xef\xbb\xbfHi.", "Hi.", ["Hi."], {"reply": "Hi."}, [{"text": "Hi."}, {"a": 1}]],
)
def test_the_usual_shapes_of_reply_need_no_settings(serve, body):
    assert said(serve(lambda _: body).url).text == "Hi."


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"utterance": "Hi."}, "no `text`, only utterance"),
        (b"<html>Log in</html>", "web page"),
        (b'{"text": "cut', "broken JSON"),
        (b"x" * (2 << 20), "limit of 1 MB"),
        ({"text": "x" * 20_000}, "the limit is 10,000"),
        ({"text": "Done.", "effects": [{"booked": 1}]}, "unknown field `booked`"),
    ],
    ids=range(6),
)
def test_a_reply_that_cannot_be_used_says_why(serve, body, cause):
    with pytest.raises(BotError, match=cause):
        said(serve(lambda _: body).url)


def test_a_settings_file_gives_any_shape(serve, monkeypatch):
    monkeypatch.setenv("TEAM", "blue")
    server = serve(lambda _: {"id": "a/7", "out": [{"say": "One."}, {"say": "Two."}]})
    spec = settings(
        f"URL: {server.url}/chat/{{session}}\n"
        "headers: {X-Team: '${TEAM}'}\n"
        "opening: /start\n"
        "request:\n  input: {query: '{text}'}\n  past: '{history}'\n  stream: false\n  n: 2\n"
        "reply: {text: out.say, session: id}\n"
    )
    words = 'He said "{session}" ${TEAM}'
    assert said(spec, words).text == "One.\nTwo."
    opening, request = server.requests
    assert (opening.path, request.path) == ("/chat/", "/chat/a%2F7")
    assert request.headers["X-Team"] == "blue"
    assert [each["content"] for each in request.body.pop("past")] == ["/start", "One.\nTwo.", words]
    assert request.body == {"input": {"query": words}, "stream": False, "n": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url: http://127.0.0.1:1\nheader: {}", "bot.yaml:2: .*did you mean 'headers'"),
        ("url: http://127.0.0.1:1\nheaders: {A: '${UNSET_ONE}'}", "UNSET_ONE is not set"),
        ("url: http://127.0.0.1:1\nrequest: {q: hello}", "holds no words"),
        ("url: http://127.0.0.1:1\ntimeout: soon", "bot.yaml:2: timeout must be a plain number"),
        ("url: http://127.0.0.1:1\nconcurrency: 0", "from 1 to 512"),
        ("timeout: 3", "needs a whole URL"),
        ("url: file:///etc/hosts", "needs a whole URL"),
    ],
)
def test_bad_settings_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        open_bot(settings(text))


def test_effects_can_be_fetched_from_a_url_of_their_own(serve, bots):
    bot = bots.WrongBooking()
    server = serve(lambda asked: bot.reply(asked.body["text"]) if asked.body else bot.effects)
    spec = settings(f"url: {server.url}\neffects_url: {server.url}/made/{{session}}")
    (finding,) = duologue.simulate("cafes", system=spec, goals=BOOKING).bot.findings
    assert (finding.name, finding.slots) == ("wrong_transaction", {"cafe.people": 1})


def test_conversations_share_no_cookies(serve):
    server = serve(lambda _: (200, "Hi.", {"Set-Cookie": "id=1"}))
    bot = open_bot(server.url)
    first, second = bot.open(), bot.open()
    for conversation in (first, first, second):
        conversation.send("hello")
    assert [request.headers["Cookie"] for request in server.requests] == [None, "id=1", None]
    first.close(), second.close()


def test_a_busy_bot_is_given_the_time_that_it_asks_for(serve, waits):
    answers = [(429, "", {"Retry-After": "7"}), (503, "", {"retry-after-ms": "1500"}), "Hi."]
    assert said(serve(lambda _: answers.pop(0)).url).text == "Hi."
    assert waits == [7, 1.5]


@pytest.mark.parametrize(
    "answer", [(500, "", {}), (503, "", {}), (429, "", {"Retry-After": "999"})]
)
def test_a_turn_that_may_have_taken_effect_is_not_sent_again(serve, answer):
    server = serve(lambda _: answer)
    with pytest.raises(BotError, match=str(answer[0])):
        said(server.url)
    assert len(server.requests) == 1


def test_dialogues_run_side_by_side_and_a_slow_one_holds_up_no_other(serve, plain):
    together, others_done = threading.Barrier(64, timeout=30), threading.Event()
    sessions, goodbyes = set(), []

    def answer(request):
        if request.body["session"] not in sessions:
            sessions.add(request.body["session"])
            if len(sessions) <= 64 and together.wait() == 0:
                assert others_done.wait(30)
        goodbyes.extend([1] * ("bye" in request.body["text"].lower()))
        if len(goodbyes) == 79:
            others_done.set()
        return plain(request)

    result = duologue.simulate("cafes", system=serve(answer).url, n=80, goals=[Goal((FIND,))])
    assert result.success == 1 and result.bot.latency.replies == result.turns


def test_a_timeout_costs_one_dialogue_and_its_turn_is_not_resent(serve, plain):
    released = threading.Event()
    server = serve(lambda asked: released.wait(30) if asked is server.requests[0] else plain(asked))
    result = duologue.simulate("cafes", system=server.url, n=3, goals=BOOKING, timeout=1.5)
    released.set()
    assert result.outcomes["error"] == 1 and result.outcomes["pass"] == 2
    assert "no reply in 1.5 s" in result.first_error
    sessions = [request.body["session"] for request in server.requests]
    assert sessions.count(sessions[0]) == 1


@pytest.mark.parametrize(("status", "remedy"), [(401, "DUOLOGUE_BOT_TOKEN"), (404, "URL's path")])
def test_a_bot_that_turns_us_away_is_unreachable(serve, command, status, remedy):
    code, _, err = command(f"--system {serve(lambda _: (status, '', {})).url} -n 2 --save a.jsonl")
    assert code == 3 and remedy in err
    assert not list(Path().iterdir())


def test_a_bot_that_is_not_running_is_unreachable(serve, command):
    server = serve(lambda _: "")
    server.shutdown(), server.server_close()
    code, _, err = command(f"--system http:{server.url} -n 2")
    assert code == 3 and f"cannot reach {server.url}" in err


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(serve, plain):
    def without_times(file):
        dialogues = duologue.read_dialogues(file)
        return [(x.id, x.verdict, [turn.user.text for turn in x.turns]) for x in dialogues]

    limit = [30]
    server = serve(lambda asked: plain(asked) if len(server.requests) < limit[0] else (502, "", {}))
    options = {"system": server.url, "n": 30, "save": "a.jsonl", "concurrency": 1}
    with pytest.raises(UnreachableError, match="is not answering"):
        duologue.simulate("cafes", **options)
    kept = len((journal := Path("a.jsonl.partial")).read_text().splitlines()) - 1
    journal.write_text(journal.read_text() + '{"format": 1, "id"')
    limit[0], server.requests[:] = 10**6, []
    with pytest.raises(InputError, match="other settings"):
        duologue.simulate("cafes", seed=1, **options)
    assert duologue.simulate("cafes", **options).scored == 30
    assert kept and len({request.body["session"] for request in server.requests}) == 30 - kept
    duologue.simulate("cafes", system=server.url, n=30, save="b.jsonl")
    assert without_times("a.jsonl") == without_times("b.jsonl") and not journal.exists()


@pytest.mark.parametrize("status", [200, 500, 401])
def test_keys_reach_the_bot_and_nothing_else(serve, command, monkeypatch, caplog, status):
    monkeypatch.setenv("DUOLOGUE_BOT_TOKEN", "sesame-one")
    caplog.set_level(logging.INFO)
    server = serve(lambda asked: (status, f"{asked.path} {asked.headers['Authorization']}", {}))
    outputs = "--save a.jsonl --report a.html --junit a.xml"
    _, out, err = command(f"--system {server.url}/a?token=sesame/two -n 1 --json {outputs}")
    assert server.requests[0].headers["Authorization"] == "Bearer sesame-one"
    assert "sesame" in server.requests[0].path
    written = out + err + caplog.text + "".join(file.read_text() for file in Path().iterdir())
    assert "[hidden]" in written and "sesame" not in written


def test_a_password_in_a_url_is_left_out_of_the_name():
    assert open_bot("rasa:http://me:sesame@127.0.0.1:1/?a=b").name == "rasa:http://127.0.0.1:1/"
