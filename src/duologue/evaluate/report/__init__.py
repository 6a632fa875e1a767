"""Results as one HTML file that needs no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from duologue.files import PathLike, atomic_file

if TYPE_CHECKING:
    from duologue.evaluate.results import Score


def write_report(path: PathLike, results: Sequence["Score"]) -> None:
    """Report on judged dialogues, on one simulation, or on the cells of a cross-play."""
    from duologue.evaluate.report.pages import render_report  # `wording` is used without Jinja

    with atomic_file(Path(path)) as scratch:
        scratch.write_text(render_report(results), encoding="utf-8", errors="replace")
