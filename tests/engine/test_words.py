"""The channel, with a writer and a reader that lose nothing unless told to."""

import msgspec
import pytest

from duologue import Act, load_domain
from duologue.agents.registry import Hardware, load_agent
from duologue.domain.dialogues import Utterance
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.replay import regrade
from duologue.engine.runner import Runner
from duologue.language.channel import Channel

DOMAIN = load_domain("trips")


class Json:
    def __init__(self, misread=lambda speaker, act: act):
        self.misread = misread

    def write(self, speaker, meanings, contexts, randoms):
        return [Utterance(list(acts), text=msgspec.json.encode(acts).decode()) for acts in meanings]

    def read(self, speaker, texts, contexts):
        return [
            [
                self.misread(speaker, msgspec.structs.replace(act, entity=None))
                for act in msgspec.json.decode(text, type=list[Act])
            ]
            for text in texts
        ]


def play(words=None, system="rule", n=60):
    both = dict.fromkeys(["user", "system"], words)
    channel = words and Channel(writers=both, readers=both, garble=lambda text, *_: text)
    conditions = Conditions(codec=Codec(Catalog(DOMAIN)), channel=channel)
    user = load_agent("user", "agenda", DOMAIN, Hardware()).player
    if isinstance(system, str):
        system = load_agent("system", system, DOMAIN, Hardware()).player
    return [each for played in Runner(conditions, user, system, n, 1, True) for each in played]


def test_lossless_words_change_no_dialogue():
    for plain, worded in zip(play(), play(Json()), strict=True):
        assert all(turn.user.text and turn.system.text for turn in worded.turns)
        for turn in worded.turns:
            turn.user.text = turn.system.text = ""
        assert worded == plain


@pytest.mark.parametrize("deaf", ["user", "system"])
def test_a_misreading_is_no_lie_and_regrades_the_same(deaf):
    def misread(speaker, act):
        wrong = speaker != deaf and act.slot in ("phone", "area") and act.value
        return msgspec.structs.replace(act, value="0") if wrong else act

    dialogues = play(Json(misread))
    causes = {each.verdict.cause for each in dialogues}
    assert len(causes) > 1 and "false_statement" not in causes
    assert [each.verdict for each in regrade(DOMAIN, dialogues)] == [
        each.verdict for each in dialogues
    ]


class Dawdler:
    """Invents a name, in words alone. The first dialogue waits until most others have ended."""

    batch_size, in_words, has_backend = 4, True, False

    def __init__(self):
        self.latest = 0

    def reset(self, side, rows):
        self.latest = int(side.numbers[rows].max())

    def act(self, side, rows):
        for row in rows.tolist():
            if side.numbers[row] or self.latest >= 50:
                side.notes(row)["last"] = side.heard_text(row)
                offer = Act("offer", "hotel", "name", "Nowhere Inn")
                side.say_text(row, msgspec.json.encode([offer]).decode())


def test_words_alone_are_judged_by_their_reading_and_a_slow_row_holds_up_no_other():
    dialogues = play(Json(), Dawdler())
    assert [each.id for each in dialogues] == [str(number) for number in range(60)]
    for dialogue, regraded in zip(dialogues, regrade(DOMAIN, dialogues), strict=True):
        assert dialogue.verdict.cause == "invented_entity" and regraded.verdict == dialogue.verdict
        assert dialogue.turns[0].system.acts == []
        assert dialogue.turns[0].system.heard[0].value == "Nowhere Inn"
        assert dialogue.meta == {"last": dialogue.turns[-1].user.text}
        assert not any(task.first for task in dialogue.goal.tasks if task.task == "book")
