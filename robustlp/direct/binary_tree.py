"""max p(box) in linear time, on any tree whose nodes have at most two values.

The masses (a₀, a₁) that a subtree accepts on its top node's values are those within three caps: on a₀, on a₁
and on their sum. A minimum cut carries the caps through an edge, and a node keeps the least of its
children's.
"""

from math import inf

import numpy as np

from robustlp.direct.network import Network, Packing
from robustlp.errors import NotApplicable
from robustlp.model.numbers import Number

_SEPARATELY = -1  # the cap on both values is the sum of their own
# _CUTS[S][T] holds the arcs of a 2 × 2 matrix from the parent's values S to the child's values outside T.
_CUTS = [
    [[a for a in range(4) if s >> (a // 2) & 1 and not t >> (a % 2) & 1] for t in range(4)] for s in range(4)
]


def max_packing(network: Network) -> Packing:
    if network.size.max() > 2:
        raise NotApplicable(
            "The solver for binary trees needs a box that allows at most two values of each variable."
        )
    parent, nodes = network.parent.tolist(), range(1, len(network))
    owner, row_slot = network.rows
    row_place = 4 * owner + 2 * (row_slot - network.slots[network.parent[owner]])
    place = (row_place - network.slots[owner])[network.row] + network.head
    padded = np.zeros(4 * len(network), network.capacity.dtype)
    padded[place] = network.capacity
    matrices = padded.reshape(-1, 4).tolist()

    # A set of values is a bit mask. caps[i][S] limits the mass on S, and the child limit[i][S] sets it.
    caps: list[list[Number]] = [[0, inf, inf, inf] for _ in parent]
    limit = [[0, 0, 0, 0] for _ in parent]
    for i in reversed(nodes):
        (a, b, c, d), (_, first, second, both), above = matrices[i], caps[i], caps[parent[i]]
        if first + second < both:
            caps[i][3], limit[i][3], both = first + second, _SEPARATELY, first + second
        for values, left, right in ((1, a, b), (2, c, d), (3, a + c, b + d)):
            cap = min(left + right, first + right, left + second, both)
            if cap <= above[values]:
                above[values], limit[parent[i]][values] = cap, i

    cover, pending, seen = [0] * len(padded), [(0, 1)], set()
    while pending:
        node, values = top = pending.pop()
        if not values or top in seen:
            continue
        seen.add(top)
        if (i := limit[node][values]) == _SEPARATELY:
            pending += (node, 1), (node, 2)
            continue
        cuts = _CUTS[values]
        costs = [cap + sum([matrices[i][arc] for arc in cut]) for cap, cut in zip(caps[i], cuts, strict=True)]
        pending.append((i, kept := costs.index(min(costs))))
        for arc in cuts[kept]:
            cover[4 * i + arc] = 1

    def draft() -> np.ndarray:
        mass, flows = [(caps[0][1], 0)], [0, 0, 0, 0]
        for i in nodes:
            (a, b, c, d), (top, bottom) = matrices[i], mass[parent[i]]
            # Send to the first value all that it takes, starting with what the second cannot.
            least_top, least_bottom = max(top - b, 0), max(bottom - d, 0)
            first = min(min(top, a) + min(bottom, c), caps[i][1])
            from_top = max(least_top, min(top, a, first - least_bottom))
            from_bottom = min(bottom, max(first - from_top, 0))
            flows += [from_top, top - from_top, from_bottom, bottom - from_bottom]
            mass.append((from_top + from_bottom, flows[-3] + flows[-1]))
        return np.array(flows, padded.dtype)[place]

    return Packing(network, caps[0][1], np.array(cover)[place], draft)
