"""How well the built-in and the trained reader understand people, and judge from words alone."""

from dataclasses import asdict

from duologue.domain.load import load_domain
from duologue.domain.splits import labelled, split_file
from duologue.errors import InputError
from duologue.evaluate.reading import score_reader, verdict_agreement
from duologue.evaluate.simulation import simulate
from duologue.experiments.jobs import QUICK_DIALOGUES
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures, Study
from duologue.language.reading import load_reader
from duologue.runs.hardware import Hardware

_CORPUS, _PLAYED = "multiwoz", 1000


def _measure(lab: Lab, row: str, spec: str | None) -> Measures:
    domain = load_domain(lab.domain(_CORPUS))
    tested = labelled(split_file(domain, "test"))[: QUICK_DIALOGUES if lab.quick else None]
    if not tested:
        raise InputError(f"{domain.name} has no labelled test split; import the whole corpus")
    reader, figures = load_reader(spec, domain, Hardware(lab.device)), dict[str, float]()
    for role, score in score_reader(domain, tested, reader).items():
        figures |= {f"{role} {name}": asdict(score)[name] for name in ("act_f1", "slot_f1")}
    for name, calls in (("verdict agreement", True), ("the same without calls", False)):
        figures[name] = verdict_agreement(domain, tested, reader, calls=calls).balanced_accuracy
    count = QUICK_DIALOGUES if lab.quick else _PLAYED
    played = simulate(domain, n=count, text=True, reader=spec, seed=lab.seed, threads=1)
    figures["success in words"] = played.success
    return {(row, name.replace("_f1", " F1")): value for name, value in figures.items()}


def _trained(lab: Lab) -> Measures:
    small = {"generated": 10, "most": 10} if lab.quick else {}
    return _measure(lab, "trained", lab.train("nlu", "nlu", _CORPUS, settings=small))


STUDY = Study(
    trials={"rules": lambda lab: _measure(lab, "rules", None), "trained": _trained},
    seeds=1,
    corpora={_CORPUS: Corpus(stand_in="cafes", folders=["mwoz"])},
    source="ConvLab-2's README (2023): the rule policy, with BERT understanding and templates",
    published={("rules", "success in words"): 0.813},
    differences=[
        "Each test turn is read in the context of the reader's own earlier readings.",
        "Labels are the importer's acts, so F1 is not comparable with figures on the corpus's own.",
        "Success is by the default judge, with our agenda user, rule system and templates.",
    ],
)
