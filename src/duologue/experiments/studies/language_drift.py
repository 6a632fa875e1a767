"""Six ways to join a game's reward to a language, and how each drifts (Lazaridou et al. 2020)."""

from duologue.domain.load import load_domain
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run

_DOMAIN = "shapes"
_SPEAKERS = ("language", "reward", "fine-tune", "tied", "both", "rerank")
_QUICK = {"captions": 40, "epochs": 1, "updates": 1, "batch": 4, "candidates": 2}


def _speakers(lab: Lab) -> Measures:
    """The first run's captioner and judges serve all the others."""
    from duologue.learn.emergent.referential import measure_run  # only a worker loads torch

    domain, first = load_domain(_DOMAIN), None
    measures: Measures = {}
    for speaker in _SPEAKERS:
        settings = {"speaker": speaker, **(_QUICK if lab.quick else {})}
        run = lab.train(speaker, "referential", _DOMAIN, init=first, settings=settings)
        first = first or run
        measures |= {(speaker, name): x for name, x in measure_run(Run(run), domain).items()}
    return measures


STUDY = Study(
    trials={"speakers": _speakers},
    seeds=3,
    differences=[
        "Objects are rows of a table and captions come from templates, where the paper has "
        "pictures and people's captions. No figure is comparable, only the order of the speakers.",
        "The outside listener is a network that learnt to read captions, not a person.",
        "Semantic drift is the share of messages that it reads as false or as empty.",
    ],
)
