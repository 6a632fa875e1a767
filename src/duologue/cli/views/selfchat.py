"""Chat agents side by side."""

from typing import TYPE_CHECKING

from duologue.cli.terminal import Part, text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, grid
from duologue.evaluate.report.wording import percent, spaced

if TYPE_CHECKING:
    from duologue.evaluate.chat.selfchat import ChatScore, SelfChat

_SHOWN, _LONGEST = 6, 200


@shows("SelfChat")
def _selfchat(result: "SelfChat") -> Blocks:
    systems, source = result.systems, f", beside {result.data}" if result.data else ""
    yield text(
        ("Self-chat", "bold"),
        f": {result.dialogues:,} conversations of {result.turns} turns",
        f" at temperature {result.temperature:g}{source}",
    )
    names = dict.fromkeys(name for system in systems for name in system.measures)
    rows = [[spaced(name), *(_figure(system, name) for system in systems)] for name in names]
    yield grid([["", *((system.system, "bold") for system in systems)], *rows])
    yield "Substance is the coherence of replies that are neither dull nor repeated. ± is at 95%."
    if hybrid := result.hybrid:
        how = f"foretells {percent(hybrid.agreement)} of the choices"
        how = how if hybrid.side_by_side else f"correlates {hybrid.agreement:.2f} with those"
        yield f"The hybrid score is fitted to {hybrid.ratings:,} ratings, and {how} left out."
    for system in systems:
        yield ""
        yield text((system.system, "bold"))
        lines = enumerate(system.example[:_SHOWN])
        yield grid([("AB"[number % 2], "dim"), line[:_LONGEST]] for number, line in lines)


def _figure(system: "ChatScore", name: str) -> Part:
    if (value := system.measures.get(name)) is None:
        return ""
    interval = system.intervals.get(name)
    return text(f"{value:.3f}", (f" ± {interval[1] - value:.3f}" if interval else "", "dim"))
