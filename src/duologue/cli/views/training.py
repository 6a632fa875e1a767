"""The result of training."""

from typing import TYPE_CHECKING

from rich.console import RenderableType

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.cli.views.scores import score_blocks
from duologue.evaluate.report import wording

if TYPE_CHECKING:
    from duologue.learn.results import Training


@shows("Training")
def _training(result: "Training") -> Blocks:
    yield trained(result)
    yield from (f"Learnt from {source}" for source in result.data)
    last = result.diagnostics
    losses = [
        f"{name.lower()} {last[key]:.3f}" for key, name in wording.LOSSES.items() if key in last
    ]
    if losses and not result.dialogues:
        yield f"It ended at {', '.join(losses)}"
    if gauges := [(each, last[key]) for key, each in wording.GAUGES.items() if key in last]:
        yield "As last measured in training"
        yield grid([(gauge.title, "dim"), gauge.reading(value)] for gauge, value in gauges)
    if result.stages:
        yield "Mean return in training, beside the judge's verdict"
        yield _stages(result)
    if result.measures:
        yield "On held-out data"
        yield grid(
            [(wording.spaced(name), "dim"), f"{x:.3f}"] for name, x in result.measures.items()
        )
    if not result.deployable:
        why = "one agent sees both the goal and the tracker, so it plays only with itself"
        yield text((f"This run is a reference, and cannot be deployed: {why}.", "yellow"))
    if result.evaluation:
        yield ""
        yield from score_blocks(result.evaluation)


def _stages(result: "Training") -> RenderableType:
    stages = result.stages.values()
    paid: list[Row] = [
        [(name, "dim"), *(f"{stage.rewards[name]:.1f}" for stage in stages)]
        for name in result.stages["end"].rewards
    ]
    success: Row = [("true success", "bold"), *(wording.percent(stage.success) for stage in stages)]
    return grid([dim(["", *result.stages]), *paid, success])


def trained(result: "Training") -> RenderableType:
    played = f"{result.dialogues:,} dialogues and " if result.dialogues else ""
    return text(
        "Resumed " if result.resumed else "Trained ",
        (result.method, "bold"),
        f" on {result.domain}: {played}{result.turns:,} turns",
        f" in {result.seconds:.0f} s ({wording.rounded(result.turns_per_second)} turns/s)",
    )
