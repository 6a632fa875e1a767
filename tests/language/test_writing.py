import re
from random import Random

import pytest
from msgspec.structs import replace

from duologue import Act, Goal, GoalTask, init, load_domain
from duologue.domain.acts import Intent
from duologue.domain.dialogues import Utterance
from duologue.domain.values import comparison_key, fold
from duologue.errors import InputError
from duologue.language.context import Context
from duologue.language.writing import describe_goal, load_writer
from duologue.language.writing.checking import ValueCheck


@pytest.fixture(scope="module")
def trips():
    return load_domain("trips")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("shop"), Random(0)
    rows = [
        f"AX-{n}7,Aero {n},{random.choice(['Acme', 'Orbit'])},{300 + 17 * n}.99,"
        f"{random.choice(['yes', 'no'])},{random.choice(['yes', 'no'])},2030-0{n % 9 + 1}-12"
        for n in range(30)
    ]
    header = "SKU,Product Name,Brand,Price (EUR),has_wifi,In stock,Release date"
    (folder / "my_laptops_2030.csv").write_text("\n".join([header, *rows]))
    init(folder, folder / "my_laptops_2030.csv")
    return load_domain(folder)


def texts(domain, speaker, acts, *history, spec=None, n=150):
    context = Context()
    for who, said in history:
        context.note(who, said)
    written = load_writer(spec, domain).write(speaker, [acts] * n, [context] * n, [Random(0)] * n)
    return {each.text for each in written}


def informs(service, **values):
    return [Act("inform", service, slot, value) for slot, value in values.items()]


def random_act(domain, random):
    service = random.choice(list(domain.services.values())[:2] + list(domain.services.values()))
    intent = random.choice([*Intent, *[Intent.INFORM] * 10])
    if intent in ("want", "propose", "done"):
        return Act(intent, service.name, task=random.choice([*service.tasks, ""]))
    if intent == "count":
        return Act(intent, service.name, value=str(random.randrange(3)))
    if intent in ("greet", "thank", "repeat", "bye", "unclear", "reqmore"):
        return Act(intent)
    if intent == "reqalts" or (intent not in ("inform", "request") and random.random() < 0.2):
        return Act(intent, service.name)
    slot = random.choice(list(service.slots.values()))
    column = service.table.columns.get(slot.name) if service.table else None
    values = ["AB123456"] if slot.pattern else [*slot.values, *(column.values if column else ())]
    value = random.choice([random.choice(values)] * 8 + ["dontcare", "unknown"])
    return Act(intent, service.name, slot.name, "" if intent == "request" else value)


@pytest.mark.parametrize("spec", [None, "templates:train", "templates:held-out"])
@pytest.mark.parametrize("name", ["trips", "shop"])
def test_any_acts_get_tidy_text_with_a_span_on_each_value(request, name, spec):
    domain, random, context = request.getfixturevalue(name), Random(1), Context()
    writer = load_writer(spec, domain)
    for number in range(1500):
        speaker = ("user", "system")[number % 2]
        acts = [random_act(domain, random) for _ in range(random.randint(1, 5))]
        [said] = writer.write(speaker, [acts], [context], [random])
        context = Context(context.history[-3:], context.service)
        context.note(speaker, acts)
        assert [replace(act, span=None) for act in said.acts] == acts
        assert said.text.isprintable() and said.text[-1] in ".?!", acts
        assert not re.search(r"[{}|]|  | [,.?]|\b[Aa] [aeio](?!ne)|^[a-z]", said.text), said.text
        for act in (act for act in said.acts if act.slot):
            slot = domain.services[act.service].slots[act.slot]
            if slot.kind == "yesno" or act.value in ("", "dontcare", "unknown"):
                assert act.span is None
                continue
            assert act.span, (act, said.text)
            spelt = said.text[slice(*act.span)]
            if not slot.kind.ordered:
                assert fold(spelt) in map(fold, [act.value, *slot.synonyms.get(act.value, ())])
            elif (size := comparison_key(slot.kind, spelt)) is not None:
                assert size == comparison_key(slot.kind, act.value)


def test_wishes_are_gathered_into_one_phrase(trips):
    acts = [Act("want", "restaurant", task="find")]
    acts += informs("restaurant", food="italian", area="uplands", price="expensive")
    found = texts(trips, "user", acts, n=400)
    assert len(found) > 200
    assert any("an expensive italian restaurant in the uplands" in text for text in found)


def test_details_are_put_as_people_write_them(trips):
    acts = informs("restaurant", time="19:00", people="4", day="friday")
    found = " ".join(texts(trips, "user", [Act("want", "restaurant", task="book"), *acts], n=400))
    assert "a table for 4 people on Friday at 7 pm" in found
    assert "four people" in found
    assert "1 people" not in " ".join(texts(trips, "user", informs("restaurant", people="1")))


def test_slots_that_share_values_are_told_apart(trips):
    for text in texts(trips, "user", informs("ferry", to="Skerrow", **{"from": "Larkhaven"})):
        assert "from Larkhaven" in text
        assert re.search("(to|destination is) Skerrow", text)


def test_a_wish_has_its_bound_and_a_fact_has_none(trips):
    bound = re.compile("at least|minimum|or (more|higher|above)")
    assert all(map(bound.search, texts(trips, "user", informs("hotel", stars="4"))))
    assert not any(map(bound.search, texts(trips, "system", informs("hotel", stars="4"))))


@pytest.mark.parametrize("speaker", ["user", "system"])
@pytest.mark.parametrize("value", ["yes", "no"])
def test_yes_and_no_are_told_by_negation(trips, speaker, value):
    for text in texts(trips, speaker, informs("hotel", wifi=value)):
        assert "wifi" in text
        assert bool(re.search(r"without|n't|\bnot?\b", text)) == (value == "no")


def test_a_value_stands_alone_only_after_its_question(trips):
    acts, asked = informs("hotel", nights="3"), [Act("request", "hotel", "nights")]
    assert "3." in texts(trips, "user", acts, ("system", asked))
    other = [Act("request", "hotel", "people")]
    assert all("night" in text for text in texts(trips, "user", acts, ("system", other)))


def test_a_changed_value_is_put_as_a_correction_or_a_fallback(trips):
    old, new = informs("restaurant", day="monday"), informs("restaurant", day="friday")
    refused = [Act("failed", "restaurant", "day", "monday", "book")]
    assert "Sorry, I meant Friday." in texts(trips, "user", new, ("user", old), ("system", old))
    assert "As I said, Friday." in texts(trips, "user", new, ("user", new), ("system", old))
    assert "How about Friday instead?" in texts(trips, "user", new, ("system", refused))


def test_a_new_subject_is_named(trips):
    acts = [Act("request", "restaurant", "phone")]
    changed = texts(trips, "user", acts, ("user", informs("hotel", area="centre")))
    assert all("restaurant" in text for text in changed)
    assert not any("restaurant" in text for text in texts(trips, "user", acts, ("user", acts)))


def test_services_that_are_called_alike_are_told_apart_by_name(tmp_path):
    tasks = "{tasks: {order: {kind: transaction, required: [time]}}}"
    (tmp_path / "domain.yaml").write_text(f"services: {{cabs_1: {tasks}, cabs_2: {tasks}}}")
    found = texts(load_domain(tmp_path), "user", [Act("want", "cabs_2", task="order")])
    assert all("Cabs 2" in text and "a cab" in text for text in found)


def test_a_tables_headers_become_words(shop):
    [name] = shop.services
    wishes = {"price (eur)": "500", "has_wifi": "yes", "in stock": "yes", "brand": "Acme"}
    acts = [Act("want", name, task="find"), *informs(name, **wishes), Act("request", name, "sku")]
    found = " ".join(texts(shop, "user", acts))
    for phrase in ("an Acme laptop", "under €500", "with wifi", "is in stock", "the SKU"):
        assert phrase in found
    assert not re.search(r"[_(]|2030", found)


@pytest.mark.parametrize(
    ("speaker", "acts"),
    [
        ("user", [Act("want", "hotel", task="book"), *informs("hotel", people="2")]),
        ("user", [Act("want", "sight", task="find")]),
        ("user", [Act("request", "hotel", "phone"), Act("request", "hotel", "address")]),
        ("system", [Act("offer", "hotel", "name", "Juniper House")]),
        ("system", [Act("request", "hotel", "area")]),
    ],
)
def test_held_out_phrasings_are_not_among_the_training_ones(trips, speaker, acts):
    train, held = (
        texts(trips, speaker, acts, spec=f"templates:{share}") for share in ("train", "held-out")
    )
    assert not train & held


def test_an_unknown_writer_is_refused(trips):
    with pytest.raises(InputError, match="templates:held-out"):
        load_writer("templates:test", trips)


def test_a_goal_is_told_with_its_fallbacks_and_links(trips):
    goal = Goal(
        (
            GoalTask("restaurant", "find", {"food": "thai"}, ("phone",), {"food": "greek"}),
            GoalTask("restaurant", "book", {"people": "2", "time": "19:00"}, (), {"time": "18:00"}),
            GoalTask("taxi", "order", {"from": "Toy Museum"}, links={"to": "restaurant.name"}),
        )
    )
    assert describe_goal(goal, trips).splitlines() == [
        "You are looking for a greek restaurant. If there is none, try thai instead."
        " Ask for the phone number.",
        "Then you want to book a table for 2 people at 18:00."
        " If that is not possible, try 19:00 instead.",
        "Then you want to order a taxi from Toy Museum."
        " The destination is the restaurant that you chose.",
    ]


def spoken(service, text, **values):
    """The values are in the text in brackets, in order."""
    spans = [
        (found.start() - 2 * n, found.end() - 2 * n - 2)
        for n, found in enumerate(re.finditer(r"\[.*?\]", text))
    ]
    acts = informs(service, **values)
    acts[: len(spans)] = [replace(act, span=span) for act, span in zip(acts, spans, strict=False)]
    return Utterance(acts, text=re.sub(r"[][]", "", text))


ROUTE = spoken(
    "ferry", "From [Skerrow] to [Larkhaven], leaving after [7 pm].",
    **{"from": "Skerrow"}, to="Larkhaven", leave="19:00",
)  # fmt: skip
STAY = spoken("hotel", "For [2] people for [3] nights.", people="2", nights="3")
COMFORTS = spoken("hotel", "One with wifi but without parking.", wifi="yes", parking="no")


@pytest.mark.parametrize(
    ("original", "text", "values"),
    [
        (ROUTE, "To Larkhaven from skerrow, 19:00 or later", ["skerrow", "Larkhaven", "19:00"]),
        (ROUTE, "From Larkhaven to Skerrow, leaving after 7 pm.", None),
        (ROUTE, "From Skerrow to Larkhaven, leaving before 7 pm.", None),
        (ROUTE, "From Skerrow to Larkhaven, leaving after 7 am.", None),
        (ROUTE, "From Skerrow to Larkhaven on Friday, after 7 pm.", None),
        (ROUTE, "Not from Skerrow to Larkhaven after 7 pm.", None),
        (STAY, "Three nights for two people", ["two", "Three"]),
        (STAY, "For 3 people for 2 nights.", None),
        (STAY, "For 12 people for 3 nights.", None),
        (STAY, "Somewhere cheap for 2 people for 3 nights.", None),
        (STAY, "Yes, for 2 people for 3 nights.", None),
        (STAY, "For 2 people for 3 nights. Bye!", None),
        (COMFORTS, "I need wifi, and no parking.", []),
        (COMFORTS, "I need parking, and no wifi.", None),
        (COMFORTS, "No parking, please.", None),
    ],
)
def test_a_rewording_must_keep_the_values_and_add_none(trips, original, text, values):
    kept = ValueCheck(trips).realign(text, original)
    assert (kept and [text[slice(*act.span)] for act in kept.acts if act.span]) == values
