"""Making labelled dialogues, rewriting them, and writing them in other formats."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.progress import Meter
from duologue.cli.reply import Reply
from duologue.errors import InputError

_Out = Annotated[str, Parameter(metavar="PATH")]
_Format = Annotated[str, Parameter(help="`duologue`, `unified`, `sgd`, `rasa`, `babi` or `chat`.")]
_Split = Annotated[
    str | None, Parameter(metavar="SHARES", help="Train, val and test, such as `80,10,10`.")
]


def _number(text: str, option: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise InputError(f"{option} needs a number, not {text!r}") from None


def _shares(split: str | None) -> list[float]:
    return (
        [_number(each, "--split") for each in split.replace("/", ",").split(",")] if split else []
    )


@app.command
def generate(
    *,
    domain: o.Domain,
    out: _Out,
    n: o.Number = 1000,
    format: _Format = "duologue",
    split: _Split = None,
    user: o.User = "agenda:mixed",
    system: o.System = "concierge",
    goals: o.Goals = None,
    service: list[str] | None = None,
    flow: list[str] | None = None,
    cover: Annotated[list[str] | None, Parameter(metavar="NAME=SHARE")] = None,
    challenge: Annotated[list[str] | None, Parameter(metavar="PATTERN")] = None,
    train_on_patterns: bool = False,
    keep_failures: bool = False,
    noise: o.Noise = 0.0,
    writer: o.Writer = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    ray: o.Ray = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Make labelled dialogues by self-play.

    Args:
        out: The file to write, or the folder for a format that has several.
        n: How many dialogues to write.
        service: Keep to goals within this service. May be repeated.
        flow: Play this list of tasks, such as `hotel.book,taxi.book`. May be repeated.
        cover: At least this share have a service, task or intent. May be repeated.
        challenge: A pattern, such as `audit-more`, or `all`. With `--split`, only test has it.
            May be repeated.
        train_on_patterns: Put the patterns in train and val too, with their own goals.
        keep_failures: Keep the dialogues that do not pass, too.
    """
    from duologue.agents.settings import split_pairs

    with Meter("Generating") as meter:
        result = duologue.generate(
            domain,
            out,
            n,
            format=format,
            split=_shares(split),
            user=user,
            system=system,
            goals=goals,
            services=service or (),
            flows=flow or (),
            cover={name: _number(x, "--cover") for name, x in split_pairs(cover or ()).items()},
            challenge=challenge or (),
            train_on_patterns=train_on_patterns,
            keep_failures=keep_failures,
            noise=noise,
            writer=writer,
            seed=seed,
            threads=threads,
            ray=ray,
            device=device,
            force=force,
            progress=meter.dialogues,
        )
    return Reply(result, written=tuple(result.files))


@app.command
def export(
    file: str,
    /,
    *,
    domain: o.Domain,
    format: _Format,
    out: _Out,
    split: _Split = None,
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Write dialogues in another format.

    Args:
        file: Dialogues in words, as JSON Lines.
        out: The file to write, or the folder for a format that has several.
    """
    with Meter("Exporting"):
        return Reply(
            duologue.export(file, domain, out, format=format, split=_shares(split), force=force)
        )


@app.command
def paraphrase(
    file: str,
    /,
    *,
    domain: o.Domain,
    out: Annotated[str, Parameter(metavar="SHEET")],
    side: str = "both",
    n: o.OptionalNumber = None,
    model: str | None = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Write utterances as a spreadsheet, to be put in other words.

    Args:
        file: Dialogues in words, as JSON Lines.
        out: The .xlsx or .csv file to write.
        side: Whose utterances: `user`, `system` or `both`.
        n: Take only the first so many dialogues.
        model: Have `openai:MODEL@URL` or `hf:NAME` fill in the rewrites.
    """
    with Meter("Paraphrasing"):
        result = duologue.paraphrase(
            file, domain, out, side=side, n=n, model=model, device=device, force=force
        )
    return Reply(result)


@app.command
def rewrite(
    file: str,
    /,
    *,
    domain: o.Domain,
    sheets: Annotated[list[str], Parameter(name="--from", metavar="SHEET")],
    out: Annotated[str, Parameter(metavar="FILE")],
    review: Annotated[str | None, Parameter(metavar="SHEET")] = None,
    review_all: bool = False,
    reader: o.Reader = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Put checked paraphrases into dialogues, and list the doubtful ones.

    Args:
        file: The dialogues that the sheets were made from.
        sheets: A filled-in spreadsheet. Repeat it to add a reviewed one.
        out: The dialogue file to write.
        review: The spreadsheet for the second round. By default, beside `--out`.
        review_all: Send every rewrite to the second round, not only the doubtful ones.
    """
    with Meter("Checking"):
        result = duologue.rewrite(
            file,
            domain,
            sheets,
            out,
            review=review,
            review_all=review_all,
            reader=reader,
            device=device,
            force=force,
        )
    return Reply(result, written=(out, result.review))


@app.command
def diversity(*sources: str, n: o.Number = 384, seed: o.Seed = 0, json: o.Json = False) -> Reply:
    """Compare how varied sets of dialogues are.

    Args:
        sources: Dialogue files, or the folders of imported corpora.
        n: How many dialogues to sample from each; fewer, if one has fewer.
    """
    with Meter("Counting"):
        return Reply(duologue.diversity(sources, n, seed=seed))
