"""Mining a domain's phrases."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.reply import Reply


@app.command
def wording(
    *,
    domain: o.Domain,
    out: Annotated[str, Parameter(metavar="FILE")],
    phrases: int = 8,
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Mine phrases from a domain's dialogues, for the writer to use.

    Args:
        out: The wording file to write.
        phrases: How many to keep for each set of acts.
    """
    return Reply(duologue.wording(domain, out, phrases=phrases, force=force))
