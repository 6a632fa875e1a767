"""Rewarding each word on MultiWOZ: success rises while the language decays."""

from duologue.experiments.studies._end_to_end import DIFFERENCES, MULTIWOZ, measured, trained
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run


def _word_rl(lab: Lab) -> Measures:
    supervised = trained(lab, "seq2seq", "seq2seq", epochs=1)
    rewarded = trained(lab, "word-rl", "word-rl", supervised, rl_epochs=0.4)
    found = measured(lab, "seq2seq", supervised) | measured(lab, "word-rl", rewarded)
    checks = [each for each in Run(rewarded).curve() if "held_out_success" in each.diagnostics]
    for number, point in enumerate(checks):
        for metric in ("success", "bleu", "perplexity"):
            found[f"val check {number}", metric] = point.diagnostics[f"held_out_{metric}"]
    return found


STUDY = Study(
    trials={"word-rl": _word_rl},
    seeds=1,
    corpora=MULTIWOZ,
    source="Zhao et al. 2019",
    differences=("The val checks are evenly spread over the rewarded training.", *DIFFERENCES),
)
