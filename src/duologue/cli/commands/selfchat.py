"""Judging chat agents that have no task."""

from typing import Annotated

from cyclopts import Parameter

import duologue
from duologue.cli import options as o
from duologue.cli.commands import app
from duologue.cli.progress import Meter
from duologue.cli.reply import Reply


@app.command
def selfchat(
    *,
    system: Annotated[list[str], Parameter(metavar="AGENT")],
    domain: o.OptionalDomain = None,
    n: o.Number = 100,
    turns: int = 5,
    split: str | None = None,
    openers: o.OptionalFile = None,
    temperature: float = 0.7,
    dull: Annotated[list[str] | None, Parameter(metavar="TEXT")] = None,
    vectors: o.OptionalFile = None,
    ratings: o.OptionalFile = None,
    rated: Annotated[list[str] | None, Parameter(metavar="FILE")] = None,
    save: o.OptionalFile = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    device: o.Device = "cpu",
    force: o.Force = False,
    json: o.Json = False,
) -> Reply:
    """Let chat agents talk to themselves, and measure what they say.

    Args:
        system: A chat run, `hf:NAME`, a bot's address or `file.py:Class`. May be repeated.
        domain: People's conversations, for opening lines, perplexity and likeness to their replies.
        n: How many conversations each system holds.
        turns: How many times each side speaks.
        split: Which of the domain's splits. By default the first of test, val and train.
        openers: A text file of opening lines.
        temperature: How freely a model chooses its words. At 0 it says the likeliest.
        dull: A reply that counts as dull, in place of the English ones. May be repeated.
        vectors: Word vectors: a GloVe or word2vec text file, or `hf:NAME`.
        ratings: A table of people's ratings, to fit a hybrid score to.
        rated: A file of the dialogues that were rated. May be repeated.
        save: Write the conversations as JSON Lines.
    """
    with Meter("Chatting") as meter:
        result = duologue.selfchat(
            system,
            domain,
            n,
            turns=turns,
            split=split,
            openers=openers,
            temperature=temperature,
            dull=dull or (),
            vectors=vectors,
            ratings=ratings,
            rated=rated or (),
            save=save,
            seed=seed,
            threads=threads,
            device=device,
            force=force,
            progress=meter.step,
        )
    return Reply(result, written=(save,))
