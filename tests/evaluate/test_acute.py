import pytest
from scipy import stats

from duologue.evaluate.acute import Vote, sign_test, win_grid


def test_a_grid_counts_each_contest_from_both_sides():
    votes = [Vote(f"p{n}", "b", "a") for n in range(9)]
    grid = win_grid([*votes, Vote("p0", "a", "b"), Vote("q", "a", "c"), Vote("q", "a", "c")])
    assert grid.systems == ["b", "a", "c"]
    assert grid.contests["b", "a"][:2] == (9, 10)
    assert grid.contests["c", "a"][:2] == (0, 2)
    assert grid.contests["a", "b"].p_value == grid.contests["b", "a"].p_value == 22 / 1024
    assert ("b", "c") not in grid.contests
    assert (grid.agreement.dialogues, grid.agreement.success, grid.kappa) == (2, 0.5, 0)


@pytest.mark.parametrize(("wins", "total"), [(60, 100), (0, 1), (7, 15), (1050, 2000)])
def test_the_binomial_test_is_scipys(wins, total):
    assert sign_test(wins, total) == pytest.approx(stats.binomtest(wins, total).pvalue)
