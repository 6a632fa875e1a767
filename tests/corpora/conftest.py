"""An invented corpus in the layout of MultiWOZ's makers."""

import json
from collections import Counter

import pytest

from duologue.corpora import import_corpus
from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.engine.replay import regrade

VENUE = {"address": "1 mill lane", "postcode": "cb11aa", "phone": "01223000001"}
HOTEL = VENUE | {"type": "guesthouse", "internet": "yes", "price": {"single": "40"}}
TRAIN = {"departure": "ely", "destination": "cambridge", "duration": "17 minutes"}
TABLES = {
    "restaurant": [
        VENUE | {"name": "the blue ladle", "food": "thai", "area": "north", "pricerange": "cheap"},
        {"name": "ember", "food": "greek", "area": "centre", "pricerange": "moderate"},
    ],
    "hotel": [
        HOTEL | {"name": "otter lodge", "area": "north", "pricerange": "cheap"}
        | {"stars": "3", "parking": "no"},
        HOTEL | {"name": "heron house", "area": "centre", "pricerange": "moderate"}
        | {"stars": "4", "parking": "yes"},
    ],
    "attraction": [
        VENUE | {"name": "clock museum", "type": "museum", "area": "north", "entrance fee": "?"},
        VENUE | {"name": "lido", "type": "swimmingpool", "area": "centre", "entrance fee": "free"},
    ],
    "train": [
        TRAIN | {"trainID": "TR0001", "day": day, "leaveAt": "23:50", "arriveBy": "24:07"}
        | {"price": "4.40 pounds"}
        for day in ("monday", "friday")
    ],
    "hospital": [{"department": "eye unit", "id": 0, "phone": "01223000002"}],
    "police": [{"name": "Mill Station", "address": "2 mill lane", "phone": "01223000003"}],
}  # fmt: skip


def goal(message, **services):
    return {"message": [f"Find a <span>{word}</span>" for word in message], "taxi": {}} | services


def turn(text, acts, spans=(), **state):
    return {"text": text, "dialog_act": acts, "span_info": list(spans), "metadata": state}


def lodging(stay, booked=()):
    return {
        "semi": {"area": "center", "name": "not mentioned"},
        "book": {"people": "2", "day": "friday", "stay": stay, "booked": list(booked)},
    }


STAY = {
    "goal": goal(
        ["place to stay", "train"],
        train={
            "info": {"departure": "ely", "destination": "cambridge", "day": "friday"}
            | {"leaveAt": "21:00"},
            "book": {"people": "2", "invalid": False},
        },
        hotel={
            "info": {"area": "centre"},
            "fail_info": {"area": "west"},
            "book": {"people": "2", "day": "friday", "stay": "1"},
            "fail_book": {"stay": "3"},
        },
    ),
    "log": [
        turn(
            "A room in the center for three nights .",
            {"Hotel-Inform": [["Area", "centre"], ["Stay", "3"]]},
            [["Hotel-Inform", "Area", "centre", 4, 4], ["Hotel-Inform", "Stay", "3", 7, 6]],
        ),
        turn(
            "Herron House has parking , but it is full .",
            {
                "Booking-NoBook": [["none", "none"]],
                "Hotel-Inform": [["Parking", "none"], ["Name", "Herron House"], ["Open", "9"]],
            },
            [["Hotel-Inform", "Name", "Herron House", 2, 3]],
            hotel=lodging("3"),
        ),
        turn("One night , then .", {"Hotel-Inform": [["Stay", "1"]]}),
        turn(
            "Your code is AB12CD34 . More ?",
            {"general-reqmore": [["none", "none"]], "Booking-Book": [["Ref", "AB12CD34"]]},
            hotel=lodging("1", [{"name": "heron house", "reference": "AB12CD34"}]),
        ),
        turn("Two train tickets .", {"Train-Inform": [["none", "none"], ["People", "2"]]}),
        turn(
            "TR0001 arrives at 0:07 and costs 8.8 GBP .",
            {"Train-OfferBooked": [["Id", "TR0001"], ["Arrive", "0:07"], ["Ticket", "8.8 GBP"]]},
            train={
                "semi": {"day": "friday"},
                "book": {"people": "2", "booked": [{"trainID": "TR0001", "reference": "ZZ99"}]},
            },
        ),
    ],
}
CHAT = [turn("Bye .", {"general-bye": [["none", "none"]]}), turn("Bye .", {})]
OUTING = goal(
    ["restaurant", "places to go"],
    attraction={"info": {"name": "lido"}, "fail_info": {"name": "clock museum"}, "reqt": ["phone"]},
    restaurant={
        "info": {"food": "thai"},
        "book": {"people": "4", "day": "monday", "time": "19:00"},
    },
    taxi={"info": {"arriveBy": "19:00"}, "reqt": ["car type", "phone"]},
)
RIDE = goal(
    ["taxi"],
    taxi={"info": {"departure": "ember", "destination": "lido", "leaveAt": "08:00"}},
)
COMMUTE = goal(["train"], train={"info": {"day": "monday", "arriveBy": "24:15"}, "reqt": ["price"]})
DIALOGUES = {
    "STAY.json": STAY,
    "OUTING.json": {"goal": OUTING, "log": CHAT},
    "RIDE.json": {"goal": RIDE, "log": CHAT},
    "COMMUTE.json": {"goal": COMMUTE, "log": CHAT},
    "SECRET.json": {"goal": goal([], police={"info": {}, "reqt": ["phone"]}), "log": CHAT},
}


@pytest.fixture
def tiny(tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    for service, rows in TABLES.items():
        (folder / f"{service}_db.json").write_text(json.dumps(rows))
    # Not JSON, like the makers' own.
    (folder / "taxi_db.json").write_text(
        """["taxi_colors": ["red"], "taxi_types": ['kia', "vw"]]"""
    )
    (folder / "data.json").write_text(json.dumps(DIALOGUES))
    (folder / "valListFile.txt").write_text("STAY.json\n")
    (folder / "testListFile.txt").write_text("SECRET.json\n")
    return folder


class Imported:
    """An import's summary, domain and dialogues. Those with goals have the judge's verdict."""

    def __init__(self, format, path, folder):
        self.summary = import_corpus(format, path, folder)
        self.folder, self.domain = folder, load_domain(folder)
        files = sorted((folder / "dialogues").iterdir())
        self.dialogues = {d.id: d for file in files for d in read_dialogues(file)}
        judged = regrade(self.domain, [d for d in self.dialogues.values() if d.goal])
        self.dialogues |= {dialogue.id: dialogue for dialogue in judged}

    def acts(self, id):
        """Each utterance's acts as one line, the user's and the system's by turns."""
        sides = (side for turn in self.dialogues[id].turns for side in (turn.user, turn.system))
        return [" ".join(map(str, side.acts)) for side in sides]

    def skips(self):
        return Counter(skip.reason for skip in self.summary.skipped)


@pytest.fixture
def imported(tmp_path):
    """Writes an invented corpus's files as JSON, if it is given them, and imports it."""

    def run(format, source):
        if isinstance(source, dict):
            for name, content in source.items():
                file = tmp_path / "source" / name
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(content if isinstance(content, str) else json.dumps(content))
            source = tmp_path / "source"
        return Imported(format, source, tmp_path / "imported")

    return run
