import numpy as np
import pytest

import robustlp as rl
from experiments.studies.coverage import among_the_most_confident
from experiments.studies.width import markov_chains, window_bounds


def test_rows_that_tie_share_their_accuracy():
    curve = among_the_most_confident(np.array([1, 0, 1, 0]), np.array([-np.inf, -np.inf, np.inf, 0]))
    assert curve[[4, 9, 14, 19]] == pytest.approx([100, 50, 50, 50])
    curve = among_the_most_confident(np.array([1, 0, 1, 1]), np.array([0, 0, 0, 1]))
    assert curve[9] == pytest.approx(100 * (1 + 2 / 3) / 2)


@pytest.mark.parametrize("span", [2, 3, 4])
def test_windows_give_the_sharp_bounds_of_larger_tables(span):
    x, y = markov_chains(np.random.default_rng(0), 200, 0.7)
    x, every = x[:, :5].astype(int), np.indices([2] * 6).reshape(6, -1).T
    scopes = [(*range(i, i + span), 5) for i in range(6 - span)]
    mu = rl.Marginals.from_data(np.r_[np.c_[x, y], every], scopes, weights=np.r_[[32] * 200, [1] * 64])
    lower, upper = window_bounds(x, y, x[:8], span)
    expected = [list(map(float, rl.bounds(mu, {5: 0}, given=dict(enumerate(row))))) for row in x[:8].tolist()]
    assert np.allclose(np.c_[lower[:, 0], upper[:, 0]], expected)
    assert ((lower > 0) & (lower < upper)).any()
