"""A reader, a policy and a writer tuned together from the final reward, under word errors."""

from typing import Any

from duologue.evaluate.simulation import simulate
from duologue.experiments.jobs import QUICK_DIALOGUES
from duologue.experiments.study import Lab, Measures, Study

_DOMAIN = "cafes"
_ERRORS: dict[str, Any] = {"noise": 0.2, "errors": "speech"}
_PLAYED, _POLICY_TURNS, _TUNING_TURNS = 2000, 200_000, 50_000
_TUNED = {
    "policy tuned alone": {"reader_learning_rate": 0, "writer_learning_rate": 0},
    "all three tuned": {},
}


def _pipeline(lab: Lab) -> Measures:
    def small(**settings: int) -> dict[str, Any]:
        return settings if lab.quick else {}

    def played(row: str, system: str) -> Measures:
        n = QUICK_DIALOGUES if lab.quick else _PLAYED
        result = simulate(
            _DOMAIN, system=system, n=n, seed=lab.seed, threads=1, device=lab.device, **_ERRORS
        )
        return {(row, "success"): result.success, (row, "turns"): result.mean_turns}

    def tuned(name: str, turns: int, settings: dict[str, Any]) -> str:
        settings = parts | small(dialogues=16) | settings
        return lab.train(
            name, "pipeline", _DOMAIN, init=policy, turns=turns, settings=settings, **_ERRORS
        )

    parts = {
        "nlu": lab.train("nlu", "nlu", _DOMAIN, settings=small(generated=10, width=4)),
        "nlg": lab.train("nlg", "nlg", _DOMAIN, settings=small(demonstrations=10, width=8)),
    }
    policy = lab.train("ppo", "ppo", _DOMAIN, turns=_POLICY_TURNS, settings=small(dialogues=32))
    # PPO learns from a rollout while it plays the next, so a single step changes nothing.
    found = played("before", tuned("before", 1, _TUNED["policy tuned alone"]))
    for row, settings in _TUNED.items():
        found |= played(row, tuned(row.replace(" ", "-"), _TUNING_TURNS, settings))
    return found


STUDY = Study(
    trials={"pipeline": _pipeline},
    seeds=3,
    differences=(
        "After Li et al. 2017, on the built-in cafes domain and with PPO in place of DQN.",
        "The policy first learns in acts, and the reader and the writer from generated dialogues.",
        "The user speaks through the templates, 20% of its words are misrecognised, and it reads "
        "with the rule reader.",
    ),
)
