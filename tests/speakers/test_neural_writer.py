from random import Random

import pytest

import duologue
from duologue import Act
from duologue.domain.dialogues import Utterance
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.sketches import filled, meaning_of, sketch_of
from duologue.language.slot_errors import SlotCheck

CHECK = SlotCheck(duologue.load_domain("cafes"))
WISH = [Act("inform", "cafe", "price", "cheap"), Act("inform", "cafe", "area", "uplands")]


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("A cheap cafe in the uplands.", (0, 0, 2)),
        ("A cheap cafe.", (1, 0, 2)),
        ("A cheap cafe in the harbour.", (1, 1, 2)),
        ("A cheap cafe in the uplands for 4.", (0, 1, 2)),
    ],
)
def test_slot_errors_are_missing_and_spare_values(text, errors):
    said = Utterance(WISH, text=text)
    assert CHECK.count(said) == errors
    meaning = meaning_of(CHECK, "user", WISH, Context())
    assert (sketch_of(CHECK, said, meaning) is None) == any(errors[:2])


def test_reading_back_catches_what_has_no_value_to_look_for():
    acts = [Act("inform", "cafe", "wifi", "no"), Act("request", "cafe", "phone")]
    texts = (
        "A cafe without wifi. What is the phone number?",
        "A cafe with wifi. What is the phone number?",
        "A cafe without wifi. What is the address?",
    )
    sound = [CHECK.reads_back("user", Utterance(acts, text=text), Context()) for text in texts]
    assert sound == [True, False, False]


def test_a_sketch_takes_other_values_with_their_spans():
    meaning = meaning_of(CHECK, "user", WISH, Context())
    sketch = sketch_of(CHECK, Utterance(WISH, text="An uplands cafe, and cheap."), meaning)
    acts = [Act("inform", "cafe", "area", "harbour"), Act("inform", "cafe", "price", "expensive")]
    other = meaning_of(CHECK, "user", acts, Context())
    said = filled(CHECK, sketch, other, acts, Random(1))
    area, price = (said.text[slice(*act.span)] for act in said.acts)
    assert other.tokens == meaning.tokens
    assert area in CHECK.spellings(acts[0]) and price in CHECK.spellings(acts[1])
    assert said.text == f"A {area} cafe, and {price}."


def test_the_writer_learns_and_is_understood(nlg):
    result = duologue.simulate("cafes", writer=nlg.out, n=40, threads=1)
    assert nlg.measures["bleu"] > 0.15
    assert result.rewordings["fallbacks"] < result.rewordings["attempts"] / 2
    assert result.success >= 0.95


def test_the_templates_speak_of_what_it_never_learnt(nlg):
    result = duologue.simulate("shapes", writer=nlg.out, n=10, threads=1)
    assert result.rewordings["fallbacks"] > result.rewordings["attempts"] / 2
    assert result.success >= 0.9


def test_it_needs_something_to_learn_from(tmp_path):
    with pytest.raises(InputError, match="raise `demonstrations`"):
        duologue.train("nlg", "cafes", tmp_path / "run", settings={"demonstrations": 0})
