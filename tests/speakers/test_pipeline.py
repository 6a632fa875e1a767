from random import Random

import numpy as np
import pytest
import torch

import duologue
from duologue import Act
from duologue.errors import InputError
from duologue.experiments.study import Lab, load_study
from duologue.language import neural_writer
from duologue.language.context import Context
from duologue.language.reading.network import ReaderNetwork
from duologue.language.reading.rules import RuleReader
from duologue.language.reading.trained import TrainedReader
from duologue.learn.language.explorers import ExploringReader, ExploringWriter
from duologue.learn.language.pipeline import Part, Pipeline
from duologue.runs.folder import Run

CAFES = duologue.load_domain("cafes")


def shares(explorer, learning_rate, is_paid):
    """How often it makes the choice that is paid for, step by step."""
    part, found = Part(explorer, "", learning_rate), []
    for _ in range(12):
        contexts = [Context() for _ in range(48)]
        paid = np.array([is_paid(contexts)], np.float32)
        part.choices = [{}, explorer.take(contexts)]
        part.improve(4 * (paid - paid.mean()), 1.0, torch.device("cpu"))
        found.append(paid.mean())
    return found


def test_a_reader_learns_the_reading_that_is_paid():
    torch.manual_seed(0)
    reader = ExploringReader(TrainedReader(RuleReader(CAFES), ReaderNetwork(8)), 0)

    def is_paid(contexts):
        readings = reader.read("user", ["A cheap cafe."] * len(contexts), contexts)
        return [all(act.slot != "price" for act in acts) for acts in readings]

    found = shares(reader, 0.1, is_paid)
    assert found[0] < 0.3 and found[-1] > 0.7


def test_a_writer_learns_the_wording_that_is_paid(nlg):
    writer = ExploringWriter(*neural_writer.load_network(Run(nlg.out)), CAFES, 0, tie=0.0)

    def is_paid(contexts):
        meanings = [[Act("request", "cafe", "phone")]] * len(contexts)
        written = writer.write("user", meanings, contexts, [Random(0)] * len(contexts))
        return ["you" in each.text for each in written]

    found = shares(writer, 0.005, is_paid)
    assert found[0] < 0.7 and found[-1] > 0.85


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    out = tmp_path_factory.mktemp("pipeline")
    lab = Lab(corpora=(), out=str(out), seed=0, quick=True, device="cpu", force=False)
    return out, load_study("pipeline").trials["pipeline"](lab)


def test_the_study_tunes_just_the_parts_that_it_names(studied):
    out, measures = studied

    def changed(run):
        tuned = Run(out / f"{run}-0")
        return [
            any((x != tuned.load(prefix)[0][name]).any() for name, x in start.items())
            for source, prefix in (("nlu", "nlu."), ("ppo", "system."), ("nlg", "nlg."))
            for start in [Run(out / f"{source}-0").load(prefix)[0]]
        ]

    assert changed("before") == [False, False, False]
    assert changed("policy-tuned-alone") == [False, True, False]
    assert changed("all-three-tuned") == [True, True, True]
    assert len(measures) == 6


def test_a_run_brings_its_writer_and_measures_its_start(studied, nlg, tmp_path, monkeypatch):
    monkeypatch.setattr(Pipeline, "evaluation_dialogues", 20)
    settings = {"nlg": nlg.out, "dialogues": 2, "horizon": 1, "writer_learning_rate": 0}
    settings |= {"reader_learning_rate": 0}
    init, run = studied[0] / "before-0", tmp_path / "run"
    result = duologue.train("pipeline", CAFES, run, init=init, turns=1, settings=settings)
    assert result.measures["success_before"] == result.evaluation.success
    played = duologue.simulate(CAFES, system=run, writer=nlg.out, n=5, threads=1)
    assert played.rewordings["attempts"] == played.turns  # those of the user alone


def test_it_says_how_to_get_its_parts(studied, tmp_path):
    with pytest.raises(InputError, match="--set nlu=RUN"):
        duologue.train("pipeline", CAFES, tmp_path / "run")
    with pytest.raises(InputError, match="makes no writer"):
        duologue.simulate(CAFES, writer=studied[0] / "ppo-0")
