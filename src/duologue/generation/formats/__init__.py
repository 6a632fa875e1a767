"""The formats that dialogues are written in. Each streams, and appears only when it is whole."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import msgspec

from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.jsonl import line_writer, read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.table_files import WORKBOOKS
from duologue.engine.catalog import Catalog
from duologue.errors import InputError, choices
from duologue.files import (
    PathLike,
    atomic_folder,
    check_free_folder,
    checked_path,
    free_outputs,
    recover,
)
from duologue.memory import collecting_seldom

Render = Callable[[Dialogue], bytes]
WriteSplit = Callable[[Dialogue, str], object]

_NO_LABELS = ", so there are no labels to write; use --format chat or babi"


class Format(NamedTuple):
    target: str
    """Given a catalog, it returns a `Render`. That of a folder is a context manager which, given
    the folder too, yields a `WriteSplit`."""
    suffix: str
    """Of a split's file. A format that is a folder has none."""
    summary: str
    parts: str = ""
    """In a folder, the files whose number varies. Those of an earlier export must not stay."""
    needs_acts: bool = False


FORMATS = {
    "duologue": Format("lines:own_lines", ".jsonl.gz", "our dialogue files"),
    "unified": Format("unified:writer", "", "ConvLab-3's unified format", needs_acts=True),
    "sgd": Format(
        "sgd:writer",
        "",
        "the Schema-Guided Dialogue corpus's",
        r"(train|dev|test)/(dialogues_\d+|schema)\.json",
        True,
    ),
    "rasa": Format(
        "rasa:writer",
        "",
        "a Rasa project's NLU data, stories and domain",
        r"data/(nlu|stories)\.yml|(val|test)/(nlu|test_stories)\.yml",
        True,
    ),
    "babi": Format("lines:babi_lines", ".txt", "dialog bAbI"),
    "chat": Format(
        "messages:chat_lines", ".jsonl", "chat messages with tool calls, for fine-tuning"
    ),
}


def renderer(format: str, catalog: Catalog) -> Render:
    """What a dialogue can be made into apart from the others: its lines or, for a folder, ours."""
    chosen = FORMATS[format if FORMATS[format].suffix else "duologue"]
    return resolve_name(f"{__name__}.{chosen.target}")(catalog)


class Destination:
    """Making one checks that nothing would be replaced."""

    def __init__(self, out: PathLike, format: str, splits: Sequence[str], force: bool) -> None:
        self.format, self._out = format.lower(), checked_path(out)
        if self.format not in FORMATS:
            raise InputError(f"there is no format {format!r}; {choices(format, FORMATS)}")
        _, suffix, _, self._parts, self.needs_acts = FORMATS[self.format]
        self._is_folder = self._out.is_dir() or os.fspath(out).endswith(("/", os.sep))
        if suffix and not self._is_folder and self._out.suffix.lower() in (".csv", *WORKBOOKS):
            remedy = f"end its name in {suffix}, or make a sheet with `duologue paraphrase`"
            raise InputError(f"{out} would not be a spreadsheet; {remedy}")
        self._paths = {name: self._path(name, suffix, len(splits)) for name in splits if suffix}
        if suffix:
            free_outputs(*self._paths.values(), force=force)
        else:
            check_free_folder(self._out, force)
        self.files = [str(path) for path in self._paths.values()] or [str(out)]

    def _path(self, split: str, suffix: str, splits: int) -> Path:
        if self._is_folder or (splits > 1 and not self._out.suffix):
            return self._out / f"{split}{suffix}"
        return _tagged(self._out, split) if splits > 1 else self._out

    @contextmanager
    def writer(self, domain: Domain) -> Iterator[WriteSplit]:
        if self.needs_acts and not domain.services:
            raise InputError(f"{domain.name} has no services{_NO_LABELS}")
        catalog = Catalog(domain)
        if self._paths:
            render = renderer(self.format, catalog)
            with self.rendered_writer(domain) as write_lines:
                yield lambda dialogue, split: write_lines(render(dialogue), split)
            return
        outdated = [self._out / name for name in self._parts_in(self._out)]
        writing = resolve_name(f"{__name__}.{FORMATS[self.format].target}")
        with atomic_folder(self._out, outdated) as scratch, writing(scratch, catalog) as write:
            yield write

    @contextmanager
    def rendered_writer(self, domain: Domain) -> Iterator[Callable[[bytes, str], object]]:
        """For what this format's `renderer` has made."""
        if not (paths := self._paths):
            decode = msgspec.json.Decoder(Dialogue).decode
            with self.writer(domain) as write:
                yield lambda content, split: write(decode(content), split)
            return
        with ExitStack() as stack:
            if len(paths) > 1:  # splits of two runs must never lie together
                folder = Path(self.files[0]).parent
                recover(folder.resolve().parent)  # a killed run may have begun before it existed
                scratch = stack.enter_context(atomic_folder(folder))
                paths = {name: scratch / path.name for name, path in paths.items()}
            writes = {name: stack.enter_context(line_writer(x)) for name, x in paths.items()}
            yield lambda content, split: writes[split](content)

    def _parts_in(self, folder: Path) -> set[str]:
        names = (file.relative_to(folder).as_posix() for file in folder.glob("*/*"))
        return {name for name in names if re.fullmatch(self._parts, name)}


def _tagged(path: Path, tag: str) -> Path:
    """
    >>> _tagged(Path("v1.2.jsonl.gz"), "val").name, _tagged(Path("talk"), "val").name
    ('v1.2.val.jsonl.gz', 'talk.val')
    """
    return path.with_name(re.sub(r"(?i)(\.[^.]+)?(\.gz)?$", rf".{tag}\g<0>", path.name, count=1))


def check_apart(source: PathLike, *outputs: PathLike) -> None:
    if Path(source).resolve() in {Path(each).resolve() for each in outputs}:
        raise InputError(f"{source} is being read, and would be lost; name another --out")


@dataclass(frozen=True)
class Export:
    format: str
    dialogues: int
    files: list[str]

    def __str__(self) -> str:
        return f"Wrote {self.dialogues:,} dialogues as {self.format}: {', '.join(self.files)}"


@collecting_seldom()
def export(
    file: PathLike,
    domain: PathLike | Domain,
    out: PathLike,
    *,
    format: str,
    split: Sequence[float] = (),
    force: bool = False,
) -> Export:
    """Write a file of dialogues in words in another format."""
    from duologue.generation.formats.frames import labelled
    from duologue.generation.selection import Splitter

    loaded, splitter, count = load_domain(domain), Splitter(split), 0
    destination = Destination(out, format, splitter.names, force)
    check_apart(file, *destination.files)
    has_acts = False
    with destination.writer(loaded) as write:
        for dialogue in labelled(read_dialogues(file), loaded, str(file)):
            write(dialogue, splitter.of(dialogue))
            count += 1
            has_acts = has_acts or any(meant(turn.user) for turn in dialogue.turns)
        if not count:
            raise InputError(f"{file} holds no dialogues")
        if destination.needs_acts and not has_acts:
            raise InputError(f"{file} has no user acts{_NO_LABELS}")
    return Export(destination.format, count, destination.files)
