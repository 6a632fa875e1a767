import json
import re
from pathlib import Path

import pytest

import duologue
from duologue import Goal, GoalTask
from duologue.agents.remote import open_bot
from duologue.agents.remote.tools import Toolbox
from duologue.errors import UnreachableError

FIND = GoalTask("cafe", "find", {"name": "The Brass Bean"})
DETAILS = {"people": "2", "day": "monday", "time": "10:00"}


def completion(content=None, *calls):
    listed = [
        {"id": f"c{number}", "type": "function", "function": {"name": name, "arguments": given}}
        for number, (name, given) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": content, "tool_calls": listed}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


def strict(model):
    """As the API does, it refuses a call that is not followed at once by its result."""

    def answer(request):
        messages = request.body["messages"]
        for index, message in enumerate(messages):
            ids = [call["id"] for call in message.get("tool_calls", ())]
            if ids != [each.get("tool_call_id") for each in messages[index + 1 :][: len(ids)]]:
                return 400, {"error": {"message": "a call has no result"}}, {}
        assert request.path == "/v1/chat/completions"
        return model(request.body)

    return answer


def clerk(people=2, books=True):
    """A model that finds the cafe, books at 9 and then at 10, and says what its tools returned."""

    def model(body):
        last, users = body["messages"][-1], [m for m in body["messages"] if m["role"] == "user"]
        if last["role"] == "tool":
            result = json.loads(last["content"])
            if "rows" in result:
                return completion(f"<think>Hm.</think>How about {result['rows'][0]['name']}?")
            return completion("I've booked it." if result["ok"] else "Sorry, I couldn't book that.")
        if len(users) == 1:
            return completion(None, ("search_cafe", '{"name": "the brass bean", "area": null}'))
        if "bye" in last["content"].lower():
            return completion("Goodbye.")
        if not books:
            return completion("I've booked it.")
        time = "10:00" if "couldn't" in json.dumps(body["messages"][1:]) else "9am"
        given = DETAILS | {"people": people, "time": time, "row_id": 1, "amend_last": True}
        return completion(None, ("book_cafe", json.dumps(given)))

    return strict(model)


def play(server, **options):
    goal = Goal((FIND, GoalTask("cafe", "book", DETAILS, first={"time": "09:00"})))
    system = f"openai:small@{server.url}/v1"
    return duologue.simulate("cafes", "agenda:talkative", system, goals=[goal], **options)


def test_a_model_books_through_our_tools_and_meets_the_scripted_refusal(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame-key")
    result = play(server := serve(clerk()), save="a.jsonl")
    assert result.success == 1 and result.bot.unverified == 0
    (dialogue,) = duologue.read_dialogues("a.jsonl")
    calls = [(call.values["time"], call.ok) for turn in dialogue.turns for call in turn.calls]
    assert calls[:2] == [("09:00", False), ("10:00", True)]
    assert dialogue.turns[0].system.text == "How about The Brass Bean?"
    request = server.requests[0]
    assert request.headers["Authorization"] == "Bearer sesame-key"
    assert request.body.keys() == {"model", "messages", "tools"}


def test_a_model_is_judged_by_what_it_did(serve):
    assert play(serve(clerk(people=3))).bot.findings[0].name == "wrong_transaction"
    assert play(serve(clerk(books=False))).bot.findings[0].name == "false_confirmation"


def test_bad_calls_go_back_to_the_model_and_endless_ones_are_stopped(serve):
    bad = [
        ("search_cafe", '{"area": '),
        ("search_cafe", '{"colour": "red"}'),
        ("delete_all", "{}"),
        ("book_cafe", json.dumps(DETAILS | {"row_id": 999})),
    ]
    server = serve(strict(lambda body: completion(None, *bad)))
    assert "8 calls in a turn" in play(server).first_error
    last = server.requests[-1].body
    errors = [json.loads(m["content"])["error"] for m in last["messages"] if m["role"] == "tool"]
    for error, cause in zip(
        errors, ["JSON", "colour", "delete_all", "no row 999"] * 2, strict=True
    ):
        assert cause in error
    assert last["tool_choice"] == "none"


def test_a_model_is_retried_but_not_when_its_quota_is_spent(serve):
    spent = 429, {"error": {"code": "insufficient_quota"}}, {}
    answers = [(500, "", {}), completion("Hi."), spent]
    conversation = open_bot(f"openai:small@{serve(lambda _: answers.pop(0)).url}/v1").open()
    assert conversation.send("hello").text == "Hi."
    with pytest.raises(UnreachableError, match="run out of credit"):
        conversation.send("hello")
    conversation.close()


def test_a_settings_file_gives_the_prompt_and_can_withhold_the_tools(serve):
    server = serve(lambda _: completion("Goodbye."))
    Path("prompt.md").write_text("Be brief.")
    Path("bot.yaml").write_text(
        f"model: small\nurl: {server.url}/v1\nprompt_file: prompt.md\ntools: no\n"
        "request: {temperature: 0.5}"
    )
    duologue.simulate("cafes", system="openai:bot.yaml", n=1)
    body = server.requests[0].body
    assert body.pop("messages")[0] == {"role": "system", "content": "Be brief."}
    assert body == {"model": "small", "temperature": 0.5}


def test_tools_have_names_that_the_api_allows():
    Path("кафе и бары.csv").write_text(
        "name,area\n" + "".join(f"n{i},{'ab'[i % 2]}\n" for i in range(8)), "utf-8"
    )
    duologue.init("mine", "кафе и бары.csv")
    for domain in ("mine", "trips"):
        names = [x["function"]["name"] for x in Toolbox(duologue.load_domain(domain)).schemas]
        assert len(set(names)) == len(names) > 0
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
