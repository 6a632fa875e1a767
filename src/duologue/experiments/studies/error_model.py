"""Success by the kind and the rate of errors in what the system hears."""

from functools import partial

from duologue.evaluate.simulation import simulate
from duologue.experiments.jobs import QUICK_DIALOGUES
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures, Study

_MIXES = {"value": (1.0, 0.0, 0.0), "slot": (0.0, 1.0, 0.0), "intent": (0.0, 0.0, 1.0)}
_RATES = (0.1, 0.2)
_DIALOGUES = 2000
_FULL = {"epochs": 30, "per_epoch": 64}
_QUICK = {"epochs": 1, "per_epoch": 4, "warm_start": 4, "updates": 1}


def _measure(kind: str, rate: float, lab: Lab) -> Measures:
    name, mix, settings = f"{kind}-{rate}", _MIXES[kind], _QUICK if lab.quick else _FULL
    run = lab.train(name, "dqn", "movie", settings=settings, noise=rate, error_mix=mix)
    row = f"{kind} errors at {rate}" if rate else "no errors"
    play = partial(
        simulate,
        lab.domain("movie"),
        n=QUICK_DIALOGUES if lab.quick else _DIALOGUES,
        noise=rate,
        error_mix=mix,
        seed=lab.seed,
        threads=1,
        device=lab.device,
    )
    learnt, rule = play(system=run), play(system="rule")
    return {
        (row, "success"): learnt.success,
        (row, "turns"): learnt.mean_turns or 0.0,
        (row, "rule_success"): rule.success,
    }


STUDY = Study(
    trials={"none": partial(_measure, "value", 0.0)}
    | {f"{kind}-{rate}": partial(_measure, kind, rate) for kind in _MIXES for rate in _RATES},
    seeds=5,
    corpora={"movie": Corpus(stand_in="cafes")},
    differences=[
        "Li et al. 2017 try rates of 0, .1 and .2, and find that wrong slots and values hurt far "
        "more than wrong intents. They give curves, and no table.",
        "Here a DQN is trained and tested under each condition. The tracker weighs hypotheses by "
        "their confidences, and the system can confirm, so the same rate does less harm.",
        "An error of intent turns an `inform` into a `request` or loses the act, with its value. "
        "In the paper the values survive it.",
    ],
)
