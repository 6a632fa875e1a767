"""What raters give feeds the commands that learn from it."""

import html
import re

import pytest

import duologue
from duologue.runs.folder import Run


@pytest.fixture
def exported(studio, tmp_path):
    def export(name):
        duologue.studio(studio.folder / "study.yaml", export=tmp_path / "answers", force=True)
        return tmp_path / "answers" / name

    return export


@pytest.fixture
def train(tmp_path):
    def trained(method, **options):
        duologue.train(method, "cafes", out=tmp_path / method, threads=1, evaluate=False, **options)
        return Run(tmp_path / method).config.data

    return trained


def test_trials_train_a_user(studio, exported, train):
    for rater in (studio.invite(), studio.invite()):
        rater.trial(), rater.trial()
    file = exported("trials-dialogues.jsonl")
    assert {each.meta["user"] for each in duologue.read_dialogues(file)} == {"scripted"}
    assert duologue.judge(file, "cafes").outcomes["pass"] >= 1
    (source,) = train("tus", settings={"real": str(file), "epochs": 1})
    assert int(re.search(r"\((\d+) dialogues", source)[1]) >= 4


def test_the_reward_model_asks_and_then_learns_from_the_answers(studio, exported, train):
    def is_asked():
        (other := studio.invite()).post("preferences", better="b")
        return studio.rows("preferences", other)[0]["disputed"]

    rater = studio.invite()
    for _ in range(10):
        rater.post("preferences", better="a")
    studio.until(is_asked)
    file = exported("preferences-choices.jsonl")
    count = len(file.read_text().splitlines())
    data = train("ppo", rewards=[f"preferences:{file}"], turns=100)
    assert data == [f"{file.name} ({count} choices)"]


def test_choices_between_speakers_fit_the_hybrid_score(studio, exported):
    class Warm:
        def reply(self, text):
            return "Gladly! And how are you?"

    class Curt:
        def reply(self, text):
            return "No."

    raters = []
    while sum(len(studio.rows("acute-humanness", rater)) for rater in raters) < 10:
        raters.append(rater := studio.invite())
        while rater.task("acute"):
            rater.prefer("Gladly")
    ratings = exported("acute-humanness.csv")
    header, *lines = ratings.read_text().splitlines(keepends=True)
    own = (line for line in lines if any(rater.name in line for rater in raters))
    ratings.write_text(header + "".join(own))  # other tests' raters choose otherwise
    rated = ratings.with_name("acute-dialogues.jsonl")
    warm, curt = duologue.selfchat([Warm, Curt], n=3, ratings=ratings, rated=rated).systems
    assert warm.measures["hybrid"] > curt.measures["hybrid"]


def test_approved_rewrites_go_into_the_dialogues_and_others_are_redone(studio, exported, tmp_path):
    writer, checker, lines = studio.invite(), studio.invite(), []
    for _ in range(2):
        line = re.search(r'marked">.*?auto">(.*?)</p>', writer.page("paraphrase"))[1]
        lines.append(html.unescape(line))
        assert writer.post("paraphrase", text=lines[-1].upper()).status_code == 422
        writer.post("paraphrase", text=f"- well, {lines[-1]}")
    assert writer.task("validate") is None
    checker.post("validate", same="yes"), checker.post("validate", same="no")
    assert lines[1] in html.unescape(checker.page("paraphrase")).partition("marked")[2]
    out = tmp_path / "rewritten.jsonl"
    result = duologue.rewrite(
        studio.folder / ".talk.jsonl", "cafes", exported("paraphrases.csv"), out
    )
    said = [turn.user.text for each in duologue.read_dialogues(out) for turn in each.turns]
    assert f"- well, {lines[0]}" in said
    assert f"- well, {lines[1]}" not in said
    assert result.rejected == 1
    assert '"scripted"' in out.read_text()


def test_a_policy_goes_on_learning_from_live_trials(start, tmp_path):
    settings = {"epochs": 1, "warm_start": 20, "model_warm_updates": 2, "updates": 2, "k": 2}
    first = tmp_path / "live" / "0"
    duologue.train("ddq", "cafes", out=first, settings=settings, threads=1, evaluate=False)
    learning = f"{{out: live, every: 2, settings: {settings}}}"
    (tmp_path / "s.yaml").write_text(f"domain: cafes\ntrials: {{simulated: 0, learn: {learning}}}")
    studio = start("s.yaml")
    rater = studio.invite()
    rater.trial(), rater.trial()
    studio.until(lambda: re.search(r"generation <b>1|could not be", studio.get("/trials")))
    (other := studio.invite()).trial()
    assert [row["system"] for row in studio.rows("trials", other)] == ["live/1"]
    config = Run(tmp_path / "live" / "1").config
    assert (config.init, config.data) == ("live/0", ["live/trials-1.jsonl (2 dialogues)"])
