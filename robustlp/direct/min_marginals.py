"""Eq. (0.1), and the construction of a set cover δ from a dual solution λ that rests on it (Section 3.1)."""

from robustlp.direct.field import Field


def min_marginals(field: Field) -> Field:
    """λ̄: the least λ(z) with one variable fixed, or with one edge's pair fixed. One pass up and one down."""
    below = [table.copy() for table in field.nodes]
    message = {}
    for (i, j), table in reversed(list(field.edges.items())):
        message[i] = (table + below[i][:, None]).min(axis=0)
        below[j] = below[j] + message[i]
    least = {root: below[root].min() for root in field.roots}
    total = sum(least.values())
    nodes, edges = list(below), {}
    for root in least:
        nodes[root] = below[root] - least[root] + total
    for (i, j), table in field.edges.items():
        edges[i, j] = table + below[i][:, None] - message[i] + nodes[j]
        nodes[i] = edges[i, j].min(axis=1)
    return Field(nodes, edges)


def reparameterise(field: Field) -> Field:
    """The same function, as Eq. (0.1) writes it: λ̄_r at the root, and λ̄_ij − λ̄_j on each edge.

    Every term but the first root's is 0 or more, and that one is too if λ is. So for a λ that is feasible in
    Eq. (3.1), this is the δ of Eq. (3.2). On a forest, each further root gives up the overall minimum.
    """
    bar, roots = min_marginals(field), field.roots
    nodes = [0 * table for table in bar.nodes]
    for root in roots:
        nodes[root] = bar.nodes[root] - (0 if root == roots[0] else bar.nodes[root].min())
    return Field(nodes, {(i, j): table - bar.nodes[j] for (i, j), table in bar.edges.items()})
