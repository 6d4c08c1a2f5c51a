"""Random queries of every kind against the LP over the whole joint."""

from fractions import Fraction

import numpy as np
import pytest

import robustlp as rl
from tests.oracle import assume_something, random_known, random_question

SHAPES = ["tree", "forest", "cycles", "larger"]


def agreeing_queries(seed, shape, trials, *, noisy=False, facts=0, **settings):
    """How many of the queries had an end strictly between 0 and 1."""
    rng, nontrivial = np.random.default_rng([seed, SHAPES.index(shape)]), 0
    for _ in range(trials):
        known = random_known(rng, shape)
        known.tolerance = 0.5 * noisy
        for _ in range(facts):
            assume_something(rng, known)
        target, f, given, condition = random_question(rng, known)
        expected = known.bounds(f, condition)
        if expected is None:
            with pytest.raises(rl.ImpossibleCondition):
                rl.bounds(known.mu, target, given, **settings)
            continue
        found = rl.bounds(known.mu, target, given, **settings)
        assert list(map(float, found)) == pytest.approx(expected, abs=1e-7)
        assert all(bound.verify() for bound in found)
        assert all(isinstance(b.value, Fraction if settings.get("exact") else float) for b in found)
        nontrivial += any(1e-6 < abs(end) < 1 - 1e-6 for end in expected)
    return nontrivial


@pytest.mark.parametrize("shape", SHAPES)
def test_any_event_on_any_tables(shape):
    assert agreeing_queries(0, shape, 300, method="junction-tree") > 120


@pytest.mark.parametrize("shape", SHAPES)
def test_auto(shape):
    assert agreeing_queries(1, shape, 100) > 40


@pytest.mark.parametrize("shape", SHAPES)
def test_noisy_tables_and_assumptions(shape):
    assert agreeing_queries(2, shape, 40, noisy=True) > 15
    assert agreeing_queries(3, shape, 50, facts=2) > 15
    assert agreeing_queries(4, shape, 20, noisy=True, facts=1) > 5


@pytest.mark.parametrize("shape", SHAPES)
def test_exact(shape):
    assert agreeing_queries(5, shape, 30, exact=True) > 8
    assert agreeing_queries(6, shape, 15, exact=True, noisy=True, facts=1) > 4


@pytest.mark.parametrize("solver", ["glop", "cvxpy"])
def test_other_solvers(solver):
    assert agreeing_queries(7, "cycles", 25, solver=solver, facts=1) > 6
    assert agreeing_queries(8, "tree", 25, solver=solver) > 8
