"""Memory networks on patterns and wording that they never saw, and after training on patterns."""

import shutil
from functools import partial
from statistics import fmean

from duologue.agents.challenge.patterns import BEHAVIOURS, IN_PATTERN, OUT_OF_TEMPLATE
from duologue.agents.retrieval.model import load_retriever
from duologue.domain.load import BUILTIN, FILE_NAME, load_domain
from duologue.domain.splits import worded
from duologue.evaluate.accuracy import accuracy
from duologue.experiments.study import Lab, Measures, Study
from duologue.files import atomic_folder
from duologue.generation.self_play import generate
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_MODELS = {"memn2n": "SMN", "mmn": "MMN"}
_METRICS, _MEAN = ("in_template_accuracy", "out_of_template_accuracy"), "out-of-pattern mean"
_PUBLISHED = {
    "SMN": (
        (0.8862, 0.2780, 0.0742, 0.5450, 0.3800, 0.1550, 0.2864),
        (0.8739, 0.2790, 0.0817, 0.5400, 0.4150, 0.1600, 0.2951),
    ),
    "MMN": (
        (0.9017, 0.5500, 0.0783, 0.4550, 0.2500, 0.3400, 0.3347),
        (0.8827, 0.5470, 0.0667, 0.4150, 0.2750, 0.3500, 0.3307),
    ),
}
_SIZES, _QUICK_SIZES = (4000, 600, 2400), (12, 12, 12)
_FULL: dict[str, dict[str, float]] = {
    "memn2n": {"batch": 32, "weight_decay": 0.3},
    "mmn": {"epochs": 10, "weight_decay": 0.3},
}
_QUICK = {"embedding": 8, "epochs": 0.1}


def _trial(method: str, on_patterns: bool, lab: Lab) -> Measures:
    name, sizes = method + "-taught" * on_patterns, _QUICK_SIZES if lab.quick else _SIZES
    folder = lab.path(f"{name}-bank")
    with atomic_folder(folder) as scratch:
        shutil.copyfile(BUILTIN / "bank" / FILE_NAME, scratch / FILE_NAME)
    generate(
        folder,
        folder / "dialogues",
        sum(sizes),
        split=sizes,
        system="form",
        challenge=["all", IN_PATTERN],
        train_on_patterns=on_patterns,
        seed=lab.seed,
        threads=1,
        force=True,
    )
    run = lab.train(name, method, str(folder), settings=_QUICK if lab.quick else _FULL[method])
    domain = load_domain(folder)
    found = accuracy(load_retriever(Run(run), Hardware(lab.device)), domain, worded(domain, "test"))
    model, measures = _MODELS[method] + " taught" * on_patterns, Measures()
    for metric, wording in zip(_METRICS, ("", f"_{OUT_OF_TEMPLATE}"), strict=True):
        scores = {IN_PATTERN: found[f"{wording[1:] or IN_PATTERN}_accuracy"]}
        scores |= {kind: found[f"{kind}{wording}_accuracy"] for kind in BEHAVIOURS}
        scores[_MEAN] = fmean(scores[kind] for kind in BEHAVIOURS)
        measures |= {(f"{model}, {kind}", metric): score for kind, score in scores.items()}
    return measures


STUDY = Study(
    trials={
        method + " taught" * on_patterns: partial(_trial, method, on_patterns)
        for on_patterns in (False, True)
        for method in _MODELS
    },
    seeds=3,
    source="Majumdar et al. 2019",
    published={
        (f"{model}, {kind}", metric): value
        for model, columns in _PUBLISHED.items()
        for metric, column in zip(_METRICS, columns, strict=True)
        for kind, value in zip((IN_PATTERN, *BEHAVIOURS, _MEAN), column, strict=True)
    },
    differences=[
        "The dialogues are generated on the built-in bank, with the form system. The patterns "
        "follow the paper's names, and are defined in docs/challenges.md.",
        "A reply is right if it has the recorded acts. Its values come from the tracker, so the "
        "network has only some dozens of candidates to choose from.",
        "In pattern every reply is scored; out of pattern, only that to the turn that shows it.",
        "A taught model has the patterns in half of its training dialogues, on other goals than "
        "the test's and never in the held-out wording. The paper has no such model.",
    ],
)
