from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duologue.domain.values import (
    fold,
    format_magnitude,
    is_dontcare,
    is_unknown,
    magnitude,
    yes_or_no,
)

seeded = settings(derandomize=True, deadline=None, max_examples=200)
DAY = date(2030, 3, 25).toordinal()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "CAFE\u0301"),
        ("Zoë's", "zoë\u2019s"),
        ("old  town\n", "Old\u00a0Town"),
        ("\uff21\uff11", "a1"),
        ("north\x00", "\u200bnorth"),
    ],
)
def test_spellings_of_one_value_fold_alike(one, other):
    assert fold(one) == fold(other)


def test_blanks_are_unknown_but_real_words_are_not():
    assert all(map(is_unknown, [" ", "?", "Unknown", "n/a", "\u2014", "#DIV/0!", "NULL"]))
    assert not any(map(is_unknown, ["none", "NA", "Nan", "0", "no"]))
    assert is_dontcare("Don\u2019t care") and not is_dontcare("any")


def test_yes_or_no():
    answers = [yes_or_no(text) for text in ("TRUE", "Nein", "はい", "0", "maybe")]
    assert answers == ["yes", "no", "yes", "no", None]


@pytest.mark.parametrize(
    ("kind", "text", "size"),
    [
        ("number", "23.60 pounds", 23.6),
        ("number", "£1,200", 1200),
        ("number", "1.234,5 €", 1234.5),
        ("number", "12,5", 12.5),
        ("number", "0,125", 0.125),
        ("number", "1 200 000", 1_200_000),
        ("number", "1,20,000", 120_000),
        ("number", "CHF 1'200.-", 1200),
        ("number", "-$3", -3),
        ("number", "80 m²", 80),
        ("number", "٤٢", 42),
        ("number", "1.5e3", 1500),
        ("number", "1e13", None),
        ("number", "nan", None),
        ("number", "3-5", None),
        ("number", "TR1234", None),
        ("number", "01223 353110", None),
        ("number", "5pm", None),
        ("time", "5pm", 1020),
        ("time", "5:45", 345),
        ("time", "12:15 a.m.", 15),
        ("time", "24:30", 1470),
        ("time", "17h30", 1050),
        ("time", "17:00:30", 1020.5),
        ("time", "noon", 720),
        ("time", "17", None),
        ("time", "13pm", None),
        ("time", "9:75", None),
        ("date", "2030-03-25T00:00:00", DAY),
        ("date", "25/3/30", DAY),
        ("date", "3/25/2030", DAY),
        ("date", "March 25th, 2030", DAY),
        ("date", "2030年3月25日", DAY),
        ("date", "01.02.2030", date(2030, 2, 1).toordinal()),
        ("date", "01/02/2030", None),
        ("date", "March 25", None),
        ("date", "2030-02-30", None),
        ("category", "4", None),
    ],
)
def test_magnitude(kind, text, size):
    assert magnitude(kind, text) == size


@seeded
@given(st.integers(-(10**14), 10**14), st.integers(0, 47 * 60), st.dates(date(1000, 1, 1)))
def test_a_formatted_magnitude_reads_back(number, minutes, day):
    for kind, x in (("number", number / 10**4), ("time", minutes), ("date", day.toordinal())):
        assert magnitude(kind, format_magnitude(kind, x)) == x


@seeded
@given(st.text() | st.text("0123456789.,:/- '$epmamarch", max_size=14))
def test_any_text_can_be_asked_about(text):
    assert fold(fold(text)) == fold(text)
    for kind in ("number", "time", "date"):
        assert abs(magnitude(kind, text) or 0) < 1e13
