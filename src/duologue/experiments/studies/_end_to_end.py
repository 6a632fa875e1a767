"""What the recipes of end-to-end models share."""

from typing import Any

from duologue.evaluate.corpus.scoring import score
from duologue.evaluate.simulation import simulate
from duologue.experiments.jobs import QUICK_DIALOGUES
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab, Measures

MULTIWOZ = {"multiwoz": Corpus(stand_in="cafes")}
DIFFERENCES = (
    "The training text is that of MultiWOZ 2.0's delex.json, with finer placeholders; the test "
    "states and references are 2.1's. Without delex.json, the model learns from the val split.",
    "Besides the state and the match count, the model is told which slots changed or were already "
    "told, and the service of the user's labelled acts. It is not told whether a booking succeeds.",
    "Reinforcement uses Adam, with other answers to the same dialogue as its baseline. A turn is "
    "paid for its own service's marks as well as for Success.",
    "On a CPU the networks are 192 wide and learn the replies for two epochs at most; with "
    "--device cuda they have the papers' 300, and eight epochs.",
    "Interactive success is by the default judge, against the agenda user in template words, with "
    "the built-in reader and tracker. The published .27 is by ConvLab's rules and user.",
)
KEPT = ("inform", "success", "bleu", "distinct_words")

_LIVE_TURNS = 120_000
_PAPERS = {"width": 300, "embedding": 100, "epochs": 8}
_QUICK = {
    "width": 16,
    "embedding": 8,
    "epochs": 0.02,
    "encoding_epochs": 0.02,
    "rl_epochs": 0.02,
    "rl_batch": 2,
    "live_turns": 16,
    "live_dialogues": 2,
}
_PLAYED = 1000


def trained(lab: Lab, name: str, method: str, init: str | None = None, **settings: Any) -> str:
    """In a quick run, every stage that it would have is given a few turns."""
    if lab.quick:
        own = ["width", "embedding", "epochs", *(key for key in settings if settings[key])]
        own += ["rl_batch"] * (method != "seq2seq") + ["live_dialogues"] * ("live_turns" in own)
        settings |= {key: _QUICK[key] for key in own if key in _QUICK}
    elif lab.device != "cpu":
        settings |= _PAPERS
    return lab.train(name, method, "multiwoz", init=init, settings=settings)


def measured(
    lab: Lab, row: str, run: str, corpus: str = "multiwoz", kept: tuple[str, ...] = KEPT
) -> Measures:
    """On the test split, and in conversation."""
    domain, n = lab.domain(corpus), QUICK_DIALOGUES if lab.quick else _PLAYED
    found = score(run, domain, threads=1, device=lab.device).measures()
    live = simulate(domain, system=run, n=n, seed=lab.seed, threads=1, device=lab.device)
    return {(row, x): found[x] for x in kept} | {(row, "interactive_success"): live.success}


def rewarded_both_ways(lab: Lab, method: str, rl_epochs: float, **settings: Any) -> Measures:
    """One supervised model, rewarded on the corpus as in the paper, and in live play instead."""
    start = trained(lab, f"{method}-supervised", method, rl_epochs=0, **settings)
    corpus = trained(lab, method, method, start, rl_epochs=rl_epochs)
    live = trained(lab, f"{method}-live", method, start, rl_epochs=0, live_turns=_LIVE_TURNS)
    return measured(lab, method, corpus) | measured(lab, f"{method}-live", live)
