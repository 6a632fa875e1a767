"""Latent actions on MultiWOZ: each kind and bound, and the best in live play."""

from duologue.experiments.studies._end_to_end import (
    DIFFERENCES,
    MULTIWOZ,
    before_and_after_play,
    measured,
    trained,
)
from duologue.experiments.study import Lab, Measures, Study

_VARIANTS = {
    "larl-full": {"bound": "full"},
    "larl-gaussian": {"latent": "gaussian"},
    "larl-gaussian-full": {"latent": "gaussian", "bound": "full"},
}


def _categorical(lab: Lab) -> Measures:
    return before_and_after_play(lab, "larl", rl_epochs=2)


def _variants(lab: Lab) -> Measures:
    found: Measures = {}
    for name, settings in _VARIANTS.items():
        found |= measured(lab, name, trained(lab, name, "larl", None, rl_epochs=1, **settings))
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
