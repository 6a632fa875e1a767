"""SeqGAN on its paper's synthetic oracle, and then on dialogue replies."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from duologue.agents.chat.conversations import Talks, chat_lessons
from duologue.agents.chat.hierarchical import Hierarchical
from duologue.agents.chat.loading import load_speaker
from duologue.agents.chat.speaker import Lines, Speaker
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import load_domain
from duologue.evaluate.chat.measures import Features, distinct
from duologue.experiments.studies._chat import CORPORA, CORPUS, likelihood_run, tested_talks
from duologue.experiments.study import Lab, Measures, Study
from duologue.files import atomic_folder
from duologue.learn.chat.discriminator import Discriminator
from duologue.learn.chat.tuning import Exchanges
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.decoder import Given
from duologue.nn.sequences.softmax import draw
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_WORDS, _WIDTH, _LENGTH = 5000, 32, 20
_SPLITS = {"train": 10_000, "val": 1000}
_GENERATOR = {"embedding": _WIDTH, "width": _WIDTH, "length": _LENGTH, "context": False}
_LIKELIHOOD = {"epochs": 7, "batch": 64, "learning_rate": 0.01, "dropout": 0.2, "weight_decay": 0.3}
_ADVERSARIAL = {"batch": 64, "learning_rate": 5e-4, "kl_tie": 0.2, "warm_up": 0.3}
_ORACLE_TURNS, _DIALOGUE_TURNS = 25_600, 12_800
_HALVINGS = 8


class Oracle(nn.Module):
    """An LSTM with standard normal weights. Its words are `w0`, `w1` and so on."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding, self.out = nn.Embedding(words, _WIDTH), nn.Linear(_WIDTH, words)
        self.cell = nn.LSTMCell(_WIDTH, _WIDTH)
        for weights in self.requires_grad_(False).parameters():
            weights.normal_()
        self.cell.bias_hh.zero_()  # one bias is enough

    def write(self, count: int) -> list[str]:
        words, state = [torch.zeros(count, dtype=torch.long)], None
        for _ in range(_LENGTH):
            state = self.cell(self.embedding(words[-1]), state)
            words.append(draw(self.out(state[0])))
        return [" ".join(f"w{word}" for word in row) for row in torch.stack(words[1:], 1).tolist()]

    def nll(self, texts: list[str]) -> float:
        """For each token."""
        rows = [torch.tensor([0, *(int(word[1:]) for word in text.split())]) for text in texts]
        words, state = nn.utils.rnn.pad_sequence(rows, padding_value=-1), None
        losses: list[Tensor] = []
        for previous, word in pairwise(words):
            state = self.cell(self.embedding(previous.clamp(min=0)), state)
            logits = self.out(state[0])
            losses.append(
                nn.functional.cross_entropy(logits, word, ignore_index=-1, reduction="sum")
            )
        return float(sum(losses) / (words[1:] >= 0).sum())


def write_corpus(oracle: Oracle, folder: Path, share: float) -> None:
    with atomic_folder(folder) as scratch:
        (scratch / "domain.yaml").write_text("name: oracle\n")
        for split, count in _SPLITS.items():
            turns = (
                Turn(Utterance(text=text), Utterance()) for text in oracle.write(int(count * share))
            )
            dialogues = (Dialogue(format=FORMAT, id=str(n), turns=[t]) for n, t in enumerate(turns))
            write_dialogues(scratch / "dialogues" / f"{split}.jsonl.gz", dialogues)


def _speakers(lab: Lab, start: str, tuned: str) -> dict[str, Speaker]:
    runs = {"likelihood": start, "SeqGAN": tuned}
    return {row: load_speaker(Run(run), Hardware(lab.device)) for row, run in runs.items()}


@torch.no_grad()
def generator_nll(speaker: Speaker, lines: Lines, temperature: float) -> float:
    """For each token. On the speaker's own samples at that temperature, it is its entropy."""
    assert isinstance(speaker, Hierarchical)
    words, decoder = Padded.of(lines, speaker.device), speaker.decoder
    nothing = torch.zeros(len(lines), speaker.shape.width, device=speaker.device)
    features, said = decoder.features(Given(nothing), words), words.flat(words.ids)
    losses = (
        nn.functional.cross_entropy(decoder.softmax(part) / temperature, ids, reduction="sum")
        for part, ids in zip(torch.split(features, 256), torch.split(said, 256), strict=True)
    )
    return float(sum(losses) / len(said))


def cooling(speaker: Speaker, entropy: float, count: int) -> float:
    """The temperature at which the speaker has this entropy, judged on so many samples."""
    temperature = 1.0
    for halving in range(1, _HALVINGS + 1):
        found = generator_nll(speaker, speaker.sample([[]], count, temperature), temperature)
        temperature += 0.5**halving * (1 if found < entropy else -1)
    return temperature


def _synthetic(lab: Lab) -> Measures:
    torch.manual_seed(lab.seed)
    share, corpus = 0.01 if lab.quick else 1.0, lab.path("oracle")
    oracle = Oracle(int(_WORDS * share))
    write_corpus(oracle, corpus, share)
    fresh = oracle.write(int(2000 * share))
    start = lab.train("oracle-likelihood", "hred", str(corpus), settings=_GENERATOR | _LIKELIHOOD)
    settings = _ADVERSARIAL | ({"batch": 8} if lab.quick else {})
    tuned = lab.train(
        "oracle-seqgan", "seqgan", str(corpus), init=start, turns=_ORACLE_TURNS, settings=settings
    )
    torch.manual_seed(lab.seed + 1)
    measures = {
        ("oracle: its own text", "nll"): oracle.nll(fresh),
        ("oracle: its own text", "distinct_bigrams"): distinct(fresh, 2),
    }

    def measure(row: str, speaker: Speaker, temperature: float) -> None:
        lines = speaker.sample([[]], len(fresh), temperature)
        texts, real = [*map(speaker.decode, lines)], [*map(speaker.encode, fresh)]
        measures[row, "nll"] = oracle.nll(texts)
        measures[row, "distinct_bigrams"] = distinct(texts, 2)
        measures[row, "entropy"] = generator_nll(speaker, lines, temperature)
        measures[row, "generator_nll"] = generator_nll(speaker, real, temperature)

    speakers, cooled = _speakers(lab, start, tuned), "oracle: likelihood, cooled"
    for row, speaker in speakers.items():
        measure(f"oracle: {row}", speaker, 1.0)
    entropy = measures["oracle: SeqGAN", "entropy"]
    temperature = cooling(speakers["likelihood"], entropy, len(fresh) // 2)
    measure(cooled, speakers["likelihood"], temperature)
    gain = measures["oracle: likelihood", "nll"] - measures["oracle: SeqGAN", "nll"]
    return measures | {(cooled, "temperature"): temperature, ("oracle: gain", "nll"): gain}


def fresh_accuracy(speaker: Speaker, training: Talks, tested: Talks, lessons: int) -> Features:
    """How well a new discriminator tells the speaker's replies from people's, and their variety."""
    torch.manual_seed(0)
    random, judge = np.random.default_rng(0), Discriminator(speaker.token_count).to(speaker.device)
    learnt, unseen = (
        Exchanges([[*map(speaker.encode, talk)] for talk in talks], random, 1)
        for talks in (training, tested)
    )
    optimiser = torch.optim.Adam(judge.parameters(), 2e-3)
    for _ in range(lessons):
        judge.lesson(optimiser, speaker, *learnt.draw(128))
    histories, human = unseen.draw(10 * lessons)
    return {
        "discriminator_accuracy": judge.accuracy(speaker, histories, human),
        "distinct_bigrams": distinct(map(speaker.decode, speaker.sample(histories)), 2),
    }


def _dialogue(lab: Lab) -> Measures:
    start, small = likelihood_run(lab, "likelihood"), {"batch": 8} if lab.quick else {}
    tuned = lab.train("seqgan", "seqgan", CORPUS, init=start, turns=_DIALOGUE_TURNS, settings=small)
    training, tested = chat_lessons(load_domain(lab.domain(CORPUS))).training, tested_talks(lab)
    return {
        (f"dialogue: {row}", metric): value
        for row, speaker in _speakers(lab, start, tuned).items()
        for metric, value in (
            speaker.measure(tested)
            | fresh_accuracy(speaker, training, tested, 1 if lab.quick else 200)
        ).items()
    }


STUDY = Study(
    trials={"dialogue": _dialogue, "oracle": _synthetic},
    seeds=1,
    corpora=CORPORA,
    source="Yu et al. 2017, the training log in LantaoYu/SeqGAN",
    published={
        ("oracle: likelihood", "nll"): 9.07,
        ("oracle: SeqGAN", "nll"): 8.68,
        ("oracle: gain", "nll"): 0.39,
    },
    differences=[
        "The oracle is drawn afresh, so only the gain compares with the paper's.",
        "The generator ties its embeddings. Likelihood training has dropout and weight decay, and "
        "keeps its best weights on val, where the paper's runs for 120 epochs.",
        "The discriminator is far smaller and trains far less. It judges each word, not the whole "
        "text, and has a weight for each pair of words in the training text.",
        "A word earns its own verdict and the later ones, halved at each step, less the batch's "
        "mean. They are averaged over its own text and two rollouts by the generator itself, "
        "where the paper has 16 by a copy that trails it.",
        "A KL tie holds the generator near its start, and so sets how much variety it gives up.",
        "Oracle NLL also falls when a model merely says less varied things (Caccia et al. 2018). "
        "The cooled row is the likelihood model at the temperature that gives it SeqGAN's entropy, "
        "and generator_nll is a model's loss on new text of the oracle's.",
        "On dialogue, accuracy is how often a new discriminator, with no weights for pairs, "
        "prefers a person's test reply to the model's: 0.5 is best.",
    ],
)
