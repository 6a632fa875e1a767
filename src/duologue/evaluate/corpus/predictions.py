"""Files of predicted replies, in the layout of the standard MultiWOZ scorer."""

import gzip
import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from duologue.agents.end_to_end.examples import replies_in
from duologue.domain.dialogues import Dialogue
from duologue.domain.text_files import check_size
from duologue.errors import InputError
from duologue.files import atomic_file

MAX_MEGABYTES = 100
_LAYOUT = 'it must be JSON like {"DIALOGUE ID": [{"response": "..."}, ...]}'


class Prediction(msgspec.Struct, omit_defaults=True):
    response: str
    state: dict[str, dict[str, str]] | None = None
    active_domains: list[str] | None = None


Predictions = dict[str, list[Prediction]]
"""By dialogue id, one for each reply."""


def read_predictions(path: Path) -> Predictions:
    check_size(path, MAX_MEGABYTES)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
        if len(data) > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path} unpacks to over the limit of {MAX_MEGABYTES} MB; trim it")
        return as_predictions(json.loads(data), str(path))  # it knows a BOM, and UTF-16
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}; {_LAYOUT}, in UTF-8") from None


def as_predictions(data: Any, place: str) -> Predictions:
    """A reply may also be plain text."""
    if not isinstance(data, Mapping) or not data:
        raise InputError(f"{place} holds no predictions; {_LAYOUT}")
    predictions = {}
    for id, turns in data.items():
        try:
            listed = msgspec.convert(turns, list[str | Prediction], from_attributes=True)
        except msgspec.ValidationError as error:
            raise InputError(f"{place}: dialogue {id}: {error}; {_LAYOUT}") from None
        predictions[str(id)] = [Prediction(x) if isinstance(x, str) else x for x in listed]
    return predictions


def write_predictions(path: Path, predictions: Predictions) -> None:
    data = msgspec.json.format(msgspec.json.encode(predictions), indent=1)
    with atomic_file(path) as scratch:
        scratch.write_bytes(gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)


def paired(
    predictions: Predictions, dialogues: Sequence[Dialogue], place: str, split: str
) -> list[tuple[Dialogue, list[Prediction]]]:
    """Ids match whatever their letter case, with or without `.json`."""
    known, pairs = {_key(dialogue.id): dialogue for dialogue in dialogues}, {}
    for id, turns in predictions.items():
        if (dialogue := known.get(_key(id))) is None:
            raise InputError(
                f"{place}: the {split} split has no dialogue {id!r} (its first is "
                f"{dialogues[0].id!r}); check --domain and --split"
            )
        if dialogue.id in pairs:
            raise InputError(f"{place}: dialogue {id} is there twice; keep one")
        if len(turns) != replies_in(dialogue):
            raise InputError(
                f"{place}: dialogue {id} has {len(turns)} replies, and the corpus's has "
                f"{replies_in(dialogue)}; give one for each of the system's turns"
            )
        pairs[dialogue.id] = dialogue, turns
    return list(pairs.values())


def _key(id: str) -> str:
    return id.strip().lower().removesuffix(".json")
