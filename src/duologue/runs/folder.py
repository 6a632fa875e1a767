"""A training run on disk: what was asked for, how it went, and its weights."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from platform import python_version
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from duologue.errors import InputError, check_format
from duologue.files import PathLike, atomic_folder, checked_path, recover

FORMAT = 1
CONFIG, METRICS, WEIGHTS = "run.json", "metrics.jsonl", "weights.safetensors"

Arrays = dict[str, NDArray[Any]]
Writer = Callable[[Path], object]
"""It writes files into a folder."""


class Config(msgspec.Struct, kw_only=True):
    """All that decides a run."""

    format: int = FORMAT
    method: str
    domain: str
    domain_digest: str
    users: list[str]
    system: str | None
    noise: float
    error_mix: tuple[float, float, float] | None = None
    text: bool = False
    reader: str | None = None
    writer: str | None = None
    errors: str = "typing"
    rewards: list[str] = []
    """As they were typed; none stands for the judge."""
    seed: int
    seconds: float | None
    turns: int | None
    init: str | None
    settings: dict[str, Any]
    versions: dict[str, str]
    data: list[str] = []
    """Which recorded dialogues it learnt from."""


class Point(msgspec.Struct):
    """A point of the learning curve: the training dialogues that ended since the last point."""

    seconds: float
    turns: int
    dialogues: int
    success: float | None = None
    """Like the two means, it is None where no dialogue ended, as in learning from a corpus."""
    mean_return: float | None = None
    mean_turns: float | None = None
    diagnostics: dict[str, float] = {}
    rewards: dict[str, float] = {}
    """The mean return under each part of `--reward`. The other figures are always the judge's."""

    def __post_init__(self) -> None:
        """JSON has no NaN, so a figure that is not finite is left out."""
        self.diagnostics = {name: x for name, x in self.diagnostics.items() if isfinite(x)}
        self.rewards = {name: x for name, x in self.rewards.items() if isfinite(x)}


class Progress(msgspec.Struct):
    """How far the saved weights have come."""

    seconds: float = 0.0
    turns: int = 0
    dialogues: int = 0
    finished: bool = False


_CURVE = msgspec.json.Decoder(Point)


def installed_versions(*packages: str) -> dict[str, str]:
    names = ("duologue", "numba", "numpy", *packages)
    return {"python": python_version()} | {name: version(name) for name in names}


class Run:
    def __init__(self, folder: PathLike, config: Config | None = None) -> None:
        """With a `config` it is a new run, which has written nothing yet."""
        self.folder, self._is_new = checked_path(folder), config is not None
        recover(self.folder)
        self.config = config or _read_config(self.folder)

    @classmethod
    def start(cls, folder: Path, config: Config) -> "Run":
        """Earlier weights in the folder stay, with their run, until this one has some to save."""
        run = cls(folder, config)
        if not (folder / WEIGHTS).exists():
            run._write({METRICS: b""})
        return run

    def save(
        self, arrays: Arrays, progress: Progress, curve: list[Point], write: Writer | None = None
    ) -> list[Path]:
        """The files that `write` makes appear together with the weights, and are returned."""
        weights = save(arrays, {"progress": msgspec.json.encode(progress).decode()})
        metrics = msgspec.json.Encoder().encode_lines(curve)
        return self._write({METRICS: metrics, WEIGHTS: weights}, write)

    def _write(self, files: dict[str, bytes], write: Writer | None = None) -> list[Path]:
        if self._is_new:
            files[CONFIG] = msgspec.json.format(msgspec.json.encode(self.config)) + b"\n"
        with atomic_folder(self.folder) as scratch:
            if write:
                write(scratch)
            further = sorted(self.folder / file.name for file in scratch.iterdir())
            for name, content in files.items():
                (scratch / name).write_bytes(content)
        self._is_new = False
        return further

    @property
    def has_weights(self) -> bool:
        return not self._is_new and (self.folder / WEIGHTS).is_file()

    def load(self, prefix: str = "") -> tuple[Arrays, Progress]:
        """The arrays whose names start with `prefix`, without it."""
        path = self.folder / WEIGHTS
        if not self.has_weights:
            raise InputError(f"{path} is missing; run the same `duologue train` command again")
        try:
            with safe_open(path, "np") as file:
                metadata: Mapping[str, str] = file.metadata() or {}
                names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
                arrays = {name[len(prefix) :]: np.array(file.get_tensor(name)) for name in names}
            return arrays, msgspec.json.decode(metadata["progress"], type=Progress)
        except (SafetensorError, KeyError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is damaged ({error}); restore it or train again") from None

    def progress(self) -> Progress:
        """Without reading the weights."""
        return self.load("no array is named so")[1] if self.has_weights else Progress()

    def curve(self) -> list[Point]:
        path = self.folder / METRICS
        try:
            return [] if self._is_new else _CURVE.decode_lines(path.read_bytes())
        except FileNotFoundError:
            return []
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged ({error}); restore it or delete it") from None


def _read_config(folder: Path) -> Config:
    if not (path := folder / CONFIG).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CONFIG}")
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        check_format(fields.get("format"), FORMAT)
        return msgspec.convert(fields, Config)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it or train again") from None
