"""Judging saved dialogues."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice

from msgspec.structs import replace

from duologue.domain.dialogues import Dialogue
from duologue.domain.digest import version_checked
from duologue.domain.jsonl import dialogue_writer, read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Cause, Ending, Outcome, Verdict
from duologue.engine.replay import regrade
from duologue.errors import InputError, choices
from duologue.evaluate.protocols import PROTOCOLS, Scorer, protocol
from duologue.evaluate.results import Score
from duologue.evaluate.tally import Tally
from duologue.evaluate.understanding import understood
from duologue.files import PathLike, free_outputs
from duologue.memory import collecting_seldom
from duologue.runs.hardware import Hardware


@collecting_seldom()
def judge(
    file: PathLike,
    domain: PathLike | Domain,
    *,
    reader: PathLike | None = None,
    device: str = "cpu",
    rules: str = "default",
    save: PathLike | None = None,
    report: PathLike | None = None,
    force: bool = False,
) -> Score:
    """Judge a file of dialogues afresh, whatever verdicts it holds. `save` keeps the new ones.

    A side that has only text is read first: by `reader`, or else if it has not been read before.
    """
    free_outputs(save, report, force=force)
    loaded = load_domain(domain)
    scorer, tally = scorer_for(rules, loaded), Tally(loaded)
    chosen = None
    if reader:
        from duologue.language.reading import load_reader

        chosen = load_reader(str(reader), loaded, Hardware(device))
    dialogues = version_checked(read_dialogues(file), loaded)
    if chosen or not scorer:  # a published protocol takes a corpus's labels as they are
        dialogues = understood(loaded, dialogues, chosen)
    graded = rescored(dialogues, scorer) if scorer else regrade(loaded, dialogues)
    with dialogue_writer(save) if save else nullcontext() as write:
        while chunk := list(islice(graded, 256)):
            tally.add_dialogues(chunk)
            if write:
                for dialogue in chunk:
                    write(dialogue)
        if not len(tally):
            raise InputError(f"{file} holds no dialogues")
    score = Score(**tally.fields())
    if report:
        from duologue.evaluate.report import write_report

        write_report(report, [score])
    return score


def scorer_for(rules: str, domain: Domain) -> Scorer | None:
    """A published protocol's scorer, or None for the engine's own judge."""
    known = ["default", *PROTOCOLS]
    if rules.lower() not in known:
        raise InputError(f"there are no rules {rules!r}; {choices(rules, known)}")
    return protocol(rules.lower(), domain) if rules.lower() in PROTOCOLS else None


def rescored(dialogues: Iterable[Dialogue], scorer: Scorer) -> Iterator[Dialogue]:
    """An error stays an error under any rules."""
    for dialogue in dialogues:
        verdict = scorer(dialogue)
        if dialogue.ending == Ending.ERROR:
            verdict = Verdict(Outcome.ERROR, verdict.rules, Cause.AGENT_ERROR)
        yield replace(dialogue, verdict=verdict)
