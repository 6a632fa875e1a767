"""Whatever a server answers costs one dialogue at most."""

import json
from contextlib import suppress
from random import Random

import pytest

import duologue
from duologue.agents.remote import open_bot
from duologue.agents.remote.conversation import BotError

KEYS = """text reply buttons title payload effects custom entity values outputs ok choices message
content tool_calls function name arguments""".split()  # noqa: SIM905
LEAVES = (None, True, -1, 10**30, float("nan"), "", "Booked!", "\ud83d", "<think>", "[" * 2000)


def any_json(random, depth=4):
    kind = random.randrange(4) if depth else 0
    if kind < 2:
        return [any_json(random, depth - 1) for _ in "ab"] if kind else random.choice(LEAVES)
    return {key: any_json(random, depth - 1) for key in random.sample(KEYS, 4)}


def in_envelope(kind, random):
    """Mostly of the right shape, so that more than the first check is reached."""
    parts = {key: any_json(random, 2) for key in random.sample(KEYS, 3)}
    text = random.choice(LEAVES[-5:])
    if kind == "openai:m@":
        function = {"name": "search_cafe", "arguments": any_json(random, 1)}
        calls = [{"function": function}] * random.randrange(2)
        return {"choices": [{"message": {"content": text, "tool_calls": calls}}]}
    return [{"text": text, "custom": parts} | parts]


@pytest.mark.parametrize("kind", ["http:", "rasa:", "openai:m@"])
def test_any_json_gives_a_reply_or_a_named_fault(serve, kind):
    random = Random(0)
    server = serve(
        lambda _: any_json(random) if random.random() < 0.5 else in_envelope(kind, random)
    )
    conversation, replies = open_bot(kind + server.url).open(), 0
    for _ in range(80):
        with suppress(BotError):
            conversation.send("hello").text.encode()
            replies += 1
    conversation.close()
    assert replies > 10


@pytest.mark.parametrize("kind", ["http:", "rasa:", "openai:m@"])
def test_a_run_of_any_replies_is_saved_and_reported(serve, kind):
    server = serve(lambda request: in_envelope(kind, Random(str(request.body.get("messages")))))
    duologue.simulate("cafes", system=kind + server.url, n=3, save="a.jsonl", report="a.html")
    assert len(list(duologue.read_dialogues("a.jsonl"))) == 3


def test_half_an_emoji_does_not_lose_the_run(serve):
    url = serve(lambda _: {"text": "The Brass Bean \ud83d", "buttons": ["\ud83d"]}).url
    duologue.simulate("cafes", system=url, n=1, save="a.jsonl")
    assert next(duologue.read_dialogues("a.jsonl")).turns[0].system.text == "The Brass Bean ?"


def test_a_deeply_nested_reply_is_refused_by_name(serve):
    url = serve(lambda _: b"[" * 600 + json.dumps("hi").encode() + b"]" * 600).url
    with pytest.raises(BotError, match="64 levels"):
        open_bot(url).open().send("hello")
