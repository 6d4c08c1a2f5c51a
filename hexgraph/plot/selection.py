"""The part of a graph that a picture shows."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from hexgraph.graph import HexGraph


def chosen(graph: HexGraph, marginals: np.ndarray | None, focus: Sequence[int], most: int) -> list[int]:
    """Up to `most` labels, parents first: the likeliest, or else those with the most below them.

    With a `focus`: those labels, then their ancestors, their descendants and their siblings.
    """
    rules, weight = graph.rules, [1.0] * len(graph.labels)
    for v in reversed(rules.order):
        weight[v] += sum(weight[child] for child in rules.children[v])
    place = {v: i for i, v in enumerate(rules.order)}

    def ranked(labels: Iterable[int]) -> list[int]:
        return sorted(labels, key=lambda v: (0 if marginals is None else -marginals[v], -weight[v], v))

    if focus:
        siblings = {v for label in focus for parent in rules.parents[label] for v in rules.children[parent]}
        wanted = [*_reach(focus, rules.parents), *ranked(_reach(focus, rules.children)), *ranked(siblings)]
    else:
        wanted = ranked(range(len(weight)))
        if marginals is None and most >= 4 and not any(rules.parents[v] for v in wanted[:most]):
            roots = wanted[: most // 4]  # so many roots would leave no room for a single edge
            if below := ranked({child for v in roots for child in rules.children[v]})[: most // 4]:
                wanted = [*roots, *below]
    shown = list(dict.fromkeys(wanted))[:most]
    return sorted(shown, key=place.__getitem__)


def exclusions(graph: HexGraph, shown: Sequence[int]) -> set[frozenset[int]]:
    """The listed pairs among `shown`. For "maximal", those that no pair of shown parents implies."""
    rules, among = graph.rules, set(shown)
    if not graph.is_maximal:
        return {frozenset((v, rival)) for v in shown for rival in rules.rivals[v] if rival in among}
    bit, above = {v: 1 << i for i, v in enumerate(shown)}, [0] * len(graph.labels)
    for v in rules.order:
        above[v] = bit.get(v, 0)
        for parent in rules.parents[v]:
            above[v] |= above[parent]
    together = dict.fromkeys(shown, 0)
    for ancestors in set(above):
        for v in (v for v in shown if bit[v] & ancestors):
            together[v] |= ancestors

    def implied(a: int, b: int) -> bool:
        return any(parent in among and not together[parent] & bit[b] for parent in rules.parents[a])

    pairs = ((a, b) for a, b in combinations(shown, 2) if not together[a] & bit[b])
    return {frozenset((a, b)) for a, b in pairs if not implied(a, b) and not implied(b, a)}


def _reach(start: Sequence[int], neighbours: Sequence[Iterable[int]]) -> list[int]:
    """Breadth first, so the nearest come first."""
    reached, seen = list(start), set(start)
    for v in reached:
        reached += (new := [u for u in neighbours[v] if u not in seen])
        seen.update(new)
    return reached
