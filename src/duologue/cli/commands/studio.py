"""The studio."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli import terminal
from duologue.cli.commands import app
from duologue.cli.reply import Reply


@app.command
def studio(
    study: Annotated[str | None, Parameter(metavar="STUDY")] = None,
    /,
    *,
    domain: o.OptionalDomain = None,
    system: Annotated[list[str] | None, Parameter(metavar="AGENT")] = None,
    learn: o.OptionalFolder = None,
    store: o.OptionalFile = None,
    export: o.OptionalFolder = None,
    host: str = "127.0.0.1",
    port: int = 8400,
    url: Annotated[str | None, Parameter(metavar="URL")] = None,
    reader: o.Reader = None,
    writer: o.Writer = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Read the runs and dialogues below this folder in a browser, and put them to people.

    Args:
        study: A YAML file that says what raters are asked to do.
        domain: The domain of the study.
        system: A system for people to try, blind. May be repeated.
        learn: Add a policy that learns from the trials, and keep its runs in this folder.
        store: The answers' SQLite file. By default the study's name, or `studio`, with `.sqlite`.
        export: Write the answers to this folder, and serve nothing.
        host: The address to listen on. Beyond loopback, the owner's pages need a token.
        port: The port to listen on. 0 picks a free one.
        url: The address that raters reach it at, such as a proxy's.
    """
    result = duologue.studio(
        study,
        domain=domain,
        systems=system or (),
        learn=learn,
        store=store,
        export=export,
        host=host,
        port=port,
        url=url,
        reader=reader,
        writer=writer,
        seed=seed,
        threads=threads,
        device=device,
        force=force,
        ready=lambda link: terminal.tell(f"The studio is at {link}"),
    )
    return Reply(result)
