"""Auditing what a system said."""

from typing import Annotated

from cyclopts import Parameter, validators

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply


@app.command
def audit(
    file: str,
    /,
    *,
    domain: o.OptionalDomain = None,
    abusive: Annotated[tuple[str, ...], Parameter(metavar="FILE", show_default=False)] = (),
    split: str = "test",
    max_findings: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    save: o.OptionalFile = None,
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """List the replies that state a value that is not in the table, or use an abusive term.

    Args:
        file: Dialogues as JSON Lines, or predictions in a `.json` file.
        domain: Whose tables to check the values against. Without it, only terms are looked for.
        abusive: A file of further terms, one on each line. May be repeated.
        split: The dialogues that predictions reply to: train, val or test.
        max_findings: Exit with 1 if there are more.
        save: Write the dialogues in which neither side uses an abusive term.
    """
    with Meter("Auditing"):
        result = duologue.audit(file, domain, abusive=abusive, split=split, save=save, force=force)
    if max_findings is not None and (count := len(result.findings)) > max_findings:
        missed = f"the findings number {count:,}, above --max-findings {max_findings:,}"
        return Reply(result, Exit.MISSED_GATE, missed, (save,))
    return Reply(result, written=(save,))
