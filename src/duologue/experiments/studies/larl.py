"""Latent actions on MultiWOZ: each kind and bound, and in live play."""

from duologue.experiments.studies._end_to_end import (
    DIFFERENCES,
    MULTIWOZ,
    measured,
    rewarded_both_ways,
    trained,
)
from duologue.experiments.study import Lab, Measures, Study

_VARIANTS = {
    "larl-full": {"bound": "full"},
    "larl-gaussian": {"latent": "gaussian"},
    "larl-gaussian-full": {"latent": "gaussian", "bound": "full"},
}


def _categorical(lab: Lab) -> Measures:
    return rewarded_both_ways(lab, "larl", rl_epochs=0.8, epochs=1.5)


def _variants(lab: Lab) -> Measures:
    found: Measures = {}
    for name, settings in _VARIANTS.items():
        run = trained(lab, name, "larl", None, epochs=1.5, rl_epochs=0.8, **settings)
        found |= measured(lab, name, run)
    return found


STUDY = Study(
    trials={"categorical": _categorical, "variants": _variants},
    seeds=1,
    corpora=MULTIWOZ,
    source="Zhao et al. 2019; interactive success by Zhu et al. 2020",
    published={
        ("larl", "inform"): 0.828,
        ("larl", "success"): 0.792,
        ("larl", "bleu"): 0.128,
        ("larl", "interactive_success"): 0.27,
    },
    differences=("The published corpus figures are by an older scorer.", *DIFFERENCES),
)
