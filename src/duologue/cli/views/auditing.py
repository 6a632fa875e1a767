"""What an audit found."""

from textwrap import shorten
from typing import TYPE_CHECKING

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, grid

if TYPE_CHECKING:
    from duologue.evaluate.corpus.auditing import Audit

_SHOWN = 10
"""Of each kind."""


@shows("Audit")
def _audit(result: "Audit") -> Blocks:
    yield text(
        f"{result.replies:,} replies in {result.dialogues:,} dialogues of ", (result.file, "bold")
    )
    counts = {"values not in the table": result.unfounded, "abusive terms": result.abusive}
    rows: list[Row] = [
        [(f"with {name}", "dim"), (f"{count:,}", "bold"), f"{count / result.replies:.1%}"]
        for name, count in counts.items()
        if count is not None
    ]
    yield grid(rows, right=(1, 2))
    for kind in ("value", "abuse"):
        found = [each for each in result.findings if each.kind == kind]
        for each in found[:_SHOWN]:
            place = f"Dialogue {each.dialogue}, turn {each.turn}: "
            yield text((place, "dim"), (each.words, "bold red"), f": {each.cause}")
            yield f"  {shorten(each.reply, 300)}"
        if len(found) > _SHOWN:
            yield text((f"... and {len(found) - _SHOWN:,} more, which --json lists", "dim"))
    if result.unfounded is None:
        yield text(("Note: values are checked only with a --domain that has tables.", "yellow"))
    if result.kept is not None:
        yield f"Kept {result.kept:,} dialogues, and left out {result.dialogues - result.kept:,}."
