"""Training agents."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply


@app.command
def train(
    method: str,
    /,
    *,
    domain: Annotated[list[str], Parameter(metavar="DOMAIN")],
    out: o.Folder,
    user: o.Users = ("agenda",),
    system: Annotated[str | None, Parameter(metavar="AGENT")] = None,
    init: Annotated[str | None, Parameter(metavar="RUN")] = None,
    noise: o.Noise = 0.0,
    text: o.Text = False,
    reader: o.Reader = None,
    writer: o.Writer = None,
    errors: o.Errors = "typing",
    reward: Annotated[list[str] | None, Parameter(metavar="REWARD")] = None,
    seconds: float | None = None,
    turns: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set", metavar="KEY=VALUE")] = None,
    report: o.Report = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Train an agent. After a Ctrl-C, the same command resumes.

    Args:
        method: One of the methods that `duologue list` names, or `file.py:Class`.
        domain: A built-in name or a folder. Repeat it to learn from the dialogues of several.
        out: The run folder to write, which then serves as an agent's name.
        system: The system to train with, for a method that needs one.
        init: Start from the weights in this run folder.
        reward: What a system is paid: `judge`, `discriminator`, `gdpl`, `preferences:FILE` or
            `file.py:function`. Repeat it for a sum, each with an optional `,weight=W`.
        seconds: Train for this long.
        turns: Train for this many turns instead, which repeats exactly.
        settings: Change one of the method's settings. Repeat it for several.
    """
    from duologue.agents.settings import split_pairs

    with Meter(f"Training {method}") as meter:
        result = duologue.train(
            method,
            domain,
            out,
            users=user,
            system=system,
            init=init,
            noise=noise,
            text=text,
            reader=reader,
            writer=writer,
            errors=errors,
            rewards=reward or (),
            seconds=seconds,
            turns=turns,
            settings=split_pairs(settings or ()),
            seed=seed,
            threads=threads,
            device=device,
            report=report,
            force=force,
            progress=meter.training,
        )
    if not result.finished:
        saved = f"Interrupted. The checkpoint is in {out}, and the same command resumes it."
        return Reply(result, Exit.INTERRUPTED, saved)
    return Reply(result, *gate([result.evaluation]), written=(out, *result.files, report))
