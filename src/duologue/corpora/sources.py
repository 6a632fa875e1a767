"""Downloading a corpus from its makers, into the user's cache."""

import logging
import os
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import Struct
from platformdirs import user_cache_path

from duologue.corpora.summary import ImportSummary
from duologue.errors import InputError
from duologue.files import blaming

_TIMEOUT = 30


class Source(Struct, frozen=True, forbid_unknown_fields=True):
    page: str
    wanted: str = "the corpus"
    base: str = ""
    files: dict[str, str] = {}
    """The SHA-256 of each file under `base`."""
    lacks: str = ""
    """The part of the corpus that has no pinned hash, and so is not downloaded."""

    @property
    def by_hand(self) -> str:
        return f"download {self.wanted} from {self.page} and give its path"


SOURCES = msgspec.toml.decode(
    files("duologue.corpora").joinpath("sources.toml").read_bytes(), type=dict[str, Source]
)


def fetch(format: str, summary: ImportSummary) -> Path:
    """The folder with the corpus's files. Those that the cache holds unchanged are kept."""
    if not (source := SOURCES.get(format)):
        raise InputError(f"{format} has no pinned download; give the corpus's path")
    if not source.files:
        raise InputError(f"{format} has no pinned download; {source.by_hand}")
    import pooch  # type: ignore[import-untyped]  # here, so that only a download waits for it

    pooch.get_logger().setLevel(logging.WARNING)
    cache = Path(os.environ.get("DUOLOGUE_CACHE") or user_cache_path("duologue"))
    # Importers read all that a folder holds, so files of other pins must lie elsewhere.
    folder = cache / "corpora" / f"{format}-{sha256(repr(source.files).encode()).hexdigest()[:8]}"
    for name, digest in source.files.items():
        url, target = source.base + name, folder / name
        download = pooch.HTTPDownloader(timeout=_TIMEOUT)
        try:
            with blaming(target):
                pooch.retrieve(
                    url, f"sha256:{digest}", target.name, target.parent, downloader=download
                )
        except OSError as error:
            raise InputError(
                f"cannot download {url}: {_cause(error)}; try again, or {source.by_hand}"
            ) from None
        except ValueError:
            raise InputError(
                f"{url} is not the file that was pinned: its SHA-256 differs, so it was not kept; "
                f"try again, or {source.by_hand}"
            ) from None
    if source.lacks:
        reason = f"files with no pinned download; for all of it, {source.by_hand}"
        summary.skip(source.base + source.lacks, "", reason)
    return folder


def _cause(error: OSError) -> str:
    """The HTTP library's own messages run to several lines of internals."""
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return "the server could not be reached, or broke off"
