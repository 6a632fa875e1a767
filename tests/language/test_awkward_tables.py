"""A table with the headers that people really type, in both directions."""

import csv
from random import Random

import pytest

from duologue import Act, init, load_domain, read_dialogues, simulate
from duologue.language.context import Context
from duologue.language.reading import load_reader
from duologue.language.writing import load_writer

HEADERS = "Van;Seats;Rent/day;Tow bar?;Insulated (Y/N);Reg. no;MOT due;Payload kg;Stock code"
BOOKING = "      book: {kind: transaction, required: [people, day, time], answers: [reference]}\n"


def make_vans(folder):
    random = Random(0)
    rows = [
        [
            f"{make} <b>{model}</b>" if make == "Orbit" else f"{make} {model}",
            random.choice((2, 3, 9)),
            f"£{random.choice((39, 45, 60))}",
            "YN"[number % 2],
            "YN"[number // 2 % 2],
            f"YA{20 + number} KLM",
            f"{number % 8 + 1:02}/{7 + number:02}/2030",
            600 + 35 * number,
            f"PL-{41000 + number}",
        ]
        for number, (make, model) in enumerate(
            (make, model)
            for make in ("Acme", "Orbit", "Zenith", "Nimbus")
            for model in ("Cargo", "Courier", "Hauler", "Shuttle", "Tipper")
        )
    ]
    with (folder / "vans.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADERS.split(";"), *rows])
    init(folder, folder / "vans.csv")
    with (folder / "domain.yaml").open("a", encoding="utf-8") as file:
        file.write(BOOKING)
    return load_domain(folder)


@pytest.fixture(scope="module")
def vans(tmp_path_factory):
    return make_vans(tmp_path_factory.mktemp("vans"))


def read(domain, *texts):
    """The last of these, which the user and the system say by turns."""
    reader, context = load_reader(None, domain), Context()
    for number, text in enumerate(texts):
        speaker = ("user", "system")[number % 2]
        context.note(speaker, acts := reader.read(speaker, [text], [context])[0])
    return {act.slot or act.intent: act.value for act in acts}


def said(domain, acts, heard=()):
    context = Context()
    context.note("system", heard)
    written = load_writer(None, domain).write("user", [acts] * 60, [context] * 60, [Random(0)] * 60)
    return {each.text for each in written}


def test_the_built_in_agents_understand_each_other(vans):
    assert simulate(vans, n=100, text=True, threads=1).success >= 0.97


def test_headers_are_said_as_words(vans):
    acts = [Act("request", "vans", slot) for slot in ("reg. no", "mot due", "rent/day")]
    text = " ".join(said(vans, [Act("inform", "vans", "tow bar?", "yes"), *acts]))
    assert all(
        x in text for x in ("registration number", "MOT due date", "daily rent", "a tow bar")
    )
    assert "no a " not in " ".join(said(vans, [Act("inform", "vans", "tow bar?", "no")]))


def test_headers_are_read_as_typed(vans):
    reply = "Van: Acme Cargo\nTow bar?: N\nInsulated (Y/N): Y\nReg. no: YA20 KLM"
    facts = {"van": "Acme Cargo", "tow bar?": "no", "insulated (y/n)": "yes", "reg. no": "YA20 KLM"}
    assert read(vans, "A van, please.", reply) == facts
    assert read(vans, "A van, please.", "Acme Cargo is uninsulated.")["insulated (y/n)"] == "no"


def test_a_date_that_reads_two_ways_is_the_rows_own(vans):
    assert read(vans, "When is Acme Cargo's MOT due?", "01/07/2030") == {"mot due": "2030-01-07"}


def test_a_party_is_not_seats_and_a_receipt_is_not_a_stock_code(vans):
    booking = "Book Acme Cargo for 3 people on Monday at 9am."
    assert "seats" not in read(vans, booking)
    assert read(vans, booking, "Sweet, just quote BK-11493.") == {
        "done": "",
        "reference": "BK-11493",
    }


def test_a_user_names_its_choice_only_among_several(vans):
    offers = [Act("offer", "vans", "van", name) for name in ("Acme Cargo", "Zenith Tipper")]
    asking = [Act("request", "vans", "seats")]
    assert all("Zenith Tipper" in text for text in said(vans, asking, offers))
    assert not any("Zenith" in text for text in said(vans, asking, offers[1:]))
    assert not any("Zenith" in text for text in said(vans, [Act("reqalts", "vans")], offers))


def test_an_origin_without_a_destination_is_no_journey(tmp_path):
    rows = [f"Blend {name},{('Peru', 'Kenya')[n % 2]}" for n, name in enumerate("ABCDEFGH")]
    (tmp_path / "teas.csv").write_text("\n".join(["Name,Origin", *rows]), "utf-8")
    init(tmp_path / "teas", tmp_path / "teas.csv")
    result = simulate(tmp_path / "teas", n=30, text=True, threads=1, save=tmp_path / "a.jsonl")
    turns = [turn for each in read_dialogues(tmp_path / "a.jsonl") for turn in each.turns]
    said = " ".join(turn.user.text + turn.system.text for turn in turns)
    assert result.success == 1 and "from Peru" in said
    assert not any(verb in said for verb in ("leav", "depart", "travel", "start"))


def test_the_wording_file_teaches_the_reader_whole_replies(tmp_path):
    assert read(make_vans(tmp_path), "One with 9 seats.", "Tall order, guv.") == {"unclear": ""}
    (tmp_path / "wording.yaml").write_text('system: {nooffer(vans): ["tall order guv"]}')
    assert read(load_domain(tmp_path), "One with 9 seats.", "Tall order, guv.") == {"nooffer": ""}
