"""The demo, the recipes and the benchmark."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply


@app.command
def demo(
    *,
    out: o.Folder = "duologue-demo",
    seconds: float = 20.0,
    n: o.Number = 2000,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> Reply:
    """Train, cross-play and report on a built-in domain.

    Args:
        out: The folder for the run and the report. Nothing in it is replaced.
        seconds: How long to train.
        n: How many dialogues each pair plays.
    """
    with Meter("Training PPO on trips") as meter:
        result = duologue.demo(
            out,
            seconds=seconds,
            n=n,
            seed=seed,
            threads=threads,
            device=device,
            progress=meter.training,
        )
    return Reply(result, *gate(result.cells), written=(result.training.out, result.report))


@app.command
def reproduce(
    name: str | None = None,
    /,
    *,
    domain: Annotated[list[str] | None, Parameter(metavar="DIR")] = None,
    out: o.OptionalFolder = None,
    quick: bool = False,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Set a paper's table beside ours. After a Ctrl-C, the same command resumes.

    Args:
        name: A recipe's name or YAML file. Without it, the recipes are listed.
        domain: An imported corpus that is not in a folder of its own name here. May be repeated.
        out: The folder for the runs. By default, `runs/NAME`.
        quick: Try every step with tiny budgets. It needs no corpus.
    """
    try:
        with Meter(f"Reproducing {name}" if name else "Reading") as meter:
            result = duologue.reproduce(
                name,
                domains=domain or (),
                out=out,
                quick=quick,
                seed=seed,
                threads=threads,
                device=device,
                rules=rules,
                force=force,
                progress=meter.step,
            )
    except KeyboardInterrupt:
        return Reply(None, Exit.INTERRUPTED, "Interrupted. The same command resumes.")
    return Reply(result)


@app.command
def bench(
    *,
    domain: o.OptionalDomain = None,
    only: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    quick: bool = False,
    seed: o.Seed = 0,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> Reply:
    """Measure speed and peak memory on this machine, and rank them against limits.

    Args:
        domain: Measure the rates on this domain, and not on a random one.
        only: Take just this: a name, `rates`, `commands`, `small`, `large`, or one such as
            `judge:large`. May be repeated.
        quick: Shorter runs and small inputs, without the first compile.
    """
    with Meter("Measuring") as meter:
        result = duologue.bench(
            domain, only=only or (), quick=quick, seed=seed, device=device, progress=meter.step
        )
    return Reply(result)


@app.command(name="list")
def list_names(*, json: o.Json = False) -> Reply:
    """Name the domains, agents, methods, rules, corpus formats and recipes."""
    return Reply(duologue.list_names())
