"""Latent actions from an auto-encoder of replies, on MultiWOZ and in live play."""

from duologue.experiments.studies._end_to_end import DIFFERENCES, MULTIWOZ, rewarded_both_ways
from duologue.experiments.study import Lab, Measures, Study


def _lava(lab: Lab) -> Measures:
    return rewarded_both_ways(lab, "lava", rl_epochs=3, encoding_epochs=1.5, epochs=2)


STUDY = Study(
    trials={"lava": _lava},
    seeds=1,
    corpora=MULTIWOZ,
    source="Lubis et al. 2020, as scored by Nekvinda and Dušek 2021",
    published={
        ("lava", "inform"): 0.959,
        ("lava", "success"): 0.935,
        ("lava", "bleu"): 0.108,
        ("lava", "distinct_words"): 176,
    },
    differences=DIFFERENCES,
)
