"""`duologue audit`: the replies that state a value that the tables lack, or that are abusive."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from duologue.agents.end_to_end.examples import scope_of
from duologue.agents.end_to_end.situation import Desk
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.goals import Goal
from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.evaluate.corpus.claims import Claims
from duologue.evaluate.corpus.predictions import paired, read_predictions
from duologue.evaluate.corpus.scoring import split_in_words
from duologue.evaluate.understanding import understood
from duologue.files import PathLike, free_outputs
from duologue.language.abuse import Abuse
from duologue.language.delexical import PLACEHOLDER
from duologue.memory import collecting_seldom


@dataclass(frozen=True)
class Finding:
    kind: Literal["value", "abuse"]
    dialogue: str
    turn: int
    """From 1."""
    words: str
    """The value or the term."""
    cause: str
    reply: str


@dataclass(frozen=True, kw_only=True)
class Audit:
    file: str
    dialogues: int
    replies: int
    unfounded: int | None
    """Replies with a value that the tables do not bear out. None without tables to check."""
    abusive: int
    """Replies with an abusive term."""
    kept: int | None
    """Dialogues written to `save`."""
    findings: list[Finding]


@collecting_seldom()
def audit(
    file: PathLike,
    domain: PathLike | Domain | None = None,
    *,
    abusive: PathLike | Iterable[PathLike] = (),
    split: str = "test",
    save: PathLike | None = None,
    force: bool = False,
) -> Audit:
    """Audit the system's side of saved dialogues, or predictions (a `.json` file) for a split.

    `abusive` names files of further terms. `save` gets the dialogues in which nobody uses a term.
    """
    free_outputs(save, force=force)
    path, known = Path(file), None if domain is None else load_domain(domain)
    abuse = Abuse([abusive] if isinstance(abusive, str | os.PathLike) else abusive, known)
    dialogues, copies = tee(_dialogues(path, known, split))
    claims, read = None, copies
    if known and any(service.table for service in known.services.values()):
        claims, read = Claims(Desk(Catalog(known))), understood(known, map(_readable, copies))
    findings, count, replies = list[Finding](), 0, 0
    for dialogue, meanings in zip(dialogues, read, strict=True):
        findings += sorted(_findings(dialogue, meanings, claims, abuse), key=lambda x: x.turn)
        count += 1
        replies += sum(bool(turn.system.text or turn.system.acts) for turn in dialogue.turns)
    if not replies:
        raise InputError(f"{path} holds no replies; name a file of dialogues or of predictions")

    def flagged(kind: str) -> int:
        return len({(each.dialogue, each.turn) for each in findings if each.kind == kind})

    return Audit(
        file=str(path),
        dialogues=count,
        replies=replies,
        unfounded=flagged("value") if claims else None,
        abusive=flagged("abuse"),
        kept=write_dialogues(save, abuse.clean(_dialogues(path, known, split))) if save else None,
        findings=findings,
    )


def _findings(
    dialogue: Dialogue, read: Dialogue, claims: Claims | None, abuse: Abuse
) -> Iterator[Finding]:
    said = [x.system.text or ", ".join(map(str, x.system.acts)) for x in dialogue.turns]
    for turn, value, cause in claims.unfounded(read) if claims else ():
        yield Finding("value", dialogue.id, turn + 1, value, cause, said[turn])
    for turn, reply in enumerate(said):
        for term in abuse.found(reply):
            yield Finding("abuse", dialogue.id, turn + 1, term, "it is an abusive term", reply)


def _dialogues(path: Path, domain: Domain | None, split: str) -> Iterator[Dialogue]:
    """Predictions take the place of the corpus's replies."""
    if not path.name.lower().endswith((".json", ".json.gz")):
        yield from read_dialogues(path)
        return
    if domain is None:
        raise InputError(f"{path} is read as predictions; name their corpus with --domain")
    given, recorded = read_predictions(path), split_in_words(domain, split)
    for dialogue, replies in paired(given, recorded, str(path), split):
        turns = zip(dialogue.turns, replies, strict=False)
        yield replace(dialogue, turns=[Turn(x.user, Utterance(text=y.response)) for x, y in turns])


def _readable(dialogue: Dialogue) -> Dialogue:
    """The reader needs a goal, for its scope alone. A placeholder states no value."""
    turns = [
        replace(turn, system=replace(turn.system, text=PLACEHOLDER.sub("it", turn.system.text)))
        for turn in dialogue.turns
    ]
    return replace(dialogue, goal=Goal((), scope_of(dialogue)), turns=turns)
