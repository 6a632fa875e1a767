import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

import duologue
from duologue.agents.hosting import host
from duologue.web.serving import rest_channel

WEBHOOK = "/webhooks/rest/webhook"


@pytest.fixture(scope="module")
def server():
    command = [sys.executable, "-m", "duologue", "serve", "--domain", "cafes", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        line = next(line for line in process.stderr if line.startswith("Serving at "))
        with httpx.Client(base_url=line.split()[-1].removesuffix(WEBHOOK), timeout=60) as client:
            yield client
        process.terminate()


def say(server, sender, message):
    reply = server.post(WEBHOOK, json={"sender": sender, "message": message})
    return " ".join(item.get("text", "") for item in reply.raise_for_status().json())


def test_it_listens_on_loopback_and_reports_its_health(server):
    assert server.base_url.host == "127.0.0.1"
    assert server.get("/webhooks/rest/").json() == {"status": "ok"}


def test_senders_have_their_own_conversations_until_they_restart(server):
    table = duologue.load_domain("cafes").services["cafe"].table
    first, second = table.row(0), table.row(1)
    say(server, "a", f"I'm looking for {first['name']}")
    say(server, "b", f"I'm looking for {second['name']}")
    assert first["phone"] in say(server, "a", "What is the phone number?")
    assert second["phone"] in say(server, "b", "What is the phone number?")
    say(server, "b", "/restart")
    assert second["phone"] not in say(server, "b", "What is the phone number?")


def test_a_served_system_passes_as_a_remote_bot(server):
    url = str(server.base_url).rstrip("/")
    assert duologue.simulate("cafes", system=f"rasa:{url}", n=40).success >= 0.9


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": {"message": "hi"}, "headers": {"host": "elsewhere.example"}}, 400),
        ({"json": {"message": "hi"}, "headers": {"origin": "https://elsewhere.example"}}, 403),
        ({"json": {"message": "hi"}, "headers": {"sec-fetch-site": "same-site"}}, 403),
        ({"json": {"message": "x" * 3000}}, 422),
        ({"json": {"message": "x" * 70_000}}, 413),
        ({"json": {"sender": "a"}}, 422),
        (
            {"content": rb'{"message": "\ud83d"}', "headers": {"content-type": "application/json"}},
            422,
        ),
    ],
)
def test_what_it_refuses(server, request_, status):
    assert server.post(WEBHOOK, **request_).status_code == status


def test_a_port_in_use_is_explained(server):
    with pytest.raises(duologue.InputError, match="already in use; choose another --port"):
        duologue.serve("rule", "cafes", port=server.base_url.port)


@pytest.mark.parametrize("domain", ["cafes", None])
def test_a_served_class_keeps_its_buttons_and_is_never_called_twice_at_once(domain):
    inside, heard = [], []

    class Bot:
        def reply(self, text):
            inside.append(text)
            time.sleep(0.005)
            heard.append([*inside])
            inside.remove(text)
            return {"text": f"Got {text}.", "buttons": ["More"]} if text != "crash" else 1 / 0

    client = TestClient(rest_channel(host(Bot, domain)), base_url="http://localhost")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda who: say(client, who, who), "abcdefgh"))
    assert all(f"Got {who}." in reply for who, reply in zip("abcdefgh", replies, strict=True))
    assert sorted(heard) == [[who] for who in "abcdefgh"]
    assert client.post(WEBHOOK, json={"message": "crash"}).status_code == 500
    [item] = client.post(WEBHOOK, json={"message": "hi"}).json()
    assert item["buttons"] == [{"title": "More", "payload": "More"}]
