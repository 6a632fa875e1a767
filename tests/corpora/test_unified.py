import pytest

from duologue.errors import InputError

INNS = [
    {"name": "The Otter", "pricerange": "cheap", "address": "1 Weir Lane", "id": 7},
    {"name": "Heron", "pricerange": "dear", "address": "2 Mill Road", "id": 8},
]


def turn(speaker, text, *labels, service="inn", **more):
    """Labels are written `intent/slot/value`."""
    keys = ["intent", "slot", "value"]
    acts = [
        {"domain": service, "slot": ""} | dict(zip(keys, x.split("/"), strict=False))
        for x in labels
    ]
    return {"speaker": speaker, "utterance": text, "dialogue_acts": {"binary": acts}, **more}


def dialogue(id, *turns, dataset="inns", split="train", **more):
    states = {}
    for each in (each for each in turns if each["speaker"] == "user"):
        for act in each["dialogue_acts"]["binary"]:
            if "value" in act:
                states = states | {
                    act["domain"]: states.get(act["domain"], {}) | {act["slot"]: act["value"]}
                }
        each["state"] = states
    return {"dataset": dataset, "data_split": split, "dialogue_id": id, "turns": turns, **more}


TALK = [
    turn("user", "A free inn?", "inform/price range/free"),
    turn("system", "None is free.", "inform/price range/free", "nooffer"),
    turn("user", "Cheap, then. Where?", "inform/price range/Cheap", "request/address"),
    turn("system", "In Weir Lane is Otter.", "inform/name/Otter", "inform/address/Weir Lane"),
    turn("user", "Book it for 2.", "inform/book people/2"),
    turn("system", "Done: AB12.", "inform/ref/AB12", "book"),
]
GOAL = "inn.find(price range=free, else cheap; address?), then inn.book(book people=2)"


def test_words_take_the_spelling_of_the_table(imported):
    corpus = imported(
        "unified", {"data/dialogues.json": [dialogue("a", *TALK)], "data/InnDB.json": INNS}
    )
    assert corpus.acts("a")[1:] == [
        "nooffer(inn.price range=free)",
        "inform(inn.price range=cheap) request(inn.address)",
        "offer(inn.name=The Otter) inform(inn.address=1 Weir Lane)",
        "inform(inn.book people=2)",
        "done(inn.book) inform(inn.ref=AB12)",
    ]
    found = corpus.dialogues["a"]
    assert (str(found.goal), found.verdict.outcome) == (GOAL, "pass")
    assert (found.turns[2].calls[0].entity, found.turns[2].calls[0].outputs) == (0, {"ref": "AB12"})


@pytest.mark.parametrize("price", ["free|cheap", "cheap"])
def test_a_goal_that_the_corpus_gives_is_kept(imported, price):
    goal = {
        "inform": {"inn": {"price range": price, "book people": "3"}},
        "request": {"inn": {"address": ""}},
    }
    source = {"dialogues.json": [dialogue("a", *TALK, goal=goal)], "inn_db.json": INNS}
    assert str(imported("unified", source).dialogues["a"].goal) == GOAL.replace("2", "3")


def test_with_no_database_the_rows_are_what_the_system_said(imported):
    corpus = imported("unified", {"dialogues.json": [dialogue("a", *TALK, split="validation")]})
    row = corpus.domain.services["inn"].table.row(0)
    assert row == {"name": "otter", "price range": "Cheap", "address": "Weir Lane"}
    assert corpus.summary.dialogues == {"val": 1}


def test_with_no_rows_at_all_the_task_is_a_transaction(imported):
    corpus = imported("unified", {"dialogues.json": [dialogue("a", TALK[2])]})
    assert corpus.summary.services == {"inn": None}
    assert str(corpus.dialogues["a"].goal) == "inn.ask(price range=cheap; address?)"


def test_each_kvret_dialogue_sees_its_own_rows(imported):
    def forecast(id, sky):
        week = {"location": "ely", "today": "sunday", "monday": f"{sky}, low of 40F, high of 50F"}
        labels = ["inform/location/Ely", "inform/date/tomorrow", "inform/weather_attribute/rain"]
        asks = turn("user", "Rain in Ely tomorrow?", *labels, service="weather")
        return dialogue(
            id, asks, turn("system", "Yes.", db_results={"weather": [week]}), dataset="kvret"
        )

    def drive(id, rows):
        asks = turn(
            "user",
            "The nearest coffee",
            "inform/distance/nearest",
            "inform/poi_type/coffee",
            service="navigate",
        )
        return dialogue(
            id, asks, turn("system", "Go.", db_results={"navigate": rows}), dataset="kvret"
        )

    cafe = {"poi": "Otter", "poi_type": "coffee or tea", "distance": "2 miles"}
    note = dialogue(
        "note", turn("user", "Dinner", "inform/event/dinner", service="schedule"), dataset="kvret"
    )
    records = [
        forecast("wet", "rain"),
        forecast("dry", "sun"),
        drive("near", [cafe]),
        drive("lost", []),
        note,
    ]
    corpus = imported("kvret", {"dialogues.json": records})
    assert {id: d.goal and (str(d.goal), d.goal.scope) for id, d in corpus.dialogues.items()} == {
        "wet": ("weather.find(location=ely; date=monday; weather_attribute?)", "wet"),
        "dry": ("weather.find(location=ely; date=monday; weather_attribute?)", "dry"),
        "near": ("navigate.find(poi_type=coffee or tea)", "near"),
        "lost": None,
        "note": ("reminder.ask(event=dinner)", "note"),
    }
    weather = corpus.domain.services["weather"]
    row = weather.table.row(1)
    assert (row[weather.scope_slot], row["weather_attribute"], row["high"]) == ("dry", "sun", "50F")
    assert corpus.summary.skipped[0].record == "near: distance=nearest"


def test_a_corpus_with_no_task_is_refused(imported, tmp_path):
    chat = dialogue("a", turn("user", "Nice day!", "inform", service=""), dataset="chat")
    with pytest.raises(InputError, match="chat has no task"):
        imported("unified", {"dialogues.json": [chat]})
    assert not (tmp_path / "imported").exists()


def test_a_service_cannot_name_a_file_outside_the_folder(imported):
    odd = dialogue("a", turn("system", "Otter", "inform/name/Otter", service="../inn"))
    with pytest.raises(InputError, match="cannot name a service"):
        imported("unified", {"dialogues.json": [odd]})
