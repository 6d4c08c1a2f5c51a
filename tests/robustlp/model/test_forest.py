import numpy as np
import pytest

import robustlp as rl
from robustlp.model.forest import Forest
from tests.join_trees import forest_scopes, marginals_of, peaked_counts


def forest_of(*scopes, **options):
    tables = {tuple(scope): np.full([2] * len(scope), 8 >> len(scope)) for scope in scopes}
    return Forest.of(rl.Marginals(tables, **options).problem({}).tables)


def test_edges_and_margins_are_those_of_the_joint():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        joint, _ = peaked_counts(rng, rng.integers(2, 4, 6))
        mu = marginals_of(joint, scopes := forest_scopes(rng, 6))
        forest, names, p = Forest.of(mu.problem({}).tables), mu.variables, joint / joint.sum()
        assert {frozenset(names[v] for v in e) for e in forest.edges} == {
            frozenset(s) for s in scopes if s[1:]
        }
        for i, j in forest.edges:
            assert list(forest.order).index(j) < list(forest.order).index(i)
            np.testing.assert_allclose(forest.edge(i), np.einsum(p, range(6), [names[i], names[j]]))
            np.testing.assert_allclose(forest.margin(j), np.einsum(p, range(6), [names[j]]))


def test_refusals_name_the_cause():
    with pytest.raises(rl.NotApplicable, match=r"cycle \(b, c, d\)"):
        forest_of("ab", "bc", "cd", "db")
    with pytest.raises(rl.NotApplicable, match=r"table on \(b, c, d\) has 3"):
        forest_of("ab", "bcd")
    with pytest.raises(rl.NotApplicable, match="exact tables"):
        forest_of("ab", tolerance=0.5)
