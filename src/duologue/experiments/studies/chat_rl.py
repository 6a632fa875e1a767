"""A chat model before and after it is rewarded for keeping a conversation going."""

from msgspec.structs import replace

from duologue.agents.chat import load_chat_agent
from duologue.agents.chat.loading import load_speaker
from duologue.evaluate.chat.dullness import MOST_TURNS
from duologue.evaluate.chat.measures import liveliness
from duologue.evaluate.chat.playing import converse
from duologue.experiments.studies._chat import CORPORA, CORPUS, likelihood_run, tested_talks
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_TURNS = 120_000


def _compare(lab: Lab) -> Measures:
    start, hardware = likelihood_run(lab, "likelihood"), Hardware(lab.device)
    small = {"batch": 4, "candidates": 3} if lab.quick else {}
    tuned = lab.train("rl", "chat-rl", CORPUS, init=start, turns=_TURNS, settings=small)
    apart = replace(lab, seed=lab.seed + 1000)
    judge = load_speaker(Run(likelihood_run(apart, "judge", context=False)), hardware)
    figures = {}
    for row, run in (("likelihood", start), ("RL", tuned)):
        agent = load_chat_agent(run, hardware, temperature=0)
        chats = converse(agent, [talk[:1] for talk in tested_talks(lab)], MOST_TURNS)
        figures[row] = liveliness(chats) | judge.measure([chat[1:] for chat in chats])
    figures["RL over likelihood"] = {
        metric: value / (figures["likelihood"][metric] or 1)
        for metric, value in figures["RL"].items()
    }
    return {(row, metric): x for row, each in figures.items() for metric, x in each.items()}


STUDY = Study(
    trials={"rl": _compare},
    seeds=2,
    corpora=CORPORA,
    differences=[
        "The corpus is DailyDialog and not OpenSubtitles, and the model is a small HRED.",
        "Information flow and the backward model weigh more than in the paper. Overused pairs of "
        "words are charged for, and self-play goes on learning from people's replies.",
        "Each model says its likeliest words, with no beam, for eight replies to each test opener.",
        "Perplexity is that of the replies under a model of another seed, with no context.",
    ],
)
