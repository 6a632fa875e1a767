import pytest

from duologue.corpora.multiwoz.lexicon import Lexicon

KINDS = {"food": "category", "area": "category", "time": "time", "people": "number"}
ROWS = [
    {"name": "the blue ladle", "food": "indian", "area": "north", "phone": "0122", "fee": "free"},
    {"name": "blue door", "food": "thai", "area": "south", "phone": "0123", "fee": "2.50 pounds"},
]


@pytest.fixture
def lexicon():
    slots = {slot: {"kind": KINDS.get(slot, "text")} for slot in [*ROWS[0], *KINDS]}
    return Lexicon({"services": {"cafe": {"slots": slots}}}, {"cafe": ROWS})


@pytest.mark.parametrize(
    ("slot", "words", "value"),
    [
        ("name", "Blue Laddle", "the blue ladle"),
        ("name", "ladle", "the blue ladle"),
        ("name", "ladle restaurant", "the blue ladle"),
        ("name", "blue", "blue"),
        ("food", "Indian food", "indian"),
        ("food", "north indian", "north indian"),
        ("area", "the north of town", "north"),
        ("area", "north or south", "north or south"),
        ("area", "do n't care", "dontcare"),
        ("area", "not mentioned", ""),
        ("phone", "01 22", "0122"),
        ("phone", "01220", "01220"),
        ("fee", "2.5 GBP", "2.50 pounds"),
        ("fee", "no entrance fee", "free"),
        ("fee", "not listed", "unknown"),
        ("time", "7:30 pm", "19:30"),
        ("people", "two people", "2"),
    ],
)
def test_only_what_is_plainly_meant_is_snapped(lexicon, slot, words, value):
    assert lexicon.snap("cafe", slot, words) == value


def test_vague_words_are_told_from_wrong_values(lexicon):
    assert lexicon.is_vague("cafe", "time", "every hour")
    assert lexicon.is_vague("cafe", "area", "nearby")
    assert not lexicon.is_vague("cafe", "phone", "01220")
