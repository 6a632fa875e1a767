import operator
import random

import pytest

from duologue import InputError
from duologue.engine.catalog import Catalog

MATCHES = {"equal": operator.eq, "at_least": operator.ge, "at_most": operator.le}
SLOTS = {
    "few": (3, "equal"),
    "many": (40, "equal"),
    "low": (25, "at_least"),
    "high": (25, "at_most"),
    "wide": (10**6, "at_least"),
}


@pytest.mark.parametrize("size", [1, 63, 64, 65, 500, 4000])
def test_search_agrees_with_a_plain_filter(write_domain, size):
    rng = random.Random(size)

    def number(slot):
        return rng.randrange(SLOTS[slot][0]) - 2

    rows = [
        {slot: number(slot) if not row or rng.random() > 0.1 else "?" for slot in SLOTS}
        for row in range(size)
    ]
    slots = {slot: {"kind": "number", "match": match} for slot, (_, match) in SLOTS.items()}
    service = {"table": "t.csv", "name": "none", "slots": slots}
    service["tasks"] = {"find": {"optional": list(SLOTS)}}
    text = "\n".join(",".join(map(str, line)) for line in [SLOTS, *map(dict.values, rows)])
    catalog = Catalog(write_domain(str({"services": {"t": service}}), t=text))
    has_bitsets = catalog.world.schema.services[0].slots["bitsets"][: len(SLOTS)] >= 0
    assert has_bitsets.tolist() == [True] * 4 + [size < 4000]

    for _ in range(150):
        like = rng.choice(rows)
        wishes = {
            slot: like[slot] if like[slot] != "?" and rng.random() < 0.7 else number(slot)
            for slot in rng.sample(list(SLOTS), rng.randint(0, 4))
        }
        if rng.random() < 0.2:  # a run short enough to be scanned
            wishes["wide"] = rng.randrange(990_000, 10**6)
        expected = [
            index
            for index, row in enumerate(rows)
            if all(row[s] != "?" and MATCHES[SLOTS[s][1]](row[s], v) for s, v in wishes.items())
        ]
        assert catalog.search("t", wishes) == expected
        some = catalog.search("t", wishes, limit=3)
        assert len(some) == min(len(expected), 3) and set(some) <= set(expected)


@pytest.fixture(scope="module")
def shops(write_domain):
    yaml = """
    services:
      shop:
        table: shop.csv
        slots:
          area: {synonyms: {Große Straße: [main street]}}
          opens: {match: at_most}
        tasks:
          find: {optional: [area, opens, wifi]}
          hold: {kind: transaction, required: [people]}
    """
    table = "name,area,opens,wifi\nA,Große Straße,09:00,yes\nB,北区,13:30,no\nC,Центр,?,?\n"
    return Catalog(write_domain(yaml, shop=table))


@pytest.mark.parametrize(
    ("wishes", "rows"),
    [
        ({"area": " GROSSE  strasse"}, [0]),
        ({"Area": "Main Street"}, [0]),
        ({"area": "北区"}, [1]),
        ({"area": "цЕНТР"}, [2]),
        ({"area": "nowhere"}, []),
        ({"area": "don't care", "wifi": ""}, [0, 1, 2]),
        ({"opens": "1:30pm"}, [0, 1]),
        ({"opens": "13:29"}, [0]),
        ({"opens": "soon"}, []),
        ({"opens": "unknown"}, [2]),
        ({"wifi": False}, [1]),
    ],
)
def test_any_spelling_finds_its_rows(shops, wishes, rows):
    assert shops.search("shop", wishes) == rows


@pytest.mark.parametrize(
    ("service", "slot", "message"),
    [
        ("shops", "area", "did you mean 'shop'"),
        ("shop", "aera", "did you mean 'area'"),
        ("shop", "people", "not a column"),
    ],
)
def test_a_bad_search_is_explained(shops, service, slot, message):
    with pytest.raises(InputError, match=message):
        shops.search(service, {slot: "x"})


def test_generated_values_that_spell_a_blank_stay_themselves(write_domain):
    order = "{kind: transaction, required: [people], answers: [code]}"
    yaml = f"services: {{s: {{slots: {{code: {{pattern: '???'}}}}, tasks: {{order: {order}}}}}}}"
    catalog = Catalog(write_domain(yaml))
    lexicon = catalog.lexicons[0][catalog.slots[0]["code"]]
    assert [lexicon.text(lexicon.code(text)) for text in ("tba", "n/a")] == ["TBA", "unknown"]
