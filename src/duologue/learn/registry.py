"""The training methods. Nothing is imported until it is asked for."""

from typing import NamedTuple


class Method(NamedTuple):
    target: str
    """A `Learner` class, under `duologue.learn`."""
    summary: str


METHODS = {
    "ppo": Method("ppo:PPO", "a system, by proximal policy optimisation against simulated users"),
}
