"""Finding dialogues in a file too large to load. It can be read while it is being indexed."""

import codecs
import re
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from math import inf
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from duologue.domain.dialogues import FORMAT, Dialogue, meant
from duologue.domain.text_files import MAX_LINE_BYTES
from duologue.errors import InputError, check_format

_READ, _GZIP = 1 << 17, 31
_DECODER = msgspec.json.Decoder(Dialogue, strict=False)

Numbers = NDArray[np.intp]
"""Places among a file's dialogues, from 0."""


class Fate(NamedTuple):
    """All that a score counts of a dialogue."""

    outcome: str
    cause: str
    service: str
    ending: str
    goal_services: tuple[str, ...]


class Origin(NamedTuple):
    user: str
    system: str
    domain: str
    conditions: str
    """What else two sets of dialogues must share to be compared, in words."""


class Kind(NamedTuple):
    origin: Origin
    fate: Fate


class _Named(msgspec.Struct, gc=False):
    service: str


class _Goal(msgspec.Struct, gc=False):
    tasks: list[_Named] = []


class _Verdict(msgspec.Struct, frozen=True, gc=False):
    outcome: str = ""
    cause: str = ""
    service: str = ""
    rules: str = ""


class _Meta(msgspec.Struct, gc=False):
    user: Any = ""
    system: Any = ""
    agent: Any = ""
    domain: Any = ""
    seed: Any = None
    noise: Any = None
    words: Any = None


class _Head(msgspec.Struct, gc=False):
    """Skipping the turns makes reading several times quicker."""

    format: int
    id: str
    turns: list[msgspec.Raw]
    goal: _Goal | None = None
    ending: str | None = None
    verdict: _Verdict | None = None
    meta: _Meta = msgspec.field(default_factory=_Meta)

    def kind(self) -> Kind:
        meta, verdict = self.meta, self.verdict or _Verdict()
        facts = (
            verdict.rules and f"rules {verdict.rules}",
            meta.seed is not None and f"seed {meta.seed}",
            meta.noise and f"noise {meta.noise}",
            meta.words and "in words",
        )
        conditions = ", ".join(fact for fact in facts if fact)
        origin = Origin(
            str(meta.user), str(meta.system or meta.agent), str(meta.domain), conditions
        )
        services = tuple({task.service: None for task in self.goal.tasks}) if self.goal else ()
        fate = Fate(verdict.outcome, verdict.cause, verdict.service, self.ending or "", services)
        return Kind(origin, fate)


class _Mark(NamedTuple):
    """A place from which the file can be read on."""

    position: int
    inflater: Any
    """The state of decompression there, if the file is gzipped."""
    rest: bytes
    """The start of a line that was cut."""


class Found(NamedTuple):
    dialogues: dict[int, Dialogue]
    next: int | None
    """Where to go on from, if any are left to look at."""


class DialogueIndex:
    """Of a file that does not change. Its methods may be called from several threads."""

    def __init__(self, path: Path) -> None:
        self.path, self.size, self.done, self.problem = path, path.stat().st_size, False, ""
        inflater = zlib.decompressobj(_GZIP) if path.suffix.lower() == ".gz" else None
        self._marks, self._firsts = [_Mark(0, inflater, b"")], [0]
        self._totals: dict[Kind, list[int]] = {}
        """The code, the dialogues and the turns of each."""
        self._codes, self._ids = array("i"), array("q")
        self._heads, self._lock = msgspec.json.Decoder(_Head, strict=False), Lock()

    def __len__(self) -> int:
        return self._firsts[-1]

    @property
    def share(self) -> float:
        """How much of the file is indexed."""
        return 1.0 if self.done else self._marks[-1].position / max(self.size, 1)

    def advance(self, seconds: float = inf) -> "DialogueIndex":
        """Index more of the file. The first bad line ends it, and is described in `problem`."""
        deadline = monotonic() + seconds
        while not self.done and (left := deadline - monotonic()) > 0:
            if self._lock.acquire(timeout=min(left, 1)):
                try:
                    self._step()
                finally:
                    self._lock.release()
        return self

    def _step(self) -> None:
        if self.done:
            return
        mark, last = self._marks[-1], True
        try:
            data, mark = self._read(mark)
            for line in _lines(data):
                self._note(self._heads.decode(line))
            last = mark.position == self._marks[-1].position
        except (OSError, zlib.error, ValueError, msgspec.DecodeError, RecursionError) as error:
            self.problem = f"Dialogue {len(self._codes) + 1:,} cannot be read: {error}"
        if len(self._codes) == len(self):  # else a long line would be kept once for each read
            self._marks[-1] = mark
        else:
            self._marks.append(mark)
            self._firsts.append(len(self._codes))
        self.done = last

    def _note(self, head: _Head) -> None:
        check_format(head.format, FORMAT)
        totals = self._totals.setdefault(head.kind(), [len(self._totals), 0, 0])
        totals[1] += 1
        totals[2] += len(head.turns) - (head.ending == "error")
        self._codes.append(totals[0])
        self._ids.append(hash(head.id))

    def _read(self, mark: _Mark) -> tuple[bytes, _Mark]:
        """The next whole lines, and the mark after them."""
        with self.path.open("rb") as file:
            file.seek(mark.position)
            data = raw = file.read(_READ)
        if inflater := mark.inflater and mark.inflater.copy():
            data = b"" if inflater.eof else inflater.decompress(raw)
            left = raw if mark.inflater.eof else inflater.unused_data
            while left:  # files that were joined end to end
                inflater = zlib.decompressobj(_GZIP)
                data, left = data + inflater.decompress(left), inflater.unused_data
            if not (raw or inflater.eof):
                raise InputError("the file is cut short")
        data = mark.rest + data
        cut = data.rfind(b"\n") + 1 if raw else len(data)
        if len(data) - cut > MAX_LINE_BYTES:
            raise InputError(f"a line may hold {MAX_LINE_BYTES >> 20} MB")
        return data[:cut], _Mark(mark.position + len(raw), inflater, data[cut:])

    def totals(self) -> dict[Kind, tuple[int, int]]:
        """The dialogues and the turns of each kind."""
        return {kind: (n, turns) for kind, (_, n, turns) in self._totals.copy().items() if n}

    def select(self, wanted: Callable[[Kind], bool] = bool) -> Numbers:
        codes = np.array(self._codes[: len(self)], np.intp)
        return np.flatnonzero(np.array([*map(wanted, self._totals.copy())], bool)[codes])

    def with_id(self, id: str) -> Numbers:
        return np.flatnonzero(np.array(self._ids[: len(self)], np.int64) == hash(id))

    def take(self, numbers: Iterable[int]) -> Iterator[tuple[int, Dialogue]]:
        for block, group in groupby(numbers, self._block_of):
            lines = _lines(self._read(self._marks[block])[0])
            for number in group:
                yield number, self._decoded(number, lines[number - self._firsts[block]])

    def search(self, numbers: Numbers, text: str, most: int, seconds: float = inf) -> Found:
        """The first of these dialogues that hold the text, or those found in the time given."""
        deadline, wanted, found = monotonic() + seconds, text.casefold(), dict[int, Dialogue]()
        # JSON may escape anything else, and the test of bytes spares most lines their decoding.
        plain = [part.encode() for part in re.findall(r"[a-z0-9 ]+", text.lower())]
        while len(numbers):
            block = self._block_of(numbers[0])
            cut = np.searchsorted(numbers, self._firsts[block + 1])
            inside, numbers = numbers[:cut].tolist(), numbers[cut:]
            data = self._read(self._marks[block])[0]
            lines = _lines(data) if _holds(data, plain) else []
            for number in inside if lines else ():
                if len(found) == most or (number > inside[0] and monotonic() > deadline):
                    return Found(found, number)
                if _holds(line := lines[number - self._firsts[block]], plain):
                    dialogue = self._decoded(number, line)
                    if not wanted or wanted in _searchable(dialogue):
                        found[number] = dialogue
            if len(numbers) and monotonic() > deadline:
                return Found(found, int(numbers[0]))
        return Found(found, None)

    def _block_of(self, number: int) -> int:
        return bisect_right(self._firsts, number) - 1

    def _decoded(self, number: int, line: bytes) -> Dialogue:
        try:
            return _DECODER.decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{self.path}: dialogue {number + 1:,}: {error}") from None


def _lines(data: bytes) -> list[bytes]:
    return [x for line in data.split(b"\n") if (x := line.removeprefix(codecs.BOM_UTF8).strip())]


def _holds(data: bytes, parts: list[bytes]) -> bool:
    return not parts or all(map(data.lower().__contains__, parts))


def _searchable(dialogue: Dialogue) -> str:
    sides = [side for turn in dialogue.turns for side in (turn.user, turn.system)]
    acts = (act for side in sides for act in meant(side))
    tasks = dialogue.goal.tasks if dialogue.goal else ()
    values = (value for task in tasks for value in task.values.values())
    parts = [dialogue.error, *(side.text for side in sides), *values, *map(str, acts)]
    return "\n".join(parts).casefold()
