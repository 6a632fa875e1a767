"""Corpus metrics."""

from typing import TYPE_CHECKING

from duologue.cli.terminal import text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid

if TYPE_CHECKING:
    from duologue.evaluate.corpus.scoring import CorpusScore


@shows("CorpusScore")
def _corpus_score(result: "CorpusScore") -> Blocks:
    yield text(
        f"{result.replies:,} replies in {result.dialogues:,} {result.split} dialogues of ",
        (result.domain, "bold"),
        f", by the rules {result.rules}",
    )
    figures = (
        ("inform", result.inform, result.inform_interval),
        ("success", result.success, result.success_interval),
        ("BLEU", result.bleu, None),
        ("combined", result.combined, None),
        ("entity F1", result.entity_f1, None),
    )
    rows: list[Row] = [
        [(name, "dim"), (f"{x:.3f}", "bold"), f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else ""]
        for name, x, ends in figures
        if x is not None
    ]
    yield grid(rows)
    rich = result.richness
    yield (
        f"A reply has {rich.mean_length:.1f} words. There are {rich.words:,} distinct words and "
        f"{rich.trigrams:,} trigrams; conditional entropy {rich.conditional_entropy:.2f} bits."
    )
    if len(result.services) > 1:
        rows = [[name, *(f"{x:.3f}" for x in xs.values())] for name, xs in result.services.items()]
        yield grid([dim(["service", "inform", "success"]), *rows], right=(1, 2))
    yield from (text((f"Note: {note}.", "yellow")) for note in result.notes)
