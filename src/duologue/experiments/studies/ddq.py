"""Success from few real dialogues: DQN, Deep Dyna-Q, D3Q and their controls."""

from functools import partial
from statistics import fmean
from typing import Any

from duologue.experiments.recipe import Corpus
from duologue.experiments.studies._curves import dialogues_needed, read_tests
from duologue.experiments.study import Lab, Measures, Study

_PAPER = {"per_epoch": 1, "warm_start": 100, "imitation": 0, "compound": False}
_FULL = {"epochs": 300, "test_every": 5}
_QUICK = {"epochs": 3, "test_every": 1, "test_dialogues": 10, "warm_start": 3, "updates": 1}
_POOR = {"model_warm_updates": 10, "model_updates": 0}
_ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "dqn": ("dqn", {}),
    "ddq": ("ddq", {}),
    "d3q": ("d3q", {}),
    "ddq, poor model": ("ddq", _POOR),
    "d3q, poor model": ("d3q", _POOR),
    "ddq, fixed model": ("ddq", {"model_updates": 0}),
    "d3q, fixed model": ("d3q", {"model_updates": 0}),
    "ddq, K of 50": ("ddq", {"k": 50}),
    "d3q, K of 50": ("d3q", {"k": 50}),
    "ddq, no pre-training": ("ddq", {"model_warm_updates": 0}),
    "dqn, 10 real": ("dqn", {"per_epoch": 10}),
}


def _learn(row: str, lab: Lab) -> Measures:
    method, changes = _ROWS[row]
    settings = _PAPER | changes | (_QUICK if lab.quick else _FULL)
    if lab.quick and method != "dqn":
        settings["model_warm_updates"] = min(settings.get("model_warm_updates", 5), 5)
    name = "-".join(row.replace(",", "").split())
    tests = read_tests(lab.train(name, method, "movie", users=["agenda:terse"], settings=settings))
    successes, third = [test.success for test in tests], (len(tests) - 1) // 3
    return {
        **{(row, f"success@{100 * part}"): successes[part * third] for part in (1, 2, 3)},
        (row, "mean_success"): fmean(successes[1:]),
        (row, "worst_from_100"): min(successes[third:]),
        (row, "dialogues_to_0.9"): dialogues_needed(tests),
    }


def _imitate(lab: Lab) -> Measures:
    settings = _PAPER | (_QUICK if lab.quick else _FULL) | {"imitation": 1, "epochs": 0}
    run = lab.train("dqn-imitating", "dqn", "movie", users=["agenda:terse"], settings=settings)
    return {("dqn, imitating", "success@0"): read_tests(run)[0].success}


_PUBLISHED = {"dqn": (0.400, 0.488, 0.604), "ddq": (0.668, 0.720, 0.688)}

STUDY = Study(
    trials={row: partial(_learn, row) for row in _ROWS} | {"imitating": _imitate},
    seeds=5,
    corpora={"movie": Corpus(stand_in="cafes")},
    source="Peng et al. 2018, as replicated in RuiZhangCHN/Policy-Model-Comparison",
    published={
        (row, f"success@{100 * part}"): value
        for row, values in _PUBLISHED.items()
        for part, value in enumerate(values, 1)
    },
    differences=[
        "As in the paper, 100 dialogues of a rule system only fill the buffer, an epoch is one "
        "real dialogue, K is 10, and an action speaks of one slot. Held to such actions, the "
        "rule system often fails. The last row imitates it, as `train` does by default.",
        "The user is `agenda:terse` and the judge is the default one. Goals are drawn by the "
        "statistics of the makers' list, and each test plays 200 that training never draws.",
        "Networks share their weights across slots and read the tracker, so every method learns "
        "faster than in the paper. All make the same number of updates.",
        "`dialogues_to_0.9` counts real dialogues, with the warm start, until two tests in a row "
        "reach .9. A run that never gets there counts all of its own.",
        "A fixed model learns from the warm start alone, and a poor one from 10 minibatches of it.",
        "D3Q's discriminator reads one turn, and keeps it within .2 of a half, not .05.",
    ],
)
