"""Orders in which to branch on labels. The order decides a circuit's size, and no single one suits all graphs."""

import heapq
from typing import NamedTuple

from hexgraph.inference.compiler.budget import Budget
from robustlp.junction.rules import Rules

# A label with more neighbours than this is not worth eliminating.
_CROWDED = 48
# A new edge between labels that already constrain each other adds few states, so it counts for less.
_RELATED_FILL = 0.04


class Order(NamedTuple):
    """Labels in post-order of a tree, to be branched on from the last.

    The subtree of `labels[i]` is `labels[starts[i] : i + 1]`, and no edge joins two disjoint subtrees.
    """

    labels: list[int]
    starts: list[int]


def members(mask: int) -> list[int]:
    """The labels in a bitmask, highest first."""
    labels = []
    while mask:
        labels.append(mask.bit_length() - 1)
        mask ^= 1 << labels[-1]
    return labels


def candidate_orders(rules: Rules, budget: Budget) -> list[Order]:
    """Distinct orders, the most promising first."""
    _, descendants, excluded = rules.dense
    # The paper's graphs want general labels first, and graphs of attributes want the exclusive classes first.
    sequences = [sorted(range(rules.count), key=lambda v: descendants[v].bit_count())]
    if any(excluded):
        sequences.append(sorted(sequences[0], key=lambda v: excluded[v].bit_count()))
    if rules.maximal:
        orders = [Order(sequence, [0] * rules.count) for sequence in sequences]
    else:
        around = [{*rules.parents[v], *rules.children[v], *rules.rivals[v]} - {v} for v in range(rules.count)]
        easy = _eliminate(rules, around, budget)
        hard = set(range(rules.count)).difference(easy)
        sequences = [easy + [v for v in sequence if v in hard] for sequence in sequences] + sequences
        orders = [_tree(sequence, around) for sequence in sequences]
    return [order for k, order in enumerate(orders) if order not in orders[:k]]


def _eliminate(rules: Rules, around: list[set[int]], budget: Budget) -> list[int]:
    """Repeatedly remove the label whose neighbours need the fewest new edges each, while any is not crowded."""
    near = [sum(1 << u for u in labels) for labels in around]
    related = [above | below | apart for above, below, apart in zip(*rules.dense, strict=True)]

    def fill(v: int) -> float:
        if near[v].bit_count() > _CROWDED:
            return float("inf")
        missing = [(near[v] ^ (near[v] & near[u]), related[u]) for u in members(near[v])]
        weights = (
            new.bit_count() - 1 - (1 - _RELATED_FILL) * ((new & old).bit_count() - 1) for new, old in missing
        )
        return sum(weights) / (1 + len(missing))

    current = [fill(v) for v in range(rules.count)]
    queue = sorted((cost, v) for v, cost in enumerate(current))
    eliminated = []
    while queue and queue[0][0] < float("inf"):
        cost, v = heapq.heappop(queue)
        if cost != current[v]:
            continue
        budget.check(0)
        current[v] = -1
        eliminated.append(v)
        once = twice = 0
        for u in members(near[v]):
            joined = (near[u] | near[v]) ^ (1 << u | 1 << v)
            if joined != near[u] ^ 1 << v:
                twice |= once & joined
                once |= joined
            near[u] = joined
        for u in members(twice | near[v]):
            current[u] = fill(u)
            heapq.heappush(queue, (current[u], u))
    return eliminated


def _tree(sequence: list[int], around: list[set[int]]) -> Order:
    """The elimination tree: each label goes above the subtrees that hold its earlier neighbours."""
    top: dict[int, int] = {}
    children: dict[int, list[int]] = {}
    size: dict[int, int] = {}
    for v in sequence:
        top[v], children[v] = v, []
        for u in around[v]:
            while u in top and top[u] != v:
                if top[u] == u:
                    children[v].append(u)
                top[u], u = v, top[u]
        size[v] = 1 + sum(size[child] for child in children[v])
    labels, pending = [], [v for v in sequence if top[v] == v]
    while pending:
        labels.append(pending.pop())
        pending += sorted(children[labels[-1]], key=lambda child: -size[child])
    labels.reverse()
    return Order(labels, [i + 1 - size[v] for i, v in enumerate(labels)])
