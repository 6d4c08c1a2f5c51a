"""Maximum flow on a chain by one sweep along it, in floats or Fractions. The queries use this one."""

import numpy as np

from robustlp.direct import passes
from robustlp.direct.chain import flow_and_cut
from robustlp.direct.network import Network, Packing
from robustlp.model.numbers import Number


def max_flow(network: Network) -> Packing:
    return flow_and_cut(network, _kernel)


def _kernel(network: Network, bound: Number) -> tuple[np.ndarray, np.ndarray]:
    slots, supply = network.slots[-1], 2 * bound
    if network.large:
        flow, excess = np.zeros(len(network.capacity)), np.zeros(slots)
        mark, came, queue = np.zeros(slots, int), np.zeros(2 * slots, int), np.zeros(2 * slots, int)
        excess[0] = supply
        layers = network.size, network.slots, network.arcs
        passes.compiled(passes.sweep)(*layers, network.capacity, flow, excess, mark, came, queue)
        return flow, mark < 0
    flows, marks, excesses = [0] * len(network.capacity), [0] * slots, [supply] + [0] * (slots - 1)
    scratch = [0] * (2 * slots), [0] * (2 * slots)
    passes.sweep(*network.lists[1:], network.capacity.tolist(), flows, excesses, marks, *scratch)
    return np.array(flows, network.capacity.dtype), np.array(marks) < 0
