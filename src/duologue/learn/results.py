"""What `train` returns."""

from dataclasses import dataclass

from duologue.evaluate.results import Simulation
from duologue.runs.folder import Point


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What the learner was paid at one point of its training, and how it truly did."""

    success: float
    rewards: dict[str, float]
    """The mean return under each part."""


@dataclass(frozen=True, kw_only=True)
class Training:
    method: str
    domain: str
    data: list[str]
    """Which recorded dialogues it learnt from."""
    out: str
    turns: int
    dialogues: int
    seconds: float
    turns_per_second: float
    """With the updates, and without loading or the final evaluation."""
    resumed: bool
    finished: bool
    """False after Ctrl-C. The same call then resumes the run."""
    evaluation: Simulation | None
    """The result on goals that training never draws. A pair plays with itself."""
    measures: dict[str, float]
    """The method's own figures on held-out data, such as a perplexity."""
    diagnostics: dict[str, float]
    """The last value of each figure that the method tracks."""
    stages: dict[str, Stage]
    """With `--reward`: the `start`, `middle` and `end` of training."""
    deployable: bool
    """False if its sides can play only with each other."""
    files: list[str]
    """What the method has written besides the run."""


def stages_of(curve: list[Point]) -> dict[str, Stage]:
    paid = [Stage(success=x.success, rewards=x.rewards) for x in curve if x.success is not None]
    if not (paid := [stage for stage in paid if stage.rewards]):
        return {}
    return {"start": paid[0], "middle": paid[len(paid) // 2], "end": paid[-1]}
