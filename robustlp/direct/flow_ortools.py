"""Maximum flow on a chain by OR-Tools, whose capacities are 64-bit integers."""

from fractions import Fraction
from math import lcm

import numpy as np

from robustlp.direct.chain import flow_and_cut
from robustlp.direct.network import Network, Packing
from robustlp.errors import SolverError, TooLarge
from robustlp.model.numbers import Number


def max_flow(network: Network) -> Packing:
    """Floats are scaled to the bottleneck and rounded down. Fractions are scaled to whole numbers."""
    return flow_and_cut(network, _kernel)


def _kernel(network: Network, bound: Number) -> tuple[np.ndarray, np.ndarray]:
    from ortools.graph.python.max_flow import SimpleMaxFlow

    largest = 2**61 // int(network.size.max() ** 2)  # so that no sum of one layer overflows
    if network.exact:
        unit = Fraction(1, lcm(*(capacity.denominator for capacity in network.capacity)))
        if 2 * bound / unit > largest:
            raise TooLarge("These Fractions do not fit OR-Tools' 64-bit integers. The other flows take them.")
    else:
        unit = 2 * bound / largest
    sink, last = network.slots[-1], np.arange(*network.slots[-2:])
    solver = SimpleMaxFlow()
    arcs = solver.add_arcs_with_capacity(
        network.tail, network.head, (network.capacity / unit).astype(np.int64)
    )
    solver.add_arcs_with_capacity(last, np.full(len(last), sink), np.full(len(last), largest))
    if (status := solver.solve(0, sink)) != solver.OPTIMAL:
        raise SolverError(f"OR-Tools found no maximum flow: {status.name}.")
    behind = np.zeros(sink, bool)
    behind[solver.get_source_side_min_cut()] = True
    return solver.flows(arcs).astype(network.capacity.dtype) * unit, behind
