"""Theorem 4.2's LP on a network, for trees that no direct solver takes, or a solver that the user names.

It has no variables for single nodes, and is scaled to its bottleneck.
"""

import numpy as np

from robustlp.direct.network import Network, Packing
from robustlp.model.ragged import segments
from robustlp.query.answer import Options


def solve_packing(network: Network, options: Options, deviates: np.ndarray | None = None) -> Packing:
    """With `deviates`, the flow on those arcs is at least the total: the side constraint for U∖x."""
    from robustlp.lp import Program, Variable
    from robustlp.lp.sparse import Sparse

    arcs, (row_node, row_slot) = len(network.capacity), network.rows
    scale = network.lightest_edge().value or 1
    out_of = Sparse(network.row, np.arange(arcs), np.ones(arcs), (len(row_node), arcs))
    # Node 1's arcs bring the total, which the other arcs out of the source must match.
    first, last = np.zeros((2, network.slots[-1]), int)
    first[1:] = (network.arcs[network.node] + np.arange(len(first)) - network.slots[network.node])[1:]
    last[...] = network.height[network.node]
    last[0] = network.size[1]
    step = np.append(1, network.size[network.node[1:]])
    rows = np.arange(len(row_node)).repeat(last[row_slot])
    columns = first[row_slot][rows] + step[row_slot][rows] * segments(0 * row_slot, last[row_slot])
    into = Sparse(rows, columns, np.ones(len(rows)), out_of.shape)

    flow = Variable("flow", arcs, nonneg=True)
    total = (np.arange(arcs) < network.size[1]).astype(int)
    constraints = {
        "capacity": flow <= np.minimum(network.capacity / scale, 2),
        "consistency": into @ flow == out_of @ flow,
    }
    if deviates is not None:
        constraints["not x"] = (deviates - total) @ flow >= 0
    solution = options.solve(Program.maximize(total @ flow, constraints), network.exact)
    cover = np.maximum(solution.dual["capacity"], 0) * (network.capacity < 2 * scale)
    return Packing(network, (cover * network.capacity).sum(), cover, lambda: solution.primal["flow"] * scale)
