import gzip
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import duologue
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Call, Dialogue, Turn, Utterance
from duologue.domain.goal_files import read_goals
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.index import DialogueIndex
from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.given import prepare_goals

TEXTS = st.text(max_size=4)
NAMES = st.text(min_size=1, max_size=4)
VALUES = st.dictionaries(TEXTS, TEXTS, max_size=2)
ACTS = st.builds(
    Act,
    st.sampled_from(Intent),
    *[TEXTS] * 4,
    st.none() | st.integers(0, 9),
    st.floats(0, 1),
    st.none() | st.just((0, 1)),
)
UTTERANCES = st.builds(Utterance, st.lists(ACTS, max_size=2), st.sampled_from([None, []]), TEXTS)
CALLS = st.lists(st.builds(Call, TEXTS, TEXTS, VALUES, ok=st.booleans()), max_size=1)
GOALS = st.builds(Goal, st.tuples(st.builds(GoalTask, NAMES, NAMES, VALUES, st.tuples(TEXTS))))
TURNS = st.lists(st.builds(Turn, UTTERANCES, UTTERANCES, CALLS), max_size=2)
DIALOGUES = st.builds(Dialogue, format=st.just(1), id=TEXTS, goal=GOALS, turns=TURNS)


@pytest.fixture(scope="module")
def trips():
    return duologue.load_domain("trips")


@pytest.fixture(scope="module")
def saved(trips, tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "dialogues.jsonl"
    duologue.simulate(trips, n=8, noise=0.1, save=file, threads=1)
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(DIALOGUES, max_size=2), st.sampled_from(["a.jsonl", "a.jsonl.gz"]))
def test_dialogues_and_their_goals_read_back(tmp_path_factory, dialogues, name):
    write_dialogues(file := tmp_path_factory.getbasetemp() / name, dialogues)
    assert list(read_dialogues(file)) == dialogues
    assert [each.goal for each in read_goals(file)] == [each.goal for each in dialogues]
    index = DialogueIndex(file).advance()
    assert [each for _, each in index.take(range(len(index)))] == dialogues


def test_every_act_of_a_dialogue_keeps_its_meaning_as_integers(trips, saved):
    codec = Codec(Catalog(trips))
    turns = [turn for each in msgspec.convert(saved, list[Dialogue]) for turn in each.turns]
    for act in (act for turn in turns for act in (*turn.user.acts, *turn.system.acts)):
        assert codec.decode_act(*codec.encode_act(act)) == act


def test_a_damaged_dialogue(fuzz, trips, saved):
    @fuzz(60)
    def judge(damage):
        file = damage.write("a.jsonl", damage.document(damage.random.choice(saved)))
        assert duologue.judge(file, trips).dialogues == 1


def test_a_damaged_dialogue_file(fuzz, saved):
    lines = "\n".join(map(json.dumps, saved[:2])).encode()

    @fuzz(40)
    def read(damage):
        either = [("a.jsonl", lines), ("a.jsonl.gz", gzip.compress(lines, mtime=0))]
        name, content = damage.random.choice(either)
        index = DialogueIndex(file := damage.write(name, damage.bytes(content))).advance()
        assert index.done
        list(read_dialogues(file))


def test_damaged_goals(fuzz, trips, saved):
    codec = Codec(Catalog(trips))

    @fuzz(60)
    def prepare(damage):
        goal = damage.random.choice(saved)["goal"]
        either = [damage.document(goal), damage.bytes(json.dumps(goal))]
        name = damage.random.choice(["goals.yaml", "goals.json", "goals.jsonl"])
        prepare_goals(codec, read_goals(damage.write(name, damage.random.choice(either))))
