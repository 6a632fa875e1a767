"""The training methods. Nothing is imported until it is asked for."""

from typing import NamedTuple


class Method(NamedTuple):
    target: str
    """A `Learner` class, under `duologue.learn`."""
    weights: tuple[str, ...]
    """The kinds that it trains. It can start from any run that has one of them."""
    summary: str


_SYSTEM, _USER = ("policy",), ("token policy",)
_BOTH = _SYSTEM + _USER

METHODS = {
    "ppo": Method("ppo:PPO", _SYSTEM, "a system, by proximal policy optimisation"),
    "bc": Method("imitation:Imitation", _SYSTEM, "a system, by imitating people or --system"),
    "league": Method("league:League", _SYSTEM, "a system, against a growing population of users"),
    "bigram": Method("users:CountedUser", ("bigram",), "a user that reacts to the last reply"),
    "graph": Method("users:CountedUser", ("graph",), "a user that keeps to its goal's legal paths"),
    "nus": Method("users:NeuralUser", ("nus",), "a recurrent user that reads goal features"),
    "vhus": Method("users:NeuralUser", ("vhus",), "a variational hierarchical user"),
    "tus": Method("users:NeuralUser", _USER, "a transformer user over slot tokens"),
    "mlp": Method("users:NeuralUser", _USER, "a small user, the one that joint methods start from"),
    "rl-user": Method("independent:RLUser", _USER, "a user, by reinforcement against --system"),
    "adversary": Method("adversary:Adversary", _USER, "a truthful user that makes --system fail"),
    "independent": Method("independent:Independent", _BOTH, "both sides, each on its own"),
    "iql": Method("q_learning:IQL", _BOTH, "both sides, by independent Q-learning"),
    "iterdpl": Method("independent:IterDPL", _BOTH, "both sides, taking turns to learn"),
    "wolf-phc": Method("q_learning:WolfPHC", _BOTH, "both sides, faster where they are losing"),
    "crl": Method("central:CRL", _BOTH, "both sides, with one central critic"),
    "madpl": Method("central:MADPL", _BOTH, "both sides, with role critics and a shared one"),
    "centralised": Method("central:Centralised", _BOTH, "one agent in both seats, as a reference"),
}
