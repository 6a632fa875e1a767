from duologue.corpora.multiwoz.labels import Label
from duologue.corpora.multiwoz.lexicon import Lexicon
from duologue.corpora.multiwoz.mending import mended
from duologue.domain.dialogues import Call

SLOTS = {"slots": {"name": {"kind": "text"}, "phone": {"kind": "text"}}}
TABLES = {
    "restaurant": [{"name": "efes", "phone": "01223500005"}, {"name": "prezzo", "phone": ""}],
    "hotel": [{"name": "avalon", "phone": ""}],
    "attraction": [{"name": "lido", "phone": ""}],
}


def mend(service, words, text, calls=()):
    lexicon = Lexicon({"services": dict.fromkeys(TABLES, SLOTS)}, TABLES)
    labels = mended([Label(service, "inform", "Name", words, None)], text, calls, lexicon)
    return [(label.service, label.words) for label in labels]


def test_a_name_goes_to_the_service_that_holds_it():
    assert mend("hotel", "Prezzo", "Try Prezzo") == [("restaurant", "Prezzo")]
    assert mend("hotel", "Nowhere", "Try Nowhere") == [("hotel", "Nowhere")]


def test_only_what_the_tables_or_the_calls_hold_gets_a_label():
    calls = [Call("restaurant", "book", entity=0, outputs={"reference": "AB12CD34"})]
    labels = mend("restaurant", "Efes", "Efes, AB12CD34, 01223500005 or 01223999999", calls)
    assert [words for _, words in labels] == ["Efes", "AB12CD34", "01223500005"]
