import pytest

from duologue.errors import InputError


def act(name, /, **slots):
    return {"act": name, "slots": list(slots.items())}


def exchange(output, words, said, state, heard=(), cam=""):
    live = {
        "asr-hyps": [{"asr-hyp": words, "score": -0.5}],
        "slu-hyps": [{"slu-hyp": acts, "score": score} for acts, score in heard],
    }
    log = {"output": {"transcript": "...", "dialog-acts": output}, "input": {"live": live}}
    label = {"transcription": words, "semantics": {"json": said, "cam": cam}, "goal-labels": state}
    return log, label


def call(id, exchanges):
    goal = {
        "text": "Find thai food.",
        "constraints": [["food", "thai"], ["pricerange", "dontcare"]],
        "request-slots": ["addr"],
    }
    logs, labels = zip(*exchanges, strict=True)
    task = {"goal": goal, "feedback": {"success": True}}
    return {
        f"data/day/{id}/log.json": {"session-id": id, "caller-id": "ann", "turns": logs},
        f"data/day/{id}/label.json": {"turns": labels, "task-information": task},
    }


@pytest.fixture
def files():
    welsh, thai, otter = act("inform", food="welsh"), act("inform", food="thai"), "the otter"
    final = {"food": "thai", "pricerange": "dontcare"}
    n_best = [([welsh, act("hello")], 0.5), ([welsh], 0.2), ([thai], 0.3)]
    exchanges = [
        exchange(
            [act("welcomemsg")],
            "a welsh place",
            [welsh],
            {"food": "welsh"},
            n_best,
            "type=restaurant",
        ),
        exchange([act("canthelp", food="welsh")], "thai", [thai], {"food": "thai"}),
        exchange(
            [act("request", slot="pricerange"), act("inform", count=2)],
            "any",
            [act("inform", this="dontcare")],
            final,
        ),
        exchange(
            [act("offer", name=otter), act("inform", food="thai", pricerange="cheap")],
            "where",
            [act("request", slot="addr")],
            final,
        ),
        exchange(
            [act("offer", name=otter), act("inform", addr="1 weir lane")],
            "bye",
            [act("ack"), act("bye")],
            final,
        ),
    ]
    return call("one", exchanges) | {"scripts/config/dstc2_train.flist": "day/one\n"}


def test_the_system_opens_and_the_caller_has_the_last_word(imported, files):
    corpus = imported("dstc2", files)
    assert corpus.acts("one") == [
        "",
        "greet()",
        "want(restaurant.find) inform(restaurant.food=welsh)",
        "nooffer(restaurant.food=welsh)",
        "inform(restaurant.food=thai)",
        "request(restaurant.price) count(restaurant=2)",
        "inform(restaurant.price=dontcare)",
        "offer(restaurant.name=the otter) inform(restaurant.food=thai) "
        "inform(restaurant.price=cheap)",
        "request(restaurant.address)",
        "offer(restaurant.name=the otter) inform(restaurant.address=1 weir lane)",
        "bye()",
        "",
    ]
    assert [skip.record for skip in corpus.summary.skipped] == ["turn 5: ack"]


def test_the_table_is_what_the_systems_said_and_the_goal_has_its_first_choice(imported, files):
    corpus = imported("dstc2", files)
    row = corpus.domain.services["restaurant"].table.row(0)
    assert row.items() >= {"name": "the otter", "food": "thai", "address": "1 weir lane"}.items()
    dialogue = corpus.dialogues["one"]
    assert str(dialogue.goal) == "restaurant.find(food=welsh, else thai; address?)"
    assert dialogue.verdict.outcome == "pass"


def test_hypotheses_are_summed_by_act_and_the_words_are_kept(imported, files):
    dialogue = imported("dstc2", files).dialogues["one"]
    assert list(map(str, dialogue.turns[1].user.heard)) == [
        "inform(restaurant.food=welsh) 0.70",
        "greet() 0.50",
        "inform(restaurant.food=thai) 0.30",
    ]
    assert dialogue.turns[1].user.acts[1].span == (2, 7)
    assert dialogue.meta["asr"][:2] == [[], [["a welsh place", -0.5]]]


def test_missing_and_broken_calls_are_named(imported, files):
    files["scripts/config/dstc2_dev.flist"] = "day/lost\nday/torn\n"
    files |= {"data/day/torn/log.json": "{", "data/day/torn/label.json": "{}"}
    lost, torn = imported("dstc2", files).summary.skipped[:2]
    assert (lost.record, lost.reason) == ("day/lost", "listed calls with no files")
    assert torn.file.endswith("torn/log.json")


def test_the_test_split_alone_is_not_enough(imported, files):
    files["scripts/config/dstc2_test.flist"] = files.pop("scripts/config/dstc2_train.flist")
    with pytest.raises(InputError, match="dstc2_traindev"):
        imported("dstc2", files)
