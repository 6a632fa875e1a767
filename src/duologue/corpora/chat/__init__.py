"""Conversations with no task: DailyDialog, Persona-Chat or one's own."""

import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from duologue.corpora.chat.nested import read_json
from duologue.corpora.chat.plain import read_plain
from duologue.corpora.chat.records import Conversation, split_in
from duologue.corpora.chat.tables import read_table
from duologue.corpora.download import Download, File
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_schema
from duologue.domain import spec
from duologue.domain.dialogues import FORMAT, Dialogue
from duologue.domain.jsonl import write_dialogues
from duologue.domain.table_files import JSON, MAX_MEGABYTES, WORKBOOKS, shallow
from duologue.domain.text_files import check_size, read_text
from duologue.errors import InputError

_TABLES, _TEXTS = (".csv", ".tsv", *WORKBOOKS), (".txt", ".log")
_CREDITS = {
    "dailydialog": "DailyDialog (Li et al. 2017; CC BY-NC-SA 4.0, so not for commercial use)",
    "personachat": "Persona-Chat (Zhang et al. 2018; CC BY 4.0)",
}
_HELD_OUT_FIRST = ("test", "val", "train", "")
_FEWEST_TO_DIVIDE = 50


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    found = [(file, each) for file in _files(download, summary) for each in _read(file, summary)]
    splits = _sorted_out(found, summary)
    if not splits:
        raise InputError(
            f"{download.path} holds no conversation with two utterances; give JSON Lines of "
            "`messages`, a table with a `text` column, or text with an utterance on each line"
        )
    for name in filter(splits.get, ("train", "val", "test")):
        file = folder / "dialogues" / f"{name}.jsonl.gz"
        summary.dialogues[name] = write_dialogues(file, splits[name])
    corpus, *others = {conversation.corpus for _, conversation in found}
    title = {"name": corpus} if corpus in _CREDITS and not others else {}
    credit = f"Imported from {_CREDITS[corpus]}." if title else ""
    draft = {"format": spec.FORMAT, **title, "description": "Conversations with no task"}
    write_schema(folder / "domain.yaml", draft, credit)


def _files(download: Download, summary: ImportSummary) -> Iterator[File]:
    """A public corpus also holds labels, and DailyDialog a second copy of its text."""
    if download.find("ontology.json") and (unified := download.find("dialogues.json")):
        yield unified
    elif download.find("dialogues_act.txt", "dialogues_act_train.txt", "dialogues_text.txt"):
        parts = (download.find(f"dialogues_{name}.txt") for name in ("train", "validation", "test"))
        yield from list(filter(None, parts)) or [download.need("dialogues_text.txt")]
    else:
        for file in download.files:
            readable = file.path.suffix.lower() in (*_TABLES, *JSON, *_TEXTS)
            if len(download.files) == 1 or (readable and file.path.stem.lower() != "readme"):
                yield file
            else:
                summary.skip(file.place, "", "files that are not JSON, tables or text")


def _read(file: File, summary: ImportSummary) -> list[Conversation]:
    with TemporaryDirectory() as scratch:
        path = Path(file.place)
        if path.name != file.path.name or not path.is_file():  # it is packed
            (path := Path(scratch, file.path.name)).write_bytes(file.read())
        try:
            with shallow(path):
                return list(_conversations(path, file.place, summary))
        except InputError as error:
            raise InputError(str(error).replace(str(path), file.place)) from None


def _conversations(path: Path, place: str, summary: ImportSummary) -> Iterator[Conversation]:
    if path.suffix.lower() in _TABLES:
        return read_table(path)
    check_size(path, MAX_MEGABYTES)
    text, doubts = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not text; give JSON Lines, CSV, xlsx or a text file")
    for doubt in doubts:
        logging.getLogger("duologue").warning(f"{place}:{doubt.line}: {doubt.message}")
    if path.suffix.lower() in JSON:
        return read_json(path, text, partial(summary.skip, place))
    return read_plain(text)


def _sorted_out(
    found: list[tuple[File, Conversation]], summary: ImportSummary
) -> dict[str, list[Dialogue]]:
    """Of conversations that are alike, a held-out one is kept, so that none is also learnt from."""
    placed = [(each.split or split_in(file.path.stem), file, each) for file, each in found]
    divide = len(placed) >= _FEWEST_TO_DIVIDE and not any(split for split, _, _ in placed)
    splits, seen, ids = defaultdict[str, list[Dialogue]](list), set[str](), Counter[str]()
    for split, file, conversation in sorted(placed, key=lambda p: _HELD_OUT_FIRST.index(p[0])):
        turns = conversation.turns()
        texts = [side.text for turn in turns for side in (turn.user, turn.system) if side.text]
        if len(texts) < 2:
            summary.skip(file.place, conversation.id, "conversations with no reply")
        elif (content := "\n".join(texts).casefold()) in seen:
            summary.skip(file.place, conversation.id, "copies of another conversation")
        else:
            seen.add(content)
            ids[id := conversation.id] += 1
            if divide:
                split = {0: "test", 1: "val"}.get(zlib.crc32(content.encode()) % 10, "")
            meta = {"persona": list(conversation.persona)} if conversation.persona else {}
            id = id if ids[id] == 1 else f"{id}#{ids[id]}"
            splits[split or "train"].append(Dialogue(format=FORMAT, id=id, turns=turns, meta=meta))
    return dict(splits)
