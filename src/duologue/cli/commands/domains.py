"""Making and checking domains."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply


@app.command
def init(
    directory: str,
    /,
    *,
    table: Annotated[str | None, Parameter(name="--from", metavar="TABLE")] = None,
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Start a domain, from your table or from an example.

    Args:
        directory: The folder to write.
        table: A CSV, TSV, xlsx or JSON file. The domain made from it works unedited.
    """
    return Reply(duologue.init(directory, table, force=force))


@app.command
def check(domain: o.Domain, /, *, json: o.Json = False) -> Reply:
    """List a domain's problems, each with its file, line and remedy."""
    result = duologue.check(domain)
    if not result.ok:
        return Reply(result, Exit.BAD_INPUT, f"{domain} does not load; mend the errors listed")
    return Reply(result, *gate([result.trial]))


@app.command(name="import")
def import_corpus(
    format: str,
    path: str | None = None,
    /,
    *,
    out: o.Folder,
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Turn a public corpus into a domain.

    Args:
        format: One of the formats that `duologue list` names.
        path: The corpus, as a folder or an archive. Without it, the corpus is downloaded.
        out: The folder to write.
    """
    with Meter(f"Importing {format}"):
        return Reply(duologue.import_corpus(format, path, out, force=force))
