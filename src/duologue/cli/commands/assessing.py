"""Comparing simulated users with people."""

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.gates import gate
from duologue.cli.progress import Meter
from duologue.cli.reply import Reply


@app.command
def assess(
    *,
    domain: o.Domain,
    user: o.Users = ("agenda",),
    split: str = "test",
    n: o.OptionalNumber = None,
    text: o.Text = False,
    reader: o.Reader = None,
    writer: o.Writer = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    rules: o.Rules = "default",
    json: o.Json = False,
) -> Reply:
    """Measure how like people simulated users are.

    Args:
        split: Which of the domain's dialogues to compare with: `train`, `val` or `test`.
        n: Use only this many of them.
    """
    with Meter("Assessing") as meter:
        result = duologue.assess(
            domain,
            user,
            split=split,
            n=n,
            text=text,
            reader=reader,
            writer=writer,
            seed=seed,
            threads=threads,
            device=device,
            rules=rules,
            progress=meter.step,
        )
    return Reply(result, *gate(each.play for each in result.users))
