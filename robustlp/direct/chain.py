"""What the maximum flows on a chain have in common: the cut, and accuracy relative to the bottleneck."""

from collections.abc import Callable

import numpy as np

from robustlp.direct.network import Network, Packing
from robustlp.errors import NotApplicable
from robustlp.model.numbers import Number

# From a chain and a bound on its flow, to the flow on each arc and the slots on the source's side of a
# minimum cut. No capacity exceeds twice the bound.
Kernel = Callable[[Network, Number], tuple[np.ndarray, np.ndarray]]


def flow_and_cut(network: Network, kernel: Kernel) -> Packing:
    """Rounding errors are relative to the bound, so in floats a much smaller cut becomes the next bound."""
    if not network.is_chain:
        raise NotApplicable("A maximum flow needs a network that is a chain.")
    best = network.lightest_edge()
    while bound := best.value:
        clipped = Network(network.parent, network.size, np.minimum(network.capacity, 2 * bound))
        flow, behind = kernel(clipped, bound)
        cut = np.repeat(behind[network.rows[1]], network.size[network.rows[0]]) > behind[network.head]
        value = network.capacity[cut].sum()
        cover = cut.astype(int) if value < bound else best.cover
        best = Packing(network, min(value, bound), cover, flow.copy)
        if network.exact or value > bound / 1000:
            break
    return best
