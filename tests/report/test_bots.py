import pytest

import duologue
from duologue import Goal, GoalTask


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


@pytest.mark.parametrize("width", [360, 1200])
def test_a_bots_words_stand_beside_their_reading_with_the_fault_marked(visit, tmp_path, width):
    class Bot:
        def reply(self, text):
            if "bye" in text.lower():
                return {"text": "Goodbye. <img src=x>", "buttons": ["<u>Again"]}
            return "The phone number is 01632 000000." if "phone" in text else "Try The Brass Bean."

    goal = Goal((GoalTask("cafe", "find", {"name": "The Brass Bean"}, ("phone",)),))
    duologue.simulate("cafes", system=Bot, goals=[goal], trials=2, report=tmp_path / "a.html")
    page = visit(tmp_path / "a.html", width)
    failing = page.locator(".example[open] .failing")
    assert words(failing.locator(".system")) == ["The phone number is 01632 000000."]
    assert words(failing.locator(".reading")) == ["asks for phone", "says phone 01632 000000"]
    assert words(failing.locator(".finding")) == [
        "False statement. It gave 01632 000000 as the phone of The Brass Bean, "
        "but the table has 01632 960450."
    ]
    assert words(page.locator("#pass-k .service")) == ["pass^1 0%", "pass^2 0%"]
    assert page.locator("img, u").count() == 0 and "<u>Again" in page.inner_text(".example[open]")
    assert page.evaluate("document.documentElement.scrollWidth") == width
