import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import duologue
from duologue import InputError, read_dialogues
from duologue.agents.remote.tools import Toolbox
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues


def round_trip(file, format):
    duologue.export(file, "trips", "out", format=format)
    duologue.import_corpus(format, "out", "back")
    return zip(read_dialogues(file), read_dialogues("back/dialogues/train.jsonl.gz"), strict=True)


def test_unified_loses_nothing(trips):
    for ours, back in round_trip(trips, "unified"):
        assert (back.goal, back.turns) == (ours.goal, [_as_said(turn) for turn in ours.turns])
    assert duologue.judge("back/dialogues/train.jsonl.gz", "back").success == 1


def _as_said(turn):
    turn.goal_changes, turn.user.heard, turn.system.heard = [], None, None
    return turn


def test_sgd_keeps_text_wishes_and_transactions(trips):
    def wishes(turn):
        return {(x.service, x.slot, x.value) for x in turn.user.acts if x.intent == "inform"}

    for ours, back in round_trip(trips, "sgd"):
        for turn, same in zip(ours.turns, back.turns, strict=True):
            assert (same.user.text, same.system.text) == (turn.user.text, turn.system.text)
            assert wishes(same) == wishes(turn)
            assert [(x.task, x.ok, x.outputs) for x in same.calls] == [
                (x.task, x.ok, x.outputs) for x in turn.calls
            ]
    assert duologue.simulate("back", n=100).success > 0.95


def test_rasa_files_agree_with_their_domain(trips):
    duologue.export(trips, "trips", "bot", format="rasa", split=[4, 0, 1])
    domain, nlu, stories = (
        YAML(typ="safe").load(Path("bot", f"{name}.yml"))
        for name in ("domain", "data/nlu", "data/stories")
    )
    steps = [step for story in stories["stories"] for step in story["steps"]]
    assert {x["action"] for x in steps if "action" in x} <= {
        *domain["actions"],
        *domain["responses"],
    }
    assert {x["intent"] for x in [*steps, *nlu["nlu"]] if "intent" in x} <= {*domain["intents"]}
    examples = "".join(each["examples"] for each in nlu["nlu"])
    entities = {json.loads(label)["entity"] for label in re.findall(r"\](\{.*?\})", examples)}
    assert "hotel_area" in entities and entities <= {*domain["entities"]}
    assert Path("bot/test/test_stories.yml").is_file()


def test_chat_messages_fit_the_api_and_call_the_tools_of_an_openai_system(trips):
    from openai.types.chat import ChatCompletionMessage

    duologue.export(trips, "trips", "chat.jsonl", format="chat")
    schemas = Toolbox(duologue.load_domain("trips")).schemas
    functions = {each["function"]["name"]: each["function"]["parameters"] for each in schemas}
    used = set()
    for record in map(json.loads, Path("chat.jsonl").read_text().splitlines()):
        assert record["tools"] == schemas
        for message, following in zip(record["messages"], record["messages"][1:], strict=False):
            if message["role"] == "assistant":
                for call in ChatCompletionMessage(**message).tool_calls or ():
                    given, shape = (
                        json.loads(call.function.arguments),
                        functions[call.function.name],
                    )
                    assert {*shape["required"]} <= given.keys() <= shape["properties"].keys()
                    assert following["tool_call_id"] == call.id
                    used.add(call.function.name)
    assert {"search_hotel", "book_hotel"} <= used


def test_dialogues_without_words_or_of_another_domain_are_refused(trips):
    duologue.simulate("cafes", n=2, save="acts.jsonl")
    for file, message in (("acts.jsonl", "it has no text"), (trips, "cafes has no service")):
        with pytest.raises(duologue.InputError, match=message):
            duologue.export(file, "cafes", "out", format="sgd")
        assert not Path("out").exists()


@pytest.mark.parametrize("format", ["sgd", "rasa"])
def test_a_forced_export_leaves_no_split_of_the_last_one(trips, format):
    duologue.export(trips, "trips", "out", format=format, split=[1, 1, 1])
    Path("out/test/mine.json").write_text("{}")
    duologue.export(trips, "trips", "out", format=format, force=True)
    left = {x.as_posix() for x in Path("out").glob("*/*") if x.parent.name not in ("train", "data")}
    assert left == {"out/test/mine.json"}


def test_outputs_are_named_as_asked_and_never_replace_the_source(trips):
    def files(out, **options):
        return duologue.export(trips, "trips", out, format="duologue", **options).files

    assert files("v1.2.jsonl", split=[1, 1]) == ["v1.2.train.jsonl", "v1.2.val.jsonl"]
    assert files("new/") == ["new/train.jsonl.gz"]
    with pytest.raises(InputError, match="would be lost"):
        files(trips, force=True)


def test_plain_conversations_are_split_and_go_only_where_no_labels_are_needed():
    Path("domain.yaml").write_text("name: talk")
    Path("dialogues").mkdir()
    turns = (
        [
            Turn(Utterance(text=f"Hi {n}"), Utterance(text="Hey")),
            Turn(Utterance(text="Bye"), Utterance()),
        ]
        for n in range(20)
    )
    write_dialogues("talk.jsonl", (Dialogue(format=FORMAT, id="0", turns=x) for x in turns))
    for file in duologue.export("talk.jsonl", ".", "chat", format="chat", split=[1, 1]).files:
        line = json.loads(Path(file).read_text().splitlines()[0])
        assert [x["role"] for x in line.pop("messages")] == [
            "user",
            "assistant",
            "user",
        ] and not line
    for domain, format in [(".", "sgd"), (".", "unified"), ("cafes", "rasa")]:
        with pytest.raises(InputError, match="no labels to write"):
            duologue.export("talk.jsonl", domain, "out", format=format)
    assert not Path("out").exists()


def test_sgd_has_an_active_intent_where_the_acts_name_no_task(trips):
    dialogue = next(read_dialogues(trips))
    for turn in dialogue.turns:
        turn.user.acts = [act for act in turn.user.acts if not act.task]
    write_dialogues("bare.jsonl", [dialogue])
    [(_, back)] = round_trip("bare.jsonl", "sgd")
    assert back.goal.tasks[0].task == dialogue.goal.tasks[0].task


def test_dialogues_from_before_a_table_was_sorted_are_warned_of(caplog):
    table = Path(duologue.init("cafes").table)
    duologue.generate("cafes", "talk.jsonl", 3)
    duologue.export("talk.jsonl", "cafes", "before.txt", format="babi")
    assert "another version" not in caplog.text
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, *reversed(rows)]))
    duologue.export("talk.jsonl", "cafes", "after.txt", format="babi")
    assert caplog.text.count("another version of cafes") == 1
    duologue.judge("talk.jsonl", "cafes")
    assert caplog.text.count("another version of cafes") == 2
