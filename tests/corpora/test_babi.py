import pytest

import duologue
from duologue.corpora import import_corpus
from duologue.domain.replies import CANDIDATES, KNOWLEDGE, listed
from duologue.domain.splits import worded
from duologue.errors import InputError

TALK = (
    "1 inn R_phone inn_phone\n2 hi\thello\n3 <SILENCE>\tapi_call north\n4 no result\n"
    "5 its phone\there it is inn_phone\n\n1 bye\tgoodbye\n\n"
)


def imported(folder, files):
    (folder / "in").mkdir()
    for name, content in files.items():
        (folder / "in" / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    return import_corpus("babi", folder / "in", folder / "out"), folder / "out"


@pytest.mark.parametrize(
    "content",
    [
        TALK,
        TALK.replace("\n\n", "\n"),
        TALK.replace("\n", "\n\n"),
        TALK.replace("\n", " \r\n").encode("utf-8-sig"),
        TALK.encode("utf-16"),
        TALK.replace("2 hi", "2\xa0hi").replace("its ", "its\xa0"),
        TALK.replace("R_phone ", "R_phone\t").replace("<SILENCE>", "<silence>"),
        "My dialogues\n" + TALK,
    ],
)
def test_turns_and_facts_are_read_however_the_file_was_saved(tmp_path, content):
    _, out = imported(tmp_path, {"talk.txt": content})
    first, second = worded(duologue.load_domain(out), "train")
    assert [(turn.user.text, turn.system.text) for turn in first.turns + second.turns] == [
        ("hi", "hello"),
        ("", "api_call north"),
        ("its phone", "here it is inn_phone"),
        ("bye", "goodbye"),
    ]
    assert first.meta["facts"] == [["inn R_phone inn_phone"], [], ["no result"], []]


def test_each_task_is_a_domain_with_its_own_lists_or_the_common_ones(tmp_path):
    files = {
        "b-task5-full-trn.txt": TALK,
        "b-task5-full-tst-OOV.txt": TALK,
        "b-task6-dev.txt": TALK,
        "b-task6-candidates.txt": "1 Sorry\n",
        "b-candidates.txt": "1 hello\n1 goodbye\n",
        "b-kb-all.txt": "1 inn R_area\tnorth\n",
        "README.txt": "About the tasks",
    }
    summary, out = imported(tmp_path, files)
    assert summary.dialogues == {"task5/train": 2, "task5/test-oov": 2, "task6/val": 2}
    whole, sixth = duologue.load_domain(out), duologue.load_domain(out / "task6")
    assert (whole.name, len(worded(whole, "test-oov"))) == ("babi", 2)
    assert listed(whole, CANDIDATES) == ["hello", "goodbye"]
    assert (listed(sixth, CANDIDATES), listed(sixth, KNOWLEDGE)) == (
        ["Sorry"],
        ["inn R_area north"],
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"a.txt": TALK.replace("\t", "   ")}, "a tab"), ({"a.csv": "", "b.csv": ""}, "holds no")],
)
def test_a_file_with_no_turns_is_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, files)
    assert not (tmp_path / "out").exists()


def test_generated_dialogues_come_back_as_they_were_written(tmp_path):
    first, again, folder = (tmp_path / name for name in ("first.txt", "again.txt", "domain"))
    duologue.generate("cafes", first, 40, format="babi")
    assert import_corpus("babi", first, folder).dialogues == {"train": 40}
    duologue.export(folder / "dialogues/train.jsonl.gz", folder, again, format="babi")
    assert again.read_text() == first.read_text()


def test_the_public_corpus(shared, tmp_path):
    summary = import_corpus("babi", shared("corpora/babi"), tmp_path / "babi")
    assert [summary.dialogues[f"task6/{x}"] for x in ("train", "val", "test")] == [1618, 500, 1117]
    task = duologue.load_domain(tmp_path / "babi/task1")
    replies = {turn.system.text for each in worded(task, "test-oov") for turn in each.turns}
    assert len(candidates := listed(task, CANDIDATES)) == 4212 and replies <= set(candidates)
