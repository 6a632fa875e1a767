"""The results of playing and judging."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from duologue.cli.terminal import Part, text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.evaluate.report import wording
from duologue.evaluate.report.wording import interval, percent, points

if TYPE_CHECKING:
    from duologue.evaluate.checking import Check
    from duologue.evaluate.results import (
        Baseline,
        Crossplay,
        Difference,
        Pooled,
        Rate,
        Score,
        Simulation,
    )


_CAUSES_SHOWN, _GROUPS_SHOWN = 5, 8
_REWORDED = "{fallbacks:,} of {attempts:,} changed the meaning, and gave way to the template"


@shows("Score", "Simulation")
def score_blocks(score: "Score") -> Blocks:
    user, system = wording.player(score, "user"), wording.player(score, "system")
    yield text("User ", (user, "bold"), " with system ", (system, "bold"), f" on {score.domain}")
    counts = f"{score.dialogues:,} planned, {score.scored:,} scored"
    outcomes = ", ".join(f"{count:,} {name}" for name, count in score.outcomes.items() if count)
    rate, reworded = getattr(score, "turns_per_second", 0), getattr(score, "rewordings", {})
    facts: dict[str, Part] = {
        "success": text(_success(score), f" (95% interval {interval(score)})"),
        "dialogues": f"{counts}, {score.outcomes['error']:,} errored",
        "outcomes": outcomes,
        "pass^k": ", ".join(f"{percent(x)} at k={k}" for k, x in enumerate(score.pass_k, 1)),
        "baseline": _baseline(getattr(score, "baseline", None)),
        **{f"by {dimension}": _groups(rates) for dimension, rates in score.success_by.items()},
        "latency": wording.latency(score),
        "means": f"{score.mean_turns:.1f} turns, return {score.mean_return:.1f}",
        "scores": ", ".join(f"{name} {mean:.3f}" for name, mean in score.scores.items()),
        "rewording": _REWORDED.format(**reworded) if reworded else "",
        "rules": conditions(score),
        "speed": f"{wording.rounded(rate)} turns/s" if rate else "",
    }
    yield grid([(label, "dim"), fact] for label, fact in facts.items() if fact)
    if score.failures:
        findings = score.bot.findings if score.bot else []
        causes = [(each.name, each.count) for each in findings] or list(score.failures.items())
        notes = {each.name: each.example for each in findings}
        rows: list[Row] = [
            [f"{n:,}", name, (notes.get(name) or wording.meaning(name), "dim")]
            for name, n in causes
        ]
        if rest := sum(count for _, count in causes[_CAUSES_SHOWN:]):
            rows[_CAUSES_SHOWN:] = [[f"{rest:,}", "others", ("--report lists them all.", "dim")]]
        yield "Why dialogues did not pass"
        yield grid(rows, right=[0])
    yield from _caveats([score])


def _baseline(baseline: "Baseline | None") -> Part:
    if not baseline:
        return ""
    low, high = map(points, baseline.interval)
    figures = f"{points(baseline.difference)} points (95% interval {low} to {high})"
    counts = f"{baseline.losses:,} broken and {baseline.wins:,} fixed of {baseline.pairs:,}"
    style = "bold red" if baseline.regressed else "bold"
    return text((wording.change(baseline), style), f": {figures}, {counts}")


def _groups(rates: "dict[str, Rate]") -> str:
    """The weakest first."""
    ranked = sorted(rates.items(), key=lambda each: each[1].success)
    shown = [f"{name} {percent(rate.success)}" for name, rate in ranked[:_GROUPS_SHOWN]]
    return "; ".join(shown + ["..."] * (len(ranked) > _GROUPS_SHOWN)) if len(ranked) > 1 else ""


@shows("Crossplay")
def _crossplay(result: "Crossplay") -> Blocks:
    yield from cell_blocks(result.cells)
    if result.pooled:
        yield text(("Over training seeds", "bold"), ": runs that differ in nothing else")
        header = ["user", "system", "success", "95% over seeds", "user faults", "seeds"]
        rows = [[*_rate(each), str(len(each.seeds))] for each in result.pooled]
        yield grid([dim(header), *rows], right=range(2, len(header)))
    if result.differences:
        yield text(("Paired differences", "bold"), ", in points")
        header = ["user", "system", "less", "difference", "95% interval"]
        yield grid([dim(header), *map(_difference, result.differences)], right=[3, 4])


def cell_blocks(cells: Sequence["Simulation"]) -> Blocks:
    planned = f"{cells[0].dialogues:,} dialogues planned for each pair"
    yield text(("Cross-play", "bold"), f" on {cells[0].domain}: {planned}")
    header = ["user", "system", "success", "95% interval", "user faults"]
    header += ["scored", "errored", "turns"]
    yield grid([dim(header), *map(_cell, cells)], right=range(2, len(header)))
    yield f"Rules {conditions(cells[0])}"
    yield from _caveats(cells)


def _cell(cell: "Simulation") -> Row:
    counts = f"{cell.scored:,}", f"{cell.outcomes['error']:,}"
    return *_rate(cell), *counts, f"{cell.mean_turns:.1f}"


def _rate(rate: "Simulation | Pooled") -> Row:
    return rate.user, rate.system, _success(rate), interval(rate), percent(rate.user_faults)


def _difference(each: "Difference") -> Row:
    low, high = each.interval
    difference = points(each.difference), "bold" if low > 0 or high < 0 else ""
    return each.user, each.system, each.other, difference, f"{points(low)} to {points(high)}"


@shows("Check")
def _check(result: "Check") -> Blocks:
    yield str(result.validation)
    if result.trial:
        yield ""
        yield from score_blocks(result.trial)


def _success(score: "Score | Pooled") -> Part:
    return percent(score.success), "bold" if getattr(score, "measured", True) else "bold red"


def conditions(score: "Score") -> str:
    given = [f"{name} {getattr(score, name)}" for name in ("seed", "noise") if hasattr(score, name)]
    if words := getattr(score, "words", {}):
        given.append(f"in words ({', '.join(map(' '.join, words.items()))})")
    return ", ".join([score.rules, *given])


def _caveats(scores: Sequence["Score"]) -> Blocks:
    if overlap := wording.overlap(scores):
        yield text((overlap, "yellow"))
    for score in scores:
        whose = f"{wording.player(score, 'system')}. " if len(scores) > 1 else ""
        yield from (text((whose + caveat, "yellow")) for caveat in wording.bot_caveats(score))
    # Where a run is no measurement, the gate's message gives its error.
    for error in dict.fromkeys(s.first_error for s in scores if s.first_error and s.measured):
        yield text(("The first error: ", "yellow"), error)
