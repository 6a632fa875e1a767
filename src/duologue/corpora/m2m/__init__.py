"""Sim-M and Sim-R: self-play about film tickets and restaurants, reworded by crowd workers."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from duologue.corpora.corpus import Corpus
from duologue.corpora.download import Download
from duologue.corpora.m2m.records import SourceDialogue
from duologue.corpora.m2m.turns import convert_turns
from duologue.corpora.outline import Outline, TaskOutline
from duologue.corpora.rows import Rows
from duologue.corpora.summary import ImportSummary

_INTENTS = {
    "BUY_MOVIE_TICKETS": ("movie", "buy"),
    "FIND_RESTAURANT": ("restaurant", "find"),
    "RESERVE_RESTAURANT": ("restaurant", "reserve"),
}
_NAME = "restaurant_name"
_FEATURES = ["location", "category", "price_range", "rating", "meal"]
_BUY = TaskOutline(
    transaction=True,
    description="buy film tickets",
    required=["movie", "theatre_name", "date", "time", "num_tickets"],
)
_RESERVE = TaskOutline(
    transaction=True, description="reserve a table", required=["date", "time", "num_people"]
)


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    records = list(_read(download, summary))
    if not records:
        raise download.lacks("sim-M/train.json or sim-R/train.json with dialogues")
    dialogues = [dialogue for *_, dialogue in records]
    held = {_INTENTS[dialogue.intent][0] for dialogue in dialogues}
    services = {
        "movie": Outline(description="Film tickets.", tasks={"buy": _BUY}),
        "restaurant": _restaurants(dialogues),
    }
    corpus = Corpus(
        name="m2m",
        description="Film tickets and restaurants, from the Sim-M and Sim-R corpora.",
        credit="the Sim-M and Sim-R collection (Shah et al. 2018)",
        services={name: service for name, service in services.items() if name in held},
        summary=summary,
    )
    for split, place, dialogue in records:
        service, task = _INTENTS[dialogue.intent]
        skip = partial(summary.skip, place)
        turns = convert_turns(dialogue, service, task, services[service], skip)
        corpus.add(split, place, dialogue.dialogue_id, turns, {})
    corpus.write(folder)


def _read(download: Download, summary: ImportSummary) -> Iterator[tuple[str, str, SourceDialogue]]:
    for split in ("train", "dev", "test"):
        # The makers' repository also holds Sim-GEN, which has another layout.
        files = download.glob(f"sim-[MR]/{split}.json") or download.glob(f"{split}.json")
        for file in (file for file in files.values() if "sim-GEN" not in file.path.parts):
            for dialogue in file.records(SourceDialogue, summary):
                if dialogue.intent in _INTENTS:
                    yield split, file.place, dialogue
                else:
                    summary.skip(file.place, dialogue.dialogue_id, "dialogues with no known intent")


def _restaurants(dialogues: Iterable[SourceDialogue]) -> Outline:
    """There is no table. A name that was offered is taken to suit what the user had asked for."""
    offered, named = [], []
    for dialogue in dialogues:
        for turn, answer in pairwise(dialogue.turns):
            offers = (a for a in answer.system_acts if a.type in ("OFFER", "SELECT") and a.value)
            offered += [turn.state | {_NAME: act.value} for act in offers if act.slot == _NAME]
        named += [turn.state[_NAME] for turn in dialogue.turns if _NAME in turn.state]
    # These go first: at the foot of a table, rows with one cell would be taken for notes.
    known = {row[_NAME] for row in offered}
    bare = [{_NAME: name} for name in named if name not in known]
    table = Rows.of([_NAME, *_FEATURES], bare + offered, keep=_NAME)
    find = TaskOutline(description="find a restaurant", optional=table.columns[1:])
    return Outline(
        description="Places to eat.",
        tasks={"find": find, "reserve": _RESERVE},
        table=table,
        name_slot=_NAME,
    )
