import gzip
import json

import pytest

import duologue
from duologue import Goal, GoalTask, InputError

FIND = {"service": "cafe", "task": "find", "values": {"wifi": True}, "requests": ["phone"]}
GOAL = Goal((GoalTask("cafe", "find", {"wifi": "yes"}, ("phone",)),))
TYPED = "{service: cafe, task: find, values: {wifi: yes}, requests: [phone]}"
LINE = json.dumps({"tasks": [FIND]})
FORMS = {
    "list.yaml": f"- tasks: [{TYPED}]",
    "one.yml": f"tasks: [{TYPED}]",
    "under a key.yaml": f"goals:\n  - tasks:\n      - {TYPED}",
    "just the task.yaml": f"- {TYPED}",
    "no lists.yaml": f"tasks: {TYPED.replace('[phone]', 'phone')}",
    "CASE.YAML": f"Tasks: [{TYPED.upper()}]",
    "empty keys.yaml": f"tasks: [{TYPED[:-1]}, first: , links: }}]",
    "list.json": f"[{LINE}]",
    "windows.json": LINE.encode("utf-16"),
    "lines.jsonl": f"\ufeff{LINE}\r\n\r\n",
    "lines.jsonl.gz": gzip.compress(LINE.encode()),
}


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_goal(town, play, tmp_path, name):
    [dialogue] = play(town, goals=write(tmp_path / name, FORMS[name]))
    assert (dialogue.goal, dialogue.verdict.outcome) == (GOAL, "pass")


def test_requests_may_be_typed_with_commas(town, play, tmp_path):
    file = write(tmp_path / "g.yaml", "service: cafe\ntask: find\nrequests: area, phone")
    assert play(town, goals=file)[0].goal.tasks[0].requests == ("area", "phone")


def test_the_goals_of_a_saved_run_give_the_same_dialogues(town, tmp_path):
    duologue.simulate(town, n=200, noise=0.2, save=tmp_path / "first.jsonl")
    duologue.simulate(town, goals=tmp_path / "first.jsonl", noise=0.2, save=tmp_path / "second")
    assert (tmp_path / "first.jsonl").read_text() == (tmp_path / "second").read_text()


def test_goals_repeat_in_order(town, play):
    other = Goal((GoalTask("taxi", "order", {"to": "the airport"}),))
    dialogues = play(town, n=5, goals=[GOAL, other])
    assert [each.goal for each in dialogues] == [GOAL, other, GOAL, other, GOAL]
    assert {each.verdict.outcome for each in dialogues} == {"pass"}


def test_a_corpus_goal_that_cannot_be_met_is_left_out_and_counted(town, tmp_path, caplog):
    tasks = FIND, FIND | {"values": {"area": "moon"}}
    lines = [json.dumps({"turns": [], "goal": {"tasks": [task]}}) for task in tasks]
    result = duologue.simulate(town, goals=write(tmp_path / "g.jsonl", "\n".join(lines)))
    assert result.dialogues == 1
    assert "Left out 1 of 2 goals" in caplog.text and "g.jsonl:2" in caplog.text


BOOK = f"{TYPED}, {{service: cafe, task: book"


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("", "holds 1 to 8 tasks"),
        ("{service: cafe}", "has no `task`"),
        ("{service: cafe, task: find, request: [phone]}", "did you mean 'requests'"),
        ("{service: caffe, task: find}", "did you mean 'cafe'"),
        ("{service: cafe, task: find, values: {aera: north}}", "did you mean 'area'"),
        ("{service: cafe, task: find, values: {area: [north, south]}}", "give each slot one value"),
        ("{service: cafe, task: find, values: {area: moon}}", "no row satisfies"),
        ("{service: cafe, task: find, values: {area: nrth}}", "did you mean 'north'"),
        ("{service: cafe, task: find, values: {area: '?'}}", "'area' is empty or unknown"),
        ("{service: cafe, task: find, values: {area: }}", "'area' is empty or unknown"),
        ("{service: cafe, task: find, values: {people: 2}}", "cannot take 'people'"),
        ("{service: cafe, task: find, requests: reference}", "cannot answer 'reference'"),
        (f"{TYPED}, {TYPED}", "each task once"),
        ("{service: cafe, task: book}", "a search of cafe must precede it"),
        (f"{BOOK}, values: {{people: 2}}}}", "needs a value for time"),
        (f"{BOOK}, values: {{people: 2, time: soon}}}}", "'soon' is not a time"),
        ("{service: taxi, task: order, links: {to: cafe.name}}", "column of an earlier search"),
        ("{service: taxi, task: order, links: {to: cafe}}", "column of an earlier search"),
        (f"{TYPED}, {{service: taxi, task: order, links: {{to: cafe.area}}}}", "add it to"),
        ("{service: parcel, task: find}", "needs a `scope`"),
    ],
)
def test_a_faulty_goal_is_explained_at_its_line(town, tmp_path, tasks, message):
    file = write(tmp_path / "g.yaml", f"- tasks: [{TYPED}]\n- tasks: [{tasks}]\n")
    with pytest.raises(InputError, match=rf"g\.yaml:2: .*{message}"):
        duologue.simulate(town, goals=file)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.yaml", "", "list of goals is empty"),
        ("g.yaml", "- a cafe with wifi", "g.yaml:1: .*a goal has `tasks`"),
        ("g.json", "[{", "g.json: .*goals go in"),
        ("g.csv", "service,task", "g.csv:1: .*goals go in"),
        ("g.jsonl", f"{LINE}\n[[]]", "g.jsonl:2: .*a goal has `tasks`"),
        ("g.jsonl.gz", LINE, "cannot read"),
    ],
)
def test_a_faulty_file_is_explained(town, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        duologue.simulate(town, goals=write(tmp_path / name, content))
