"""Paraphrase in two rounds, by spreadsheet: people or a model rewrite, and doubts are reviewed."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from duologue.arguments import plain_numbers
from duologue.domain.dialogues import Dialogue, Utterance
from duologue.domain.jsonl import dialogue_writer, read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.sheet_writing import check_sheet_name, unquoted, write_sheet
from duologue.domain.sheets import read_sheet
from duologue.domain.values import fold, tidy, yes_or_no
from duologue.errors import InputError, choices
from duologue.files import PathLike, check_free, free_outputs
from duologue.generation.formats import check_apart
from duologue.generation.formats.frames import labelled
from duologue.generation.tasks import MAX_REWRITE, Checker, Task, tasks_of
from duologue.memory import collecting_seldom
from duologue.runs.hardware import Hardware

COLUMNS = {"id": 14, "context": 60, "original": 45, "keep": 28, "rewrite": 45, "model": 14}
REVIEW_COLUMNS = COLUMNS | {"doubt": 36, "same meaning": 14}
_BATCH = 64


class Answer(NamedTuple):
    """A row of a spreadsheet."""

    original: str
    rewrite: str
    model: str
    approved: bool | None
    place: str


@dataclass(frozen=True)
class Paraphrases:
    tasks: int
    model: str | None
    file: str

    def __str__(self) -> str:
        state = f"rewritten by {self.model}" if self.model else "for people to fill in `rewrite`"
        return f"Wrote {self.tasks:,} utterances to {self.file}, {state}. Then: `duologue rewrite`."


@dataclass(frozen=True, kw_only=True)
class Rewriting:
    dialogues: int
    rewritten: int
    """Like the three counts below, in utterances. Those three keep their old text."""
    doubtful: int
    rejected: int
    unanswered: int
    doubts: dict[str, str]
    """By task."""
    review: str | None
    """The spreadsheet of the second round, if anything is in doubt."""


@plain_numbers
@collecting_seldom()
def paraphrase(
    file: PathLike,
    domain: PathLike | Domain,
    out: PathLike,
    *,
    side: str = "both",
    n: int | None = None,
    model: str | None = None,
    device: str = "cpu",
    force: bool = False,
) -> Paraphrases:
    """Write the first `n` dialogues' utterances as a spreadsheet. A `model` fills it in."""
    sides = ["user", "system", "both"]
    if side.lower() not in sides:
        raise InputError(f"there is no side {side!r}; {choices(side, sides)}")
    if n is not None and n < 1:
        raise InputError(f"-n must be at least 1, not {n}")
    check_sheet_name(out)
    free_outputs(out, force=force)
    dialogues, written = islice(_dialogues(file, load_domain(domain)), n), 0
    tasks = (x for each in dialogues for x in tasks_of(each) if side.lower() in (x.speaker, "both"))

    def rows() -> Iterator[list[str]]:
        nonlocal written
        while batch := list(islice(tasks, _BATCH)):
            written += len(batch)
            texts = _reworded(batch, model, device) if model else [""] * len(batch)
            yield from (_row(x, text, model or "") for x, text in zip(batch, texts, strict=True))

    write_sheet(out, COLUMNS, rows())
    return Paraphrases(written, model, str(out))


def _reworded(tasks: Sequence[Task], model: str, device: str) -> list[str]:
    from duologue.language.models import load_language_model
    from duologue.language.writing.rewording import reword

    texts = [task.original.text for task in tasks]
    return reword(load_language_model(model, Hardware(device)), texts)


def _row(task: Task, rewrite: str, model: str) -> list[str]:
    return [task.id, task.context, task.original.text, "\n".join(task.keep), rewrite, model]


def _dialogues(file: PathLike, domain: Domain) -> Iterator[Dialogue]:
    ids: set[str] = set()
    for dialogue in labelled(read_dialogues(file), domain, str(file)):
        if fold(dialogue.id) in ids:
            raise InputError(f"{file}: two dialogues have the id {dialogue.id}; give each its own")
        ids.add(fold(dialogue.id))
        yield dialogue
    if not ids:
        raise InputError(f"{file} holds no dialogues")


@collecting_seldom()
def rewrite(
    file: PathLike,
    domain: PathLike | Domain,
    sheets: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    review: PathLike | None = None,
    review_all: bool = False,
    reader: PathLike | None = None,
    device: str = "cpu",
    force: bool = False,
) -> Rewriting:
    """Put the sheets' rewrites into the dialogues. Where sheets share a row, the last one counts.

    Doubtful ones go to `review`, by default beside `out`; once it is filled in, name it last.
    """
    out = Path(out)
    check_free(out, force)
    given = [sheets] if isinstance(sheets, str | os.PathLike) else sheets
    review = _review_sheet(out, review, given)
    for sheet in given:
        check_apart(sheet, out)
    answers = dict(chain.from_iterable(_answers(Path(sheet)) for sheet in given))
    free_outputs(out, review, force=force)
    loaded = load_domain(domain)
    round = _Round(Checker(loaded, str(reader) if reader else None, device), answers, review_all)
    with dialogue_writer(out) as write:
        for dialogue in _dialogues(file, loaded):
            write(round.apply(dialogue))
        for id, answer in answers.items():
            raise InputError(
                f"{answer.place}: {file} has no utterance {id!r}; "
                "name the file that the sheet was made from"
            )
        if round.doubtful:
            write_sheet(review, REVIEW_COLUMNS, round.doubtful)
    counts = round.counts
    return Rewriting(
        dialogues=counts["dialogues"],
        rewritten=counts["rewritten"],
        doubtful=len(round.doubtful),
        rejected=counts["rejected"],
        unanswered=counts["unanswered"],
        doubts={row[0]: row[-2] for row in round.doubtful},
        review=str(review) if round.doubtful else None,
    )


def _review_sheet(out: Path, named: PathLike | None, given: Sequence[PathLike]) -> Path:
    """An earlier round's may hold people's answers, so the next gets a number."""
    first = Path(
        named or f"{out.with_name(out.name.removesuffix('.gz')).with_suffix('')}.review.xlsx"
    )
    check_sheet_name(first)
    if named and first.resolve() not in {Path(sheet).resolve() for sheet in given}:
        return first
    later = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
    return next(path for path in chain([first], later) if not path.exists())


def _replace_words(old: Utterance, new: Utterance) -> None:
    """The labels stay where they were. So does a mishearing, since the reply answers that."""
    if old.acts:
        old.acts = new.acts
        old.heard = old.heard and [replace(act, span=None) for act in old.heard]
    elif old.heard:
        old.heard = new.acts
    old.text, old.garbled = new.text, ""


class _Round:
    """It takes each answer out of `answers` as it uses it."""

    def __init__(self, checker: Checker, answers: dict[str, Answer], review_all: bool) -> None:
        self._checker, self._answers, self._review_all = checker, answers, review_all
        self.counts, self.doubtful = Counter[str](), list[list[str]]()

    def apply(self, dialogue: Dialogue) -> Dialogue:
        self.counts["dialogues"] += 1
        accepted = []
        for task in tasks_of(dialogue):
            if not (answer := self._answers.pop(fold(task.id), None)):
                continue
            if answer.original and _letters(answer.original) != _letters(task.original.text):
                raise InputError(
                    f"{answer.place}: the original is not the dialogue's {task.original.text!r}; "
                    "write in the `rewrite` column, and name the file that the sheet was made from"
                )
            if not answer.rewrite or answer.approved is False:
                self.counts["rejected" if answer.rewrite else "unanswered"] += 1
                continue
            new, faults, doubts = self._checker.check(task, answer.rewrite)
            approved = answer.approved and len(new.text) <= MAX_REWRITE
            if not approved and (faults or doubts or self._review_all):
                doubt = "; ".join(faults + doubts)
                self.doubtful.append([*_row(task, answer.rewrite, answer.model), doubt, ""])
            else:
                accepted.append((task, new, answer.model or "person"))
        for task, new, author in accepted:
            _replace_words(task.original, new)
            dialogue.meta.setdefault("rewritten_by", {})[task.id] = author
        self.counts["rewritten"] += len(accepted)
        return dialogue


def _letters(text: str) -> str:
    """What survives a spreadsheet program, and any code page."""
    letters = normalize("NFC", text).lower()
    return "".join(letter for letter in letters if letter.isascii() and letter.isalnum())


def _answers(path: Path) -> Iterable[tuple[str, Answer]]:
    sheet = read_sheet(path)
    for name in ("id", "rewrite"):
        if name not in sheet.columns:
            raise InputError(
                f"{path} has no `{name}` column; use a sheet from `duologue paraphrase`"
            )
    answers: dict[str, Answer] = {}
    for row, line in enumerate(sheet.lines.tolist()):
        cells = {name: unquoted(tidy(x.texts[x.cells[row]])) for name, x in sheet.columns.items()}
        id, place, verdict = fold(cells["id"]), f"{path}:{line}", cells.get("same meaning", "")
        if verdict and not yes_or_no(verdict):
            raise InputError(f"{place}: `same meaning` is {verdict!r}; write yes or no, or nothing")
        approved = yes_or_no(verdict) == "yes" if verdict else None
        answer = Answer(
            cells.get("original", ""), cells["rewrite"], cells.get("model", ""), approved, place
        )
        if (
            (other := answers.get(id))
            and other.rewrite
            and answer.rewrite not in ("", other.rewrite)
        ):
            raise InputError(f"{place}: {id!r} is also rewritten at {other.place}; keep one")
        if answer.rewrite and not id:
            raise InputError(f"{place}: this rewrite has no `id`; put it back")
        if id and not (other and other.rewrite):
            answers[id] = answer
    return answers.items()
