"""Two bots invent a language, with three sizes of vocabulary and memory (Kottur et al. 2017)."""

from functools import partial

from duologue.domain.load import load_domain
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run

_PUBLISHED = {
    "overcomplete": (0.256, 0.795, 1.0),
    "attribute-value": (0.385, 0.884, 1.0),
    "memoryless": (0.744, 0.949, 1.0),
}
_METRICS = ("unseen_accuracy", "unseen_one_right", "seen_accuracy")


def _trial(vocabulary: str, lab: Lab) -> Measures:
    from duologue.learn.emergent.task_and_talk import measure_run  # only a worker loads torch

    run = lab.train(vocabulary, "task-and-talk", "shapes", settings={"vocabulary": vocabulary})
    measures = measure_run(Run(run), load_domain("shapes"))
    return {(vocabulary, metric): value for metric, value in measures.items()}


STUDY = Study(
    trials={vocabulary: partial(_trial, vocabulary) for vocabulary in _PUBLISHED},
    seeds=10,
    source="Kottur et al. 2017",
    published={
        (vocabulary, metric): figure
        for vocabulary, figures in _PUBLISHED.items()
        for metric, figure in zip(_METRICS, figures, strict=True)
    },
    differences=[
        "Each seed holds out another 13 of the 64 objects. All three settings are trained alike.",
        "The bots are log-linear tables, not LSTMs, and guess among the wanted column's values.",
        "The guess is learnt by cross-entropy. Talk is rewarded for each right value, with a "
        "baseline and a fading entropy bonus; the paper gives +1 for both and -10 otherwise.",
        "Up to 8 pairs are trained in turn, and the best on the seen objects is kept.",
    ],
)
