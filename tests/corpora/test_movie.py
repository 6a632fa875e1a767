import json
import pickle
import shlex
import subprocess
import sys

import pytest

import duologue
from duologue import InputError
from duologue.corpora import import_corpus
from duologue.corpora.movie import GOALS, TABLE
from duologue.domain.goal_files import read_goals

SHOWINGS = {
    0: {"moviename": "Otters", "city": "Ely", "theater": "Rex", "starttime": "7pm", "actor": "Al"},
    1: {"moviename": "otters", "city": "Rye", "theater": "Ciné", "starttime": "around 2pm"},
    2: {"moviename": "Herons", "theater": "Rex", "starttime": "night"},
}
WISHES = [
    ({"moviename": "otters", "city": "ely", "numberofpeople": "two"}, ["theater", "ticket"]),
    ({"moviename": "herons", "starttime": "night", "numberofpeople": "3"}, []),
    ({"moviename": "herons", "city": "ely", "numberofpeople": "1"}, []),
]
FILES = {
    TABLE: SHOWINGS,
    GOALS: [
        {"diaact": "request", "inform_slots": values, "request_slots": dict.fromkeys(asked, "UNK")}
        for values, asked in WISHES
    ],
}


@pytest.fixture
def download(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, content in FILES.items():
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return folder


def test_the_table_and_the_goals_that_it_can_meet(download, tmp_path):
    summary = import_corpus("movie", download, out := tmp_path / "movie")
    assert summary.services == {"movie": 3}
    assert [skip.record for skip in summary.skipped] == ["actor", "goal 3"]
    assert [str(each.goal) for each in read_goals(out / "goals.jsonl")] == [
        "movie.find(moviename=otters; city=ely; theater?), then movie.book(numberofpeople=2; "
        "ticket?)",
        "movie.find(moviename=herons; starttime=night), then movie.book(numberofpeople=3; ticket?)",
    ]
    assert duologue.simulate(out, goals=out / "goals.jsonl", threads=1).success == 1


def test_pickles_are_refused_with_a_command_that_converts_them(download, tmp_path):
    (folder := tmp_path / "makers").mkdir()
    for name, content in FILES.items():
        (folder / f"{name}.p").write_bytes(pickle.dumps(content, 0).replace(b"\n", b"\r\n"))
    (folder / f"{TABLE}.json").write_bytes((folder / f"{TABLE}.p").read_bytes())
    with pytest.raises(InputError, match="is a pickle") as refusal:
        import_corpus("movie", folder, tmp_path / "a")
    _, *command = shlex.split(str(refusal.value).splitlines()[-1])
    subprocess.run([sys.executable, *command], cwd=folder, check=True)
    import_corpus("movie", folder / "movie-json", tmp_path / "a")
    import_corpus("movie", download, tmp_path / "b")
    assert (
        duologue.load_domain(tmp_path / "a").digest == duologue.load_domain(tmp_path / "b").digest
    )


def test_goals_that_fit_no_showing_are_an_error(download, tmp_path):
    (download / f"{TABLE}.json").write_text("{}")
    with pytest.raises(InputError, match="holds no goal"):
        import_corpus("movie", download, tmp_path / "movie")


def test_the_makers_files(shared, tmp_path):
    summary = import_corpus("movie", shared("corpora/movie"), out := tmp_path / "movie")
    assert summary.goals == {"listed": 118}
    for rules in ("default", "movie"):
        assert duologue.simulate(out, goals=out / "goals.jsonl", rules=rules).success >= 0.95
