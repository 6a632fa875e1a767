import json
import re
from random import Random

import pytest

import duologue
from duologue.cli.running import run
from duologue.evaluate.chat.meanings import Meanings
from duologue.experiments.studies.hred import FLAWS, Spoilt


class Follower:
    """It takes up the last word that it heard, and adds three new ones."""

    name = "follower"

    def __init__(self):
        self.random = Random(0)

    def reply(self, histories):
        fresh = (" ".join(f"w{self.random.randrange(9999)}" for _ in "abc") for _ in histories)
        return [f"{each[-1].split()[-1]} {new}" for each, new in zip(histories, fresh, strict=True)]


class Counter:
    """A bot with a memory of its own."""

    def __init__(self):
        self.heard = 0

    def reply(self, text):
        self.heard += 1
        return ["Why, I love it?", "That is awful."][self.heard - 1]


def with_copies():
    return [Follower(), *(Spoilt(flaw, Follower(), Random(0)) for flaw in FLAWS)]


def test_a_bot_ranks_above_its_spoilt_copies():
    bot, *copies = (each.measures for each in duologue.selfchat(with_copies(), n=30).systems)
    dull, repetitive, incoherent = copies
    assert all(bot["substance"] > 1.3 * each["substance"] for each in copies)
    assert bot["turns_until_dull"] == 8 > 2 * dull["turns_until_dull"]
    assert bot["repetition"] == 0 < repetitive["repetition"]
    assert bot["coherence"] > 1.3 * incoherent["coherence"]


def test_a_bot_has_a_session_for_each_seat_and_its_measures_are_as_counted():
    score = duologue.selfchat(Counter, n=3, turns=2).systems[0]
    assert all(chat[1:] == [*["Why, I love it?"] * 2, "That is awful."] for chat in score.chats)
    counted = {"questions": 2 / 3, "repetition": 1 / 3, "words": 11 / 3, "distinct_bigrams": 5 / 33}
    assert {name: score.measures[name] for name in counted} == pytest.approx(counted)
    assert score.measures["sentiment"] > 0 and score.measures["sentiment_range"] > 1


def test_embedding_measures_agree_with_known_answers(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 0\nb 0 1\nc -1 0\n")
    likeness = Meanings([], ["a b c"], str(tmp_path / "v.txt")).likeness
    assert [*likeness("a b", "a").values()] == pytest.approx([0.5**0.5, 0.5**0.5, 0.75])
    assert [*likeness("a", "c").values()] == pytest.approx([-1] * 3)
    assert [*likeness("", "c").values()] == [0] * 3


@pytest.mark.parametrize("side_by_side", [False, True])
def test_the_hybrid_score_learns_the_raters_taste(tmp_path, side_by_side):
    saved, table = tmp_path / "chats.jsonl", tmp_path / "ratings.csv"
    duologue.selfchat(with_copies()[:2], n=15, save=saved)
    ids = [dialogue.id for dialogue in duologue.read_dialogues(saved)]
    rows = ["Dialogue,Rating", *(f"{id},{1 if n < 15 else 5}" for n, id in enumerate(ids))]
    if side_by_side:
        rows = ["winner,loser", *map(",".join, zip(ids[15:], ids[:15], strict=True))]
    table.write_text("\n".join(rows))
    result = duologue.selfchat(with_copies()[:2], n=15, seed=1, ratings=table, rated=saved)
    bot, dull = (each.measures["hybrid"] for each in result.systems)
    assert dull > bot and result.hybrid.agreement > 0.8

    table.write_text("\n".join([*rows, "lost,3"]))
    with pytest.raises(
        duologue.InputError, match=rf":{len(rows) + 1}: there is no dialogue 'lost'"
    ):
        duologue.selfchat(Follower(), ratings=table, rated=saved)


def test_the_command_shows_and_saves(hred, talk, tmp_path, capfd):
    line = f"selfchat --system {hred.out} --domain {talk} -n 4 --turns 2 --save {tmp_path}/s.jsonl"
    assert run(line.split()) == 0 and "embedding greedy" in capfd.readouterr().out
    assert [len(each.turns) for each in duologue.read_dialogues(tmp_path / "s.jsonl")] == [2] * 4
    assert run(line.split()) == 2 and "exists" in capfd.readouterr().err
    assert run([*line.split(), "--force", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["systems"][0]["measures"]["perplexity"] < 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"systems": "rule"}, "no chat agent 'rule'"),
        ({"n": 0}, "-n must be"),
        ({"temperature": float("nan")}, "--temperature"),
        ({"domain": "cafes"}, "no dialogues in words"),
        ({"vectors": __file__}, "vector"),
        ({"ratings": "a.csv"}, "go together"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(duologue.InputError, match=message):
        duologue.selfchat(**{"systems": Counter} | options)


@pytest.mark.parametrize("n", [1, 100])
def test_a_bot_that_only_fails_gets_no_score(n, caplog):
    class Broken:
        def reply(self, text):
            return 1 / 0

    with pytest.raises(ConnectionError, match=r"keeps failing.*ZeroDivisionError"):
        duologue.selfchat(Broken, n=n, turns=2)
    assert len(caplog.records) == 1


def test_classes_of_one_name_are_told_apart_and_so_are_rated_dialogues(tmp_path):
    specs = [f"{tmp_path}/{name}.py:Bot" for name in "ab"]
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(f"class Bot:\n def reply(self, text): return '{name}'")
    saved, table = tmp_path / "chats.jsonl", tmp_path / "ratings.csv"
    assert [x.system for x in duologue.selfchat(specs, n=1, save=saved).systems] == specs
    saved.write_text(re.sub(r"chat-0-\w+", "same", saved.read_text()))
    table.write_text("dialogue,rating\n" + "same,1\nsame,2\n" * 5)
    with pytest.raises(duologue.InputError, match="two rated dialogues have the id 'same'"):
        duologue.selfchat(specs, ratings=table, rated=saved)


def test_openers_are_tidied_and_a_guessed_code_page_is_told(tmp_path, caplog):
    (file := tmp_path / "openers.txt").write_bytes(
        "Привет, люди,\xa0 Привет?\r\n\r\n".encode("cp1251")
    )
    [score] = duologue.selfchat(Counter, n=1, turns=1, openers=file).systems
    assert score.example[0] == "Привет, люди, Привет?" and "read as cp1251" in caplog.text
