"""A leaf only caps its neighbour's values, so a solver need not tell the leaf's own values apart."""

from collections.abc import Callable

import numpy as np

from robustlp.direct.network import Network, Packing
from robustlp.model.ragged import shares, sums


def with_leaves_merged(network: Network, solve: Callable[[Network], Packing]) -> Packing:
    """`solve` gets a network in which each leaf has one value, and each row of its arcs is one arc."""
    leaf = np.ones(len(network), bool)
    leaf[network.parent[1:]] = False
    first_of_row = np.diff(network.row, prepend=-1) > 0
    arc = (first_of_row | ~leaf[network.node[network.head]]).cumsum() - 1
    capacity = sums(arc, network.capacity, arc[-1] + 1)
    merged = solve(Network(network.parent, np.where(leaf, 1, network.size), capacity))
    return Packing(
        network,
        merged.value,
        merged.cover[arc],
        lambda: network.capacity * shares(merged.flow, capacity)[arc],
    )
