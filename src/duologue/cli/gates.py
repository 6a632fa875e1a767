"""Whether results let a command succeed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from duologue.cli.reply import Exit

if TYPE_CHECKING:
    from duologue.evaluate.results import Score


def gate(scores: Iterable["Score | None"], min_success: float = 0.0) -> tuple[Exit, str]:
    """The status and message of a `Reply`."""
    for score in filter(None, scores):
        if not score.measured:
            scored = f"only {score.scored:,} of {score.dialogues:,} dialogues could be scored"
            first = f" The first error: {score.first_error}" if score.first_error else ""
            return Exit.MISSED_GATE, f"{scored}, too few for a measurement.{first}"
        if score.success < min_success:
            missed = f"success is {score.success:g}, below --min-success {min_success:g}"
            return Exit.MISSED_GATE, missed
        if (baseline := getattr(score, "baseline", None)) and baseline.regressed:
            return Exit.MISSED_GATE, (
                f"success is {-100 * baseline.difference:.1f} points below {baseline.file}, "
                f"which is more than chance explains: {baseline.losses:,} of {baseline.pairs:,} "
                f"dialogues broke, and {baseline.wins:,} were fixed"
            )
    return Exit.OK, ""
