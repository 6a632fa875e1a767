"""The trained reader, and the measures of any reader."""

import pytest
import torch

from duologue import Act, load_domain, reproduce, train
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.jsonl import write_dialogues
from duologue.errors import InputError
from duologue.evaluate.reading import score_reader, verdict_agreement
from duologue.language.context import Context
from duologue.language.reading import load_reader
from duologue.language.reading.network import ReaderNetwork
from duologue.language.reading.rules import RuleReader
from duologue.language.reading.trained import TrainedReader

CAFES = load_domain("cafes")
TITLES = "alien amelie brazil casablanca fargo gladiator heat jaws psycho rocky vertigo".split()  # noqa: SIM905


def talk(number, *turns, goal=None):
    return Dialogue(format=1, id=str(number), goal=goal, turns=list(turns))


def said(text, *acts):
    return Utterance([Act(intent, "cafe", *rest) for intent, *rest in acts], text=text)


def test_an_untrained_network_reads_as_the_rules_do():
    torch.manual_seed(0)
    rules = RuleReader(CAFES)
    texts = ["Try The Golden Goose, it's cheap. Ring 01632 960999. Shall I book?", "blorp", ""]
    contexts = [Context() for _ in texts]
    read = TrainedReader(rules, ReaderNetwork(8)).read("system", texts, contexts)
    assert read == rules.read("system", texts, contexts)


def test_it_learns_a_corpus_s_own_wording(tmp_path):
    turn = Turn(
        said("gimme the digits", ("request", "phone")),
        said("whereabouts, pal", ("request", "area")),
    )
    write_dialogues(tmp_path / "own.jsonl", [talk(number, turn) for number in range(40)])
    own = {"source": "corpus", "dialogues": str(tmp_path / "own.jsonl"), "epochs": 20}
    measures = train("nlu", CAFES, tmp_path / "run", settings=own, threads=1).measures
    assert (measures["user_act_f1_of_rules"], measures["user_act_f1"]) == (0, 1)
    reader = load_reader(str(tmp_path / "run"), CAFES)
    assert reader.read("user", ["gimme the digits"], [Context()]) == [turn.user.acts]


def test_generated_text_teaches_it_values_that_it_has_never_seen(tmp_path):
    (tmp_path / "domain.yaml").write_text(
        f"services:\n  cinema:\n    slots: {{film: {{values: [{', '.join(TITLES)}]}}}}\n"
        "    tasks: {book: {kind: transaction, required: [film, people]}}"
    )
    domain = load_domain(tmp_path)
    train("nlu", domain, tmp_path / "run", settings={"generated": 200, "disguise": 0.5}, threads=1)
    text, context = ["book the film blade runner for 2 people"], [Context()]
    wish = Act("inform", "cinema", "film", "blade runner")
    assert wish not in load_reader(None, domain).read("user", text, context)[0]
    assert wish in load_reader(str(tmp_path / "run"), domain).read("user", text, context)[0]


def test_a_sampled_reading_can_be_made_likelier():
    torch.manual_seed(0)
    reader = TrainedReader(RuleReader(load_domain("trips")), ReaderNetwork(8))
    samples = reader.sample("user", ["a cheap inn"] * 8, [Context()] * 8, torch.Generator())
    assert len({tuple(sample.acts) for sample in samples}) > 1
    before = reader.log_probabilities(samples[:1])
    before.sum().backward()
    torch.optim.SGD(reader.network.parameters(), 0.01, maximize=True).step()
    assert before < reader.log_probabilities(samples[:1]) < 0


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match="cafes has no dialogues with text"):
        train("nlu", CAFES, tmp_path / "run", settings={"source": "corpus"})


def test_f1_counts_whole_acts_and_slot_f1_their_values():
    wishes = ("inform", "price", "cheap"), ("inform", "area", "harbour"), ("request", "phone")
    turn = Turn(said("cheap, not the harbour", *wishes), said("zxqv", ("nooffer",)))
    scores = score_reader(CAFES, [talk(0, turn)], RuleReader(CAFES))
    assert (scores["user"].act_f1, scores["user"].slot_f1) == (2 / 5, 1)
    assert (scores["system"].act_f1, scores["system"].unclear) == (0, 1)


def test_an_unclear_verdict_agrees_with_neither_a_pass_nor_a_failure():
    goal = Goal((GoalTask("cafe", "find", {"area": "uplands"}),))
    wish = said("in the uplands", ("inform", "area", "uplands"))
    replies = [
        said("The Brass Bean", ("offer", "name", "The Brass Bean")),
        said("The Amber Scone", ("offer", "name", "The Amber Scone")),
        said("zxqv", ("offer", "name", "The Amber Scone")),
    ]
    dialogues = [talk(n, Turn(wish, reply), goal=goal) for n, reply in enumerate(replies)]
    agreement = verdict_agreement(CAFES, dialogues, RuleReader(CAFES))
    assert (agreement.passing, agreement.failing, agreement.unclear) == (1, 2, 1)
    assert agreement.balanced_accuracy == 0.75


def test_the_study_runs_quickly(tmp_path):
    rows = reproduce("understanding", quick=True, out=tmp_path, threads=1).rows
    ours = {(row.name, row.metric): row.ours for row in rows}
    assert ours["rules", "success in words"] > 0.9
    assert ours["trained", "system act F1"] > 0.8
