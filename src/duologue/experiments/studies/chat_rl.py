"""A chat model before and after it is rewarded for keeping a conversation going."""

from msgspec.structs import replace

from duologue.agents.chat import load_chat_agent
from duologue.agents.chat.loading import load_speaker
from duologue.evaluate.chat.dullness import MOST_TURNS
from duologue.evaluate.chat.measures import distinct, equal_samples, liveliness
from duologue.evaluate.chat.playing import converse
from duologue.experiments.studies._chat import CORPORA, CORPUS, likelihood_run, tested_talks
from duologue.experiments.study import Lab, Measures, Study
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_TURNS = 120_000


def _compare(lab: Lab) -> Measures:
    start, hardware = likelihood_run(lab, "likelihood"), Hardware(lab.device)
    small = {"batch": 2} if lab.quick else {}
    tuned = lab.train("rl", "chat-rl", CORPUS, init=start, turns=_TURNS, settings=small)
    apart = replace(lab, seed=lab.seed + 1000)
    judge = load_speaker(Run(likelihood_run(apart, "judge", context=False)), hardware)
    openers, figures, replies = [talk[:1] for talk in tested_talks(lab)], {}, []
    for row, run in (("likelihood", start), ("RL", tuned)):
        chats = converse(load_chat_agent(run, hardware, temperature=0), openers, MOST_TURNS)
        figures[row] = liveliness(chats) | judge.measure([chat[1:] for chat in chats])
        replies.append([text for chat in chats for text in chat[1:]])
    for measures, sample in zip(figures.values(), equal_samples(replies), strict=True):
        measures["distinct_bigrams_in_equal_samples"] = distinct(sample, 2)
    figures["RL over likelihood"] = {
        metric: value / (figures["likelihood"][metric] or 1)
        for metric, value in figures["RL"].items()
    }
    return {(row, metric): x for row, each in figures.items() for metric, x in each.items()}


STUDY = Study(
    trials={"rl": _compare},
    seeds=1,
    corpora=CORPORA,
    differences=[
        "The corpus is DailyDialog and not OpenSubtitles, and the model is a small HRED.",
        "Beside the paper's rewards, words are charged in the policy's greedy conversations: for a "
        "pair that it says more often than people do, and for one from its speaker's last "
        "utterance or from a dull reply. A KL divergence from the start holds it back, as does "
        "further learning of people's replies.",
        "Three candidates are drawn at each turn, at a temperature of 0.5, and each one's baseline "
        "is the mean of the others.",
        "Each model says its likeliest words, with no beam, for eight replies to each test opener.",
        "Perplexity is that of the replies under a model of another seed, with no context. "
        "Training never sees it.",
    ],
)
