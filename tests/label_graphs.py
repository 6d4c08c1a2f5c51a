"""Small random HEX graphs, and their legal states straight from Definition 2."""

import random
from itertools import combinations, product

import hexgraph as hx


def pets():
    return hx.HexGraph(
        ["animal", "dog", "cat", "husky", "puppy"],
        [("animal", "dog"), ("animal", "cat"), ("dog", "husky"), ("dog", "puppy")],
        [("dog", "cat")],
    )


def random_graphs(count, *, consistent=None, seed=0):
    """Up to seven labels, in no topological order. A fifth have maximal exclusion."""
    rng = random.Random(seed)
    while count:
        labels = list("abcdefg"[: rng.randint(1, 7)])
        pairs = list(combinations(rng.sample(labels, len(labels)), 2))
        arcs, rivalry = rng.choice([0.15, 0.3, 0.5]), rng.choice([0, 0.2, 0.5, 0.9])
        hierarchy = [pair for pair in pairs if rng.random() < arcs]
        exclusion = [pair for pair in pairs if rng.random() < rivalry * (0.1 if pair in hierarchy else 1)]
        graph = hx.HexGraph(labels, hierarchy, "maximal" if rng.random() < 0.2 else exclusion)
        if consistent in (None, set().union(*legal_sets(graph)) == set(labels)):
            count -= 1
            yield graph


def listed_exclusion(graph):
    if graph.exclusion != "maximal":
        return list(graph.exclusion)
    below = {label: {label} for label in graph.labels}
    for _, (parent, child) in product(graph.labels, graph.hierarchy):
        below[parent] |= below[child]
    return [(a, b) for a, b in combinations(graph.labels, 2) if not below[a] & below[b]]


def legal_sets(graph, hierarchy=None, exclusion=None):
    """The sets of labels that violate no edge: the graph's own, or those given."""
    hierarchy = graph.hierarchy if hierarchy is None else hierarchy
    exclusion = listed_exclusion(graph) if exclusion is None else exclusion
    return {
        frozenset(on)
        for size in range(len(graph.labels) + 1)
        for on in combinations(graph.labels, size)
        if all(parent in on for parent, child in hierarchy if child in on)
        and not any(a in on and b in on for a, b in exclusion)
    }


def is_path(graph, path):
    return all(path[k : k + 2] in graph.hierarchy for k in range(len(path) - 1))


def unordered(pairs):
    return set(map(frozenset, pairs))
