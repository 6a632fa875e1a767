from dataclasses import replace

import pytest

import duologue
from duologue.domain.acts import Act
from duologue.domain.dialogues import Call, Dialogue, GoalChange, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.verdicts import Cause, Outcome, Verdict
from duologue.evaluate.report import write_report
from duologue.runs.folder import Point


@pytest.fixture
def file(tmp_path):
    return tmp_path / "report.html"


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def test_a_simulation_shows_what_was_run_and_how_it_went(visit, file):
    duologue.simulate("cafes", system="mute", n=100, seed=7, report=file)
    page = visit(file)
    assert page.inner_text("h1") == "System mute with user agenda on cafes"
    assert words(page.locator("header dd"))[1:] == ["agenda v1", "mute v1", "default/2", "7", "0.0"]
    assert words(page.locator(".headline > p")) == ["0% 0% to 3.7%"]
    assert words(page.locator(".legend li"))[:2] == ["0 pass", "100 fail"]
    assert words(page.locator(".cause")) == [
        f"Lost patience {Cause.LOST_PATIENCE.meaning} 100 cafe 100"
    ]
    assert words(page.locator(".service")) == ["cafe 100 0% 0% to 3.7%"]


def test_a_dialogue_shows_all_that_happened_and_marks_the_failing_turn(visit, file):
    def inform(slot, value, confidence=1.0):
        return Act("inform", "cafe", slot, value, confidence=confidence)

    heard = [inform("day", "friday", 0.7), inform("day", "sunday", 0.1)]
    turns = [
        Turn(Utterance([inform("day", "monday")], heard, "On Monday."), Utterance()),
        Turn(
            Utterance([Act("want", "cafe", task="book")]),
            Utterance([Act("done", "cafe", task="book")]),
            [Call("cafe", "book", {"day": "friday"})],
            [GoalChange("cafe", "time", "12:00")],
        ),
        Turn(Utterance([Act("bye")]), Utterance([Act("bye")])),
    ]
    cause = Cause.WRONG_TRANSACTION
    example = Dialogue(
        format=1,
        id="0",
        goal=Goal((GoalTask("cafe", "book", {"day": "monday"}),)),
        turns=turns,
        verdict=Verdict(Outcome.FAIL, "default/2", cause, 1, "cafe", "day"),
    )
    result = duologue.simulate("cafes", n=1)
    write_report(file, [replace(result, examples=[example], failures={cause: 1})])
    page = visit(file)
    assert words(page.locator(".goal")) == ["cafe: book day monday"]
    assert words(page.locator(".text")) == ["On Monday."]
    assert words(page.locator(".hearing")) == [
        "The system missed: says day monday",
        "The system misheard: says day friday 70%",
    ]
    assert words(page.locator(".event")) == [
        "The system calls cafe: book day friday → done",
        "The user falls back on time 12:00 for cafe.",
    ]
    marked = "turns => turns.map(turn => getComputedStyle(turn).boxShadow != 'none')"
    assert page.locator(".turn").evaluate_all(marked) == [False, True, False]
    assert words(page.locator(".failing .finding")) == [
        f"Wrong transaction (cafe, day). {cause.meaning}"
    ]


@pytest.mark.parametrize("width", [360, 1200])
def test_a_crossplay_has_a_heat_map_that_leads_to_each_failure(visit, file, width):
    duologue.crossplay("cafes", ["agenda", "agenda:terse"], ["rule", "liar"], 50, report=file)
    page = visit(file, width)
    assert words(page.locator(".heat b")) == ["100%", "0%", "100%", "0%"]
    assert words(page.locator(".heat a"))[0].endswith("user faults 0%")
    assert words(page.locator("#differences tr"))[1].startswith("agenda rule liar +100.0")
    page.locator(".heat a").last.click()
    assert words(page.locator(":target h2 > span")) == ["liar with agenda:terse"]
    page.locator(":target .cause a").first.click()
    page.locator(":target .failing").wait_for(state="visible", timeout=5000)
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("points", [1, 3, 1000])
def test_a_learning_curve_ends_at_its_last_point(visit, file, points):
    curve = [Point(n, 1000 * n, 10, 0.75 * n / points, -40, 5) for n in range(1, points + 1)]
    write_report(file, [replace(duologue.simulate("cafes", n=1), curves={"runs/a": curve})])
    chart = visit(file).locator(".chart").first
    assert "ending at 75.0%" in chart.inner_text()
    assert chart.locator("polyline").get_attribute("points").split()[-1] == "100.0,25.0"


def test_a_curve_without_dialogues_shows_the_losses(visit, file):
    curve = [
        Point(1, 100, 0, diagnostics={"loss": 3.0, "held_out_loss": 2.5}),
        Point(2, 200, 0, diagnostics={"loss": 1.25}),
    ]
    write_report(file, [replace(duologue.simulate("cafes", n=1), curves={"runs/a": curve})])
    assert words(visit(file).locator(".chart figcaption")) == [
        "Loss by turns trained, ending at 1.25",
        "Held-out loss by turns trained, ending at 2.5",
    ]


def test_markup_in_a_table_stays_text(visit, file, tmp_path):
    name = "<script>document.title='run'</script><img src=x>"
    rows = "".join(f'{name} {row},"<i>""{"ab"[row % 2]}"\n' for row in range(8))
    (tmp_path / "t.csv").write_text(f"name,area\n{rows}")
    duologue.init(tmp_path / "<u>shops", tmp_path / "t.csv")
    duologue.simulate(tmp_path / "<u>shops", n=50, report=file)
    page = visit(file)
    assert name in page.inner_text(".example[open]")
    assert "<u>shops" in page.inner_text("h1")
    assert page.locator("script, img, u, .chip i").count() == 0


def test_errors_are_shown_and_void_the_measurement(visit, file):
    class Broken:
        def act(self, turn):
            raise ValueError("<b>no database")

    duologue.simulate("cafes", system=Broken, n=10, report=file)
    page = visit(file)
    assert "Not a measurement. 10 of 10 dialogues" in " ".join(words(page.locator(".notice")))
    assert "ValueError: <b>no database" in page.inner_text(".example[open]")


def test_saved_dialogues_are_reported_with_their_recorded_players(visit, file, tmp_path):
    duologue.simulate("cafes", system="refuser", n=20, save=tmp_path / "a.jsonl")
    duologue.judge(tmp_path / "a.jsonl", "cafes", report=file)
    page = visit(file)
    assert words(page.locator("header dd"))[1:] == ["agenda", "refuser", "default/2"]
    assert page.inner_text(".cause a") == "False refusal"


def test_a_published_protocol_shows_its_own_measures(visit, file, multiwoz):
    duologue.simulate(multiwoz, system="mute", n=20, rules="convlab", report=file)
    page = visit(file)
    assert "The measures of convlab/" in page.inner_text("main")
    assert page.locator(".example[open] .finding").count() == 1
