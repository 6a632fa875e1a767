"""The formats that dialogues are written in. Each streams, and appears only when it is whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.errors import InputError, choices
from duologue.files import PathLike, atomic_folder, check_free_folder, free_outputs

Write = Callable[[Dialogue], object]
WriteSplit = Callable[[Dialogue, str], object]


class Format(NamedTuple):
    target: str
    """A context manager. Given a file and a catalog it yields a `Write`; given a folder and a
    catalog, a `WriteSplit`."""
    suffix: str
    """Of a split's file. A format that is a folder has none."""
    summary: str


FORMATS = {
    "duologue": Format("lines:own_writer", ".jsonl.gz", "our dialogue files"),
    "unified": Format("unified:writer", "", "ConvLab-3's unified format"),
    "sgd": Format("sgd:writer", "", "the Schema-Guided Dialogue corpus's"),
    "rasa": Format("rasa:writer", "", "a Rasa project's NLU data, stories and domain"),
    "babi": Format("lines:babi_writer", ".txt", "dialog bAbI"),
    "chat": Format("messages:writer", ".jsonl", "chat messages with tool calls, for fine-tuning"),
}


class Destination:
    """Making one checks that nothing would be replaced."""

    def __init__(self, out: PathLike, format: str, splits: Sequence[str], force: bool) -> None:
        self.format, self._out = format.lower(), Path(out)
        if self.format not in FORMATS:
            raise InputError(f"there is no format {format!r}; {choices(format, FORMATS)}")
        target, suffix, _ = FORMATS[self.format]
        self._open: Callable[..., AbstractContextManager[Any]] = resolve_name(
            f"{__name__}.{target}"
        )
        self._paths = {name: self._path(name, suffix, len(splits)) for name in splits if suffix}
        if suffix:
            free_outputs(*self._paths.values(), force=force)
        else:
            check_free_folder(self._out, force)
        self.files = [str(path) for path in self._paths.values()] or [str(out)]

    def _path(self, split: str, suffix: str, splits: int) -> Path:
        if self._out.is_dir() or (splits > 1 and not self._out.suffix):
            return self._out / f"{split}{suffix}"
        stem, dot, ending = self._out.name.partition(".")
        return self._out.with_name(f"{stem}.{split}{dot}{ending}") if splits > 1 else self._out

    @contextmanager
    def writer(self, domain: Domain) -> Iterator[WriteSplit]:
        catalog = Catalog(domain)
        with ExitStack() as stack:
            if not self._paths:
                yield stack.enter_context(
                    self._open(stack.enter_context(atomic_folder(self._out)), catalog)
                )
                return
            paths = self._paths.items()
            writes = {name: stack.enter_context(self._open(path, catalog)) for name, path in paths}
            yield lambda dialogue, split: writes[split](dialogue)


@dataclass(frozen=True)
class Export:
    format: str
    dialogues: int
    files: list[str]

    def __str__(self) -> str:
        return f"Wrote {self.dialogues:,} dialogues as {self.format}: {', '.join(self.files)}"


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
    with destination.writer(loaded) as write:
        for dialogue in labelled(read_dialogues(file), loaded, str(file)):
            write(dialogue, splitter.of(dialogue))
            count += 1
        if not count:
            raise InputError(f"{file} holds no dialogues")
    return Export(destination.format, count, destination.files)
