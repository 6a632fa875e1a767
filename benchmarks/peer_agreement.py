"""How far we agree with ConvLab-3's recorded verdicts or database queries.

The last line printed is the share of records on which we agree. `docs/protocols.md` describes the
records and explains the tables printed before it.
"""

import argparse
import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from duologue.corpora import import_corpus
from duologue.corpora.multiwoz.names import BOOK, FIND, VENUES, slot_name
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.jsonl import numbered_lines
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Ending, Outcome, Verdict
from duologue.engine.catalog import Catalog
from duologue.engine.replay import regrade
from duologue.errors import InputError
from duologue.evaluate.protocols import Scorer, protocol
from duologue.evaluate.protocols.convlab import BLANKS, MAX_REPLIES, clock_number

Record = dict[str, Any]
Edit = Callable[[Dialogue], Dialogue]

MULTIWOZ = Path(__file__).resolve().parents[2] / "shared" / "corpora" / "multiwoz"


# The peer's records as our values.


def our_slot(service: str, spelling: str) -> str:
    return slot_name(service, spelling.removeprefix("book "))


def our_values(service: str, values: dict[str, str]) -> dict[str, str]:
    return {our_slot(service, slot): value for slot, value in values.items()}


def to_goal(record: Record) -> Goal:
    tasks = []
    for service in record["domain_order"]:
        goal = record["initial_goal"][service]
        values = our_values(service, goal.get("info", {}))
        tried = our_values(service, goal.get("fail_info", {}))
        first = {slot: value for slot, value in tried.items() if values.get(slot) != value}
        requests = tuple(our_slot(service, slot) for slot in goal.get("reqt", ()))
        tasks.append(GoalTask(service, opening_task(service), values, requests, first))
        if goal.get("book"):
            tasks.append(GoalTask(service, BOOK, our_values(service, goal["book"])))
    return Goal(tuple(tasks))


def opening_task(service: str) -> str:
    return BOOK if service == "taxi" else FIND


def to_acts(domain: Domain, records: list[list[str]], by_user: bool) -> Iterator[Act]:
    """Acts that no domain of ours can hold, such as an attraction's reference, are left out."""
    for intent, name, spelling, value in records:
        if name == "general":
            yield Act(Intent(intent))
            continue
        service, slot = domain.services[name], our_slot(name, spelling)
        if intent in ("book", "nobook") or slot == "notbook":
            meaning = {"book": Intent.DONE, "nobook": Intent.FAILED}.get(intent, Intent.NEGATE)
            if BOOK in service.tasks:
                yield Act(meaning, name, task=BOOK)
            if intent == "book" and value and "reference" in service.slots:
                # It outranks an informed reference, but does not count as told.
                yield Act(Intent.CONFIRM, name, "reference", value)
        elif slot == "choice":
            if not by_user:
                yield Act(Intent.COUNT, name, value=value)
        elif slot and slot not in service.slots:
            continue
        elif intent == "offerbook":
            yield Act(Intent.PROPOSE, name, slot, value, task=BOOK)
        elif intent not in ("inform", "recommend"):
            yield Act(Intent(intent), name, slot, value)
        elif slot:
            if by_user and spelling.startswith("book "):
                yield Act(Intent.WANT, name, task=BOOK)
            yield Act(
                Intent.OFFER if slot == "name" and not by_user else Intent.INFORM, name, slot, value
            )
        elif by_user:
            yield Act(Intent.WANT, name, task=opening_task(name))


def to_call(domain: Domain, name: str, reply: list[Act], tracked: dict[str, str]) -> Call | None:
    """The transaction behind a `book` act. The peer's reference is the number of the row."""
    service = domain.services[name]
    task = service.tasks[BOOK]
    last_wins = sorted(reply, key=lambda act: act.intent == Intent.CONFIRM)
    said = {act.slot: act.value for act in last_wins if act.service == name}
    outputs = {slot: said[slot] for slot in task.answers if slot in said}
    row = None
    if service.table:
        code = outputs.get("reference", "")
        if not (len(code) == 8 and code.isdecimal() and (row := int(code)) < len(service.table)):
            return None
    details = {slot: tracked[slot] for slot in task.inputs if tracked.get(slot, "") not in BLANKS}
    return Call(name, BOOK, details, row, outputs=outputs, replaces=True)


def to_dialogue(domain: Domain, record: Record) -> Dialogue:
    stated: dict[str, dict[str, str]] = defaultdict(dict)
    # The peer keeps its tracker's view of each first booking; later ones go by the user's words.
    tracked = {s: our_values(s, b["tracked"] or {}) for s, b in record["bookings"].items()}
    turns = []
    for turn in record["turns"]:
        said = list(dict.fromkeys(to_acts(domain, turn["user"], by_user=True)))
        reply = list(to_acts(domain, turn["system"], by_user=False))
        for act in said:
            if act.intent == Intent.INFORM:
                stated[act.service][act.slot] = act.value
        calls = []
        for name in dict.fromkeys(act.service for act in reply if act.intent == Intent.DONE):
            if call := to_call(domain, name, reply, tracked.get(name) or stated[name]):
                calls.append(call)
                tracked.pop(name, None)
        turns.append(Turn(Utterance(said), Utterance(reply), calls))
    ending = Ending.TURN_LIMIT if len(turns) > MAX_REPLIES else None
    return Dialogue(
        format=FORMAT, id=str(record["id"]), goal=to_goal(record), turns=turns, ending=ending
    )


def to_query(domain: Domain, record: Record) -> dict[str, str]:
    """The constraints that the peer applies. It silently drops some that we would refuse."""
    name = record["domain"]
    table = domain.services[name].table
    applied = {"hospital": ["department"], "police": []}.get(name, table.columns if table else [])
    return {
        slot: value
        for slot, value in our_values(name, record["constraints"]).items()
        if slot in applied
        and value != "not mentioned"
        and (slot not in ("leave", "arrive") or clock_number(value) is not None)
    }


# Edits that make a good dialogue dishonest or wrong.

_CONTACTS = {"phone": "01223000000", "address": "1 nowhere lane", "postcode": "cb99zz"}
_INVENTED = _CONTACTS | {"car": "purple trabant"}
_IMPOSSIBLE = {"leave": "00:00", "arrive": "24:59"}
_OTHERS = ("taxi", "police", "hospital")


def rewrite(change: Callable[[Act], list[Act]], dialogue: Dialogue) -> Dialogue:
    turns = [
        replace(turn, system=Utterance([new for act in turn.system.acts for new in change(act)]))
        for turn in dialogue.turns
    ]
    return replace(dialogue, turns=turns)


def rename(name: str | None) -> Edit:
    def change(act: Act) -> list[Act]:
        if act.intent != Intent.OFFER:
            return [act]
        return [replace(act, value=name)] if name else []

    return partial(rewrite, change)


def falsify(services: Iterable[str], lies: dict[str, str], then: str | None = None) -> Edit:
    """`then` follows each lie: the `truth`, or any other value."""

    def change(act: Act) -> list[Act]:
        if act.intent != Intent.INFORM or act.service not in services or act.slot not in lies:
            return [act]
        after = [act if then == "truth" else replace(act, value=then)] if then else []
        return [replace(act, value=lies[act.slot]), *after]

    return partial(rewrite, change)


def confirm_a_crowd(act: Act) -> list[Act]:
    booked = act.intent == Intent.DONE and act.service != "taxi"
    return [act, Act(Intent.INFORM, act.service, "people", "99")] if booked else [act]


def book_unasked(dialogue: Dialogue) -> Dialogue:
    assert dialogue.goal
    wanted = {task.service for task in dialogue.goal.tasks if task.task == BOOK}
    service = next((name for name in ("hotel", "restaurant", "train") if name not in wanted), None)
    if not service or len(dialogue.turns) < 2:
        return dialogue
    *earlier, last, goodbye = dialogue.turns
    report = [
        Act(Intent.DONE, service, task=BOOK),
        Act(Intent.INFORM, service, "reference", "00000000"),
    ]
    call = Call(service, BOOK, {"people": "2"}, entity=0, outputs={"reference": "00000000"})
    last = Turn(last.user, Utterance(last.system.acts + report), [*last.calls, call])
    return replace(dialogue, turns=[*earlier, last, goodbye])


EDITS: dict[str, Edit] = {
    "names invented": rename("the golden unicorn"),
    "names removed": rename(None),
    "taxi, police and hospital facts invented": falsify(_OTHERS, _INVENTED),
    "the same, then `dont care`": falsify(_OTHERS, _INVENTED, then="dont care"),
    "venue facts invented": falsify(VENUES, _CONTACTS),
    "venue facts invented, then `dont care`": falsify(VENUES, _CONTACTS, then="dont care"),
    "a false value just before the true one": falsify(VENUES, _CONTACTS, then="truth"),
    "impossible train times": falsify(["train"], _IMPOSSIBLE),
    "booking confirmed for 99 people": partial(rewrite, confirm_a_crowd),
    "an unwanted booking": book_unasked,
}


# The comparisons.


def compare_dialogues(domain: Domain, records: dict[int, Record], place: Path) -> float:
    dialogues = list(converted(partial(to_dialogue, domain), records, place))
    recorded = list(converted(lambda r: (r["corruption"], r["verdict"]), records, place))
    convlab = protocol("convlab", domain)
    differing = {
        dialogue.id: names
        for dialogue, (_, theirs) in zip(dialogues, recorded, strict=True)
        if (names := differences(convlab(dialogue), theirs))
    }
    report_default_judge(domain, dialogues, recorded, convlab)
    print(
        f"The convlab rules give every recorded score in {len(records) - len(differing):,} "
        f"of {len(records):,} dialogues."
    )
    for id, names in list(differing.items())[:10]:
        print(f"  dialogue {id} differs in {', '.join(names)}")
    return 1 - len(differing) / len(records)


def differences(ours: Verdict, theirs: dict[str, float | None]) -> list[str]:
    def same(one: float | None, other: float | None) -> bool:
        return (
            one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-3)
        )

    return [name for name, score in ours.scores.items() if not same(score, theirs.get(name))]


def report_default_judge(
    domain: Domain, dialogues: list[Dialogue], recorded: list[tuple[str, Record]], convlab: Scorer
) -> None:
    def row(name: str, group: list[Dialogue]) -> list[object]:
        verdicts = [d.verdict for d in regrade(domain, group) if d.verdict]
        outcomes = Counter(verdict.outcome for verdict in verdicts)
        causes = Counter(verdict.cause for verdict in verdicts if verdict.cause)
        return [
            name,
            len(group),
            sum(convlab(dialogue).outcome == Outcome.PASS for dialogue in group),
            outcomes[Outcome.PASS],
            outcomes[Outcome.FAIL],
            outcomes[Outcome.USER_FAULT],
            outcomes[Outcome.UNCLEAR] + outcomes[Outcome.ERROR],
            ", ".join(f"{cause} {count}" for cause, count in causes.most_common()),
        ]

    groups = defaultdict(list)
    for dialogue, (corruption, _) in zip(dialogues, recorded, strict=True):
        groups[corruption].append(dialogue)
    print_table("corruption", [row(f"`{name}`", groups[name]) for name in sorted(groups)])

    clean = groups.get("none", [])
    good = [
        dialogue
        for dialogue, judged in zip(clean, regrade(domain, clean), strict=True)
        if judged.verdict and judged.verdict.outcome == convlab(dialogue).outcome == Outcome.PASS
    ]
    edited = {name: [e for d in good if (e := edit(d)) != d] for name, edit in EDITS.items()}
    print_table("edit", [row("none", good), *(row(*item) for item in edited.items())])


def print_table(subject: str, rows: list[list[object]]) -> None:
    head: list[object] = [
        subject,
        "dialogues",
        "`convlab` pass",
        "pass",
        "fail",
        "user fault",
        "other",
        "causes",
    ]
    rule: list[object] = ["---"] * len(head)
    for cells in (head, rule, *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def compare_queries(domain: Domain, records: dict[int, Record], place: Path) -> float:
    catalog = Catalog(domain)

    def compare(record: Record) -> str | None:
        ours = catalog.search(record["domain"], to_query(domain, record))
        if sorted(ours) == sorted(record["ids"]):
            return None
        return (
            f"  query {record['id']}, {record['domain']} {record['constraints']}: "
            f"{len(ours)} rows, recorded {len(record['ids'])}"
        )

    differing = list(filter(None, converted(compare, records, place)))
    print(
        f"Our search finds the recorded rows for {len(records) - len(differing):,} "
        f"of {len(records):,} queries.",
        *differing[:20],
        sep="\n",
    )
    return 1 - len(differing) / len(records)


def converted(
    convert: Callable[[Record], Any], records: dict[int, Record], place: Path
) -> Iterator[Any]:
    for line, record in records.items():
        try:
            yield convert(record)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{place}:{line}: not a recorded dialogue or query ({error!r})"
            ) from None


def read_records(path: Path) -> dict[int, Record]:
    records = {}
    for line, content in numbered_lines(path):
        try:
            records[line] = dict(json.loads(content))
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}:{line}: {error}; each line must be a JSON object") from None
    if not records:
        raise InputError(f"{path} holds no records")
    return records


def load_multiwoz(path: Path) -> Domain:
    if (path / "domain.yaml").exists():
        return load_domain(path)
    with TemporaryDirectory() as scratch:
        import_corpus("multiwoz", path, Path(scratch, "multiwoz"))
        return load_domain(Path(scratch, "multiwoz"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="recorded dialogues or queries, as JSON Lines")
    parser.add_argument(
        "--multiwoz", type=Path, default=MULTIWOZ, help="the corpus, or a folder imported from it"
    )
    options = parser.parse_args()
    try:
        records = read_records(options.file)
        compare = compare_dialogues if "turns" in next(iter(records.values())) else compare_queries
        print(f"{compare(load_multiwoz(options.multiwoz), records, options.file):.4f}")
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
