from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import robustlp as rl
from robustlp.proof.certificate import Certificate
from robustlp.proof.document import Proof
from robustlp.proof.witness import Witness
from robustlp.query.answer import Options
from robustlp.query.routes import ROUTES, fastest
from tests.join_trees import (
    brute_force,
    class_scopes,
    forest_scopes,
    marginals_of,
    peaked_counts,
    random_box,
    wide_scopes,
)

TRIALS = 60


def prove(problem, end, answer):
    """Checks the route's own constructions, with no falling back on another route."""
    witness, certificate = Witness(problem.space, answer.witness()), Certificate.of(problem, answer.dual())
    Proof(problem, end, answer.value, witness, certificate).verify()


def box_query(rng, sizes, x):
    box = random_box(rng, sizes)
    return (box, None, "upper") if rng.random() < 0.8 else (~rl.Event(box), None, "lower")


def assignment_query(rng, sizes, x):
    box = {v: value for v, value in enumerate(x) if rng.random() < 0.85}
    others = rl.at_least(1, [~rl.Event({v: value}) for v, value in box.items()])
    return box if rng.random() < 0.7 else others, None, rng.choice(["lower", "upper"])


def conditional_query(rng, sizes, x):
    hidden = {v: value for v, value in enumerate(x) if rng.random() < 0.5}
    given = {v: value for v, value in enumerate(x) if v not in hidden and rng.random() < 0.9}
    given |= {v: [value, 0] for v, value in hidden.items() if rng.random() < 0.15}
    return (hidden, given, "lower") if rng.random() < 0.8 else (~rl.Event(hidden), given, "upper")


def class_query(rng, sizes, x):
    y, given = len(x) - 1, {v: value for v, value in enumerate(x[:-1]) if rng.random() < 0.9}
    if rng.random() < 0.2:
        given[y] = [0, 1]
    target = {y: [x[-1], int(rng.integers(sizes[y]))]} if rng.random() < 0.7 else rl.E(y) - 1
    return target, given, rng.choice(["lower", "upper"])


FAMILIES = {
    "box": (forest_scopes, box_query, ["auto", "max-flow", "local-polytope", "set-cover"]),
    "assignment": (forest_scopes, assignment_query, ["auto", "closed-form"]),
    "wide assignment": (wide_scopes, assignment_query, ["closed-form", "set-cover"]),
    "Theorem 4.1": (forest_scopes, conditional_query, ["auto", "closed-form", "local-polytope"]),
    "classes": (class_scopes, class_query, ["auto"]),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_routes_match_brute_force_and_construct_their_own_proofs(family):
    (make_scopes, make_query, methods), informative = FAMILIES[family], Counter()
    for seed in range(TRIALS):
        rng, exact = np.random.default_rng(seed), seed % 3 == 0
        sizes = rng.choice([2, 3, 3, 4], rng.integers(3, 7) if family == "box" else rng.integers(3, 6))
        joint, x = peaked_counts(rng, sizes)
        mu = marginals_of(joint, make_scopes(rng, len(sizes)))
        target, given, end = make_query(rng, sizes, x)
        problem = mu.problem(target, given, exact)
        expected = brute_force(problem, end)
        for method in methods:
            try:
                answer = ROUTES.get(method, fastest)(problem, end, Options())
            except rl.NotApplicable:
                continue
            except rl.ImpossibleCondition:
                assert expected is None, (seed, method)
                continue
            if answer is not None:
                assert answer.value == pytest.approx(expected, abs=1e-8), (seed, method)
                assert type(answer.value) is (Fraction if exact else float)
                prove(problem, end, answer)
                if answer.program and seed % 4 == 0:
                    assert answer.program().solve().value == pytest.approx(expected, abs=1e-8), (seed, method)
                informative[method] += 0 < answer.value < 1
    assert min(informative[method] for method in methods) >= TRIALS // 6, informative
