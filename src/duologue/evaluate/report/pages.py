"""Filling the templates."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from duologue.evaluate.report import charts, transcripts, wording
from duologue.evaluate.results import Difference, Pooled, Score
from duologue.runs.folder import installed_versions


@cache
def environment() -> Environment:
    """The report's macros, with the filters that they use, for any page that shows results."""
    made = Environment(
        loader=PackageLoader("duologue.evaluate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        charts.gauge_charts,
        charts.learning_charts,
        transcripts.detail,
        transcripts.lost,
        transcripts.misheard,
        transcripts.phrases,
        transcripts.showpieces,
        transcripts.spoken,
        transcripts.topic,
        transcripts.replies_noted,
        wording.bot_caveats,
        wording.change,
        wording.duration,
        wording.interval,
        wording.meaning,
        wording.overlap,
        wording.percent,
        wording.player,
        wording.points,
        wording.spaced,
    )
    made.filters |= {function.__name__: function for function in filters}
    made.filters["thousands"] = "{:,}".format
    return made


def render_report(
    results: Sequence[Score], differences: Sequence[Difference] = (), pooled: Sequence[Pooled] = ()
) -> str:
    curves = {
        name: curve
        for result in results
        for name, curve in getattr(result, "curves", {}).items()
        if charts.learning_charts(curve)
    }
    page = environment().get_template("report.html")
    return page.render(
        results=results,
        differences=differences,
        pooled=pooled,
        curves=curves,
        atlases={
            name: x for result in results for name, x in getattr(result, "atlases", {}).items()
        },
        versions=installed_versions(),
    )
