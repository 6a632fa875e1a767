import re
import shutil
from pathlib import Path

import pytest

import duologue
from duologue import InputError, read_dialogues
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import BUILTIN
from duologue.language.writing.checking import ValueCheck


def test_what_is_generated_passes_and_its_labels_match_its_text(trips):
    assert duologue.judge(trips, "trips").success == 1
    check, spans = ValueCheck(duologue.load_domain("trips")), 0
    for dialogue in read_dialogues(trips):
        for utterance in (x for turn in dialogue.turns for x in (turn.user, turn.system)):
            for act in (act for act in utterance.acts if act.span):
                words = utterance.text[slice(*act.span)]
                assert check.find_spans(words, [act])[0].span == (0, len(words))
                spans += 1
        for task in dialogue.goal.tasks:
            state = dialogue.turns[-1].state.get(task.service, {})
            assert all(state.get(slot, value) == value for slot, value in task.values.items())
            assert {*task.values} <= {*state} or task.task != "book"
    assert spans > 1000


def test_a_seed_repeats_and_a_longer_run_extends_a_shorter(trips):
    duologue.generate("trips", "more.jsonl", 70)
    assert Path("more.jsonl").read_bytes().startswith(trips.read_bytes())


def test_splits_share_no_goal_and_nothing_is_said_twice():
    result = duologue.generate("cafes", "data", 600, split=[60, 20, 20])
    assert result.splits == pytest.approx({"train": 360, "val": 120, "test": 120}, abs=60)
    splits = [list(read_dialogues(f"data/{name}.jsonl.gz")) for name in result.splits]
    goals = [
        {
            str([(x.task, sorted(x.values.items()), x.requests) for x in each.goal.tasks])
            for each in split
        }
        for split in splits
    ]
    assert sum(map(len, goals)) == len(set.union(*goals))
    assert (
        len({tuple(x.user.text for x in each.turns) for split in splits for each in split}) == 600
    )


def test_coverage_is_steered():
    cover = {"nooffer": 0.6, "reqalts": 0.7}
    result = duologue.generate("trips", "a.jsonl", 80, services=["Hotel"], cover=cover)
    assert result.coverage["nooffer"] >= 0.58 and result.coverage["reqalts"] >= 0.68
    assert {x.service for each in read_dialogues("a.jsonl") for x in each.goal.tasks} == {"hotel"}
    assert (
        duologue.generate("trips", "b.jsonl", 9, flows=["hotel.book"]).coverage["hotel.book"] == 1
    )


def test_failures_are_kept_only_when_asked_for():
    with pytest.raises(InputError, match=r"dropped as failures; .* --keep-failures"):
        duologue.generate("cafes", "a.jsonl", 5, system="refuser")
    assert not Path("a.jsonl").exists()
    duologue.generate("cafes", "a.jsonl", 5, system="refuser", keep_failures=True)
    assert duologue.judge("a.jsonl", "cafes").failures == {"false_refusal": 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "rassa"}, "did you mean 'rasa'"),
        ({"split": [1, 2, 3, 4]}, "such as 80,10,10"),
        ({"cover": {"reqalts": 3}}, "from 0 to 1"),
        ({"cover": {"requalts": 0.1}}, "did you mean 'reqalts'"),
        ({"flows": ["cafe.rent"]}, "--flow"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        duologue.generate("cafes", "a.jsonl", 5, **options)


def test_diversity_counts_by_acts_without_values():
    def talk(id, area, last):
        asking = Utterance([duologue.Act("inform", "cafe", "area", area)], text=f"in {area}")
        turns = [Turn(asking, Utterance([duologue.Act("reqmore")], text="more"))]
        turns += [Turn(Utterance([duologue.Act(last)], text=last), Utterance())]
        return Dialogue(format=FORMAT, id=id, turns=turns)

    write_dialogues(
        "a.jsonl", [talk("1", "x", "bye"), talk("2", "y", "bye"), talk("3", "y", "thank")]
    )
    [variety] = duologue.diversity("a.jsonl").sources
    assert (variety.transitions.count, variety.transitions.share) == (3, 0.5)
    assert (variety.tokens.count, variety.subdialogues_3.count, variety.outlines.count) == (6, 2, 2)


def test_the_m2m_recipe_runs():
    rows = {
        (x.name, x.metric): x.ours for x in duologue.reproduce("m2m", quick=True, threads=1).rows
    }
    assert 0 < rows["generated from Sim-M's schema", "distinct_transitions"] <= 1
    assert rows["trained on generated text", "slot_f1"] > 0.5


def test_the_m2m_recipe_does_not_count_sim_r_as_sim_m(tmp_path):
    both = shutil.copytree(BUILTIN / "trips", tmp_path / "both")  # it has restaurants
    spec = (both / "domain.yaml").read_text()
    (both / "domain.yaml").write_text(re.sub(r"(?m)^name:.*", "", spec) + "\nname: m2m\n")
    with pytest.raises(InputError, match="holds Sim-R"):
        duologue.reproduce("m2m", domains=both, quick=True, threads=1)
