"""The results of making, rewriting and comparing dialogues."""

from itertools import islice
from typing import TYPE_CHECKING

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, grid
from duologue.evaluate.report.wording import percent, rounded

if TYPE_CHECKING:
    from duologue.generation.rewriting import Rewriting
    from duologue.generation.self_play import Generation
    from duologue.generation.variety import Diversity

_DOUBTS_SHOWN = 10
_MEASURES = {
    "tokens": "tokens",
    "bigrams": "bigrams",
    "transitions": "transitions",
    "subdialogues_3": "three-turn subdialogues",
    "subdialogues_5": "five-turn subdialogues",
    "outlines": "outlines",
}


@shows("Generation")
def _generation(result: "Generation") -> Blocks:
    made = f"{result.dialogues:,} dialogues"
    speed = f"{result.seconds:.1f} s ({rounded(result.dialogues_per_second)} a second)"
    yield text(
        "Generated ", (made, "bold"), f" on {result.domain}, {result.turns:,} turns, in {speed}"
    )
    facts = {
        "splits": _counts(result.splits) if len(result.splits) > 1 else "",
        **{f"{name} holds": _counts(counts) for name, counts in result.patterns.items()},
        "dropped": _counts(result.dropped),
        "coverage": ", ".join(f"{name} {percent(x)}" for name, x in result.coverage.items()),
    }
    yield grid([(label, "dim"), fact] for label, fact in facts.items() if fact)


@shows("Rewriting")
def _rewriting(result: "Rewriting") -> Blocks:
    yield text(
        "Rewrote ",
        (f"{result.rewritten:,} utterances", "bold"),
        f" in {result.dialogues:,} dialogues",
    )
    left = {
        "in doubt": result.doubtful,
        "rejected": result.rejected,
        "unanswered": result.unanswered,
    }
    if any(left.values()):
        yield f"Left as they were: {_counts(left)}"
    if result.review:
        yield grid(
            [(id, "dim"), doubt] for id, doubt in islice(result.doubts.items(), _DOUBTS_SHOWN)
        )
        yield f"Fill in `same meaning` in {result.review}, then add it as a last --from."


@shows("Diversity")
def _diversity(result: "Diversity") -> Blocks:
    yield text(
        ("Distinct items", "bold"),
        f" in {result.dialogues:,} dialogues of each, and their share of all",
    )
    rows: list[Row] = [["", *((each.source, "bold") for each in result.sources)]]
    for name, label in _MEASURES.items():
        counted = (getattr(each, name) for each in result.sources)
        rows.append([label, *(text(f"{x.count:,}", (f" {x.share:.3f}", "dim")) for x in counted)])
    yield grid(rows, right=range(1, len(rows[0])))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
