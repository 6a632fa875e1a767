import csv
from pathlib import Path

import openpyxl
import pytest

import duologue
from duologue import Act, InputError, read_dialogues
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues


@pytest.fixture(autouse=True)
def talk(empty_folder):
    wishes = [
        Act("inform", "cafe", "price", "cheap", span=(2, 7)),
        Act("inform", "cafe", "area", "uplands", span=(16, 23)),
    ]
    offer = Act("offer", "cafe", "name", "The Brass Bean", entity=1, span=(4, 18))
    fact = Act("inform", "cafe", "phone", "01632 960450", span=(21, 33))
    again = Act("offer", "cafe", "name", "The Brass Bean", entity=1, span=(0, 14))
    turns = [
        Turn(
            Utterance(wishes, text="A cheap cafe in uplands."),
            Utterance([offer], text="Try The Brass Bean."),
        ),
        Turn(
            Utterance([Act("request", "cafe", "phone")], text="=phone?"),
            Utterance([again, fact], text="The Brass Bean is on 01632 960450."),
        ),
    ]
    write_dialogues("talk.jsonl", [Dialogue(format=FORMAT, id="7", turns=turns)])


def fill(file, column, cells):
    book = openpyxl.load_workbook(file)
    headers = [cell.value for cell in book.active[1]]
    for row, text in enumerate(cells, 2):
        book.active.cell(row, headers.index(column) + 1, text)
    book.save(file)


def rewritten(*texts, **options):
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.xlsx")
    fill("tasks.xlsx", "rewrite", texts)
    result = duologue.rewrite("talk.jsonl", "cafes", "tasks.xlsx", "new.jsonl", **options)
    return result, next(read_dialogues("new.jsonl"))


def test_an_accent_that_is_stored_apart_is_joined_to_its_letter():
    _, dialogue = rewritten("A cheap cafe\u0301 in uplands, please.")
    assert dialogue.turns[0].user.text == "A cheap caf\xe9 in uplands, please."


def test_the_sheet_shows_context_and_values_and_holds_no_formula():
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.xlsx")
    rows = list(openpyxl.load_workbook("tasks.xlsx").active.iter_rows(min_row=2))
    assert rows[0][3].value == "price: cheap\narea: uplands"
    assert rows[1][1].value == "user: A cheap cafe in uplands."
    assert (rows[2][2].value, rows[2][2].data_type) == ("=phone?", "s")
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.csv", side="user")
    assert ",'=phone?," in Path("tasks.csv").read_text("utf-8-sig")


def test_spans_follow_the_values_and_a_known_name_may_become_a_pronoun():
    result, dialogue = rewritten(
        "Anywhere in Uplands that's inexpensive?",
        None,
        "How can I call them?",
        "Their number is 01632 960450.",
    )
    assert (result.rewritten, result.unanswered, result.review) == (3, 1, None)
    first, last = dialogue.turns[0].user, dialogue.turns[1].system
    assert [first.text[slice(*act.span)] for act in first.acts] == ["inexpensive", "Uplands"]
    assert [act.span for act in last.acts] == [None, (16, 28)]
    assert dialogue.meta["rewritten_by"]["user 7/1"] == "person"


def test_doubts_are_listed_and_wait_for_the_second_round():
    result, dialogue = rewritten(
        "A cheap cafe.", "Try The Brass Bean, open until 9.", "And the address?"
    )
    assert "lacks area: uplands" in result.doubts["user 7/1"]
    assert "adds 9" in result.doubts["system 7/1"]
    assert "may not say request(cafe.phone)" in result.doubts["user 7/2"]
    assert dialogue.turns == next(read_dialogues("talk.jsonl")).turns
    fill(result.review, "same meaning", ["No", "YES"])
    second = duologue.rewrite(
        "talk.jsonl", "cafes", ["tasks.xlsx", result.review], "new.jsonl", force=True
    )
    assert (second.rewritten, second.rejected, second.doubtful) == (1, 1, 1)
    assert second.review != result.review


def test_a_sheet_as_people_save_it():
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.csv")
    with Path("tasks.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    rows[0][4], rows[0][0] = " A cheap café in uplands ", rows[0][0].upper()
    with Path("saved.csv").open("w", encoding="utf-16", newline="") as file:
        lines = [["My rewrites"], [], [x.title() for x in header], *rows[::-1], []]
        csv.writer(file, delimiter=";").writerows(lines)
    assert duologue.rewrite("talk.jsonl", "cafes", "saved.csv", "new.jsonl").rewritten == 1
    assert next(read_dialogues("new.jsonl")).turns[0].user.text == "A cheap café in uplands"


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("id", "user 8/1", "has no utterance 'user 8/1'"),
        ("original", "Mine", "write in the `rewrite` column"),
    ],
)
def test_a_sheet_that_does_not_fit_writes_nothing(column, text, message):
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.xlsx")
    fill("tasks.xlsx", column, [text])
    with pytest.raises(InputError, match=f"tasks.xlsx:2: .*{message}"):
        duologue.rewrite("talk.jsonl", "cafes", "tasks.xlsx", "new.jsonl")
    assert not Path("new.jsonl").exists()


def test_a_models_rewrites_are_marked_as_its(monkeypatch):
    class Shouter:
        def complete(self, conversations, **_):
            return [each[-1]["content"].partition(": ")[2].upper() for each in conversations]

    monkeypatch.setattr("duologue.language.models.load_language_model", lambda *_: Shouter())
    duologue.paraphrase("talk.jsonl", "cafes", "tasks.csv", model="hf:shouter")
    duologue.rewrite("talk.jsonl", "cafes", "tasks.csv", "new.jsonl")
    dialogue = next(read_dialogues("new.jsonl"))
    assert dialogue.turns[0].user.text == "A CHEAP CAFE IN UPLANDS."
    assert set(dialogue.meta["rewritten_by"].values()) == {"hf:shouter"}


def test_no_round_replaces_an_earlier_review_or_a_sheet():
    rewritten("A cafe, please.")
    sheets = ["tasks.xlsx", "new.review.xlsx"]
    for number in (2, 3):
        sheets.append(
            duologue.rewrite("talk.jsonl", "cafes", sheets, "new.jsonl", force=True).review
        )
        assert sheets[-1] == f"new.review-{number}.xlsx"
    with pytest.raises(InputError, match="would be lost"):
        duologue.rewrite("talk.jsonl", "cafes", sheets, "tasks.xlsx", force=True)


def test_an_approved_rewrite_that_is_too_long_does_not_drop_the_labels():
    rewritten("cheap " * 400)
    fill("new.review.xlsx", "same meaning", ["yes"])
    result = duologue.rewrite("talk.jsonl", "cafes", "new.review.xlsx", "newer.jsonl")
    assert result.doubtful == 1 and next(read_dialogues("newer.jsonl")).turns[0].user.acts


def test_what_was_heard_stays_heard():
    [dialogue] = read_dialogues("talk.jsonl")
    for turn in dialogue.turns:  # a bot's words
        turn.system.acts, turn.system.heard = [], turn.system.acts
    misheard = dialogue.turns[0].user.heard = [Act("inform", "cafe", "price", "moderate")]
    write_dialogues("talk.jsonl", [dialogue])
    result, new = rewritten("In uplands, a cheap cafe.", "How about The Brass Bean?")
    user, reply = new.turns[0].user, new.turns[0].system
    assert (result.rewritten, user.heard, reply.acts) == (2, misheard, [])
    assert reply.heard[0].span == (10, 24)
