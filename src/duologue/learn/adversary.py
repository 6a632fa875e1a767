"""A user that is rewarded for making a system fail, while it stays true to its goal."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from duologue.domain.jsonl import write_dialogues
from duologue.domain.verdicts import Outcome
from duologue.engine.codes import ERROR, FAIL, TURN_LIMIT
from duologue.engine.judge import PASS_REWARD
from duologue.evaluate.results import Simulation
from duologue.learn import joint
from duologue.learn.game import Rewards
from duologue.learn.independent import RLUser
from duologue.learn.learner import Weight

FAILURES, REPORT = "failures.jsonl", "report.html"


@dataclass(frozen=True, kw_only=True)
class Settings(joint.Settings):
    warm_start: bool = False
    act_cost: Weight = 0.0


class Adversary(RLUser):
    """Its choices are masked to what its goal holds and still needs, so it cannot lie or stall."""

    defaults: ClassVar[Settings] = Settings()
    faithful = True

    def rewards(self, given: Rewards, left: float) -> dict[str, np.ndarray]:
        ended, outcome, cause = given.shared.ended, given.shared.outcome, given.shared.cause
        # Only the discount favours haste: a cost for each turn would drown out a rare fault.
        reward = np.zeros(len(ended))
        # Running out of turns is as much the user's doing as the system's.
        reward[ended] += (
            PASS_REWARD * ((outcome == FAIL) | (outcome == ERROR)) * (cause != TURN_LIMIT)
        )
        return {"user": reward, "system": 0 * reward, "shared": 0 * reward}

    def conclude(self, folder: Path, evaluation: Simulation) -> list[Path]:
        """Write the shortest failing dialogues, grouped by cause."""
        from duologue.evaluate.report import write_report

        failing = [
            each
            for each in evaluation.examples
            if each.verdict and each.verdict.outcome != Outcome.PASS
        ]
        causes = list(evaluation.failures)
        failing.sort(key=lambda each: (causes.index(each.verdict.cause), len(each.turns)))  # type: ignore[union-attr]
        write_dialogues(folder / FAILURES, failing)
        write_report(folder / REPORT, [evaluation])
        return [folder / FAILURES, folder / REPORT]
