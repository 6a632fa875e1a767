"""The hash that names one version of a domain."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain


def digest(domain: Domain) -> str:
    """A hash of all that affects a dialogue. The folder, and the name taken from it, do not."""
    content = [domain.services, domain.flows, domain.links, domain.max_turns, domain.acts_per_turn]
    return hashlib.sha256(json.dumps(_plain(content)).encode()).hexdigest()[:16]


def version_checked(dialogues: Iterable[Dialogue], domain: Domain) -> Iterator[Dialogue]:
    """The same dialogues, with one warning if any was made on another version of the domain."""
    warned = False
    for dialogue in dialogues:
        if not warned and dialogue.meta.get("domain_version", domain.digest) != domain.digest:
            warned = True
            logging.getLogger("duologue").warning(
                "These dialogues were made on another version of %s. They name rows by number, so "
                "if a table's rows have moved, use the old table.",
                domain.name,
            )
        yield dialogue


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):  # as pairs, because order matters and keys may be tuples
        return [[key, _plain(item)] for key, item in value.items()]
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.astype("<i4").tobytes()).hexdigest()
    if isinstance(value, list | tuple) and value and not isinstance(value[0], str):
        return [_plain(item) for item in value]
    return value
