import signal

import numpy as np
import pytest
import torch

import duologue
from duologue.agents.chat import load_chat_agent
from duologue.experiments.study import Lab, load_study
from duologue.learn.chat.guidance import Guidance
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware


def agent(spec, temperature=0.0, seed=0):
    return load_chat_agent(spec, Hardware(), seed, temperature)


def test_hred_remembers_beyond_the_last_utterance(hred, learn):
    asked = [[f"1 2 3 I like {thing}", "How come?"] for thing in ("jazz", "tea")]
    assert agent(hred.out).reply(asked) == ["Because jazz matters.", "Because tea matters."]
    assert hred.measures["perplexity"] < learn("hred", context=False).measures["perplexity"]


def test_replies_follow_the_seed_and_any_history_gets_one(hred):
    histories = [[], [""], ["ünknown 😀 " * 500] * 30, *[["1 2 3 I like tea"]] * 20]
    one, same, other = (agent(hred.out, 1.0, seed).reply(histories) for seed in (0, 0, 1))
    assert one == same != other and len(one) == len(histories)


def test_vhred_uses_its_latent(learn):
    run = learn("vhred", latent=4, anneal=1)
    assert run.measures["kl"] > 0.3
    assert len(set(agent(run.out).reply([["1 2 3 I like tea"]] * 50))) > 1


def test_a_model_starts_from_word_vectors_and_from_another_corpus(hred, learn, tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nTea 1 0\njazz 1 0\nwhy -1 3\n")
    run = learn("hred", turns=1, learning_rate=1e-9, vectors=str(tmp_path / "v.txt"))
    speaker = agent(run.out).speaker
    tea, jazz, why = speaker.decoder.embedding.weight[[*speaker.encode("tea jazz why")[:3]], :2]
    assert torch.allclose(tea, jazz, atol=1e-5) and not torch.allclose(tea, why, atol=0.1)

    (tmp_path / "new.txt").write_text("jazz matters.\nbecause\n\nbecause jazz.\nmatters opera")
    domain = duologue.import_corpus("chat", tmp_path / "new.txt", tmp_path / "new").folder
    moved = learn("vhred", init=hred.out, domain=domain, turns=1, learning_rate=1e-9)
    old, new = (agent(each.out).speaker for each in (hred, moved))
    assert old.encode("jazz") != new.encode("jazz")
    assert torch.allclose(*(each.vectors([each.encode("jazz")]) for each in (old, new)), atol=1e-5)


def test_chat_rl_stops_giving_the_dull_answer(hred, learn):
    rewards = {"dull": "I don't know.", "ease": 1, "flow": 2, "backward": 1, "guidance": 0}
    small = {"batch": 8, "learning_rate": 0.003, "backward_share": 0.3}
    run = learn("chat-rl", init=hred.out, turns=4000, **small, **rewards)
    assert run.measures["turns_until_dull_at_start"] < 0.5
    assert run.measures["turns_until_dull"] >= 1
    assert agent(run.out).reply([["1 2 3 I like tea"]]) != ["I don't know."]


def test_guidance_alone_ends_loops_and_adds_variety(hred, learn):
    unpaid = dict.fromkeys(["ease", "flow", "forward", "backward", "backward_share"], 0)
    strong = {"overuse": 3, "learning_rate": 0.005}
    run = learn("chat-rl", init=hred.out, turns=2000, batch=2, **unpaid, **strong)
    for name in ("turns_until_dull", "distinct_bigrams"):
        assert run.measures[name] > 1.5 * run.measures[f"{name}_at_start"]


def test_words_are_charged_for_overuse_and_for_being_stale(hred):
    start, end = agent(hred.out).speaker, 2
    human = [(5, 6, end), (5, 7, end), (5, 8, end), (5, 9, end)]
    said, words = ([[(5, 7, end), (9, end)]], [(5, 6, end)]), torch.tensor([[5, 6, 7, 8, end]] * 3)
    overused = Guidance(start, human, [(5, 8, end)], 1, 0).charges(*said, words)
    assert overused.nonzero().tolist() == [[1, 1], [2, 4]]
    assert overused[1, 1] == pytest.approx(np.log(4), abs=0.01)
    stale = Guidance(start, human, [(5, 8, end)], 0, 1).charges(*said, words)
    assert stale.nonzero().tolist() == [[0, 0], [1, 2], [1, 3]]


@pytest.mark.parametrize("kind", ["hred", "pretrained"])
def test_a_greedy_reply_is_made_of_the_likeliest_options(request, kind):
    spec = request.getfixturevalue(kind)
    speaker = agent(getattr(spec, "out", spec)).speaker
    histories = [[speaker.encode(text)] for text in ("1 2 3 I like jazz", "Why?")]
    replies = speaker.sample(histories, 1, 0.0)
    chances, words = speaker.options(histories, replies, 3)
    assert words[:, 0].tolist() == [*replies[0], *replies[1]]
    assert torch.allclose(chances, speaker.options(histories, replies, words).chances)
    assert torch.allclose(chances[:, 0].sum(), speaker.score(histories, replies).sum())


@pytest.mark.parametrize("method", ["vhred", "chat-rl", "seqgan"])
def test_an_interrupted_run_resumes(hred, learn, tmp_path, method):
    def interrupt(point, share):
        if share > 0.5:
            signal.raise_signal(signal.SIGINT)

    asked = {"turns": 400, "out": tmp_path, "batch": 4, "init": hred.out}
    assert not learn(method, progress=interrupt, **asked).finished
    result = learn(method, **asked)
    assert result.resumed and result.finished and agent(tmp_path).reply([["Hi"]])


def test_a_pretrained_model_scores_what_it_samples_in_any_batch(pretrained):
    speaker = agent(pretrained).speaker
    histories = [[speaker.encode("Hi")], [*map(speaker.encode, ["A much longer one", "Yes"])]]
    replies = [speaker.encode("No"), speaker.sample(histories, 1, 0.0)[1]]
    together = speaker.score(histories, replies)
    for row in range(2):
        alone = speaker.score([histories[row]], [replies[row]])[0]
        assert torch.allclose(together[row, : len(alone)], alone, atol=1e-4)
    assert speaker.sample(histories[1:], 1, 0.0, [replies[1][:3]]) == [replies[1]]


def test_chat_rl_tunes_a_pretrained_model(pretrained, learn):
    small = {"batch": 2, "candidates": 2, "learning_rate": 0.05, "backward_share": 0.3}
    run = learn("chat-rl", model=pretrained, turns=50, **small)
    before, after = (agent(spec).speaker for spec in (pretrained, run.out))
    exchange = [[before.encode("Hi")]], [before.encode("Hello")]
    assert not torch.allclose(before.score(*exchange), after.score(*exchange), atol=0.01)
    assert all(array.ndim == 1 for array in Run(run.out).load()[0].values())


def test_what_cannot_be_learnt_from_is_explained(learn):
    with pytest.raises(duologue.InputError, match="give --init a run of hred"):
        learn("seqgan")
    with pytest.raises(duologue.InputError, match="too few dialogues in words"):
        learn("hred", domain="cafes")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("hred", ("VHRED", "kl")),
        ("chat-rl", ("RL over likelihood", "distinct_bigrams")),
        ("seqgan", ("oracle: gain", "nll")),
    ],
)
def test_the_recipes_run_quickly(talk, tmp_path, name, row):
    corpora, study = (("dailydialog", str(talk)),), load_study(name)
    lab = Lab(corpora=corpora, out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    measures = {key: x for trial in study.trials.values() for key, x in trial(lab).items()}
    assert {row, *study.published} <= measures.keys() and np.isfinite([*measures.values()]).all()
