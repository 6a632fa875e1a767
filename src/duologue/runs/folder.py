"""A training run on disk: what was asked for, how it went, and its weights."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from duologue.errors import InputError
from duologue.files import PathLike, atomic_file

FORMAT = 1
CONFIG, METRICS, WEIGHTS = "run.json", "metrics.jsonl", "weights.safetensors"

Arrays = dict[str, NDArray[Any]]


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


class Progress(msgspec.Struct):
    """How far the saved weights have come."""

    seconds: float = 0.0
    turns: int = 0
    dialogues: int = 0
    finished: bool = False


def installed_versions(*packages: str) -> dict[str, str]:
    names = ("duologue", "numba", "numpy", *packages)
    return {"python": python_version()} | {name: version(name) for name in names}


class Run:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        path = self.folder / CONFIG
        if not path.is_file():
            raise InputError(f"{folder} is not a run folder: it has no {CONFIG}")
        try:
            fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
            if fields.get("format") != FORMAT:
                raise InputError(
                    f"{path}: this version of Duologue reads format {FORMAT}, "
                    f"not {fields.get('format')}"
                )
            self.config = msgspec.convert(fields, Config)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged ({error}); restore it or train again") from None

    @classmethod
    def start(cls, folder: Path, config: Config) -> "Run":
        for name in (WEIGHTS, METRICS):
            (folder / name).unlink(missing_ok=True)
        with atomic_file(folder / CONFIG) as path:
            path.write_bytes(msgspec.json.format(msgspec.json.encode(config)) + b"\n")
        return cls(folder)

    def save(self, arrays: Arrays, progress: Progress, curve: list[Point]) -> None:
        """The curve goes first, so that a kill leaves it no shorter than the weights need."""
        with atomic_file(self.folder / METRICS) as path:
            path.write_bytes(msgspec.json.Encoder().encode_lines(curve))
        with atomic_file(self.folder / WEIGHTS) as path:
            path.write_bytes(save(arrays, {"progress": msgspec.json.encode(progress).decode()}))

    @property
    def has_weights(self) -> bool:
        return (self.folder / WEIGHTS).is_file()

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
            return msgspec.json.Decoder(Point).decode_lines(path.read_bytes())
        except FileNotFoundError:
            return []
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged ({error}); restore it or delete it") from None
