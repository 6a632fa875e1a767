"""Conversations in tables: a row for each message, or for each question and its answer."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from duologue.corpora.chat import records
from duologue.corpora.chat.records import Conversation, Message, named, split_in
from duologue.domain.problems import fault
from duologue.domain.sheets import read_sheet
from duologue.domain.values import parse_number

_QUESTION = ("question", "prompt", "input", "instruction", "query", "user", "customer", "human")
_ANSWER = ("answer", "response", "reply", "output", "completion", *records.BOTS)
_ORDER = ("turn", "turn id", "turn number", "turn index", "position", "index")


def read_table(path: Path) -> Iterator[Conversation]:
    sheet = read_sheet(path)
    for warning in sheet.warnings:
        logging.getLogger("duologue").warning(str(warning).replace("warning: ", "", 1))

    def cells(*names: str) -> list[str]:
        column = sheet.columns.get(named(sheet.columns, names) or "")
        return [column.texts[cell].strip() for cell in column.cells] if column else []

    blank, groups = [""] * len(sheet.lines), cells(*records.GROUP)
    if not groups and len(set(ids := cells("id"))) < len(ids):  # they are not the rows' own
        groups = ids
    if (answers := cells(*_ANSWER)) and (questions := cells(*_QUESTION, *records.TEXT)):
        pairs = zip(questions, answers, strict=True)
        rows = [[Message("user", question), Message("bot", answer)] for question, answer in pairs]
        groups = groups or [str(number) for number in range(1, len(rows) + 1)]
    elif texts := cells(*records.TEXT):
        rows = [
            [Message(*row)] for row in zip(cells(*records.SPEAKER) or blank, texts, strict=True)
        ]
    else:
        found = ", ".join(column.header for column in sheet.columns.values())
        remedy = "name the columns conversation, speaker and text, or question and answer"
        raise fault(path, None, f"no column of {found} holds messages; {remedy}")

    members, group = defaultdict[str, list[int]](list), "1"
    for row, cell in enumerate(groups or blank):
        group = normalize("NFKC", cell) or group  # people name it in its first row only
        members[group].append(row)
    places, splits = [parse_number(cell) for cell in cells(*_ORDER)], cells(*records.SPLIT) or blank
    order = [place.size for place in places if place] if all(places) else []
    for group, held in members.items():
        ordered = sorted(held, key=order.__getitem__) if order else held
        messages = [message for row in ordered for message in rows[row]]
        yield Conversation(group, messages, split_in(splits[held[0]]))
