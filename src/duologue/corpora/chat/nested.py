"""Conversations as JSON: a list of messages for each."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from duologue.corpora.chat import records
from duologue.corpora.chat.records import Conversation, Message, split_in
from duologue.corpora.chat.tables import read_table
from duologue.corpora.summary import Skipper
from duologue.domain.table_files import json_documents

_MESSAGES = ("messages", "turns", "utterances", "conversations", *records.CONVERSATION, "log")
_ID = (*(f"{name} id" for name in records.CONVERSATION), "id")
_NOT_SPEECH = ("developer", "tool", "function")
_named = lru_cache(1024)(records.named)


def read_json(path: Path, text: str, skip: Skipper) -> Iterator[Conversation]:
    found = [record for document in json_documents(path, text) for record in _records(document)]
    if not any(map(_listed, found)):
        yield from read_table(path)
        return
    for number, record in enumerate(found, 1):
        if not (listed := _listed(record)):
            skip(f"record {number}", "records with no list of messages")
            continue
        id = str(_field(record, _ID) or number)
        split = split_in(str(_field(record, records.SPLIT) or ""))
        yield Conversation(id, _speech(listed), split, str(_field(record, ("dataset",)) or ""))


def _records(document: Any) -> list[Any]:
    """A document is one conversation, or a list of them that may lie within a wrapper."""
    for held in document.values() if isinstance(document, dict) else [document]:
        if isinstance(held, list) and any(map(_listed, held)):
            return held
    return document if isinstance(document, list) and any(map(_is_row, document)) else [document]


def _is_row(item: Any) -> bool:
    """Of a table, as against a message in a list that is one conversation."""
    is_message = _field(item, records.SPEAKER) is not None
    return isinstance(item, dict) and (not is_message or _field(item, records.GROUP) is not None)


def _field(record: Any, names: tuple[str, ...]) -> Any:
    return record.get(_named(tuple(record), names)) if isinstance(record, dict) else None


def _listed(record: Any) -> list[Any]:
    listed = record if isinstance(record, list) else _field(record, _MESSAGES)
    return listed if isinstance(listed, list) else []


def _speech(listed: list[Any]) -> list[Message]:
    """Without instructions and tools' results. `system` is a speaker only if it has one partner."""
    messages = []
    for item in listed:
        if isinstance(_field(item, ("system",)), dict):  # a turn of one of our own files
            messages += [Message(side, _text(item.get(side))) for side in ("user", "system")]
        else:
            messages.append(Message(str(_field(item, records.SPEAKER) or ""), _text(item)))
    others = {message.speaker.casefold() for message in messages} - {"system"}
    silent = (*_NOT_SPEECH, "system") if len(others) > 1 else _NOT_SPEECH
    return [message for message in messages if message.speaker.casefold() not in silent]


def _text(content: Any) -> str:
    if isinstance(content, dict):
        return _text(_field(content, records.TEXT))
    if isinstance(content, list):
        return " ".join(map(_text, content))
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
