"""True success of a system that is paid only by a discriminator, or by learnt preferences."""

from functools import partial

from duologue.evaluate.simulation import simulate
from duologue.experiments.jobs import QUICK_DIALOGUES
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run

_TURNS, _DIALOGUES = 500_000, 2000
_REWARDS = {
    "judge": "judge",
    "discriminator": "discriminator",
    "discriminator-plain": "discriminator:broken_off=0",
    "gdpl": "gdpl",
    "preferences": "preferences:simulated=1000",
    "preferences-random": "preferences:simulated=1000,active=no",
}


def _trial(row: str, lab: Lab) -> Measures:
    run = lab.train(row, "ppo", "multiwoz", turns=_TURNS, rewards=_REWARDS[row])
    n, curve = QUICK_DIALOGUES if lab.quick else _DIALOGUES, Run(run).curve()
    played = simulate(
        lab.domain("multiwoz"), system=run, n=n, seed=lab.seed, threads=1, device=lab.device
    )
    figures = {
        "success": played.success,
        "starting_success": curve[0].success,
        "turns": played.mean_turns,
        "pair_accuracy": curve[-1].diagnostics.get("preferences_accuracy"),
    }
    return {(row, metric): x for metric, x in figures.items() if x is not None}


STUDY = Study(
    trials={row: partial(_trial, row) for row in _REWARDS},
    seeds=5,
    corpora={"multiwoz": Corpus(stand_in="trips", folders=["mwoz"])},
    source="ConvLab-2's GDPL",
    published={("gdpl", "success"): 0.58},
    differences=[
        f"Every row is PPO from random weights, for {_TURNS:,} turns. The papers begin by "
        "imitation. Only `judge` has shaping and a critic that sees the goal.",
        "Success is the default judge's, with the agenda user, on goals that training never draws.",
        "The discriminators pool a small network over the turns, in place of an LSTM. Except in "
        "`discriminator-plain`, half their negative examples are people's dialogues cut short.",
        "`gdpl` is fitted by cross-entropy with weight decay, not with clipped weights, and PPO's "
        "entropy bonus stands in for its -log pi.",
        "The simulated person prefers a pass to a failure and the shorter of two passes, and "
        "never errs. `preferences-random` asks about random pairs.",
    ],
)
