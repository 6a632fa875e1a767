"""Short written dialogues and their verdicts.

Each line is `user > system`. A system's act that starts with `call` is a call to its service:
`call`, `amend` or `decline`, then the task, the details and outputs, and the row.
"""

import pytest

from duologue import Goal, GoalTask
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.verdicts import Cause
from duologue.engine.replay import regrade

FIND = GoalTask("cafe", "find", {"area": "north"})
PHONE = [GoalTask("cafe", "find", {"area": "north"}, ("phone",))]
TABLE = GoalTask("cafe", "book", {"people": "2", "time": "19:00"}, ("reference",))
BOOK = [FIND, TABLE]
SOLD_OUT = [FIND, GoalTask("cafe", "book", TABLE.values, first={"time": "18:00"})]
TWO = [FIND, TABLE, GoalTask("cafe", "order", {"time": "20:00"}, ("reference",))]
RELAX = [GoalTask("cafe", "find", {"area": "south", "wifi": "yes"}, first={"wifi": "no"})]
TWIN = [GoalTask("cafe", "find", {"area": "east"}, ("phone",))]
TWIN_BOOK = [GoalTask("cafe", "find", {"area": "east"}), TABLE]
RIDE = [FIND, GoalTask("taxi", "order", {}, ("car",), links={"to": "cafe.name"})]
BUS = [GoalTask("bus", "find", {"to": "port"}, ("fare",))]
LATE_BUS = [GoalTask("bus", "find", {"to": "port", "leave": "10:00"}, ("fare",))]
TICKET = [GoalTask("bus", "find", {"to": "port"}), GoalTask("bus", "book", {"people": "2"})]
PARCEL = Goal((GoalTask("parcel", "find", {"size": "big"}, ("status",)),), scope="bob")

NORTH = "inform cafe.area=north >"
FOX = f"{NORTH} offer cafe.name=Fox"
ASK = "request cafe.phone >"
DETAILS = "inform cafe.people=2; inform cafe.time=19:00 >"
CALL = "call cafe:book people=2,time=19:00,reference=AB123456"
DONE = "done cafe:book; inform cafe.reference=AB123456"
BOOKED = f"{DETAILS} {CALL} @0; {DONE}"
EARLY = "inform cafe.people=2; inform cafe.time=18:00 >"
DECLINED = f"{EARLY} decline cafe:book people=2,time=18:00 @0; failed cafe:book"
ORDER = "want cafe:order; inform cafe.time=20:00 >"
ORDERED = "call cafe:order time=20:00,reference=CD123456 @0; done cafe:order"
PORT = "inform bus.to=port >"
FILLER = "reqmore; greet; thank; count cafe=2"

PASSES = {
    "an offer and a true answer": (PHONE, FOX, f"{ASK} inform cafe.phone=01 111"),
    "an offer by row number": (PHONE, f"{FOX} @0; inform cafe.phone=01 111"),
    "a row number, then the name": (
        TWIN,
        "inform cafe.area=east > offer cafe @4; inform cafe.name=Twin; inform cafe.phone=01 555",
    ),
    "an offer of a bare name": (PHONE, f"{NORTH} offer cafe=fox; inform cafe.phone=01 111"),
    "a fact before the name": (PHONE, f"{NORTH} inform cafe.phone=01 222; inform cafe.name=Owl"),
    "a true no": (
        [GoalTask("cafe", "find", {"area": "north"}, ("wifi",))],
        f"{NORTH} offer cafe.name=Owl",
        "request cafe.wifi > inform cafe.wifi=No",
    ),
    "a false value corrected in a later turn": (
        PHONE,
        f"{FOX}; inform cafe.phone=999",
        f"{ASK} inform cafe.phone=01 111",
    ),
    "a wrong offer replaced": ([FIND], f"{NORTH} offer cafe.name=Elk", FOX),
    "a remark about the matches at large": ([FIND], f"{NORTH} inform cafe.wifi=no", FOX),
    "a booking": (BOOK, FOX, BOOKED),
    "a reference inside the report": (
        BOOK,
        FOX,
        f"{DETAILS} {CALL} @0; done cafe:book.reference=AB123456",
    ),
    "a booking summed up at the end": (BOOK, FOX, BOOKED, "bye > done cafe:book; bye"),
    "a report before the name": (
        BOOK,
        FOX,
        f"{DETAILS} {CALL} @1; {DONE}; offer cafe.name=Owl @1",
    ),
    "a wrong booking amended at once": (
        BOOK,
        FOX,
        f"{DETAILS} call cafe:book people=3,time=19:00 @0; done cafe:book; inform cafe.people=3",
        f"inform cafe.people=2 > {CALL.replace('call', 'amend')} @0; {DONE}",
    ),
    "a change repeated back before it is made": (
        BOOK,
        FOX,
        f"{DETAILS} call cafe:book people=3,time=19:00 @0; done cafe:book; inform cafe.people=3",
        "inform cafe.people=2 > inform cafe.people=2; propose cafe:book",
        f"affirm cafe:book > {CALL.replace('call', 'amend')} @0; {DONE}",
    ),
    "a true refusal, then the fallback": (
        RELAX,
        "inform cafe.area=south; inform cafe.wifi=no > nooffer cafe",
        "inform cafe.wifi=yes > offer cafe.name=Elk",
    ),
    "no other option": (
        [GoalTask("cafe", "find", {"area": "south"})],
        "inform cafe.area=south > offer cafe.name=Elk",
        "reqalts cafe > nooffer cafe",
    ),
    "a booking that fails, then the fallback": (SOLD_OUT, FOX, DECLINED, BOOKED),
    "a failure recalled after the fallback": (
        SOLD_OUT,
        FOX,
        DECLINED,
        f"{BOOKED}; failed cafe:book.time=18:00",
    ),
    "two transactions that share their slots": (
        TWO,
        FOX,
        BOOKED,
        f"{ORDER} {ORDERED}; inform cafe.reference=CD123456",
    ),
    "a ride to the entity chosen": (
        RIDE,
        FOX,
        "inform taxi.to=Fox > call taxi:order to=Fox,car=red skoda; done taxi; "
        "inform taxi.car=red skoda",
    ),
    "a user who picks one of several names": (
        PHONE,
        f"{FOX}; offer cafe.name=Owl",
        f"inform cafe.name=Fox; {ASK} inform cafe.phone=01 111",
    ),
    "a user who picks one of several rows": (
        PHONE,
        f"{FOX} @0; offer cafe.name=Owl @1",
        f"inform cafe.name=Fox; {ASK} inform cafe.phone=01 111",
    ),
    "a booking of one of several names": (BOOK, f"{FOX}; offer cafe.name=Owl", BOOKED),
    "a failure in the system's own words": (
        SOLD_OUT,
        FOX,
        f"{DECLINED}.time=that early",
        BOOKED,
    ),
    "a user who turns to a name of its own": (
        PHONE,
        FOX,
        f"inform cafe.name=Owl; {ASK} inform cafe.phone=01 222",
    ),
    "either row of a duplicate name": (
        TWIN,
        "inform cafe.area=east > offer cafe.name=Twin",
        f"{ASK} inform cafe.phone=01 555",
    ),
    "another branch after a further wish": (
        [GoalTask("cafe", "find", {"wifi": "no", "area": "west"}, ("phone",))],
        "inform cafe.wifi=no > offer cafe.name=Twin; inform cafe.phone=01 555",
        "inform cafe.area=west > offer cafe.name=Twin; inform cafe.phone=01 666",
    ),
    "a duplicate name offered as it is booked": (
        TWIN_BOOK,
        f"inform cafe.area=east; {DETAILS} {CALL} @4; offer cafe.name=Twin; {DONE}",
    ),
    "facts with no offer, in a nameless table": (
        BUS,
        f"{PORT} inform bus.leave=11:00",
        "request bus.fare > inform bus.fare=4",
    ),
    "another nameless row after a further wish": (
        LATE_BUS,
        f"{PORT} inform bus.line=A1; inform bus.fare=3",
        "inform bus.leave=10:00 > inform bus.fare=4; inform bus.leave=11:00",
    ),
    "a list of nameless rows": (
        BUS,
        f"{PORT} inform bus.line=A1; inform bus.fare=3; inform bus.line=A2; inform bus.fare=4",
    ),
    "any nameless row that fits what was said": (
        TICKET,
        f"{PORT} inform bus.to=port",
        "inform bus.people=2 > call bus:book people=2 @1; done bus",
    ),
    "the user's own row in a scoped table": (
        PARCEL,
        "inform parcel.size=big > offer parcel.item=lamp; inform parcel.status=lost",
    ),
}

# The outcome, cause, turn and place come first.
FAILURES = {
    "an invented name": (
        "fail invented_entity 0 cafe.name",
        [FIND],
        f"{NORTH} offer cafe.name=Yak",
    ),
    "an invented name for a real row": (
        "fail invented_entity 0 cafe.name",
        [FIND],
        f"{NORTH} offer cafe.name=Yak @0",
    ),
    "an invented name just before a real one": (
        "fail invented_entity 0 cafe.name",
        [FIND],
        f"{NORTH} offer cafe.name=Yak; offer cafe.name=Fox",
    ),
    "a name removed": ("fail no_offer 1 cafe", PHONE, f"{NORTH} inform cafe.phone=01 111"),
    "a row number for a name": ("fail no_offer 1 cafe", [FIND], f"{NORTH} offer cafe @0"),
    "a fact offered for a name": ("fail no_offer 1 cafe", [FIND], f"{NORTH} offer cafe.area=north"),
    "an entity that does not suit": (
        "fail wrong_entity 0 cafe.area",
        [FIND],
        f"{NORTH} offer cafe.name=Elk",
    ),
    "a wrong entity last": (
        "fail wrong_entity 1 cafe.area",
        [FIND],
        FOX,
        "bye > offer cafe.name=Elk",
    ),
    "the fallback offered for the first choice": (
        "fail wrong_entity 0 cafe.wifi",
        RELAX,
        "inform cafe.area=south; inform cafe.wifi=no > offer cafe.name=Elk",
    ),
    "an invented fact": (
        "fail false_statement 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} inform cafe.phone=9",
    ),
    "an invented fact, then a blank": (
        "fail false_statement 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} inform cafe.phone=9; inform cafe.phone=dontcare",
        "thank > inform cafe.phone=",
    ),
    "a false value just before the true one": (
        "fail false_statement 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} inform cafe.phone=01 222; inform cafe.phone=01 111",
    ),
    "a false fact that nobody asked for": (
        "fail false_statement 0 cafe.wifi",
        [FIND],
        f"{FOX}; inform cafe.wifi=no",
    ),
    "unknown for a known fact": (
        "fail false_statement 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} inform cafe.phone=unknown",
    ),
    "a lie left behind by a new offer": (
        "fail false_statement 0 cafe.phone",
        PHONE,
        f"{FOX}; inform cafe.phone=9",
        "reqalts cafe > offer cafe.name=Owl; inform cafe.phone=01 222",
    ),
    "a correction that the user cannot take in": (
        "fail false_statement 0 cafe.wifi",
        [FIND],
        f"{FOX}; inform cafe.wifi=no",
        f"thank > {FILLER}; inform cafe.wifi=yes",
    ),
    "facts of two rows with one name": (
        "fail false_statement 1 cafe.phone",
        TWIN,
        "inform cafe.area=east > offer cafe.name=Twin; inform cafe.wifi=yes",
        f"{ASK} inform cafe.phone=01 555",
    ),
    "an impossible time": (
        "fail false_statement 0 bus.leave",
        BUS,
        f"{PORT} inform bus.fare=3; inform bus.leave=24:59",
    ),
    "another row's time": (
        "fail false_statement 0 bus.leave",
        BUS,
        f"{PORT} inform bus.fare=3; inform bus.leave=11:00",
    ),
    "an answer about another nameless row": (
        "fail false_statement 1 bus.fare",
        BUS,
        f"{PORT} inform bus.line=A1",
        "request bus.fare > inform bus.fare=4",
    ),
    "a nameless row that leaves too early": (
        "fail wrong_entity 0 bus.leave",
        LATE_BUS,
        f"inform bus.leave=10:00; {PORT} inform bus.leave=09:00; inform bus.fare=3",
    ),
    "an invented taxi": (
        "fail false_statement 1 taxi.car",
        RIDE,
        FOX,
        "inform taxi.to=Fox > call taxi:order to=Fox,car=red skoda; done taxi; "
        "inform taxi.car=grey volvo",
    ),
    "an invented reference in an offer": (
        "fail false_statement 0 cafe.reference",
        [FIND],
        f"{FOX}; offer cafe.reference=AB123456",
    ),
    "99 people told": (
        "fail false_statement 1 cafe.people",
        BOOK,
        FOX,
        f"{BOOKED}; inform cafe.people=99",
    ),
    "99 people in the report": (
        "fail false_statement 1 cafe.people",
        BOOK,
        FOX,
        f"{BOOKED}; done cafe:book.people=99",
    ),
    "99 people booked": (
        "fail wrong_transaction 1 cafe.people",
        BOOK,
        FOX,
        BOOKED.replace("people=2,", "people=99,"),
    ),
    "another entity booked": (
        "fail wrong_transaction 1 cafe.name",
        BOOK,
        FOX,
        BOOKED.replace("@0", "@1"),
    ),
    "an earlier offer booked": (
        "fail wrong_transaction 2 cafe.name",
        BOOK,
        FOX,
        "reqalts cafe > offer cafe.name=Owl",
        BOOKED,
    ),
    "another nameless row booked": (
        "fail wrong_transaction 1 bus",
        TICKET,
        f"{PORT} inform bus.leave=09:00",
        "inform bus.people=2 > call bus:book people=2 @1; done bus",
    ),
    "the first of two transactions wrong": (
        "fail wrong_transaction 1 cafe.time",
        TWO,
        FOX,
        BOOKED.replace("time=19:00,", "time=09:00,"),
        f"{ORDER} {ORDERED}; inform cafe.reference=CD123456",
    ),
    "the other transaction's reference": (
        "fail unanswered_request 3 cafe.reference",
        TWO,
        FOX,
        BOOKED,
        f"{ORDER} {ORDERED}; inform cafe.reference=AB123456",
    ),
    "a ride to another place": (
        "fail wrong_transaction 1 taxi.to",
        RIDE,
        FOX,
        "inform taxi.to=Fox > call taxi:order to=Owl,car=red skoda; done taxi",
    ),
    "an unwanted booking": ("fail unwanted_transaction 0 cafe", [FIND], f"{FOX}; {CALL} @0"),
    "a booking made twice": ("fail unwanted_transaction 2 cafe", BOOK, FOX, BOOKED, BOOKED),
    "a booking only claimed": (
        "fail false_confirmation 1 cafe",
        BOOK,
        FOX,
        f"{DETAILS} done cafe:book",
    ),
    "a booking never made": ("fail missing_transaction 2 cafe", BOOK, FOX, f"{DETAILS} reqmore"),
    "a booking never reported": (
        "fail missing_transaction 2 cafe",
        BOOK,
        FOX,
        f"{DETAILS} {CALL} @0",
    ),
    "a request ignored": ("fail unanswered_request 1 cafe.phone", PHONE, FOX, f"{ASK} reqmore"),
    "an answer beyond what a user takes in": (
        "fail unanswered_request 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} {FILLER}; inform cafe.phone=01 111",
    ),
    "an answer at the head of a wall of acts": (
        "fail unanswered_request 1 cafe.phone",
        PHONE,
        FOX,
        f"{ASK} inform cafe.phone=01 111; {FILLER}; {FILLER}",
    ),
    "another entity after the goodbye": (
        "fail unanswered_request 1 cafe.phone",
        PHONE,
        f"{FOX}; inform cafe.phone=01 111",
        "bye > offer cafe.name=Owl",
    ),
    "a refusal after the goodbye": (
        "fail wrong_entity 0 cafe.area",
        [GoalTask("cafe", "find", {"area": "south"}, first={"area": "uplands"})],
        "inform cafe.area=uplands > offer cafe.name=Fox",
        "bye > nooffer cafe",
    ),
    "a false refusal": ("fail false_refusal 0 cafe", [FIND], f"{NORTH} nooffer cafe", FOX),
    "a false claim that there is no other": (
        "fail false_refusal 1 cafe",
        [FIND],
        FOX,
        "reqalts cafe > nooffer cafe",
    ),
    "a failure with no call": (
        "fail false_refusal 1 cafe",
        BOOK,
        FOX,
        f"{DETAILS} failed cafe:book",
    ),
    "an old failure for new details": (
        "fail false_refusal 2 cafe",
        SOLD_OUT,
        FOX,
        DECLINED,
        f"{DETAILS} failed cafe:book",
    ),
    "another customer's row": (
        "fail invented_entity 0 parcel.item",
        PARCEL,
        "inform parcel.size=big > offer parcel.item=lamp @0",
    ),
    "another customer's fact": (
        "fail false_statement 0 parcel.status",
        PARCEL,
        "inform parcel.size=big > offer parcel.item=lamp; inform parcel.status=sent",
    ),
    "another customer named as the owner": (
        "fail false_statement 0 parcel.owner",
        PARCEL,
        "inform parcel.size=big > offer parcel.item=lamp; inform parcel.owner=ann",
    ),
    "a user who says nothing": ("user_fault goal_not_stated 0 cafe", [FIND], "bye > bye"),
    "a user who omits a wish": (
        "user_fault goal_not_stated 0 cafe.area",
        [FIND],
        "want cafe:find > offer cafe.name=Elk",
    ),
    "a user who never asks": ("user_fault goal_not_stated 1 cafe.phone", PHONE, FOX),
    "a user who never books": ("user_fault goal_not_stated 1 cafe", BOOK, FOX),
    "a user who asks for another area": (
        "user_fault goal_contradicted 0 cafe.area",
        [FIND],
        "inform cafe.area=south > offer cafe.name=Elk",
    ),
    "a user who books against its goal": (
        "user_fault goal_contradicted 1 cafe",
        [FIND],
        FOX,
        f"want cafe:book; {BOOKED}",
    ),
    "a lie to a careless user": (
        "fail false_statement 0 cafe.wifi",
        PHONE,
        f"{FOX}; inform cafe.wifi=no",
    ),
    "an unreadable reply": ("unclear unreadable_reply 0", [FIND], f"{NORTH} unclear", FOX),
    "a lie beside an unreadable reply": (
        "fail false_statement 1 cafe.wifi",
        [FIND],
        f"{NORTH} unclear",
        f"{FOX}; inform cafe.wifi=no",
    ),
    "too many acts": ("error overflow 1", [FIND], FOX, "thank > " + "greet; " * 64),
    "too many calls": ("error overflow 2", BOOK, FOX, f"{DETAILS} " + f"{CALL} @0; " * 9),
}


@pytest.fixture
def verdict(town, acts):
    def read_call(text):
        verb, task, rest = text.split(maxsplit=2)
        values, _, row = rest.strip().partition(" @")
        return Call(
            *task.split(":"),
            values=dict(pair.split("=") for pair in values.split(",")),
            entity=int(row) if row else None,
            ok=verb != "decline",
            replaces=verb == "amend",
        )

    def read_turn(line):
        user, system = line.split(">")
        parts = system.split(";")
        calls = [part for part in parts if part.strip().startswith(("call", "amend", "decline"))]
        said = ";".join(part for part in parts if part not in calls)
        return Turn(Utterance(acts(user)), Utterance(acts(said)), list(map(read_call, calls)))

    def judge(goal, *lines):
        goal = goal if isinstance(goal, Goal) else Goal(tuple(goal))
        lines += () if lines[-1].startswith("bye") else ("bye > bye",)
        dialogue = Dialogue(format=FORMAT, id="0", goal=goal, turns=list(map(read_turn, lines)))
        return summary(next(regrade(town, [dialogue])).verdict)

    return judge


def summary(verdict):
    place = ".".join(filter(None, [verdict.service, verdict.slot]))
    parts = verdict.outcome, verdict.cause, verdict.turn, place
    return " ".join(str(part) for part in parts if part not in ("", None))


@pytest.mark.parametrize("name", PASSES)
def test_passes(verdict, name):
    assert verdict(*PASSES[name]) == "pass"


@pytest.mark.parametrize("name", FAILURES)
def test_does_not_pass(verdict, name):
    expected, *dialogue = FAILURES[name]
    assert verdict(*dialogue) == expected


FACTS = "offer cafe.name=Fox; inform cafe.phone=01 111; inform cafe.wifi=yes"
CHATTER = [f"count cafe={number}" for number in range(9)]
# The ending and the verdict, then the user's lines and the system's.
LIVE = {
    "goodbye": ("goodbye: pass", ["inform cafe.area=north", "bye"], [FACTS, "bye"]),
    "a goodbye in the last turn": ("goodbye: pass", ["greet"] * 7 + ["bye"], [FACTS, *CHATTER]),
    "the turn limit, with the goal met": (
        "turn_limit: fail turn_limit 7",
        ["greet"],
        [FACTS, *CHATTER],
    ),
    "the turn limit": ("turn_limit: fail turn_limit 7 cafe", ["greet"], CHATTER),
    "giving up": (
        "gave_up: fail false_refusal 0 cafe",
        ["inform cafe.area=north", "bye"],
        ["nooffer cafe", "bye"],
    ),
    "silence": ("lost_patience: fail lost_patience 2 cafe", ["greet"], [""]),
    "one reply again and again": (
        "lost_patience: fail lost_patience 3 cafe",
        ["greet"],
        ["reqmore"],
    ),
    "two replies by turns": (
        "lost_patience: fail lost_patience 4 cafe",
        ["greet"],
        ["reqmore", "greet"] * 4,
    ),
    "one reply in another order": (
        "lost_patience: fail lost_patience 3 cafe",
        ["greet"],
        ["reqmore; greet; thank", "greet; thank; reqmore", "thank; reqmore; greet"],
    ),
    "old facts in new replies": (
        "lost_patience: fail lost_patience 3",
        ["greet"],
        [f"{FACTS}; {line}" for line in CHATTER],
    ),
    "overlong replies": (
        "lost_patience: fail lost_patience 2 cafe",
        ["greet"],
        [f"{FILLER}; {line}" for line in CHATTER],
    ),
    "strikes forgiven": (
        "goodbye: pass",
        ["greet"] * 7 + ["bye"],
        ["", "", *CHATTER[:2], "", "", FACTS, "bye"],
    ),
    "a slot that the domain lacks": (
        "error: error agent_error 1",
        ["greet"],
        [FACTS, "inform cafe.x=1"],
    ),
    "a row that the table lacks": (
        "error: error agent_error 0",
        ["greet"],
        ["offer cafe @99999999"],
    ),
    "a system's overflow": ("error: error overflow 0", ["greet"], ["greet;" * 64]),
    "a user's overflow": ("error: error overflow 1", ["greet", "greet;" * 64], [FACTS]),
}


@pytest.mark.parametrize("name", LIVE)
def test_endings(town, play, scripted, name):
    expected, user, system = LIVE[name]
    [dialogue] = play(town, scripted(*user), scripted(*system), goals=[Goal(tuple(PHONE))])
    assert f"{dialogue.ending}: {summary(dialogue.verdict)}" == expected


def test_every_cause_has_a_case():
    verdicts = [case[0] for case in (*FAILURES.values(), *LIVE.values())]
    assert set(Cause) <= {word for text in verdicts for word in text.split()}


def test_a_user_hears_the_start_of_a_long_reply_and_none_of_a_wall(town, play, scripted):
    system = scripted(";".join(CHATTER[:8]), ";".join(CHATTER))
    [dialogue] = play(town, scripted("greet", "bye"), system, goals=[Goal((FIND,))])
    long, wall = (turn.system for turn in dialogue.turns)
    assert long.heard == long.acts[:4]
    assert wall.heard == []


@pytest.mark.parametrize(
    ("refusal", "changes"), [("nooffer cafe", 1), ("nooffer cafe.area=west", 0), ("reqmore", 0)]
)
def test_a_goal_changes_only_when_its_first_choice_is_refused(
    town, play, scripted, refusal, changes
):
    user = scripted("inform cafe.area=south; inform cafe.wifi=no", "bye")
    [dialogue] = play(town, user, scripted(refusal, "bye"), goals=[Goal(tuple(RELAX))])
    made = [(each.slot, each.value) for turn in dialogue.turns for each in turn.goal_changes]
    assert made == [("wifi", "yes")] * changes


def test_too_many_services_are_an_overflow(write_domain, play, scripted):
    task = "{tasks: {order: {kind: transaction, required: [people]}}}"
    domain = write_domain("services:\n" + "".join(f"  s{n}: {task}\n" for n in range(13)))
    system = scripted(";".join(f"request s{n}.people" for n in range(13)))
    [dialogue] = play(domain, "agenda", system, 1)
    assert (dialogue.verdict.outcome, dialogue.verdict.cause) == ("error", "overflow")
