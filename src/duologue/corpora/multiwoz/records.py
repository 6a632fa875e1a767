"""The corpus's dialogues as its files hold them, split into train, val and test."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from msgspec import Raw, Struct

from duologue.corpora.download import Download, File
from duologue.corpora.summary import ImportSummary
from duologue.errors import InputError

T = TypeVar("T")


class ServiceGoal(Struct, gc=False):
    info: dict[str, str] = {}
    fail_info: dict[str, str] = {}
    book: dict[str, str | bool] = {}
    fail_book: dict[str, str] = {}
    reqt: list[str] = []


class SourceGoal(Struct):
    message: str | list[str] = ""
    restaurant: ServiceGoal | None = None
    hotel: ServiceGoal | None = None
    attraction: ServiceGoal | None = None
    train: ServiceGoal | None = None
    hospital: ServiceGoal | None = None
    police: ServiceGoal | None = None
    taxi: ServiceGoal | None = None


class ServiceState(Struct, gc=False):
    semi: dict[str, str] = {}
    book: dict[str, str | list[dict[str, str]]] = {}
    """The details given so far, and under `booked` the bookings made."""


class SourceTurn(Struct, gc=False):
    text: str
    dialog_act: dict[str, list[tuple[str, str]]] = {}
    span_info: list[tuple[str, str, str, int, int]] = []
    metadata: dict[str, ServiceState] = {}


class GoalRecord(Struct):
    goal: SourceGoal


class DialogueRecord(GoalRecord):
    log: list[SourceTurn]


@dataclass(frozen=True)
class Split:
    """Undecoded records by id, so that one bad record costs no others."""

    place: str
    records: dict[str, Raw]

    @property
    def has_acts(self) -> bool:
        return self._has_key(b'"dialog_act"')

    @property
    def is_delexicalised(self) -> bool:
        return self._has_key(b'"db_pointer"')

    def _has_key(self, key: bytes) -> bool:
        return any(key in bytes(raw) for raw in list(self.records.values())[:50])

    def decode(self, shape: type[T], summary: ImportSummary) -> Iterator[tuple[str, T]]:
        for name, raw in self.records.items():
            if record := summary.decode(raw, shape, self.place, name):
                yield name, record


def read_splits(download: Download) -> dict[str, Split]:
    """Each split from its own file if it has one, else from the file of the whole corpus."""
    splits = {
        name: _read(file)
        for name in ("train", "val", "test")
        if (file := download.find(f"{name}.json"))
    }
    if not splits:
        download.need("data.json", "delex.json", "train.json", "val.json")
    if len(splits) < 3 and (file := download.find("data.json", "delex.json")):
        whole = _read(file)
        owners = {
            id: name
            for name in ("val", "test")
            for id in _members(download, name, splits.get(name))
        }
        for name in {"train", "val", "test"} - splits.keys():
            own = {id: raw for id, raw in whole.records.items() if owners.get(id, "train") == name}
            splits[name] = Split(whole.place, own)
    return {name: splits[name] for name in ("train", "val", "test") if name in splits}


def _read(file: File) -> Split:
    records = file.json(dict[str, Raw])
    return Split(file.place, {id.removesuffix(".json"): raw for id, raw in records.items()})


def _members(download: Download, name: str, split: Split | None) -> list[str]:
    """The ids that a held-out split's file or its list names."""
    listing = download.find(*(f"{name}ListFile{suffix}" for suffix in (".json", ".txt", "")))
    if not listing and not split:
        raise InputError(
            f"{download.path} holds no {name}ListFile, so the {name} split cannot be told from "
            "the rest; add the corpus's list of ids"
        )
    listed = listing.read().decode("utf-8-sig", "replace").split() if listing else []
    return [*(id.removesuffix(".json") for id in listed), *(split.records if split else ())]
