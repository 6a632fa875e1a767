from itertools import product

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from duologue.learn.supervised import descend
from duologue.nn.sequences.batches import Padded, one_pass
from duologue.nn.sequences.decoder import Decoder, Given
from duologue.nn.sequences.encoders import ContextEncoder, word_embedding
from duologue.nn.sequences.latents import Categorical, Gaussian
from duologue.nn.sequences.recurrent import Recurrent
from duologue.nn.sequences.reinforce import against_siblings, policy_gradient_loss
from duologue.nn.sequences.search import beam_search, generate, unsayable
from duologue.nn.sequences.words import END, UNKNOWN, Vocabulary, detokenise, tokenise

WORDS = 11


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=[5, WORDS], ids=["two levels", "one level"])
def decoder(request, seeded):
    return Decoder(word_embedding(WORDS, 8), 12, 3, memory=4, common=request.param).eval()


def given(rows):
    present = torch.arange(3) <= torch.arange(rows)[:, None]
    return Given(torch.randn(rows, 3), torch.randn(rows, 3, 4), present, unsayable(WORDS, "cpu"))


def every_sequence(decoder, one, length):
    """With the log-probability of each."""
    stems = [each for n in range(length + 1) for each in product(range(4, WORDS), repeat=n)]
    sequences = [[*stem, END][:length] for stem in stems]
    rows = one.take(torch.zeros(len(sequences), dtype=torch.long))
    return sequences, -decoder.loss(rows, Padded.of(sequences, "cpu")).detach()


@pytest.mark.parametrize(
    "text",
    [
        "it's [cafe name], at 10:30 (for $4.50)!",
        "नमस्ते दुनिया",
        "你好。",
        "¿qué tal?",
        "a well-known place",
    ],
)
def test_text_survives_tokenising(text):
    assert detokenise(tokenise(text)) == text


def test_a_vocabulary_keeps_common_words_and_every_placeholder():
    vocabulary = Vocabulary.counted([tokenise("b a a b a c [name]")], most=2)
    assert vocabulary.words[4:] == ["a", "b", "[name]"]
    assert vocabulary.encode(["b", "c"]) == [5, UNKNOWN, END]


def test_a_pass_shows_each_example_once_beside_others_of_its_size():
    sizes = np.random.default_rng(0).integers(100, size=320)
    batches = one_pass(320, 10, np.random.default_rng(0), sizes)
    assert sorted(np.concatenate(batches)) == list(range(320))
    assert max(np.ptp(sizes[batch]) for batch in batches) < 10


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(("width", "tolerance"), [(6, 1e-5), (64, 0.03)])
def test_flat_sequences_are_read_as_each_would_be_alone(backwards, width, tolerance):
    lengths = np.array([3, 70, 0, 9, 1, 17, 8, 2, 2, 5, 33, *[0] * 9])
    recurrent, inputs = Recurrent(4, width), torch.randn(lengths.sum(), 4)
    start = torch.randn(2, len(lengths), width).unbind()
    outputs = recurrent(inputs, lengths, start, backwards).split(lengths.tolist())
    flipped = [0] if backwards else []
    for row, part in enumerate(inputs.split(lengths.tolist())):
        if len(part):
            alone, _ = recurrent.lstm(part.flip(flipped), tuple(each[[row]] for each in start))
            assert torch.allclose(outputs[row], alone.flip(flipped), atol=tolerance)


def test_a_context_holds_only_what_came_before_in_its_own_conversation():
    encoder, counts = ContextEncoder(word_embedding(WORDS, 8), 6), np.array([2, 3])
    one = encoder(Padded.of([[4], [5, 6], [7], [8], [9]], "cpu"), counts)
    other = encoder(Padded.of([[9], [9], [7], [8], [4, 4, 4]], "cpu"), counts)
    assert torch.allclose(one.before[2:], other.before[2:], atol=1e-6)
    assert not one.before[[0, 2]].any() and not torch.allclose(one.before[1], other.before[1])


@pytest.mark.parametrize("prefix", [[], [6]])
def test_samples_follow_the_scores(decoder, prefix):
    one = given(1)
    sequences, scores = every_sequence(decoder, one, 2)
    assert scores.exp().sum() == pytest.approx(1, abs=1e-5)
    fits = torch.tensor([each[: len(prefix)] == prefix for each in sequences])
    drawn = generate(decoder, one, 2, copies=8000, prefix=Padded.of([prefix], "cpu")).tolist()
    shares = [drawn.count(each) / len(drawn) for each in sequences]
    assert shares == pytest.approx(scores.masked_fill(~fits, -99).softmax(0).tolist(), abs=0.02)


@pytest.mark.parametrize("temperature", [0.5, 1.5])
def test_a_temperature_is_of_the_words_and_not_of_their_levels(decoder, temperature):
    features = torch.randn(1, 8)
    words = decoder.softmax.pick(features.expand(20_000, 8), temperature)
    wanted = (decoder.softmax(features)[0] / temperature).softmax(0)
    assert torch.allclose(words.bincount(minlength=WORDS) / 20_000, wanted, atol=0.012)


def test_a_wide_beam_finds_the_best_sequences(decoder):
    rows = given(3)
    found, scores = beam_search(decoder, rows, 3, 60, length_power=0)
    for row in range(3):
        sequences, truth = every_sequence(decoder, rows.take(torch.tensor([row])), 3)
        assert found.tolist()[row * 60] == sequences[truth.argmax()]
        assert torch.allclose(scores[row, :5], truth.topk(5).values, atol=1e-4)


def test_greedy_is_a_beam_of_one_and_goes_on_from_its_own_prefix(decoder):
    rows = given(40)._replace(banned=unsayable(WORDS, "cpu") | (torch.rand(40, WORDS) < 0.3))
    decoder.softmax.bias.data[END] = 1.5
    greedy = generate(decoder, rows, 6, temperature=0)
    assert len(set(greedy.lengths)) > 1
    assert greedy.tolist() == beam_search(decoder, rows, 6, 1)[0].tolist()
    assert not (rows.banned.gather(1, greedy.ids) & greedy.mask).any()
    prefix = greedy.cut(np.arange(40) % 7)
    assert generate(decoder, rows, 6, temperature=0, prefix=prefix).tolist() == greedy.tolist()


def test_the_policy_gradient_learns_and_the_tie_holds_it_back():
    def share_of_fives(tie):
        torch.manual_seed(0)
        decoder, rows = Decoder(word_embedding(WORDS, 8), 8, 1), Given(torch.ones(64, 1))
        start = decoder.softmax(decoder.features(rows, Padded.of([[5]] * 64, "cpu"))).detach()
        optimiser = torch.optim.Adam(decoder.parameters(), 0.02)
        for _ in range(40):
            words = generate(decoder, rows, 1)
            rewards = (words.ids[:, 0] == 5).float()
            advantages, anchor = against_siblings(rewards, 64), start.gather(1, words.ids)
            descend(optimiser, policy_gradient_loss(decoder(rows, words), advantages, anchor, tie))
        return rewards.mean()

    assert share_of_fives(0.0) > 0.9 and share_of_fives(2.0) < 0.4


def test_latents_agree_with_known_answers():
    one, other = Gaussian(*torch.randn(2, 5, 3)), Gaussian(*torch.randn(2, 5, 3))
    normal, prior = (Normal(each.mean, (each.log_variance / 2).exp()) for each in (one, other))
    assert torch.allclose(one.kl(other), kl_divergence(normal, prior).sum(1), atol=1e-5)
    assert torch.allclose(one.log_probability(other.mean), normal.log_prob(other.mean).sum(1))
    skewed = Categorical(torch.tensor([0.8, 0.2]).log().expand(4000, 1, 2))
    assert skewed.kl()[0] == pytest.approx(0.1927, abs=1e-4)
    for values in (skewed.sample(), skewed.relaxed(hard=True)):
        assert values.mean(0)[0].tolist() == pytest.approx([0.8, 0.2], abs=0.02)
