import io
import json
from pathlib import Path

import numpy as np
import pytest

from duologue import load_domain, read_dialogues
from duologue.agents.hosting import host
from duologue.engine.replay import regrade
from duologue.errors import InputError

CAFE = load_domain("cafes").services["cafe"].table.row(3)


def test_a_typed_booking_is_made_shown_and_saved(duologue, monkeypatch):
    lines = [
        f"I'm looking for {CAFE['name']}",
        "whats their phone number?",
        "/acts",
        "Book it for two people on Friday at 10 am",
        "thanks, bye",
        "never read",
    ]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    status, out, _ = duologue("chat --domain cafes --save talk.jsonl")
    assert status == 0 and CAFE["phone"] in out and "request(cafe.phone)" in out
    [dialogue] = read_dialogues("talk.jsonl")
    assert (len(dialogue.turns), dialogue.ending, dialogue.goal) == (4, "goodbye", None)
    [call] = dialogue.turns[2].calls
    assert call.entity == 3 and call.values["people"] == "2" and call.outputs["reference"] in out


def test_a_task_system_needs_its_domain(duologue):
    status, _, err = duologue("chat --system rule")
    assert status == 2 and "--domain" in err


def test_a_conversation_with_a_goal_repeats_by_its_number_and_can_be_judged():
    desk = host("rule", "cafes", goals=True)
    first = desk.open(7)
    first.say("hello")
    first.close()
    again = desk.open(7)  # in the room that the first has left
    assert again.dialogue.goal == first.dialogue.goal and not again.dialogue.turns
    again.say("goodbye")
    [judged] = regrade(load_domain("cafes"), [again.dialogue])
    assert judged.verdict.cause == "goal_not_stated"
    with pytest.raises(InputError, match="is over"):
        again.say("one more thing")


def test_speech_goes_in_and_comes_out(duologue):
    import soundfile

    from duologue.language.speech import VOICE, Voice

    voice, files = Voice(VOICE), [Path("mono.wav"), Path("again.wav")]
    for file in files:
        voice.speak("I would like an expensive one, please.", file)
    assert files[0].read_bytes() == files[1].read_bytes()
    samples, rate = soundfile.read("mono.wav")
    soundfile.write("me.wav", np.stack([samples, samples], 1).repeat(2, 0), 2 * rate, "PCM_24")
    line = "chat --domain cafes --whisper openai/whisper-tiny --speak out --json --wav"
    [turn] = json.loads(duologue(f"{line} me.wav").out)["turns"]
    assert turn["state"] == {"cafe": {"price": "expensive"}}
    assert soundfile.info("out/reply-1.wav").duration > 1
    Path("notes.wav").write_text("not sound")
    status, _, err = duologue(f"{line} notes.wav --force")
    assert status == 2 and "save it as WAV" in err


BOTS = """
class Menu:
    def reply(self, text):
        return {"text": f"You sent {text}.", "buttons": [{"title": "Surprise", "payload": "/luck"}]}

class Broken:
    def reply(self, text):
        return 1 / 0
"""


@pytest.mark.parametrize("domain", ["--domain cafes", ""])
def test_a_bots_buttons_are_shown_and_clicked_and_its_crash_is_told(duologue, monkeypatch, domain):
    Path("bots.py").write_text(BOTS)
    monkeypatch.setattr("sys.stdin", io.StringIO("\ufeffhi\nsurprise\n/QUIT\nagain\nnever read"))
    status, out, _ = duologue(f"chat {domain} --system bots.py:Menu")
    assert status == 0 and "[Surprise]" in out and "You sent hi." in out and "sent /luck." in out
    status, out, err = duologue(f"chat {domain} --system bots.py:Broken")
    assert status == 1 and "ZeroDivisionError" in err and "never read" not in out


@pytest.mark.parametrize(
    ("line", "errors", "cause"),
    [
        (b"caf\xe9", "surrogateescape", "UTF-8"),
        (b" " * 10_000 + b"caf\xe9", "strict", "UTF-8"),
        (b"/wav lost.wav", "strict", "no recording 'lost.wav'"),
    ],
    ids=["escaped", "strict", "no-file"],
)
def test_a_bad_line_is_explained_and_loses_nothing(duologue, monkeypatch, line, errors, cause):
    typed = io.TextIOWrapper(io.BytesIO(b"a cheap cafe\n" + line), "utf-8", errors)
    monkeypatch.setattr("sys.stdin", typed)
    status, _, err = duologue("chat --domain cafes --save talk.jsonl")
    assert status == 2 and cause in err and len(next(read_dialogues("talk.jsonl")).turns) == 1


def test_a_person_is_told_whose_rows_the_system_sees(duologue, monkeypatch):
    Path("orders.csv").write_text("customer,name,total\nann,Lamp,12\nann,Desk,90\n")
    Path("domain.yaml").write_text("services: {order: {table: orders.csv, scope: customer}}")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert "only the rows of ann" in duologue("chat --domain .").err


def test_each_turn_is_saved_before_the_next_is_read(duologue, monkeypatch):
    def lines():
        yield "a cheap cafe"
        assert len(next(read_dialogues("talk.jsonl")).turns) == 1
        yield "/wav ~nobody-here.wav"

    typed = lines()
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    status, _, err = duologue("chat --domain cafes --save talk.jsonl")
    assert status == 2 and "there is no recording" in err
