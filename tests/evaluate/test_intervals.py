import numpy as np
import pytest

from duologue.evaluate.agreement import ratio
from duologue.evaluate.intervals import interquartile_mean, over_seeds, paired


def test_the_interval_over_seeds_is_students():
    half = 4.3027 * 0.1 / 3**0.5
    assert over_seeds([0.4, 0.5, 0.6]) == pytest.approx((0.5 - half, 0.5 + half), abs=1e-4)
    assert over_seeds([0.5]) is None
    assert over_seeds([0, 1]) == (0, 1)
    assert over_seeds([0, 1], lowest=-1) == (-1, 1)


def test_a_paired_interval_adds_one_win_and_one_loss():
    # 20 and 10 of 100: 0.1 ± 1.96 sqrt((0.3 - 0.01) / 100)
    assert paired(19, 9, 98) == pytest.approx((-0.00555, 0.20555), abs=1e-5)
    assert paired(0, 0, 98) == pytest.approx((-0.02772, 0.02772), abs=1e-5)


def test_a_paired_interval_covers_the_truth_19_times_in_20():
    draws = np.random.default_rng(0).multinomial(200, [0.08, 0.03, 0.89], 4000)
    ends = np.array([paired(wins, losses, 200) for wins, losses, _ in draws])
    assert np.mean((ends[:, 0] <= 0.05) & (ends[:, 1] >= 0.05)) == pytest.approx(0.95, abs=0.015)


def test_the_bootstrap_draws_dialogues_and_not_their_turns():
    turns = np.full(400, 10.0)
    estimate = ratio(turns * (np.arange(400) % 2), turns, seed=0)
    assert estimate.value == 0.5
    assert estimate.interval == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.007)


def test_the_interquartile_mean_draws_seeds_and_not_their_users():
    """Testing the same runs with more users tells nothing new about the luck of training."""
    runs = np.random.default_rng(0).random(8).tolist()
    alone, with_four = (interquartile_mean([runs] * users) for users in (1, 4))
    assert alone[0] == pytest.approx(np.sort(runs)[2:6].mean())
    assert with_four[1] == pytest.approx(alone[1])
