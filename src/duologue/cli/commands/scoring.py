"""Scoring replies against a corpus."""

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.progress import Meter
from duologue.cli.reply import Reply


@app.command
def score(
    predictions: str,
    /,
    *,
    domain: o.Domain,
    split: str = "test",
    rules: str | None = None,
    save: o.OptionalFile = None,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Score replies to a corpus's turns: inform, success, BLEU, entity F1 and richness.

    Args:
        predictions: A JSON file with a reply for each turn, or the run folder of a model.
        split: The dialogues that were replied to: train, val or test.
        rules: `multiwoz` or `default`. An imported MultiWOZ has the first unless told.
        save: Write the replies as a predictions file.
    """
    with Meter("Scoring"):
        result = duologue.score(
            predictions,
            domain,
            split=split,
            rules=rules,
            save=save,
            threads=threads,
            device=device,
            force=force,
        )
    return Reply(result, written=(save,))
