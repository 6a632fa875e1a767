"""Many runs at once."""

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.progress import Meter
from duologue.cli.reply import Exit, Reply


@app.command
def sweep(
    file: str,
    /,
    *,
    out: o.OptionalFolder = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    ray: o.Ray = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Train a grid of runs, and cross-play them. The same command resumes.

    Args:
        file: The grid, in YAML.
        out: The folder for the runs. By default, `runs/` and the file's name.
    """
    try:
        with Meter("Sweeping") as meter:
            result = duologue.sweep(
                file,
                out=out,
                ray=ray,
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
