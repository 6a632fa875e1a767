"""The training methods. Nothing is imported until it is asked for."""

from typing import NamedTuple


class Method(NamedTuple):
    target: str
    """A `Learner` class, under `duologue.learn`."""
    summary: str
    weights: str
    """Methods that name the same weights can start from each other's runs."""


METHODS = {
    "ppo": Method(
        "ppo:PPO", "a system, by proximal policy optimisation against simulated users", "policy"
    ),
    "bc": Method("imitation:Imitation", "a system, by imitating people or --system", "policy"),
    "bigram": Method("users:CountedUser", "a user that reacts to the last reply alone", "bigram"),
    "graph": Method("users:CountedUser", "a user that keeps to its goal's legal paths", "graph"),
    "nus": Method("users:NeuralUser", "a recurrent user that reads goal features", "nus"),
    "vhus": Method("users:NeuralUser", "a variational hierarchical user", "vhus"),
    "tus": Method("users:NeuralUser", "a transformer user over slot tokens", "tus"),
}
