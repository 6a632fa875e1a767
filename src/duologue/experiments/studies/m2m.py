"""Dialogues generated from Sim-M's schema, beside those that people wrote: variety and use."""

from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import split_file
from duologue.errors import InputError
from duologue.evaluate.reading import score_reader
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures, Study
from duologue.generation.self_play import generate
from duologue.generation.variety import SAMPLE, diversity
from duologue.language.reading import load_reader
from duologue.runs.hardware import Hardware

_GENERATED, _HUMAN = "trained on generated text", "trained on human text"
_MEASURES = "tokens", "bigrams", "transitions", "subdialogues_3", "subdialogues_5", "outlines"


def _sim_m(lab: Lab) -> Domain:
    """Sim-R's service would pass for variety, and its dialogues would help to choose a reader."""
    if "restaurant" in (domain := load_domain(lab.domain("m2m"))).services:
        remedy = "import the folder sim-M alone, and name that with --domain"
        raise InputError(f"{lab.domain('m2m')} holds Sim-R; {remedy}")
    return domain


def _variety(lab: Lab) -> Measures:
    _sim_m(lab)
    n, sources = 30 if lab.quick else SAMPLE, dict[str, str]()
    for name, corpus in (("Sim-M", "m2m"), ("DSTC2", "dstc2"), ("MultiWOZ", "multiwoz")):
        file = lab.path(f"generated-{corpus}").with_suffix(".jsonl")
        generate(lab.domain(corpus), file, n, seed=lab.seed, threads=1, force=True)
        sources |= {f"generated from {name}'s schema": str(file), name: lab.domain(corpus)}
    varieties = diversity(sources.values(), n, seed=lab.seed).sources
    return {
        (name, f"distinct_{measure}"): getattr(variety, measure).share
        for name, variety in zip(sources, varieties, strict=True)
        for measure in _MEASURES
    }


def _readers(lab: Lab) -> Measures:
    domain = _sim_m(lab)
    if not (test := split_file(domain, "test")):
        raise InputError("Sim-M's test split is missing; import all of the folder sim-M")
    readers: dict[str, str | None] = {"rules alone": None}
    for row, source in ((_GENERATED, "generated"), (_HUMAN, "corpus")):
        sizes = {"generated": 20, "most": 20} if lab.quick else {}
        readers[row] = lab.train(
            f"nlu-{source}", "nlu", "m2m", settings={"source": source, **sizes}
        )
    scores = {}
    for row, run in readers.items():
        reader = load_reader(run, domain, Hardware(lab.device))
        scores[row] = score_reader(domain, read_dialogues(test), reader)["user"].slot_f1
    scores["generated over human"] = scores[_GENERATED] / max(scores[_HUMAN], 1e-9)
    return {(row, "slot_f1"): score for row, score in scores.items()}


STUDY = Study(
    trials={"variety": _variety, "readers": _readers},
    seeds=3,
    corpora={
        "m2m": Corpus(stand_in="cafes", folders=["sim-m", "sim-M"]),
        "dstc2": Corpus(stand_in="cafes"),
        "multiwoz": Corpus(stand_in="cafes", folders=["mwoz"]),
    },
    differences=[
        "The paper's shares are of whole training sets, and of Sim-R. These are of 384 dialogues "
        "each, in our acts, so there is no published figure beside them.",
        "Slot F1 is on the user's turns of Sim-M's test split. Both trained readers score the "
        "candidates of the same rules, which know the schema's values.",
    ],
)
