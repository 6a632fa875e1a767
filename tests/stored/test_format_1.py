"""What version 0.1.0 wrote opens whole. These files are never written again.

`runs.zip` holds a barely trained run of each kind of weights; the two widest have their large
arrays zeroed. The studio's raters were scripts.
"""

import re
import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from pkgutil import resolve_name
from zipfile import ZipFile

import pytest

import duologue
from duologue.evaluate.chat.hybrid import read_rated
from duologue.evaluate.journal import open_journal
from duologue.learn.rewards.choices import read_choices
from duologue.runs.folder import Run

STORED = Path(__file__).parent / "format-1"
ROLES = {
    "system": "dqn hierarchical madpl memn2n mmn wen mem2seq seq2seq larl",
    "user": "bigram graph nus vhus tus madpl nus-words",
    "reader": "nlu",
    "writer": "nlg",
}


@pytest.fixture
def copy(tmp_path):
    """The current folder, for what opening a file may change."""
    with chdir(shutil.copytree(STORED, tmp_path / "copy")):
        yield


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with ZipFile(STORED / "runs.zip") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("runs"))
    return folder


def journalled():
    with open_journal("bot.jsonl", "stored", force=False) as journal:
        return list(journal.kept.values())


def test_the_domain_is_the_one_that_its_run_was_trained_on():
    assert (
        duologue.load_domain(STORED / "domain").digest == Run(STORED / "run").config.domain_digest
    )


def test_dialogues_keep_every_field_and_their_verdicts(tmp_path):
    duologue.judge(STORED / "dialogues.jsonl", STORED / "domain", save=tmp_path / "again.jsonl")
    rules = duologue.simulate(STORED / "domain", n=1).rules
    stored = (STORED / "dialogues.jsonl").read_text().replace("default/1", rules)
    assert (tmp_path / "again.jsonl").read_text() == stored


def test_the_run_plays_as_it_did_and_keeps_its_curve():
    assert duologue.simulate(STORED / "domain", system=STORED / "run", n=2000).success > 0.98
    assert Run(STORED / "run").curve()[-1].turns >= 150_000


@pytest.mark.parametrize(
    ("role", "method"), [(role, each) for role, names in ROLES.items() for each in names.split()]
)
def test_each_kind_of_run_plays(runs, role, method):
    text = role in ("reader", "writer")
    result = duologue.simulate(STORED / "domain", n=1, text=text, **{role: runs / method})
    assert result.outcomes["error"] == 0 and result.turns > 0


def test_a_chat_model_answers(runs):
    talk = duologue.chat(runs / "vhred")
    assert talk.say("Hello").user.text == "Hello" and not talk.dialogue.error


@pytest.mark.parametrize("method", ["task-and-talk", "referential"])
def test_an_invented_language_is_measured(runs, method):
    measure = resolve_name(f"duologue.learn.emergent.{method.replace('-', '_')}:measure_run")
    assert measure(Run(runs / method), duologue.load_domain("shapes"))


def test_the_studios_store_gives_the_answers_that_it_gave(copy):
    duologue.studio(store="studio.sqlite", export="again")
    for file in Path("answers").iterdir():
        assert Path("again", file.name).read_bytes() == file.read_bytes()


def test_exported_answers_are_read(copy):
    assert [x.better for x in read_choices("answers/preferences-choices.jsonl")] == ["a"]
    # A table needs ten ratings, which must differ.
    for table, rated, count in (("trials", "trials", 1), ("acute-humanness", "acute", 2)):
        header, row = Path(f"answers/{table}.csv").read_bytes().splitlines(keepends=True)
        Path("ten.csv").write_bytes(header + row * 9 + row.replace(b",2,no,", b",5,no,"))
        ratings, dialogues = read_rated("ten.csv", [f"answers/{rated}-dialogues.jsonl"])
        assert (len(ratings), len(dialogues)) == (10, count)
    done = duologue.rewrite("talk.jsonl", "domain", "answers/paraphrases.csv", "out.jsonl")
    assert done.rewritten == 1


def test_a_journal_resumes_and_mined_wording_is_used(copy):
    assert journalled() == list(duologue.read_dialogues("talk.jsonl"))
    assert duologue.simulate("domain", n=20, text=True, writer="wording.yaml").success > 0.5


def test_a_sweeps_runs_play_and_are_not_mixed_with_those_of_a_later_version(copy):
    assert duologue.simulate("domain", system="sweep/ppo-0", n=1).outcomes["error"] == 0
    with pytest.raises(duologue.InputError, match="another version"):
        duologue.sweep("grid.yaml", out="sweep", threads=1)


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("domain/domain.yaml", lambda: duologue.load_domain("domain")),
        ("dialogues.jsonl", lambda: list(duologue.read_dialogues("dialogues.jsonl"))),
        ("run/run.json", lambda: Run("run")),
        ("bot.jsonl.partial", journalled),
        ("answers/preferences-choices.jsonl", lambda: [*read_choices(next(Path().glob("*/pre*")))]),
        ("studio.sqlite", lambda: duologue.studio(store="studio.sqlite", export="again")),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_alone(copy, file, read):
    if (path := Path(file)).suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 2")
    else:
        path.write_text(re.sub(r'(format"?: ?)1', r"\g<1>2", path.read_text(), count=1))
    before = path.read_bytes()
    with pytest.raises(duologue.InputError, match=f"(?s){path.name}.*upgrade Duologue"):
        read()
    assert path.read_bytes() == before
