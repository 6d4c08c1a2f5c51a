"""Maximum flow on a chain by networkx, in exact arithmetic: with floats, its minimum cut can be wrong."""

from fractions import Fraction

import numpy as np

from robustlp.direct.chain import flow_and_cut
from robustlp.direct.network import Network, Packing
from robustlp.model.numbers import Number


def max_flow(network: Network) -> Packing:
    return flow_and_cut(network, _kernel)


def _kernel(network: Network, bound: Number) -> tuple[np.ndarray, np.ndarray]:
    import networkx as nx

    arcs, sink = list(zip(network.tail.tolist(), network.head.tolist(), strict=True)), network.slots[-1]
    graph = nx.DiGraph()
    for arc, capacity in zip(arcs, network.capacity.tolist(), strict=True):
        graph.add_edge(*arc, capacity=Fraction(capacity))
    graph.add_edges_from(((slot, sink) for slot in range(*network.slots[-2:])), capacity=2 * Fraction(bound))
    residual = nx.flow.edmonds_karp(graph, 0, sink)
    with_room = nx.subgraph_view(residual, filter_edge=lambda *arc: _room(residual.edges[arc]) > 0)
    behind = np.zeros(sink, bool)
    behind[[0, *nx.descendants(with_room, 0)]] = True
    flows = [residual.edges[arc]["flow"] if residual.has_edge(*arc) else 0 for arc in arcs]
    return np.array(flows, network.capacity.dtype), behind


def _room(arc: dict[str, Fraction]) -> Fraction:
    return arc["capacity"] - arc["flow"]
