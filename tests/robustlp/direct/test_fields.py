from itertools import product

import numpy as np
import pytest

from robustlp.direct.field import Field
from robustlp.direct.min_marginals import min_marginals, reparameterise
from robustlp.direct.second_best import second_best
from robustlp.model.forest import Forest
from robustlp.model.numbers import fractions
from tests.join_trees import forest_scopes, marginals_of, peaked_counts


@pytest.fixture(params=range(25))
def case(request):
    """A random function on a forest, in Fractions, with its value at every assignment."""
    rng = np.random.default_rng(request.param)
    joint, _ = peaked_counts(rng, rng.integers(2, 4, rng.integers(1, 5)))
    tables = marginals_of(joint, forest_scopes(rng, joint.ndim)).problem({}, exact=True).tables
    forest, multipliers = Forest.of(tables), fractions(rng.integers(-9, 10, len(tables.low)))
    field, sizes = Field.of(forest, multipliers), tables.layout.space.sizes
    assert field.mean(forest) == multipliers @ tables.low
    return field, forest, {z: field(z) for z in product(*map(range, sizes))}


def test_min_marginals_are_minima(case):
    field, _, values = case
    bar = min_marginals(field)
    for scope, table in [*(((i,), table) for i, table in enumerate(bar.nodes)), *bar.edges.items()]:
        for cell in np.ndindex(table.shape):
            assert table[cell] == min(v for z, v in values.items() if tuple(z[i] for i in scope) == cell)


def test_reparameterising_keeps_the_function_and_leaves_one_negative_term_at_most(case):
    field, forest, values = case
    delta = reparameterise(field)
    assert {z: delta(z) for z in values} == values
    assert delta.mean(forest) == field.mean(forest)
    nodes = list(delta.nodes)
    assert nodes.pop(delta.roots[0]).min() == min(values.values())
    assert all((table >= 0).all() for table in [*nodes, *delta.edges.values()])


def test_second_best(case):
    field, _, values = case
    for x in (max(values, key=values.get), min(values)):
        value, z = second_best(field, x)
        assert z != x and value == values[z] == max(v for other, v in values.items() if other != x)
