"""A memory network on the six dialog bAbI tasks, with and without match types."""

from functools import partial
from pathlib import Path

from duologue.agents.retrieval.model import load_retriever
from duologue.corpora import import_corpus
from duologue.domain.load import load_domain
from duologue.domain.splits import worded
from duologue.errors import InputError
from duologue.evaluate.accuracy import accuracy
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures, Study
from duologue.generation.self_play import generate
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_PUBLISHED = {
    "response_accuracy": (0.993, 0.999, 0.711, 0.572, 0.985, 0.406),
    "oov_response_accuracy": (0.763, 0.789, 0.648, 0.570, 0.649),
}
_QUICK = {"embedding": 8, "epochs": 0.1}


def _task_folder(lab: Lab, name: str, task: int) -> Path:
    """A quick run makes up a task, of generated dialogues in the format."""
    corpus = load_domain(lab.domain("babi"))
    if lab.quick and corpus.services:
        files, folder = lab.path(f"{name}-files"), lab.path(f"{name}-domain")
        generate(corpus, files, 30, format="babi", split=(1, 1, 1), threads=1, force=True)
        import_corpus("babi", files, folder, force=True)
    elif not (folder := Path(corpus.folder or "", f"task{task}")).is_dir():
        raise InputError(f"{corpus.folder} lacks task {task}; import the whole corpus")
    return folder


def _trial(task: int, match_types: bool, lab: Lab) -> Measures:
    name = f"task{task}{'-types' * match_types}"
    folder, settings = _task_folder(lab, name, task), _QUICK if lab.quick else {}
    run = lab.train(name, "memn2n", str(folder), settings=settings | {"match_types": match_types})
    retriever, domain = load_retriever(Run(run), Hardware(lab.device)), load_domain(folder)
    return {
        (f"task {task}{', match types' * match_types}", prefix + metric): value
        for prefix, split in (("", "test"), ("oov_", "test-oov"))
        if (dialogues := worded(domain, split))
        for metric, value in accuracy(retriever, domain, dialogues).items()
    }


STUDY = Study(
    trials={
        f"task {task}{' with types' * types}": partial(_trial, task, types)
        for task in range(1, 7)
        for types in (False, True)
    },
    seeds=3,
    corpora={"babi": Corpus(stand_in="bank")},
    source="Bordes et al. 2017, as replicated in crossderek/chatbot-MemN2N-tensorflow",
    published={
        (f"task {task}", metric): value
        for metric, values in _PUBLISHED.items()
        for task, value in enumerate(values, 1)
    },
    differences=[
        "One setting serves all the tasks: embeddings of 64, three hops, dropout, and 20 epochs of "
        "AdamW. The weights kept are those with the fewest errors on dev.",
        "Words that only the test sets hold share one vector in memory.",
        "A candidate gains a type's vector once for each value that it shares with the dialogue.",
    ],
)
