"""Public corpora, imported as domain folders."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from duologue.corpora.download import Download
from duologue.corpora.summary import ImportSummary
from duologue.domain.load import load_domain
from duologue.errors import InputError, choices
from duologue.files import PathLike, atomic_folder, check_free_folder

Importer = Callable[[Download, Path, ImportSummary], None]
"""Writes a domain into an empty folder, and notes in the summary what it did."""

FORMATS = {
    "multiwoz": "duologue.corpora.multiwoz:write_domain",
    "dstc2": "duologue.corpora.dstc2:write_domain",
    "sgd": "duologue.corpora.sgd:write_domain",
}


def import_corpus(
    format: str, path: PathLike, out: PathLike, *, force: bool = False
) -> ImportSummary:
    """Turn the corpus at `path`, a folder or an archive, into the domain folder `out`."""
    if format not in FORMATS:
        raise InputError(f"there is no corpus format {format!r}; {choices(format, FORMATS)}")
    check_free_folder(Path(out), force)
    download = Download(Path(path))
    importer: Importer = resolve_name(FORMATS[format])
    summary = ImportSummary(format=format, folder=str(out))
    with atomic_folder(Path(out)) as scratch:
        importer(download, scratch, summary)
        services = load_domain(scratch).services  # a folder that does not load is never left
    summary.services = {name: len(s.table) if s.table else None for name, s in services.items()}
    return summary
