"""A model with scripted replies, in live play."""

import pytest

from duologue import load_domain
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.registry import Hardware, load_agent
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.runner import Runner
from duologue.language.channel import open_channel
from duologue.language.delexical import words


class Clerk:
    def __init__(self, desk, booking):
        self.desk, self.booking = desk, booking

    def replies(self, situations):
        return [Reply(words(self.reply(each)), {"rows": len(each.matches)}) for each in situations]

    def reply(self, now):
        asked = [act.slot for act in now.heard if act.intent == "request"]
        if now.ready:
            return self.booking
        if now.entity is None:
            return "sorry, nothing matches."
        if asked:
            return " ".join(f"the {slot} is [cafe_{slot}]." for slot in asked)
        if any(act.intent == "bye" for act in now.heard):
            return "goodbye."
        return "i recommend [cafe_name]." + " it is a fine place." * (len(now.history) % 3)


def play(booking):
    domain = load_domain("cafes")
    catalog, user = Catalog(domain), load_agent("user", "agenda:talkative", domain, Hardware())
    system = EndToEndPlayer(Clerk(Desk(catalog), booking))
    conditions = Conditions(
        codec=Codec(catalog), channel=open_channel(domain, Hardware(), [system])
    )
    return [each for part in Runner(conditions, user.player, system, 100, 1, True) for each in part]


@pytest.mark.parametrize("booking", ["your reference is [cafe_reference].", "i have booked it."])
def test_saying_that_it_has_booked_books(booking):
    dialogues = play(booking)
    turns = [turn for each in dialogues for turn in each.turns]
    calls = [(call, turn.system) for turn in turns for call in turn.calls]
    assert {call.ok for call, _ in calls} == {True, False}
    for call, reply in calls:
        if not call.ok:
            assert [act.intent for act in reply.acts] == ["failed"]
        elif "reference" in booking:
            assert reply.text == f"Your reference is {call.outputs['reference']}."
    assert not any("[" in turn.system.text for turn in turns)
    causes = {each.verdict.cause for each in dialogues}
    assert causes.isdisjoint({"false_statement", "false_confirmation", "invented_entity"})


def test_nothing_is_booked_unsaid_and_each_reply_is_explained():
    for dialogue in play("one moment, please."):
        assert not any(turn.calls for turn in dialogue.turns)
        explanations = dialogue.meta["explanations"]
        assert len(explanations) == len(dialogue.turns)
        assert set(explanations[0]) == {"generated", "rows"}
