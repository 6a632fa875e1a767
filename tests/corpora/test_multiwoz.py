import gzip
import json
import shutil

import pytest

from duologue.corpora import import_corpus
from duologue.domain.dialogues import Call
from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.errors import InputError


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def dialogues(folder, split):
    return {d.id: d for d in read_dialogues(folder / "dialogues" / f"{split}.jsonl.gz")}


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def edit_json(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def spoken(utterance):
    return " ".join(map(str, utterance.acts))


def test_tables_keep_their_order_and_their_unknowns(tiny, out):
    import_corpus("multiwoz", tiny, out)
    services = load_domain(out).services
    assert services["restaurant"].table.row(1)["phone"] == "unknown"
    assert [services["attraction"].table.row(row)["fee"] for row in (0, 1)] == ["unknown", "free"]
    assert services["train"].table.row(0)["arrive"] == "24:07"
    assert services["hospital"].table.row(0)["postcode"] == "cb20qq"
    assert list(services["taxi"].slots["car"].values) == ["red kia", "red vw"]


def test_goals_follow_the_order_of_the_instructions(tiny, out):
    import_corpus("multiwoz", tiny, out)
    assert str(dialogues(out, "val")["STAY"].goal) == (
        "hotel.find(area=west, else centre), "
        "then hotel.book(people=2; day=friday; nights=3, else 1; reference?), "
        "then train.find(departure=ely; destination=cambridge; day=friday; leave=21:00), "
        "then train.book(people=2; reference?)"
    )
    _, _, attraction, taxi = dialogues(out, "train")["OUTING"].goal.tasks
    assert str(attraction) == "attraction.find(name=lido; phone?)"
    assert taxi.links == {"departure": "attraction.name", "destination": "restaurant.name"}


def test_statistics_leave_out_the_test_split(tiny, out):
    summary = import_corpus("multiwoz", tiny, out)
    assert summary.goals == {"train": 3, "val": 1}
    assert summary.dialogues == {"train": 3, "val": 1, "test": 1}
    domain = load_domain(out)
    assert "police" not in {task.service for flow in domain.flows for task in flow}
    assert domain.services["hotel"].tasks["book"].fails == {"nights": 1.0}
    assert domain.services["train"].tasks["find"].answers["fare"] == 0.5


def test_labels_become_acts_and_bookings_become_calls(tiny, out):
    import_corpus("multiwoz", tiny, out)
    refused, booked, train = dialogues(out, "val")["STAY"].turns
    assert (
        spoken(refused.user) == "inform(hotel.area=centre) want(hotel.book) inform(hotel.nights=3)"
    )
    assert spoken(refused.system) == (
        "offer(hotel.name=heron house) inform(hotel.parking=yes) failed(hotel.book)"
    )
    stay = {"people": "2", "day": "friday", "nights": "3"}
    assert refused.state == {"hotel": {"area": "centre"} | stay}
    assert refused.calls == [Call("hotel", "book", stay, 1, ok=False)]
    assert spoken(booked.system) == "done(hotel.book) inform(hotel.reference=AB12CD34) reqmore()"
    assert booked.calls == [
        Call("hotel", "book", stay | {"nights": "1"}, 1, outputs={"reference": "AB12CD34"})
    ]
    assert spoken(train.user) == "want(train.find) want(train.book) inform(train.people=2)"
    assert spoken(train.system) == (
        "offer(train row 1) inform(train.id=TR0001) inform(train.arrive=24:07) "
        "inform(train.fare=4.40 pounds) done(train.book)"
    )


def test_wrong_spans_are_mended_or_dropped(tiny, out):
    import_corpus("multiwoz", tiny, out)
    turn = dialogues(out, "val")["STAY"].turns[0]
    assert [
        side.text[slice(*act.span)]
        for side in (turn.user, turn.system)
        for act in side.acts
        if act.span
    ] == ["center", "Herron House"]


@pytest.mark.parametrize("packing", ["zip", "gztar", "gz"])
def test_packing_changes_nothing(tiny, tmp_path, out, packing):
    import_corpus("multiwoz", tiny, out)
    if packing == "gz":
        for file in list(tiny.iterdir()):
            file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
            file.unlink()
    else:
        tiny = shutil.make_archive(tmp_path / "packed", packing, tmp_path, tiny.name)
    import_corpus("multiwoz", tiny, tmp_path / "again")
    assert contents(tmp_path / "again") == contents(out)


def test_a_corpus_without_acts_still_gives_a_domain(tiny, out):
    (tiny / "data.json").write_text((tiny / "data.json").read_text().replace("dialog_act", "other"))
    summary = import_corpus("multiwoz", tiny, out)
    assert (summary.goals, summary.dialogues) == ({"train": 3, "val": 1}, {})
    assert "splits without acts" in str(summary)
    assert len(load_domain(out).flows) == 4


def test_a_single_goal_is_enough(tiny, out):
    edit_json(
        tiny / "data.json", lambda d: [d.pop(f"{n}.json") for n in ("STAY", "OUTING", "COMMUTE")]
    )
    import_corpus("multiwoz", tiny, out)
    assert len(load_domain(out).flows) == 1


def test_what_is_skipped_is_named(tiny, out):
    edit_json(tiny / "data.json", lambda data: data["COMMUTE.json"].pop("log"))
    summary = import_corpus("multiwoz", tiny, out)
    assert summary.dialogues["train"] == 2
    assert "data.json: COMMUTE (Object missing required field `log`)" in str(summary)
    assert "data.json: STAY turn 0: hotel-inform(Open)" in str(summary)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("hotel_db.json", None, "holds no hotel_db.json"),
        ("data.json", None, "holds no data.json or"),
        ("testListFile.txt", None, "the test split cannot be told"),
        ("hotel_db.json", "[{", r"hotel_db.json: .*truncated"),
        ("hotel_db.json", '[{"name": "a"}, {}]', "hotel_db.json: record 1 has no name"),
        ("hotel_db.json", '[{"name": "a"}, 7]', r"hotel_db.json: .*\$\[1\]"),
        ("hotel_db.json", "[]", "hotel_db.json has no records"),
        ("taxi_db.json", "{}", "taxi_db.json has no list"),
        ("data.json", "{}", "no goals outside the test split"),
        ("val.json.zip", "not a zip", "cannot unpack .*val.json.zip"),
        ("val.json.tar.bz2", "not a tar", "cannot unpack .*val.json.tar.bz2"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tiny, tmp_path, out, name, content, message):
    if content is None:
        (tiny / name).unlink()
    else:
        (tiny / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_corpus("multiwoz", tiny, out)
    assert list(tmp_path.iterdir()) == [tiny]


def test_bad_arguments(tiny, out):
    with pytest.raises(InputError, match="did you mean 'multiwoz'"):
        import_corpus("multiwos", tiny, out)
    with pytest.raises(InputError, match="does not exist"):
        import_corpus("multiwoz", tiny / "absent", out)
    import_corpus("multiwoz", tiny, out)
    with pytest.raises(InputError, match="--force"):
        import_corpus("multiwoz", tiny, out)
    import_corpus("multiwoz", tiny, out, force=True)


def test_real_rows_are_numbered_as_the_peer_numbers_them(multiwoz, shared):
    services = load_domain(multiwoz).services
    with gzip.open(shared("peer/db_entities.jsonl.gz")) as lines:
        entities = [json.loads(line) for line in lines]
    assert sum(len(s.table) for s in services.values() if s.table) == len(entities) == 3117
    for entity in entities:
        row, fields = services[entity["domain"]].table.row(entity["id"]), entity["fields"]
        assert {fields.get(key) for key in ("name", "trainID", "department")} & {*row.values()}


@pytest.mark.parametrize(("split", "count"), [("val", 999), ("test", 1000)])
def test_real_dialogues_use_only_what_the_domain_has(multiwoz, split, count):
    services = load_domain(multiwoz).services
    found = dialogues(multiwoz, split).values()
    assert len(found) == count
    for dialogue in found:
        for task in dialogue.goal.tasks:
            service = services[task.service]
            spec = service.tasks[task.task]
            assert {*task.values, *task.links} <= {*spec.inputs, service.name_slot}
            assert set(task.requests) <= set(spec.answers)
        for turn in dialogue.turns:
            for call in turn.calls:
                spec = services[call.service].tasks[call.task]
                assert set(call.values) <= set(spec.inputs)
                assert set(call.outputs) <= set(spec.answers)
            for side in (turn.user, turn.system):
                for act in side.acts:
                    assert not act.slot or act.slot in services[act.service].slots
                    assert not act.task or act.task in services[act.service].tasks
                    assert not act.span or 0 <= act.span[0] < act.span[1] <= len(side.text)
