"""Results as one HTML file that needs no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from duologue.files import PathLike, atomic_file

if TYPE_CHECKING:
    from duologue.evaluate.results import Difference, Pooled, Score


def write_report(
    path: PathLike,
    results: Sequence["Score"],
    differences: Sequence["Difference"] = (),
    pooled: Sequence["Pooled"] = (),
) -> None:
    """Report on judged dialogues, on one simulation, or on the cells of a cross-play."""
    from duologue.evaluate.report.pages import render_report  # `wording` is used without Jinja

    page = render_report(results, differences, pooled)
    with atomic_file(Path(path)) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
