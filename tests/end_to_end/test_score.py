import gzip
import json
import shutil

import pytest

from duologue import Goal, GoalTask, InputError, score
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import BUILTIN

WISH, DETAILS = {"price": "cheap", "area": "uplands"}, {"people": "2"}
SPOKEN = [
    "Which part of town would you like?",
    "The Brass Bean is in the uplands, on 01632 960450.",
    "It is booked, and that is all done.",
]
GOOD = ["which part ?", "[cafe_name] is on [cafe_phone] .", "your code is [cafe_reference]"]


@pytest.fixture(scope="module")
def domain(tmp_path_factory):
    folder = shutil.copytree(BUILTIN / "cafes", tmp_path_factory.mktemp("scored") / "cafes")
    states = [{"price": "cheap"}, WISH, WISH | DETAILS]
    turns = [
        Turn(Utterance(text="..."), Utterance(text=text), state={"cafe": state})
        for text, state in zip(SPOKEN, states, strict=True)
    ]
    turns[2].calls = [Call("cafe", "book", DETAILS, 1)]
    find, book = ("find", WISH, ("phone",)), ("book", DETAILS, ("reference",))
    goal = Goal((GoalTask("cafe", *find), GoalTask("cafe", *book)))
    dialogues = [Dialogue(format=FORMAT, id=id, goal=goal, turns=turns) for id in ("A", "B")]
    write_dialogues(folder / "dialogues/test.jsonl", dialogues)
    return folder


@pytest.mark.parametrize(
    ("replies", "marks"),
    [
        (GOOD, (1, 1)),
        (["", "[name] [value_phone]", "[reference]"], (1, 1)),
        (["", "[cafe_name]", GOOD[2]], (1, 0)),
        (["", "[cafe_name] [cafe_phone] [cafe_reference]", ""], (1, 0)),  # before the booking
        (["[cafe_name]", "[cafe_phone]", GOOD[2]], (0, 0)),  # before the area was known
        (["", "", ""], (0, 0)),
        ([{"response": each, "state": {"cafe": {"area": "centre"}}} for each in GOOD], (0, 0)),
        (
            [
                {"response": each, "state": {"Cafe ": {"AREA": "Uplands", "price": "cheap"}}}
                for each in GOOD
            ],
            (1, 1),
        ),
        ([{"response": each, "active_domains": ["CAFE"]} for each in GOOD], (1, 1)),
        ([{"response": each, "active_domains": []} for each in GOOD], (0, 0)),
    ],
)
def test_inform_and_success(domain, replies, marks):
    result = score({"a": replies}, domain)
    assert (result.inform, result.success) == marks
    assert "1 of the split's dialogues have no predictions" in result.notes


def test_replies_with_real_values_are_compared_with_the_text(domain):
    same = score({"A": SPOKEN}, domain)
    assert (same.bleu, same.entity_f1, same.inform) == (1, 1, 1)
    other = score({"A": [SPOKEN[0], "The Brass Mug is in the uplands.", SPOKEN[2]]}, domain)
    assert other.entity_f1 == pytest.approx(2 / 5) and 0.3 < other.bleu < 0.9


def test_placeholders_are_filled_for_entity_f1(domain):
    assert score({"A": GOOD}, domain).entity_f1 == pytest.approx(4 / 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gz"])
def test_a_file_may_be_saved_in_any_usual_way(domain, tmp_path, encoding):
    text, file = json.dumps({"A.json": GOOD, "b": GOOD}), tmp_path / f"replies.{encoding}"
    file.write_bytes(gzip.compress(text.encode()) if encoding == "gz" else text.encode(encoding))
    assert score(file, domain, save=tmp_path / "saved.json").success == 1
    assert score(tmp_path / "saved.json", domain).dialogues == 2
    with pytest.raises(InputError, match="--force"):
        score(file, domain, save=tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "must be JSON like"),
        ("[]", "holds no predictions"),
        ('{"A": [{"text": "hi"}]}', "dialogue A: .*`response`"),
        ('{"A": ["hi"]}', "has 1 replies, and the corpus's has 3"),
        ('{"Z": []}', "no dialogue 'Z'"),
        (json.dumps({"A": GOOD, "a": GOOD}), "twice"),
    ],
)
def test_a_bad_file_is_named(domain, tmp_path, content, message):
    (file := tmp_path / "replies.json").write_text(content)
    with pytest.raises(InputError, match=f"replies.json.*{message}"):
        score(file, domain)


def test_bad_arguments(domain):
    with pytest.raises(InputError, match="no val dialogues"):
        score({"A": GOOD}, domain, split="val")
    with pytest.raises(InputError, match="no corpus rules 'multiwoz'"):
        score({"A": GOOD}, domain, rules="multiwoz")


@pytest.mark.parametrize(
    ("model", "published"), [("lava", (0.959, 0.935, 0.108)), ("damd", (0.579, 0.476, 0.164))]
)
def test_published_predictions_get_their_published_scores(multiwoz, shared, model, published):
    result = score(shared(f"corpora/multiwoz_eval/predictions/{model}.json.gz"), multiwoz)
    assert (result.inform, result.success, result.bleu) == pytest.approx(published, abs=0.005)
