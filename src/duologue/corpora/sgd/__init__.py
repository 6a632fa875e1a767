"""The Schema-Guided Dialogue corpus: dozens of services, some of them only in held-out splits."""

from functools import partial
from pathlib import Path

from duologue.corpora.corpus import SPLITS, Corpus
from duologue.corpora.download import Download
from duologue.corpora.sgd.records import read_corpus
from duologue.corpora.sgd.services import outline_services
from duologue.corpora.sgd.turns import convert_turns
from duologue.corpora.summary import ImportSummary


def write_domain(download: Download, folder: Path, summary: ImportSummary) -> None:
    schemas, records = read_corpus(download, summary)
    corpus = Corpus(
        name="sgd",
        description="An assistant over many services, from the Schema-Guided Dialogue corpus.",
        credit="the Schema-Guided Dialogue corpus (Rastogi et al. 2020)",
        services=dict(outline_services(schemas, records)),
        summary=summary,
    )
    for split, place, dialogue in records:
        turns = convert_turns(dialogue, corpus.services, partial(summary.skip, place))
        services = dict.fromkeys(frame.service for turn in dialogue.turns for frame in turn.frames)
        id = f"{SPLITS[split]}-{dialogue.dialogue_id}"  # the splits reuse each other's ids
        corpus.add(split, place, id, turns, {"services": list(services)})
    corpus.write(folder)
