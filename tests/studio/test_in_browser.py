"""Each flow in Chromium. Raters work by keyboard alone, on a phone's screen."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from duologue.runs.folder import Config, Point, Progress, Run

PHONE = 360
expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser, studio):
    """The test fails if a page asks another site for anything, or the browser complains."""
    size = {"width": PHONE, "height": 700}
    context, troubles = browser.new_context(base_url=studio.address, viewport=size), []
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.on("request", lambda x: x.url.startswith(studio.address) or troubles.append(x.url))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    yield page
    context.close()
    assert not troubles


def sound(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    assert page.locator("body :is(img, u, script), :is(h1, h2, legend) i").count() == 0


def tab_to(page, selector, *keys):
    for _ in range(30):
        if page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
            return [page.keyboard.press(key) for key in keys]
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {selector}")


def enter(page, text=""):
    page.keyboard.insert_text(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    sound(page)


def begin(page, rater, activity):
    page.goto(rater.link)
    sound(page)
    tab_to(page, f"a[href$='/{activity}']")
    enter(page)


def test_a_cell_leads_to_a_cause_a_dialogue_and_its_turn(page):
    page.goto("/")
    expect(page.locator(".heat b")).to_have_text(["100%", "0%", "100%", "0%"])
    sound(page)
    page.locator(".heat a").last.click()
    expect(page.locator("h1")).to_have_text("liar with agenda:terse")
    count = page.locator(".cause .bar").first.inner_text()
    page.locator(".cause a").first.click()
    expect(page.locator("#count")).to_contain_text(f"{count} dialogue")
    sound(page)
    page.locator(".row").first.click()
    expect(page.locator(".failing:target .finding")).to_be_visible()
    expect(page.locator(".goal")).to_contain_text("cafe")
    expect(page.locator(".state .new").first).to_be_visible()
    sound(page)


def test_a_search_finds_words_and_shows_the_explanations(page, studio):
    turns = [{"user": {"text": f"<u>Hi {n}</u>"}, "system": {"text": "Hello"}} for n in range(50)]
    meta = {"explanations": [{"recalled": ["<img src=x>", "a fact"]}]}
    lines = ({"format": 1, "id": f"c{n}", "turns": [x], "meta": meta} for n, x in enumerate(turns))
    (studio.folder / "said.jsonl").write_text("\n".join(map(json.dumps, lines)))
    studio.until(lambda: "said.jsonl" in studio.get("/"))
    page.goto("/")
    page.get_by_text("said.jsonl").click()
    page.locator("[rel=next]").click()
    expect(page.locator(".excerpt").first).to_have_text("<u>Hi 20</u>")
    page.locator("[name=q]").focus()
    enter(page, "HI 47")
    with page.expect_download() as download:
        page.get_by_text("CSV").click()
    assert re.findall(r"(?m)^c\d+", download.value.path().read_text()) == ["c47"]
    page.locator(".row").click()
    expect(page.locator(".why")).to_have_text(["<img src=x>", "a fact"])
    sound(page)


def test_a_curve_grows_while_it_trains_and_runs_are_compared(page, studio):
    def save(name, seed, successes, finished):
        usual = dict.fromkeys(("system", "seconds", "turns", "init"))
        usual |= {"domain_digest": "", "users": [], "noise": 0, "settings": {}, "versions": {}}
        config = Config(method="ppo", domain="cafes", seed=seed, **usual)
        curve = [Point(n, 100 * n, 9, each, 0, 5) for n, each in enumerate(successes, 1)]
        run = Run.start(studio.folder / name, config)
        run.save({"w": np.zeros(1)}, Progress(finished=finished), curve)

    save("runs/a", 0, [0.25], False)
    save("runs/b", 7, [0.5, 0.5], True)
    studio.until(lambda: "runs/b" in studio.get("/"))
    page.goto("/")
    page.get_by_role("link", name="runs/a").click()
    expect(page.locator("figcaption").first).to_contain_text("25.0%")
    save("runs/a", 0, [0.25, 0.75], True)
    expect(page.locator("figcaption").first).to_contain_text("75.0%")
    expect(page.locator(".status")).to_have_text("finished")
    sound(page)
    page.goto("/")
    for box in page.locator("[name=run]").all():
        box.check()
    page.get_by_text("Compare the ticked").click()
    expect(page.locator("figcaption").first).to_contain_text("75.0% 50.0%")
    expect(page.locator(".figures td")).to_have_text(["seed", "0", "7"])
    sound(page)


def test_a_chat_shows_what_the_system_believes(page):
    page.goto("/chat")
    tab_to(page, "button")
    enter(page)
    tab_to(page, "[name=text]")
    enter(page, "<u>Hello</u>, I want a cheap cafe.")
    expect(page.locator(".state")).to_have_text("price cheap")
    expect(page.locator(".system .text")).not_to_be_empty()


def test_a_trial_is_blind_outlasts_a_reload_and_is_judged(page, studio):
    page.goto("/raters")
    page.fill("[name=names]", "<u>typed</u>")
    page.check("[name=scripted]")
    page.get_by_text("Make links").click()
    expect(page.locator(".raters")).to_contain_text("<u>typed</u> scripted")
    sound(page)
    begin(page, rater := studio.invite(), "trials")
    goal = page.inner_text(".wishes")
    tab_to(page, "[name=text]")
    enter(page, "I need a cafe <img src=x>")
    page.reload()
    assert (page.inner_text(".wishes"), page.locator(".utterance").count()) == (goal, 2)
    assert not re.search(r"\b(rule|liar)\b", page.content())
    tab_to(page, "summary", "Enter")
    tab_to(page, "[name=succeeded]", "ArrowRight")
    tab_to(page, "[name=rating]", "ArrowRight")
    enter(page)
    expect(page.locator(".count")).to_have_text("1 of 2 done")
    (row,) = studio.rows("trials", rater)
    assert [row[x] for x in ("succeeded", "rating", "passed", "scripted")] == [0, 2, 0, 1]
    page.goto("/trials")
    expect(page.locator(".notice").first).to_contain_text("no human result")
    expect(page.locator(".simulated b").first).to_have_text(re.compile("^(0|100)%"))
    sound(page)
    page.locator(".row").first.click()
    expect(page.locator(".user .text")).to_have_text("I need a cafe <img src=x>")


def test_speakers_are_compared_with_a_reason(page, studio):
    begin(page, studio.invite(), "acute")
    for _ in range(3):
        assert not re.search(r"\b(warm|curt)\b", page.content())
        left = "Gladly" in page.inner_text(".side-1")
        tab_to(page, "[name=chosen]", "Space" if left else "ArrowRight")
        tab_to(page, "[name=reason]")
        enter(page, "<u>kinder</u>")
    page.goto("/acute")
    expect(page.locator("#humanness .wins b")).to_have_text(
        [re.compile("^100%"), re.compile("^0%")]
    )
    expect(page.locator(".excerpt").first).to_have_text("<u>kinder</u>")
    sound(page)


def test_a_rewrite_is_checked_while_typing_and_then_by_another(page, studio):
    while "<li" not in (writer := studio.invite()).page("paraphrase"):
        pass
    begin(page, writer, "paraphrase")
    line = page.inner_text(".marked .text")
    tab_to(page, "textarea")
    page.keyboard.insert_text("Hmm, 987.")
    expect(page.locator("#remarks .notice")).to_contain_text("987")
    expect(page.locator(".kept")).to_have_count(0)
    page.fill("textarea", f"Well then. {line}")
    expect(page.locator(".keep li:not(.kept)")).to_have_count(0)
    enter(page)
    begin(page, studio.invite(), "validate")
    expect(page.locator(".marked .text")).to_have_text(f"Well then. {line}")
    tab_to(page, "[name=same]", "Space")
    enter(page)
    assert studio.rows("paraphrases", writer)[0]["same meaning"] is True
    page.goto("/paraphrases")
    expect(page.locator(".row .badge").first).to_have_text("approved")
    sound(page)


def test_a_preference_is_given_without_the_verdicts(page, studio):
    begin(page, rater := studio.invite(), "preferences")
    assert page.locator(".brief").count() == 2
    assert page.locator(".badge, .failing").count() == 0
    tab_to(page, "[name=better]", "ArrowRight", "ArrowRight")
    enter(page)
    assert [row["better"] for row in studio.rows("preferences", rater)] == ["tie"]
    page.goto("/preferences")
    expect(page.locator(".figures td b").first).to_have_text("Tie")
    sound(page)
