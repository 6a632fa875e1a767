"""Task-oriented corpora in ConvLab's unified format, such as CamRest676, WOZ 2.0 and KVRET."""

from functools import partial
from pathlib import Path

from duologue.corpora.corpus import Corpus
from duologue.corpora.download import Download
from duologue.corpora.summary import ImportSummary
from duologue.corpora.unified import exported, kvret
from duologue.corpora.unified.goals import convert_goal, within_scope
from duologue.corpora.unified.records import read_dialogues, read_ontology
from duologue.corpora.unified.services import outline_services
from duologue.corpora.unified.turns import Reader
from duologue.errors import InputError


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    file, dialogues = read_dialogues(download, summary)
    if not dialogues:
        raise InputError(
            f"{file.place} holds no dialogues in the unified format; name another file"
        )
    name, ontology = dialogues[0].dataset, read_ontology(download)
    if any(entry.tasks for entry in ontology.domains.values()):
        exported.read_corpus(download, ontology, dialogues, file.place, summary).write(folder)
        return
    if name == "kvret":
        for source in dialogues:
            kvret.mend(source)
    services = dict(outline_services(dialogues, ontology, download))
    if not services:
        raise InputError(
            f"{name} has no task: its acts name no slots, so there is no domain to make; "
            "import a task-oriented corpus, such as camrest"
        )
    corpus = Corpus(
        name=name,
        description=f"The services of the {name} corpus.",
        credit=f"{name}, in the unified format of ConvLab-3 (Zhu et al. 2023)",
        services=services,
        summary=summary,
    )
    skip, scoped = partial(summary.skip, file.place), any(s.scope_slot for s in services.values())
    for source in dialogues:
        reader = Reader(source.dialogue_id, services, skip)
        turns = reader.read(source)
        meta = {"scope": source.dialogue_id} if scoped else {}
        if source.goal and source.goal.description:
            meta["instructions"] = source.goal.description
        goal = convert_goal(source.goal, reader, meta.get("scope", "")) if source.goal else None
        dialogue = corpus.add(source.data_split, file.place, source.dialogue_id, turns, meta, goal)
        dialogue.goal = dialogue.goal and within_scope(dialogue.goal, services, skip)
    corpus.write(folder)
