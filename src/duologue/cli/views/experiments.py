"""The demo, recipes and lists of names."""

from typing import TYPE_CHECKING

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.cli.views.scores import cell_blocks
from duologue.cli.views.training import trained
from duologue.domain.dialogues import Dialogue
from duologue.evaluate.report import wording
from duologue.evaluate.report.transcripts import phrases, topic

if TYPE_CHECKING:
    from duologue.experiments.figures import Figure, Recipes, Reproduction
    from duologue.experiments.listing import Names
    from duologue.experiments.showcase import Demo


@shows("Demo")
def _demo(result: "Demo") -> Blocks:
    yield from (trained(result.training), "")
    yield from _dialogue(result.sample)
    yield ""
    yield from cell_blocks(result.cells)
    yield ""


def _dialogue(dialogue: Dialogue) -> Blocks:
    yield text(("A dialogue", "bold"), " with the trained system")
    yield grid([[("goal", "dim"), str(dialogue.goal)]])
    rows: list[Row] = []
    for turn in dialogue.turns:
        for side, colour, said in (("user", "cyan", turn.user), ("system", "green", turn.system)):
            words = "; ".join(map(str, phrases(said.acts, service := topic(said.acts))))
            rows += [[(side, colour), (service, "dim"), words or "says nothing"]]
    if verdict := dialogue.verdict:
        rows += [[("judge", "dim"), (verdict.outcome, "bold"), wording.meaning(verdict.cause)]]
    yield grid(rows)


@shows("Reproduction")
def _reproduction(result: "Reproduction") -> Blocks:
    yield text((result.recipe, "bold"), f": {result.summary}")
    if result.quick:
        yield text(("A quick run: the budgets are tiny, so the figures mean nothing.", "yellow"))
    for corpus, builtin in result.stand_ins.items():
        standing = f"No {corpus} corpus: {builtin}, with simulated dialogues, stands in for it."
        yield text((standing, "yellow"))
    header = ["", "metric", "published", "ours", "95% over seeds", "difference", "user faults"]
    rows = [_figure(row, result.rules) for row in result.rows]
    yield grid([dim([*header, "by seed"]), *rows], range(2, len(header)))
    seeds = ", ".join(map(str, result.seeds))
    played = f"; {result.dialogues:,} dialogues a pair and seed" if result.dialogues else ""
    yield f"Rules {result.rules}; seeds {seeds}{played}"
    sources = list(dict.fromkeys(row.source for row in result.rows if row.source))
    notes = {"Published": sources, "What differs": result.differences, "Data": result.data}
    for title, lines in notes.items():
        if lines:
            yield text((title, "bold"))
            yield grid([("-", "dim"), line] for line in lines)
    runs = "" if result.trained is None else f"{result.trained} trained, {result.reused} reused, "
    yield f"Runs are in {result.out}: {runs}in {result.seconds:.0f} s"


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


@shows("Recipes")
def _recipes(result: "Recipes") -> Blocks:
    yield text(("Recipes", "bold"), ", for `duologue reproduce NAME`")
    yield grid([(name, "cyan"), summary] for name, summary in result.recipes.items())


@shows("Names")
def _names(result: "Names") -> Blocks:
    sections: dict[str, dict[str, str]] = vars(result)
    width = max(len(name) for names in sections.values() for name in names)
    for title, names in sections.items():
        yield text((title.capitalize(), "bold"))
        yield grid([(name.ljust(width), "cyan"), summary] for name, summary in names.items())
