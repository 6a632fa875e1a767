import pytest

from duologue.errors import InputError

OTTER = {"inn_name": "Otter", "city": "Ely", "phone": "555", "pets": "True"}
HERON = {"inn_name": "Heron", "city": "Ely", "phone": "777", "pets": "False"}
BADGER = {"inn_name": "Badger", "city": "Rye", "phone": "999", "pets": "False"}


def intent(name, transactional, required, results):
    return {
        "name": name,
        "is_transactional": transactional,
        "required_slots": required,
        "optional_slots": {},
        "result_slots": results,
    }


def service(name, slots, *intents):
    return {"service_name": name, "slots": [{"name": s} for s in slots], "intents": intents}


INNS = service(
    "Inns_1",
    [*OTTER, "date"],
    intent("Book", True, ["inn_name", "city", "date"], [*OTTER, "date"]),
    intent("Find", False, ["city"], [*OTTER]),
)
CABS = service("Cabs_1", ["to", "fare"], intent("Ride", True, ["to"], ["to", "fare"]))


def says(*labels, call=None, results=(), service="Inns_1"):
    """Labels are written `ACT slot=value|value`, and `words>value` where the two differ."""
    actions = []
    for label in labels:
        act, _, rest = label.partition(" ")
        slot, _, written = rest.partition("=")
        pairs = [value.split(">") for value in written.split("|") if value]
        words, values = [p[0] for p in pairs], [p[-1] for p in pairs]
        actions.append({"act": act, "slot": slot, "values": words, "canonical_values": values})
    frame = {"service": service, "actions": actions}
    if call:
        method, parameters = call
        frame["service_call"] = {"method": method, "parameters": parameters}
        frame["service_results"] = results
    return frame


def dialogue(id, *frames):
    turns, state = [], {}
    for number, frame in enumerate(frames):
        if number % 2 == 0:
            state = state | {
                a["slot"]: a["values"] for a in frame["actions"] if a["act"] == "INFORM"
            }
            frame = frame | {"state": {"slot_values": state}}
        text = " ".join(words for action in frame["actions"] for words in action["values"])
        speaker = "SYSTEM" if number % 2 else "USER"
        turns.append({"speaker": speaker, "utterance": text, "frames": [frame]})
    return {"dialogue_id": id, "turns": turns}


def book(inn, date):
    return "Book", {"inn_name": inn["inn_name"], "city": inn["city"], "date": date}


ASK = says("INFORM city=Ely", "INFORM_INTENT intent=Find")
FOUND = {"call": ("Find", {"city": "Ely"}), "results": [OTTER, HERON]}
BROWSER = dialogue(
    "browser",
    ASK,
    says("OFFER inn_name=Otter", "INFORM_COUNT count=2", **FOUND),
    says("REQUEST pets"),
    says("INFORM pets=True"),
    says("REQUEST_ALTS"),
    says("OFFER inn_name=Heron"),
    says("SELECT"),
    says("OFFER_INTENT intent=Book"),
    says("AFFIRM_INTENT", "INFORM date=today>2030-06-01"),
    says("NOTIFY_FAILURE", call=book(HERON, "2030-06-01")),
    says("INFORM date=tomorrow>2030-06-02", "REQUEST phone"),
    says("INFORM phone=777", "NOTIFY_SUCCESS", call=book(HERON, "2030-06-02"), results=[HERON]),
)
DIRECT = dialogue(
    "direct",
    says("INFORM_INTENT intent=Book", "INFORM inn_name=Badger", "INFORM date=2030-06-03"),
    says("NOTIFY_SUCCESS", call=book(BADGER, "2030-06-03"), results=[BADGER]),
)
RIDER = dialogue(
    "rider",
    says("INFORM_INTENT intent=Ride", "INFORM to=Rye", "REQUEST fare", service="Cabs_1"),
    says(
        "NOTIFY_SUCCESS",
        "INFORM fare=9",
        call=("Ride", {"to": "Rye"}),
        results=[{"to": "Rye", "fare": "9"}],
        service="Cabs_1",
    ),
)


def files(*more):
    return {
        "train/schema.json": [INNS],
        "train/dialogues_001.json": [BROWSER, DIRECT, *more],
        "dev/schema.json": [INNS, CABS],
        "dev/dialogues_001.json": [RIDER],
    }


def test_frames_become_acts_about_rows(imported):
    corpus = imported("sgd", files())
    assert [line.replace("Inns_1.", "") for line in corpus.acts("train-browser")] == [
        "want(Find) inform(city=Ely)",
        "offer(inn_name=Otter) count(Inns_1=2)",
        "request(pets)",
        "inform(pets=yes)",
        "reqalts(Inns_1)",
        "offer(inn_name=Heron)",
        "affirm(Inns_1)",
        "propose(Book)",
        "affirm(Book) inform(date=2030-06-01)",
        "failed(Book)",
        "inform(date=2030-06-02) request(phone)",
        "done(Book) inform(phone=777)",
    ]
    turns = corpus.dialogues["train-browser"].turns
    assert [(call.entity, call.ok) for turn in turns for call in turn.calls] == [
        (1, False),
        (1, True),
    ]
    assert turns[-1].state == {"Inns_1": {"city": "Ely", "date": "2030-06-02"}}
    assert turns[-1].user.acts[0].span == (0, len("tomorrow"))


def test_a_goal_is_what_the_user_ended_up_wanting(imported):
    dialogues = imported("sgd", files()).dialogues.values()
    assert [str(dialogue.goal) for dialogue in dialogues] == [
        "Inns_1.Find(city=Ely; phone?), then Inns_1.Book(date=2030-06-01, else 2030-06-02)",
        "Inns_1.Find(inn_name=Badger), then Inns_1.Book(date=2030-06-03)",
        "Cabs_1.Ride(to=Rye; fare?)",
    ]
    assert {dialogue.verdict.outcome for dialogue in dialogues} == {"pass"}


def test_tables_come_from_results_and_statistics_from_goals(imported):
    inns = imported("sgd", files()).domain.services["Inns_1"]
    assert [inns.table.row(n)["inn_name"] for n in range(3)] == ["Otter", "Heron", "Badger"]
    assert (inns.slots["pets"].kind, inns.slots["date"].kind) == ("yesno", "date")
    assert (inns.tasks["Find"].by_name, inns.tasks["Book"].fails) == (0.5, {"date": 0.5})


def test_services_that_train_lacks_can_be_found(imported):
    corpus = imported("sgd", files())
    assert corpus.summary.split_services == {"train": ["Inns_1"], "val": ["Cabs_1"]}
    assert "in val but not in train: Cabs_1" in (corpus.folder / "domain.yaml").read_text()


def test_a_user_may_pick_from_a_list(imported):
    offers = says("OFFER inn_name=Otter|Heron", **FOUND)
    picker = dialogue(
        "picker",
        ASK,
        offers,
        says("SELECT inn_name=Otter", "REQUEST phone"),
        says("INFORM phone=555"),
    )
    found = imported("sgd", files(picker)).dialogues["train-picker"]
    assert (str(found.goal), found.verdict.outcome) == ("Inns_1.Find(city=Ely; phone?)", "pass")


def test_what_no_goal_can_say_is_kept_without_one_and_what_is_broken_is_named(imported):
    frames = [turn["frames"][0] for turn in DIRECT["turns"]]
    stray = dialogue("stray", says("INFORM_INTENT intent=Dance"))
    corpus = imported("sgd", files(dialogue("twice", *frames, *frames), stray, {"turns": 3}))
    assert corpus.dialogues["train-twice"].goal is None
    assert [(skip.record.split()[0], skip.reason) for skip in corpus.summary.skipped] == [
        ("stray", "malformed dialogues"),
        ("record", "malformed dialogues"),
        ("train-twice", "goals of dialogues that make one transaction twice"),
    ]


def test_the_test_split_gives_no_statistics(imported):
    held_out = {"test/schema.json": [INNS, CABS], "test/dialogues_001.json": [DIRECT] * 5 + [RIDER]}
    source = {name: x for name, x in files().items() if name.startswith("train")} | held_out
    domain = imported("sgd", source).domain
    assert domain.services["Inns_1"].tasks["Find"].by_name == 0.5
    assert set(domain.services["Inns_1"].slots["date"].values.values()) == {1}
    assert sorted(domain.flows.values()) == [1, 2]  # a task that only it holds gets the least


def test_a_split_needs_its_schema(imported):
    with pytest.raises(InputError, match=r"holds no train/schema.json"):
        imported("sgd", {"train/dialogues_001.json": [DIRECT]})
