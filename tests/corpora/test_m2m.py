import pytest

from duologue.errors import InputError


def utterance(text, **marked):
    tokens = text.split()
    starts = {slot: tokens.index(word) for slot, word in marked.items()}
    slots = [{"slot": slot, "start": n, "exclusive_end": n + 1} for slot, n in starts.items()]
    return {"text": text, "tokens": tokens, "slots": slots}


def acts(labels):
    return [dict(zip(["type", "slot", "value"], x.split(), strict=False)) for x in labels]


def dialogue(id, intent, *exchanges):
    turns, state = [], {}
    for system, user, text, marked in exchanges:
        state = state | marked
        turn = {
            "user_utterance": utterance(text, **marked),
            "user_acts": acts(user),
            "dialogue_state": [{"slot": slot, "value": value} for slot, value in state.items()],
        }
        reply = {"system_utterance": utterance("..."), "system_acts": acts(system)}
        turns.append(turn | (reply if turns else {"user_intents": [intent]}))
    return {"dialogue_id": id, "turns": turns}


WISH = {"restaurant_name": "heron", "date": "friday", "time": "7pm", "num_people": "2"}
BOOKED = ["NOTIFY_SUCCESS date march-10"]
FILES = {
    "sim-R/train.json": [
        dialogue(
            "reserve",
            "RESERVE_RESTAURANT",
            ([], ["GREETING"], "hi , heron friday 7pm for 2", WISH),
            (["NEGATE time 7pm", "SELECT time 8pm"], ["AFFIRM time"], "8pm then", {"time": "8pm"}),
            (BOOKED, ["CANT_UNDERSTAND"], "what ?", {}),
            (BOOKED, ["GOOD_BYE"], "bye", {}),
        ),
        dialogue(
            "find",
            "FIND_RESTAURANT",
            ([], ["INFORM"], "somewhere in ely", {"location": "ely"}),
            (
                ["SELECT restaurant_name otter", "SELECT restaurant_name vole"],
                ["AFFIRM"],
                "otter",
                {"restaurant_name": "otter"},
            ),
        ),
        dialogue("dance", "DANCE", ([], [], "dance", {})),
    ]
}


def test_a_refused_time_becomes_a_first_choice_and_a_repeat_books_nothing(imported):
    corpus = imported("m2m", FILES)
    assert [line.replace("restaurant.", "") for line in corpus.acts("reserve")[1:4]] == [
        "failed(reserve) select(time=8pm)",
        "affirm(time=8pm)",
        "done(reserve) inform(date=friday)",
    ]
    found = corpus.dialogues["reserve"]
    assert [call.ok for turn in found.turns for call in turn.calls] == [False, True]
    assert found.turns[0].user.acts[2].span == (5, 10)
    assert list(map(str, found.goal.tasks)) == [
        "restaurant.find(restaurant_name=heron)",
        "restaurant.reserve(date=friday; time=7pm, else 8pm; num_people=2)",
    ]
    assert found.verdict.outcome == "pass"


def test_offers_make_the_table_and_a_pick_is_no_constraint(imported):
    corpus = imported("m2m", FILES)
    assert corpus.summary.services == {"restaurant": 3}
    assert corpus.domain.services["restaurant"].table.row(2) == {
        "restaurant_name": "vole",
        "location": "ely",
    }
    found = corpus.dialogues["find"]
    assert (str(found.goal), found.verdict.outcome) == ("restaurant.find(location=ely)", "pass")
    assert corpus.skips() == {"dialogues with no known intent": 1}


def test_another_corpus_is_refused(imported):
    with pytest.raises(InputError, match="holds no sim-M"):
        imported("m2m", {"train.json": [{"log": []}]})
