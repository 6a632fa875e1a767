"""Dialog bAbI (Bordes et al. 2017), or one's own files in its format."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from duologue.corpora.chat.records import split_in
from duologue.corpora.download import Download, File
from duologue.corpora.summary import ImportSummary
from duologue.corpora.writing import write_schema
from duologue.domain import spec
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.replies import CANDIDATES, FACT, FACTS, KNOWLEDGE
from duologue.domain.text_files import decode_text
from duologue.errors import InputError

SILENCE = "<SILENCE>"
_CREDIT = "Imported from the dialog bAbI tasks (Bordes, Boureau and Weston 2017; CC BY 3.0)."
_FULL_DIALOGUES = "task5"
_SPLITS = ("train", "val", "test", "test-oov")
_SHORT = {"oov": "test-oov", "trn": "train", "tst": "test"}
_LISTS = {"candidates": CANDIDATES, "kb": KNOWLEDGE}
_NUMBERED = re.compile(r"\s*(\d{1,9})(?:\s(.*))?")

Parts = defaultdict[str, list[File]]
"""One task's files, by split or by the list that they hold."""


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    """Each of several tasks is a domain in a subfolder, and the folder itself is task 5."""
    tasks = defaultdict[str, Parts](lambda: defaultdict(list))
    for file in download.files:
        name = file.path.stem.lower()
        if len(download.files) == 1 or (
            file.path.suffix.lower() == ".txt" and name not in ("readme", "license", "licence")
        ):
            found = re.search(r"task\d+", name)
            tasks[found[0] if found else ""][_part(name)].append(file)
    common = tasks[""]
    numbered = sorted(task for task in tasks if task and any(map(tasks[task].get, _SPLITS)))
    if not (numbered or any(map(common.get, _SPLITS))):
        raise download.lacks(".txt file of numbered dialogues")
    for file in (file for split in _SPLITS for file in common[split] if numbered):
        summary.skip(file.place, "", "files of no task")
    main = _FULL_DIALOGUES if _FULL_DIALOGUES in numbered else next(iter(numbered), "")
    for task in numbered or [""]:
        splits = {
            split: [each for file in files for each in _dialogues(file, summary)]
            for split in _SPLITS
            if (files := tasks[task][split])
        }
        lists = {
            name: [
                _unnumbered(x) for file in tasks[task][name] or common[name] for x in _lines(file)
            ]
            for name in _LISTS.values()
        }
        if task == main:
            _write(folder, "babi" if task else "", task, splits, lists)
        if len(numbered) > 1:
            _write(folder / task, f"babi-{task}", task, splits, lists)
        label = f"{task}/" if len(numbered) > 1 else ""
        summary.dialogues |= {label + split: len(held) for split, held in splits.items()}


def _part(name: str) -> str:
    """
    >>> [_part(name) for name in ("task1-api-calls-tst-oov", "task6-kb", "my.dev", "mine")]
    ['test-oov', 'facts.txt', 'val', 'train']
    """
    words = re.findall("[a-z]+", name)
    known = (part for word, part in (_LISTS | _SHORT).items() if word in words)
    return next(known, split_in(name) or "train")


def _lines(file: File) -> list[str]:
    text, doubts = decode_text(file.read(), Path(file.place))
    for doubt in doubts:
        logging.getLogger("duologue").warning(f"{file.place}:{doubt.line}: {doubt.message}")
    return re.split(r"\r\n?|\n", text)


def _unnumbered(line: str) -> str:
    return " ".join(line.strip().removeprefix("1 ").split())


def _dialogues(file: File, summary: ImportSummary) -> Iterator[Dialogue]:
    """A dialogue starts where the numbers fall back."""
    blocks, last = list[list[str]](), 0
    for place, line in enumerate(_lines(file), 1):
        if found := _NUMBERED.fullmatch(line):
            if not blocks or int(found[1]) <= last:
                blocks.append([])
            last = int(found[1])
            blocks[-1].append(found[2] or "")
        elif line.strip():
            summary.skip(file.place, f"line {place}", "lines that start with no number")
    dialogues = [_dialogue(f"{file.path.stem}-{n}", block) for n, block in enumerate(blocks, 1)]
    if not any(each.turns for each in dialogues):
        raise InputError(
            f"{file.place} holds no turn; a line is a number, a space, the user's words, a tab "
            "and the reply"
        )
    for dialogue in dialogues:
        if dialogue.turns:
            yield dialogue
        else:
            summary.skip(file.place, dialogue.id, "dialogues with no tab before any reply")


def _dialogue(id: str, lines: Iterable[str]) -> Dialogue:
    turns, facts = list[Turn](), [list[str]()]
    for line in lines:
        if "\t" in line and not FACT.fullmatch(line.strip()):
            user, reply = (_utterance(text) for text in line.split("\t")[:2])
            turns.append(Turn(user, reply))
            facts.append([])
        elif fact := " ".join(line.split()):
            facts[-1].append(fact)
    return Dialogue(format=FORMAT, id=id, turns=turns, meta={FACTS: facts} if any(facts) else {})


def _utterance(text: str) -> Utterance:
    return Utterance(text="" if text.strip().upper() == SILENCE else " ".join(text.split()))


def _write(
    folder: Path,
    name: str,
    task: str,
    splits: dict[str, list[Dialogue]],
    lists: dict[str, list[str]],
) -> None:
    for split, dialogues in splits.items():
        write_dialogues(folder / "dialogues" / f"{split}.jsonl.gz", dialogues)
    for file, lines in lists.items():
        if kept := dict.fromkeys(filter(None, lines)):
            (folder / file).write_text("\n".join(kept) + "\n", encoding="utf-8")
    description = f"Dialog bAbI, {task}" if task else "Dialogues in the format of dialog bAbI"
    draft = {"format": spec.FORMAT, **({"name": name} if name else {}), "description": description}
    write_schema(folder / "domain.yaml", draft, _CREDIT if task else "")
