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
_VALUES, _CHAT = ("values",), ("chat",)

METHODS = {
    "ppo": Method("ppo:PPO", _SYSTEM, "a system, by proximal policy optimisation"),
    "a2c": Method("ppo:A2C", _SYSTEM, "a system, by advantage actor-critic"),
    "reinforce": Method("ppo:Reinforce", _SYSTEM, "a system, by the plain policy gradient"),
    "dqn": Method("value.dqn:DQN", _VALUES, "a system, by double, dueling Q-learning"),
    "ddq": Method("value.dyna:DDQ", _VALUES, "dqn that also plans against a world model"),
    "d3q": Method("value.dyna:D3Q", _VALUES, "ddq that keeps only the plans that look real"),
    "hierarchical": Method(
        "value.hierarchical:Hierarchical", ("options",), "a system of options, one for each subtask"
    ),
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
    "nlu": Method(
        "language.reader:ReaderTraining", ("nlu",), "a reader of both sides' words, for --reader"
    ),
    "nlg": Method("language.writer:WriterTraining", ("nlg",), "a writer of acts, for --writer"),
    "pipeline": Method(
        "language.pipeline:Pipeline",
        _SYSTEM,
        "a system's reader, policy and writer, tuned together",
    ),
    "nus-words": Method("language.nus_words:WordNUS", ("nus-words",), "nus that writes words"),
    "gentus": Method(
        "language.gentus:GenTUS", ("gentus",), "a pretrained user that gives acts, then words"
    ),
    "memn2n": Method(
        "retrieval:MemN2N", ("memn2n",), "a memory network that picks each reply from a list"
    ),
    "mmn": Method(
        "retrieval:MMN", ("mmn",), "a memory network for each intent, and one that routes"
    ),
    "wen": Method(
        "end_to_end.wen:Wen", ("wen",), "a system in words with belief trackers of its own"
    ),
    "mem2seq": Method(
        "end_to_end.mem2seq:Mem2Seq", ("mem2seq",), "a system in words that copies from the table"
    ),
    "seq2seq": Method(
        "end_to_end.methods:Seq2Seq", ("seq2seq",), "a system that answers words with words"
    ),
    "word-rl": Method(
        "end_to_end.methods:WordRL", ("seq2seq",), "seq2seq, then rewarded word by word"
    ),
    "larl": Method(
        "end_to_end.methods:LaRL",
        ("latent actions",),
        "a system in words, rewarded for latent actions",
    ),
    "lava": Method(
        "end_to_end.methods:LAVA",
        ("latent actions",),
        "larl whose actions come from auto-encoding replies",
    ),
    "hred": Method("chat.likelihood:HRED", _CHAT, "a chat model that reads the whole conversation"),
    "vhred": Method("chat.likelihood:VHRED", _CHAT, "hred with a latent variable for each reply"),
    "chat-rl": Method(
        "chat.self_play:ChatRL", _CHAT, "a chat model, rewarded for keeping a conversation going"
    ),
    "seqgan": Method("chat.seqgan:SeqGAN", _CHAT, "a chat model, rewarded by a discriminator"),
    "task-and-talk": Method(
        "emergent.task_and_talk:TaskAndTalk",
        ("task-and-talk",),
        "two agents that invent a language for a table",
    ),
    "referential": Method(
        "emergent.referential:Referential",
        ("referential",),
        "a speaker that tells a listener which row it means",
    ),
}


def weights_of(method: str) -> tuple[str, ...]:
    """A method from outside has a kind of its own."""
    return METHODS[method].weights if method in METHODS else (method,)
