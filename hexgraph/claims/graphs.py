"""Every small graph, and random larger ones."""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from hexgraph.claims.definitions import Graph, edges_of

SMALL = 4


def names(count: int) -> list[str]:
    return [f"v{i + 1}" for i in range(count)]


@cache
def every_graph() -> tuple[Graph, ...]:
    """One of each graph of one to four labels, up to relabelling."""
    return tuple(graph for count in range(1, SMALL + 1) for graph in _up_to_relabelling(names(count)))


def _up_to_relabelling(labels: list[str]) -> list[Graph]:
    """Any DAG has a relabelling whose edges all go forwards, so only those need be tried."""
    pairs = list(combinations(labels, 2))
    choices = [some for size in range(len(pairs) + 1) for some in combinations(pairs, size)]
    renamings = [dict(zip(labels, order, strict=True)) for order in permutations(labels)]
    renamed = {some: [[(new[a], new[b]) for a, b in some] for new in renamings] for some in choices}
    hierarchies = {some: [edges_of(image, ()) for image in images] for some, images in renamed.items()}
    exclusions = {some: [edges_of((), image) for image in images] for some, images in renamed.items()}
    graphs = []
    seen: set[tuple[frozenset, frozenset]] = set()
    for hierarchy, exclusion in product(hierarchies.values(), exclusions.values()):
        if (hierarchy[0], exclusion[0]) not in seen:
            seen.update(zip(hierarchy, exclusion, strict=True))
            graphs.append(Graph.of(labels, hierarchy[0] | exclusion[0]))
    return graphs


def random_graph(rng: np.random.Generator, largest: int, *, stray: float = 0.0, rivals: float = 1.0) -> Graph:
    """More labels than `every_graph` has. Each exclusion that kills a label has the chance `stray`."""
    labels = rng.permutation(names(int(rng.integers(SMALL, largest)) + 1)).tolist()
    pairs = list(combinations(labels, 2))
    hierarchy = _some(rng, pairs, rng.uniform(0.1, 0.5))
    above = Graph.of(labels, edges_of(hierarchy, ())).above.values()
    harmless = [pair for pair in pairs if not any(ancestors.issuperset(pair) for ancestors in above)]
    exclusion = _some(rng, harmless, rivals * rng.random()) + _some(rng, pairs, stray)
    return Graph.of(labels, edges_of(hierarchy, exclusion))


def _some(rng: np.random.Generator, pairs: list[tuple[str, str]], chance: float) -> list[tuple[str, str]]:
    return [pair for pair, draw in zip(pairs, rng.random(len(pairs)), strict=True) if draw < chance]
