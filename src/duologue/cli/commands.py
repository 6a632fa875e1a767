"""The commands. Each calls the library's function of the same name and returns a `Reply`.

To add one, write its function here, with a `json` option, and give its result a view in `views`.
Its docstring is its help. Import nothing slow at the top: `--help` loads this module.
"""

from typing import Annotated

from cyclopts import App, Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply
from duologue.errors import InputError


def _version() -> str:
    from importlib.metadata import version

    return f"duologue {version('duologue')}"


app = App(
    name="duologue",
    help="Train and test dialogue agents against simulated users.",
    version=_version,
    default_parameter=Parameter(negative=()),
)


@app.command
def demo(
    *,
    out: o.Folder = "duologue-demo",
    seconds: float = 20.0,
    n: Annotated[int, Parameter(name="-n")] = 2000,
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


@app.command
def simulate(
    *,
    domain: o.Domain,
    user: o.User = "agenda",
    system: o.System = "rule",
    n: o.Count = None,
    goals: o.Goals = None,
    noise: o.Noise = 0.0,
    save: o.Save = None,
    report: o.Report = None,
    min_success: float = 0.0,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Play a user against a system, and judge the dialogues.

    Args:
        min_success: Exit with 1 if success, from 0 to 1, is below this.
    """
    if not 0 <= min_success <= 1:
        raise InputError(f"--min-success must be from 0 to 1, such as 0.9, not {min_success:g}")
    with Meter("Playing") as meter:
        result = duologue.simulate(
            domain,
            user,
            system,
            n,
            goals=goals,
            noise=noise,
            seed=seed,
            threads=threads,
            device=device,
            rules=rules,
            save=save,
            report=report,
            force=force,
            progress=meter.dialogues,
        )
    return Reply(result, *gate([result], min_success), written=(save, report))


@app.command
def judge(
    file: str,
    /,
    *,
    domain: o.Domain,
    save: o.Save = None,
    report: o.Report = None,
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Judge saved dialogues afresh.

    Args:
        file: Dialogues as JSON Lines, such as `simulate --save` writes.
    """
    with Meter("Judging"):
        result = duologue.judge(file, domain, rules=rules, save=save, report=report, force=force)
    return Reply(result, *gate([result]), written=(save, report))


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
        method: One of the methods that `duologue list` names.
        domain: A built-in name or a folder. Repeat it to learn from the dialogues of several.
        out: The run folder to write, which then serves as an agent's name.
        system: The system to train with, for a method that needs one.
        init: Start from the weights in this run folder.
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


@app.command
def crossplay(
    *,
    domain: o.Domain,
    user: o.Users = ("agenda",),
    system: o.Systems = ("rule",),
    n: o.Count = None,
    goals: o.Goals = None,
    noise: o.Noise = 0.0,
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
            seed=seed,
            threads=threads,
            device=device,
            rules=rules,
            report=report,
            tables=table or (),
            force=force,
            progress=meter.dialogues,
        )
    return Reply(result, *gate(result.cells), written=(report, *(table or ())))


@app.command
def assess(
    *,
    domain: o.Domain,
    user: o.Users = ("agenda",),
    split: str = "test",
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    json: o.Json = False,
) -> Reply:
    """Measure how like people simulated users are.

    Args:
        split: Which of the domain's dialogues to compare with: `train`, `val` or `test`.
    """
    with Meter("Assessing") as meter:
        result = duologue.assess(
            domain,
            user,
            split=split,
            seed=seed,
            threads=threads,
            device=device,
            rules=rules,
            progress=meter.step,
        )
    return Reply(result, *gate(each.play for each in result.users))


@app.command
def reproduce(
    name: str | None = None,
    /,
    *,
    domain: Annotated[list[str] | None, Parameter(metavar="DIR")] = None,
    out: Annotated[str | None, Parameter(metavar="DIR")] = None,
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
    domain: o.Domain = "trips",
    only: list[str] | None = None,
    quick: bool = False,
    device: o.Device = "cpu",
    json: o.Json = False,
) -> Reply:
    """Measure speed and peak memory on this machine.

    Args:
        only: Take just this measurement. Repeat it for several.
        quick: Shorter runs and a smaller table, without the first compile.
    """
    with Meter("Measuring") as meter:
        result = duologue.bench(
            domain, only=only or (), quick=quick, device=device, progress=meter.step
        )
    return Reply(result)


@app.command(name="list")
def list_names(*, json: o.Json = False) -> Reply:
    """Name the domains, agents, methods, rules, corpus formats and recipes."""
    return Reply(duologue.list_names())
