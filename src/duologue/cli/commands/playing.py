"""Playing and judging dialogues."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Reply
from duologue.errors import InputError


@app.command
def simulate(
    *,
    domain: o.Domain,
    user: o.User = "agenda",
    system: o.System = "rule",
    n: o.Count = None,
    goals: o.Goals = None,
    challenge: Annotated[list[str] | None, Parameter(metavar="PATTERN")] = None,
    trials: int = 1,
    replay: o.OptionalFile = None,
    baseline: o.OptionalFile = None,
    noise: o.Noise = 0.0,
    text: o.Text = False,
    reader: o.Reader = None,
    writer: o.Writer = None,
    errors: o.Errors = "typing",
    concurrency: o.Concurrency = None,
    timeout: o.Timeout = None,
    save: o.Save = None,
    report: o.Report = None,
    junit: o.OptionalFile = None,
    min_success: float | None = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    ray: o.Ray = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Play a user against a system, and judge the dialogues.

    Args:
        challenge: Give a score for this pattern, such as `audit-more`, or `all`. May be repeated.
        trials: Play each goal this many times, for pass^k.
        replay: Play the failures of this saved run again. They must all pass now.
        baseline: Play this saved run's goals, and exit with 1 if success is significantly lower.
        junit: Write each dialogue as a test, in JUnit's XML.
        min_success: Exit with 1 if success, from 0 to 1, is below this.
    """
    if min_success is None:
        min_success = 1.0 if replay else 0.0
    if not 0 <= min_success <= 1:
        raise InputError(f"--min-success must be from 0 to 1, such as 0.9, not {min_success:g}")
    with Meter("Playing") as meter:
        result = duologue.simulate(
            domain,
            user,
            system,
            n,
            goals=goals,
            challenge=challenge or (),
            trials=trials,
            replay=replay,
            baseline=baseline,
            noise=noise,
            text=text,
            reader=reader,
            writer=writer,
            errors=errors,
            concurrency=concurrency,
            timeout=timeout,
            seed=seed,
            threads=threads,
            ray=ray,
            device=device,
            rules=rules,
            save=save,
            report=report,
            junit=junit,
            force=force,
            progress=meter.dialogues,
        )
    return Reply(result, *gate([result], min_success), written=(save, report, junit))


@app.command
def judge(
    file: str,
    /,
    *,
    domain: o.Domain,
    reader: o.Reader = None,
    save: o.Save = None,
    report: o.Report = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Judge saved dialogues afresh.

    Args:
        file: Dialogues as JSON Lines, such as `simulate --save` writes.
    """
    with Meter("Judging"):
        result = duologue.judge(
            file,
            domain,
            reader=reader,
            device=device,
            rules=rules,
            save=save,
            report=report,
            force=force,
        )
    return Reply(result, *gate([result]), written=(save, report))


@app.command
def crossplay(
    *,
    domain: o.Domain,
    user: o.Users = ("agenda",),
    system: o.Systems = ("rule",),
    n: o.Count = None,
    goals: o.Goals = None,
    noise: o.Noise = 0.0,
    text: o.Text = False,
    reader: o.Reader = None,
    writer: o.Writer = None,
    errors: o.Errors = "typing",
    concurrency: o.Concurrency = None,
    timeout: o.Timeout = None,
    save: o.OptionalFolder = None,
    report: o.Report = None,
    table: Annotated[list[str] | None, Parameter(metavar="FILE")] = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Play every user against every system, on the same goals.

    Args:
        save: Write each pair's dialogues to this folder, where the studio finds them.
        table: Write the figures to this .csv or .tex file. May be repeated.
    """
    with Meter("Playing") as meter:
        result = duologue.crossplay(
            domain,
            user,
            system,
            n,
            goals=goals,
            noise=noise,
            text=text,
            reader=reader,
            writer=writer,
            errors=errors,
            concurrency=concurrency,
            timeout=timeout,
            seed=seed,
            threads=threads,
            device=device,
            rules=rules,
            save=save,
            report=report,
            tables=table or (),
            force=force,
            progress=meter.dialogues,
        )
    return Reply(result, *gate(result.cells), written=(save, report, *(table or ())))
