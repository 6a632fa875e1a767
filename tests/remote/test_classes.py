import threading

import pytest

import duologue
from duologue import Goal, GoalTask

FIND = GoalTask("cafe", "find", {"name": "The Brass Bean"})
DETAILS = {"people": "2", "day": "monday", "time": "10:00"}
BOOK = GoalTask("cafe", "book", DETAILS, ("reference",), first={"time": "09:00"})


def scripted(*replies):
    """A bot that gives these replies in turn, and then the last for ever."""

    class Scripted:
        heard = []

        def __init__(self):
            self.replies = list(replies)

        def reply(self, text):
            self.heard.append(text)
            if "bye" in text.lower():
                return "Goodbye."
            return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]

    return Scripted


def play(bot, *tasks, **options):
    user = "agenda:talkative,change_mind=0,alternatives=0"
    result = duologue.simulate("cafes", user, bot, goals=[Goal(tasks)], save="a.jsonl", **options)
    return result, next(duologue.read_dialogues("a.jsonl"))


def test_without_a_hook_a_booking_is_taken_from_the_words_and_none_is_refused(bots):
    class Unhooked:
        def __init__(self):
            self.reply = bots.CafeBot().reply

        def reply(self, text): ...

    result, dialogue = play(Unhooked, FIND, BOOK)
    (call,) = [call for turn in dialogue.turns for call in turn.calls]
    assert (call.values, call.entity) == (DETAILS, 1) and call.outputs["reference"][:3] == "LK-"
    assert result.success == result.bot.unverified == 1 and not dialogue.goal.tasks[1].first
    assert duologue.judge("a.jsonl", "cafes").bot.unverified == 1


def test_a_reference_may_come_a_turn_after_the_confirmation():
    booked = "I've booked a table for 2 people on Monday at 10:00."
    bot = scripted("How about The Brass Bean?", booked, "The reference is AB1234.")
    assert play(bot, FIND, BOOK)[0].success == 1


def test_a_confirmation_with_a_wrong_detail_is_a_wrong_booking():
    booked = "I've booked a table for 5 people on Monday at 10:00."
    (finding,) = play(scripted("How about The Brass Bean?", booked), FIND, BOOK)[0].bot.findings
    assert (finding.name, finding.slots) == ("wrong_transaction", {"cafe.people": 1})


def test_with_a_hook_a_booking_that_was_only_claimed_is_false():
    bot = scripted("How about The Brass Bean?", "I've booked it.", "The reference is AB1234.")
    bot.effects = lambda self: []
    assert play(bot, FIND, BOOK)[0].failures == {"false_confirmation": 1}


@pytest.mark.parametrize("question", ["Which area would you like?", ""])
def test_a_button_is_clicked_if_it_says_what_the_user_meant(question):
    buttons = [{"title": area, "payload": f"/{area}"} for area in ("Harbour", "Uplands", "Centre")]
    ask = {"text": question, "buttons": buttons}
    bot = scripted(ask, "How about The Brass Bean?")
    result, dialogue = play(bot, GoalTask("cafe", "find", {"area": "uplands"}), report="a.html")
    assert bot.heard[1] == "/Uplands" and dialogue.meta["replies"][0]["clicked"] == "Uplands"
    assert result.success == result.bot.clicks == 1


def test_a_class_may_use_our_tables_and_be_asynchronous():
    class Finder:
        async def reply(self, text, tools):
            return f"How about {tools.search('cafe', {'area': 'uplands'})[0]['name']}?"

    assert play(Finder, GoalTask("cafe", "find", {"area": "uplands"}))[0].success == 1


def test_an_exception_or_a_hang_costs_one_dialogue(bots, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sesame-key")
    released, made = threading.Event(), []

    class Flaky(bots.CafeBot):
        def __init__(self):
            super().__init__()
            made.append(self)

        def reply(self, text):
            if self is made[0]:
                raise ValueError("bad key sesame-key")
            return released.wait(30) if self is made[1] else super().reply(text)

    result = duologue.simulate("cafes", system=Flaky, n=4, goals=[Goal((FIND,))], timeout=1)
    released.set()
    assert result.passed.tolist() == [False, False, True, True] and result.scored == 2
    assert result.first_error.startswith(f"Flaky: ValueError: bad key [hidden] ({__file__}:")


def test_an_unreadable_reply_is_neither_a_pass_nor_a_failure():
    result, _ = play(scripted("zxqv, 7f blorp", "How about The Brass Bean?"), FIND)
    assert result.outcomes["unclear"] == 1 and result.bot.unclear[0].text == "zxqv, 7f blorp"
