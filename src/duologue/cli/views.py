"""Results as people read them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from duologue.cli.terminal import Part, text
from duologue.domain.dialogues import Dialogue
from duologue.evaluate.report import wording
from duologue.evaluate.report.transcripts import phrases, topic
from duologue.evaluate.report.wording import interval, percent, points

if TYPE_CHECKING:
    from duologue.evaluate.agreement import Estimate
    from duologue.evaluate.assessment import Assessment
    from duologue.evaluate.checking import Check
    from duologue.evaluate.results import Crossplay, Difference, Pooled, Score, Simulation
    from duologue.experiments.benchmark import Benchmark
    from duologue.experiments.listing import Names
    from duologue.experiments.reproduction import Figure, Recipes, Reproduction
    from duologue.experiments.showcase import Demo
    from duologue.learn.training import Training

Blocks = Iterator[RenderableType]
Row = Sequence[Part]

_CAUSES_SHOWN = 5


def view(result: object) -> Iterable[RenderableType]:
    """A result without a view of its own is shown as its `str`."""
    special = _VIEWS.get(type(result).__name__)
    return special(result) if special else [str(result)]


def _score(score: "Score") -> Blocks:
    user, system = wording.player(score, "user"), wording.player(score, "system")
    yield text("User ", (user, "bold"), " with system ", (system, "bold"), f" on {score.domain}")
    counts = f"{score.dialogues:,} planned, {score.scored:,} scored"
    outcomes = ", ".join(f"{count:,} {name}" for name, count in score.outcomes.items() if count)
    rate = getattr(score, "turns_per_second", 0)
    facts: dict[str, Part] = {
        "success": text(_success(score), f" (95% interval {interval(score)})"),
        "dialogues": f"{counts}, {score.outcomes['error']:,} errored",
        "outcomes": outcomes,
        "means": f"{score.mean_turns:.1f} turns, return {score.mean_return:.1f}",
        "scores": ", ".join(f"{name} {mean:.3f}" for name, mean in score.scores.items()),
        "rules": _conditions(score),
        "speed": f"{wording.rounded(rate)} turns/s" if rate else "",
    }
    yield _grid([(label, "dim"), fact] for label, fact in facts.items() if fact)
    if score.failures:
        causes = list(score.failures.items())
        rows: list[Row] = [[f"{n:,}", name, (wording.meaning(name), "dim")] for name, n in causes]
        if rest := sum(count for _, count in causes[_CAUSES_SHOWN:]):
            rows[_CAUSES_SHOWN:] = [[f"{rest:,}", "others", ("--report lists them all.", "dim")]]
        yield "Why dialogues did not pass"
        yield _grid(rows, right=[0])
    yield from _caveats([score])


def _crossplay(result: "Crossplay") -> Blocks:
    yield from _cells(result.cells)
    if result.pooled:
        yield text(("Over training seeds", "bold"), ": runs that differ in nothing else")
        header = ["user", "system", "success", "95% over seeds", "user faults", "seeds"]
        rows = [[*_rate(each), str(len(each.seeds))] for each in result.pooled]
        yield _grid([_dim(header), *rows], right=range(2, len(header)))
    if result.differences:
        yield text(("Paired differences", "bold"), ", in points")
        header = ["user", "system", "less", "difference", "95% interval"]
        yield _grid([_dim(header), *map(_difference, result.differences)], right=[3, 4])


def _cells(cells: Sequence["Simulation"]) -> Blocks:
    planned = f"{cells[0].dialogues:,} dialogues planned for each pair"
    yield text(("Cross-play", "bold"), f" on {cells[0].domain}: {planned}")
    header = ["user", "system", "success", "95% interval", "user faults"]
    header += ["scored", "errored", "turns"]
    yield _grid([_dim(header), *map(_cell, cells)], right=range(2, len(header)))
    yield f"Rules {_conditions(cells[0])}"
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


def _assessment(result: "Assessment") -> Blocks:
    users, people = result.users, result.people

    def row(label: str, name: str, human: "Estimate | None" = None, digits: int = 3) -> Row:
        estimates = human, *(getattr(user, name) for user in users)
        return label, *(_estimate(each, digits) for each in estimates)

    def plain(label: str, figures: Iterable[Part]) -> Row:
        return label, "", *figures

    yield text(("Users beside people", "bold"), f" on {result.domain}'s {result.split} split")
    yield _grid(
        [
            [(name, "bold") for name in ("", "people", *(user.user for user in users))],
            _dim([f"Turns of {result.dialogues:,} dialogues"]),
            row("act precision", "precision"),
            row("act recall", "recall"),
            row("act F1", "f1"),
            row("whole-turn accuracy", "turn_accuracy"),
            row("acts a turn", "acts_per_turn", users[0].human_acts_per_turn, 2),
            row("classifier (0.5 is best)", "classifier_accuracy"),
            _dim([f"Playing {result.goals:,} goals with rule"]),
            row("turns", "mean_turns", people.mean_turns, 1),
            plain("length distance", (f"{user.length_distance:.1f}" for user in users)),
            row("goal consistency", "goal_consistency", people.goal_consistency),
            plain("success", (f"{percent(u.play.success)} ({interval(u.play)})" for u in users)),
            plain("user faults", (percent(user.user_faults) for user in users)),
        ]
    )
    conditions = _conditions(users[0].play)
    yield f"Acts are those that name a slot; intervals are at 95%. Rules {conditions}"
    for user in users:
        yield from (f"{user.user} learnt from {source}" for source in user.data)


def _estimate(estimate: "Estimate | None", digits: int) -> Part:
    if estimate is None:
        return ""
    value, low, high = (f"{each:.{digits}f}" for each in (estimate.value, *estimate.interval))
    return text(value, (f" ({low} to {high})", "dim"))


def _check(result: "Check") -> Blocks:
    yield str(result.validation)
    if result.trial:
        yield ""
        yield from _score(result.trial)


def _training(result: "Training") -> Blocks:
    yield _trained(result)
    yield from (f"Learnt from {source}" for source in result.data)
    last = result.diagnostics
    losses = [
        f"{name.lower()} {last[key]:.3f}" for key, name in wording.LOSSES.items() if key in last
    ]
    if losses and not result.dialogues:
        yield f"It ended at {', '.join(losses)}"
    if gauges := [(each, last[key]) for key, each in wording.GAUGES.items() if key in last]:
        yield "As last measured in training"
        yield _grid([(gauge.title, "dim"), gauge.reading(value)] for gauge, value in gauges)
    if not result.deployable:
        why = "one agent sees both the goal and the tracker, so it plays only with itself"
        yield text((f"This run is a reference, and cannot be deployed: {why}.", "yellow"))
    if result.evaluation:
        yield ""
        yield from _score(result.evaluation)


def _trained(result: "Training") -> RenderableType:
    played = f"{result.dialogues:,} dialogues and " if result.dialogues else ""
    return text(
        "Resumed " if result.resumed else "Trained ",
        (result.method, "bold"),
        f" on {result.domain}: {played}{result.turns:,} turns",
        f" in {result.seconds:.0f} s ({wording.rounded(result.turns_per_second)} turns/s)",
    )


def _demo(result: "Demo") -> Blocks:
    yield from (_trained(result.training), "")
    yield from _dialogue(result.sample)
    yield ""
    yield from _cells(result.cells)
    yield ""


def _dialogue(dialogue: Dialogue) -> Blocks:
    yield text(("A dialogue", "bold"), " with the trained system")
    yield _grid([[("goal", "dim"), str(dialogue.goal)]])
    rows: list[Row] = []
    for turn in dialogue.turns:
        for side, colour, said in (("user", "cyan", turn.user), ("system", "green", turn.system)):
            words = "; ".join(map(str, phrases(said.acts, service := topic(said.acts))))
            rows += [[(side, colour), (service, "dim"), words or "says nothing"]]
    if verdict := dialogue.verdict:
        rows += [[("judge", "dim"), (verdict.outcome, "bold"), wording.meaning(verdict.cause)]]
    yield _grid(rows)


def _benchmark(result: "Benchmark") -> Blocks:
    yield text(("Benchmark", "bold"), f" on {result.domain}: {result.machine}")
    rows: list[Row] = [_dim(["name", "what", "measured", "", "success", "peak memory"])]
    for row in result.rows:
        value = f"{row.value:.2f}" if row.unit == "s" else wording.rounded(row.value)
        success = "" if row.success is None else percent(row.success)
        memory = "" if row.peak_megabytes is None else f"{row.peak_megabytes:,.0f} MB"
        rows += [[row.name, row.description, (value, "bold"), row.unit, success, memory]]
    yield _grid(rows, right=[2, 4, 5])


def _reproduction(result: "Reproduction") -> Blocks:
    yield text((result.recipe, "bold"), f": {result.summary}")
    if result.quick:
        yield text(("A quick run: the budgets are tiny, so the figures mean nothing.", "yellow"))
    for corpus, builtin in result.stand_ins.items():
        standing = f"No {corpus} corpus: {builtin}, with simulated dialogues, stands in for it."
        yield text((standing, "yellow"))
    header = ["", "metric", "published", "ours", "95% over seeds", "difference", "user faults"]
    rows = [_figure(row, result.rules) for row in result.rows]
    yield _grid([_dim([*header, "by seed"]), *rows], range(2, len(header)))
    seeds = ", ".join(map(str, result.seeds))
    yield f"Rules {result.rules}; seeds {seeds}; {result.dialogues:,} dialogues a pair and seed"
    sources = list(dict.fromkeys(row.source for row in result.rows if row.source))
    notes = {"Published": sources, "What differs": result.differences, "Data": result.data}
    for title, lines in notes.items():
        if lines:
            yield text((title, "bold"))
            yield _grid([("-", "dim"), line] for line in lines)
    runs = f"{result.trained} trained, {result.reused} reused"
    yield f"Runs are in {result.out}: {runs}, in {result.seconds:.0f} s"


def _figure(row: "Figure", usual_rules: str) -> Row:
    rules = "" if row.rules == usual_rules else f" ({row.rules})"
    return [
        row.name,
        wording.spaced(row.metric).replace("f1", "F1") + rules,
        "" if row.published is None else f"{row.published:.3f}",
        (f"{row.ours:.3f}", "bold"),
        "{:.3f} to {:.3f}".format(*row.interval) if row.interval else "",
        "" if row.difference is None else f"{row.difference:+.3f}",
        "" if row.user_faults is None else f"{row.user_faults:.3f}",
        (" ".join(f"{value:.3f}" for value in row.by_seed), "dim"),
    ]


def _recipes(result: "Recipes") -> Blocks:
    yield text(("Recipes", "bold"), ", for `duologue reproduce NAME`")
    yield _grid([(name, "cyan"), summary] for name, summary in result.recipes.items())


def _names(result: "Names") -> Blocks:
    sections: dict[str, dict[str, str]] = vars(result)
    width = max(len(name) for names in sections.values() for name in names)
    for title, names in sections.items():
        yield text((title.capitalize(), "bold"))
        yield _grid([(name.ljust(width), "cyan"), summary] for name, summary in names.items())


def _success(score: "Score | Pooled") -> Part:
    return percent(score.success), "bold" if getattr(score, "measured", True) else "bold red"


def _conditions(score: "Score") -> str:
    given = [f"{name} {getattr(score, name)}" for name in ("seed", "noise") if hasattr(score, name)]
    return ", ".join([score.rules, *given])


def _caveats(scores: Sequence["Score"]) -> Blocks:
    if overlap := wording.overlap(scores):
        yield text((overlap, "yellow"))
    # Where a run is no measurement, the gate's message gives its error.
    for error in dict.fromkeys(s.first_error for s in scores if s.first_error and s.measured):
        yield text(("The first error: ", "yellow"), error)


def _dim(words: Iterable[str]) -> Row:
    return [(word, "dim") for word in words]


def _grid(rows: Iterable[Row], right: Sequence[int] = ()) -> RenderableType:
    cells = [[text(part) for part in row] for row in rows]
    columns = range(max(map(len, cells), default=0))
    table = Table.grid(
        *(Column(justify="right" if each in right else "left") for each in columns), padding=(0, 2)
    )
    for row in cells:
        table.add_row(*row)
    return Padding(table, (0, 0, 0, 2), expand=False)


# By name, as importing every result's class would load all that any command needs.
_VIEWS: dict[str, Callable[[Any], Blocks]] = {
    "Assessment": _assessment,
    "Benchmark": _benchmark,
    "Check": _check,
    "Crossplay": _crossplay,
    "Demo": _demo,
    "Names": _names,
    "Recipes": _recipes,
    "Reproduction": _reproduction,
    "Score": _score,
    "Simulation": _score,
    "Training": _training,
}
