"""What the studio has exported."""

from pathlib import Path
from typing import TYPE_CHECKING

from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks

if TYPE_CHECKING:
    from duologue.web.studio.exports import ExportedAnswers


@shows("ExportedAnswers")
def _exported(result: "ExportedAnswers") -> Blocks:
    yield from (f"Wrote {Path(result.folder, name)}" for name in result.files)
