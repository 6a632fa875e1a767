"""The result of a sweep."""

from typing import TYPE_CHECKING

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.evaluate.report.wording import percent

if TYPE_CHECKING:
    from duologue.experiments.sweeping import Standing, Sweep


@shows("Sweep")
def _sweep(result: "Sweep") -> Blocks:
    played = f"{len(result.seeds)} seeds, {result.dialogues:,} dialogues a pair and seed"
    yield text(("Sweep", "bold"), f" on {result.domain}: {played}, {result.rules} rules")
    header = dim(["system", "user", "success (IQM)", "95% interval"])
    yield grid([header, *map(_standing, result.rows)], right=[2, 3])
    tasks = f"{result.done} tasks done and {result.reused} reused in {result.seconds:.0f} s"
    yield f"The runs and summary.csv are in {result.out}: {tasks}"


def _standing(row: "Standing") -> Row:
    interval = " to ".join(map(percent, row.interval or ()))
    return row.system, row.user, (percent(row.success), "bold"), interval
