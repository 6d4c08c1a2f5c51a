import numpy as np
import pytest
from numpy.testing import assert_allclose

from hexgraph import HexGraph, ImpossibleEvidence
from tests.hexgraph.inference.enumeration import (
    enumerated,
    legal_states,
    possible_evidence,
    random_graph,
    state_scores,
)

METHODS = ["auto", "junction-tree"]


def random_scores(rng, graph, rows, dtype):
    scores = rng.normal(size=(rows, len(graph.labels))) * rng.choice([1, 1, 5, 30, 10_000], size=(rows, 1))
    scores[rng.random(scores.shape) < 0.05] = rng.choice([-np.inf, np.finfo(dtype).min])
    return scores.astype(dtype)


@pytest.mark.parametrize("seed", range(4))
def test_both_methods_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    dtype, tolerance = [(np.float64, 1e-10), (np.float32, 5e-5)][seed % 2]
    for _ in range(500):
        graph = random_graph(rng)
        states = legal_states(graph)
        scores = random_scores(rng, graph, int(rng.integers(1, 20)), dtype)
        masked = np.where(scores < -1e30, -np.inf, scores)
        evidence = possible_evidence(rng, states, masked)
        models = [graph.compile(method) for method in METHODS]
        for seen in None, evidence:
            probabilities, log_z = enumerated(states, masked, seen)
            best = state_scores(states, masked, seen).max(axis=1)
            for model in models:
                marginals = model.marginals(scores, seen)
                assert marginals.dtype == dtype
                assert np.abs(marginals - probabilities @ states).max() < tolerance
                assert np.allclose(model.log_partition(scores, seen), log_z, tolerance, tolerance)
                assert marginals.min() >= 0 and marginals.max() <= 1
                assert (np.diff(marginals[:, graph.hierarchy_edges]) <= 0).all()
                chosen = (model.map(scores, seen)[:, None] == states).all(axis=2)
                assert np.allclose(state_scores(states, masked, seen)[chosen], best, 1e-12, 1e-12)


def test_counts_agree_with_enumeration_on_inconsistent_graphs_too():
    rng = np.random.default_rng(4)
    graphs = [random_graph(rng, 12, consistent=False) for _ in range(600)]
    assert 100 < sum(graph.is_consistent() for graph in graphs) < 500
    assert [graph.count_states() for graph in graphs] == [len(legal_states(graph)) for graph in graphs]


@pytest.mark.parametrize("method", METHODS)
def test_losses_and_covariances(method):
    rng = np.random.default_rng(5)
    for _ in range(150):
        graph = random_graph(rng)
        states, model = legal_states(graph), graph.compile(method)
        scores = rng.normal(size=(18, len(graph.labels))) * rng.choice([1, 30, 1e6], size=(18, 1))
        targets = rng.choice([-100, *graph.labels], size=18)
        as_evidence = np.where(targets[:, None] == graph.labels, 1, -1)
        partial = possible_evidence(rng, states, scores)
        free, log_z = enumerated(states, scores)
        for observed, seen in (targets, as_evidence), (partial, partial):
            given, log_given = enumerated(states, scores, seen)
            loss, gradient = model.loss(scores, observed)
            assert_allclose(loss, log_z - log_given, 1e-9, 1e-8)
            assert_allclose(gradient, (free - given) @ states, atol=1e-8)
            assert (model.loss(scores, observed, gradient=False)[0] == loss).all()
        direction = rng.normal(size=scores.shape)
        centred = direction @ states.T - (direction * (given @ states)).sum(axis=1, keepdims=True)
        assert_allclose(model.covariance(scores, direction, partial), (given * centred) @ states, atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_evidence_is_refused_exactly_when_it_is_impossible(method):
    rng = np.random.default_rng(6)
    refused = 0
    for _ in range(300):
        graph = random_graph(rng)
        scores = rng.choice([-np.inf, -9000, 0, 1, 9000], size=(1, len(graph.labels)))
        evidence = rng.choice([-1, 0, 1], size=scores.shape, p=rng.permutation([0, 0.3, 0.7]))
        if np.isfinite(state_scores(legal_states(graph), scores, evidence)).any():
            assert np.isfinite(graph.compile(method).log_partition(scores, evidence))
        else:
            refused += 1
            with pytest.raises(ImpossibleEvidence, match=r"row 0 .* on, but"):
                graph.compile(method).marginals(scores, evidence)
    assert 50 < refused < 250


@pytest.mark.parametrize("method", METHODS)
def test_samples_follow_the_distribution(method):
    rng = np.random.default_rng(7)
    for seed in range(25):
        graph = random_graph(rng, 7)
        states, scores = legal_states(graph), rng.normal(size=(9, len(graph.labels)))
        evidence = possible_evidence(rng, states, scores) if seed % 2 else None
        draws = graph.compile(method).sample(scores, 4000, evidence=evidence, seed=seed)
        code = 1 << np.arange(len(graph.labels))
        counts = np.array([np.bincount(row, minlength=2 * code[-1]) for row in (draws @ code).T])[
            :, states @ code
        ]
        expected = 4000 * enumerated(states, scores, evidence)[0]
        assert (counts.sum(axis=1) == 4000).all() and not counts[expected == 0].any()
        assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 3).all()


def test_leaf_logits_sum_the_softmax_below_each_label():
    rng = np.random.default_rng(8)
    for _ in range(200):
        plain = random_graph(rng)
        leaves = rng.permutation(plain.labels)[: rng.integers(1, len(plain.labels) + 1)].tolist()
        graph = HexGraph(plain.labels, plain.hierarchy, plain.exclusion, leaves=leaves)
        states = legal_states(graph)
        implied = np.array([states[states[:, leaf] == 1].all(axis=0) for leaf in leaves])
        logits = rng.normal(size=(3, len(leaves)))
        expected = np.exp(logits) @ implied / np.exp(logits).sum(axis=1, keepdims=True)
        for shift in 0, -10_000, 10_000:
            assert_allclose(graph.compile().from_leaf_logits(logits + shift), expected, atol=1e-11)
