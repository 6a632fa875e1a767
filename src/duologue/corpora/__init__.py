"""Public corpora, imported as domain folders."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from duologue.corpora.download import Download
from duologue.corpora.sources import fetch
from duologue.corpora.summary import ImportSummary
from duologue.domain.load import load_domain
from duologue.errors import InputError, choices
from duologue.files import PathLike, atomic_folder, check_free_folder
from duologue.memory import collecting_seldom
from duologue.plugins import plugins

Importer = Callable[[Download, Path, ImportSummary], None]
"""Writes a domain into an empty folder, and notes in the summary what it did."""

FORMATS = {
    "multiwoz": "duologue.corpora.multiwoz:write_domain",
    "dstc2": "duologue.corpora.dstc2:write_domain",
    "sgd": "duologue.corpora.sgd:write_domain",
    "m2m": "duologue.corpora.m2m:write_domain",
    "babi": "duologue.corpora.babi:write_domain",
    "movie": "duologue.corpora.movie:write_domain",
    **dict.fromkeys(["chat", "dailydialog"], "duologue.corpora.chat:write_domain"),
    **dict.fromkeys(
        ["unified", "camrest", "woz", "kvret"], "duologue.corpora.unified:write_domain"
    ),
}


def import_corpus(
    format: str, path: PathLike | None, out: PathLike, *, force: bool = False
) -> ImportSummary:
    """Turn the corpus at `path`, a folder or an archive, into the domain folder `out`.

    With no path, the corpus is downloaded from its makers into the user's cache.
    """
    importer = _importer(format := format.lower())
    check_free_folder(Path(out), force)
    summary = ImportSummary(format=format, folder=str(out))
    download = Download(fetch(format, summary) if path is None else Path(path))
    with atomic_folder(Path(out)) as scratch, collecting_seldom():
        importer(download, scratch, summary)
        services = load_domain(scratch).services  # a folder that does not load is never left
    summary.services = {name: len(s.table) if s.table else None for name, s in services.items()}
    return summary


def _importer(format: str) -> Importer:
    if format in FORMATS:
        return resolve_name(FORMATS[format])
    if format not in (added := plugins("importers")):
        remedy = choices(format, [*FORMATS, *added])
        raise InputError(f"there is no corpus format {format!r}; {remedy}")
    return added[format].load()
