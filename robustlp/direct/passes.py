"""The loops over a network's arcs that small problems run as Python, and large ones through @jit.

They use nothing but indexing and arithmetic, so they take lists of floats or Fractions as well as arrays.
The arguments are those of `Network`. Loading numba costs more than a small problem does.
"""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def compiled(loop: Callable[..., Any]) -> Any:
    from robustlp._jit import jit

    return jit(loop)


def trim(parent: Any, size: Any, slots: Any, arcs: Any, flow: Any, mass: Any) -> Any:
    """Shrink `flow` in place until it is locally consistent, and return its total.

    `mass` has a place for each value of each node. It comes in as the most that may pass there, and leaves as
    what does. Only products and sums occur, so small cells keep all their digits.
    """
    for i in range(len(parent) - 1, 0, -1):
        rows, width, above = size[parent[i]], size[i], slots[parent[i]]
        for u in range(width):
            total = 0
            for arc in range(arcs[i] + u, arcs[i + 1], width):
                total += flow[arc]
            if total > mass[slots[i] + u]:
                share = mass[slots[i] + u] / total
                for arc in range(arcs[i] + u, arcs[i + 1], width):
                    flow[arc] *= share
        for z in range(rows):
            total = 0
            for arc in range(arcs[i] + z * width, arcs[i] + (z + 1) * width):
                total += flow[arc]
            if total < mass[above + z]:
                mass[above + z] = total
    for i in range(1, len(parent)):
        rows, width, above = size[parent[i]], size[i], slots[parent[i]]
        for u in range(width):
            mass[slots[i] + u] *= 0
        for z in range(rows):
            row, total = arcs[i] + z * width, 0
            for u in range(width):
                total += flow[row + u]
            if total > 0:
                share = mass[above + z] / total
                for u in range(width):
                    flow[row + u] *= share
                    mass[slots[i] + u] += flow[row + u]
    return mass[0]


def cheapest(parent: Any, size: Any, slots: Any, arcs: Any, cost: Any, below: Any) -> Any:
    """The least total `cost` of an assignment. `below`, zero at first, gets that of each value's subtree."""
    for i in range(len(parent) - 1, 0, -1):
        width, own = size[i], slots[i]
        for z in range(size[parent[i]]):
            row = arcs[i] + z * width
            least = cost[row] + below[own]
            for u in range(1, width):
                if cost[row + u] + below[own + u] < least:
                    least = cost[row + u] + below[own + u]
            below[slots[parent[i]] + z] += least
    return below[0]


def sweep(
    size: Any, slots: Any, arcs: Any, room: Any, flow: Any, excess: Any, mark: Any, came: Any, queue: Any
) -> None:
    """Push as much as possible through a chain, one layer at a time.

    `room` starts as the capacities, `excess[0]` as the supply, and all else as zeros. What cannot enter the
    next layer looks for a way round, nearest first. If it finds none, all that it reached lies behind a
    minimum cut: `mark` is -1 there, and no later search enters it. So the work is close to linear in the
    length.
    """
    search = 0
    for t in range(1, len(size)):
        # First fill each value only as far as it can go on, which spares most of the searches.
        for careful in (t + 1 < len(size), False):
            for u in range(size[t]):
                to, onward = slots[t] + u, 0
                for w in range(size[t + 1] if careful else 0):
                    onward += room[arcs[t + 1] + u * size[t + 1] + w]
                for z in range(size[t - 1]):
                    at, arc = slots[t - 1] + z, arcs[t] + z * size[t] + u
                    if excess[at] > 0:
                        amount = min(excess[at], min(room[arc], onward) if careful else room[arc])
                        onward -= amount
                        room[arc] -= amount
                        flow[arc] += amount
                        excess[at] -= amount
                        excess[to] += amount
        for origin in range(slots[t - 1], slots[t]):
            while excess[origin] > 0 and mark[origin] >= 0:
                search += 1
                mark[origin], queue[0], queue[1], head, tail, target = search, origin, t - 1, 0, 2, -1
                while head < tail and target < 0:
                    at, layer = queue[head], queue[head + 1]
                    head += 2
                    row = arcs[layer + 1] + (at - slots[layer]) * size[layer + 1]
                    for u in range(size[layer + 1]):
                        to = slots[layer + 1] + u
                        if room[row + u] > 0 and 0 <= mark[to] < search:
                            mark[to], came[2 * to], came[2 * to + 1] = search, at, row + u
                            if layer + 1 == t:
                                target = to
                                break
                            queue[tail], queue[tail + 1] = to, layer + 1
                            tail += 2
                    for z in range(size[layer - 1] if layer and target < 0 else 0):
                        to, arc = slots[layer - 1] + z, arcs[layer] + z * size[layer] + at - slots[layer]
                        if flow[arc] > 0 and 0 <= mark[to] < search:
                            mark[to], came[2 * to], came[2 * to + 1] = search, at, arc
                            queue[tail], queue[tail + 1] = to, layer - 1
                            tail += 2
                if target >= 0:
                    amount, at = excess[origin], target
                    while at != origin:
                        arc = came[2 * at + 1]
                        amount = min(amount, room[arc] if came[2 * at] < at else flow[arc])
                        at = came[2 * at]
                    excess[origin] -= amount
                    excess[target] += amount
                    at = target
                    while at != origin:
                        arc, step = came[2 * at + 1], amount if came[2 * at] < at else -amount
                        room[arc] -= step
                        flow[arc] += step
                        at = came[2 * at]
                else:
                    for position in range(0, tail, 2):
                        mark[queue[position]] = -1
