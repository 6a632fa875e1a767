"""HRED and VHRED against a decoder with no context, and a bot against its spoilt copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from duologue.agents.chat import ChatAgent, History, load_chat_agent
from duologue.agents.chat.loading import load_speaker
from duologue.evaluate.chat.dullness import DULL
from duologue.evaluate.chat.selfchat import selfchat
from duologue.experiments.studies._chat import CORPORA, CORPUS, likelihood_run, tested_talks
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

FLAWS = ("dull", "repetitive", "incoherent")
_SHOWN = ("substance", "turns_until_dull", "repetition", "coherence")


@dataclass(eq=False)
class Spoilt:
    """Half of its replies are stock phrases, its own last words, or another conversation's."""

    name: str
    agent: ChatAgent
    random: Random

    def reply(self, histories: Sequence[History]) -> list[str]:
        replies = self.agent.reply(histories)
        spoilt = {
            "dull": [self.random.choice(DULL) for _ in replies],
            "repetitive": [history[-2:][0] for history in histories],
            "incoherent": self.random.sample(replies, len(replies)),
        }[self.name]
        return [self.random.choice(pair) for pair in zip(replies, spoilt, strict=True)]


def _perplexity(lab: Lab, row: str, run: str) -> Measures:
    measures = load_speaker(Run(run), Hardware(lab.device)).measure(tested_talks(lab))
    return {(row, metric): value for metric, value in measures.items()}


def _no_context(lab: Lab) -> Measures:
    return _perplexity(lab, "no context", likelihood_run(lab, "no-context", context=False))


def _vhred(lab: Lab) -> Measures:
    return _perplexity(lab, "VHRED", likelihood_run(lab, "vhred", "vhred"))


def _hred(lab: Lab) -> Measures:
    run = likelihood_run(lab, "hred")
    bot = load_chat_agent(run, Hardware(lab.device), lab.seed)
    agents = [bot, *(Spoilt(flaw, bot, Random(lab.seed)) for flaw in FLAWS)]
    result = selfchat(agents, lab.domain(CORPUS), 4 if lab.quick else 500, seed=lab.seed, threads=1)
    rows = zip(("HRED", *(f"{flaw} copy" for flaw in FLAWS)), result.systems, strict=True)
    chats = {(row, metric): score.measures[metric] for row, score in rows for metric in _SHOWN}
    return _perplexity(lab, "HRED", run) | chats


STUDY = Study(
    trials={"no context": _no_context, "vhred": _vhred, "hred": _hred},
    seeds=1,
    corpora=CORPORA,
    differences=[
        "The corpus is DailyDialog, so no published perplexity applies.",
        "The networks are LSTMs of width 256, with 8,000 words and a tied, two-level softmax.",
        "VHRED's perplexity is a bound, from one sample of its latent variable; its KL is in nats "
        "for each utterance.",
        "Half of each copy's replies are spoilt.",
    ],
)
