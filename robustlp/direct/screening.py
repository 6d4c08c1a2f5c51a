"""max p(box) on a large tree, by solving only the places that are tight.

Any part of the tree gives an upper bound Z, with its cover. Each node has a guess at how Z is shared among its
values, and an edge that can carry those shares needs no more thought. One that cannot is hard. A connected
group of hard edges is solved exactly, which may lower Z, and gives its nodes new shares; the edges around it are
then tried again. At the end every edge carries Z, so the flow proves that the cover is optimal.
"""

import time

import numpy as np

from robustlp._jit import jit
from robustlp.direct import passes
from robustlp.direct.interior_point import GAP, cheapest, solve, trim
from robustlp.direct.network import Network, Packing
from robustlp.errors import TimeLimit

sweep = passes.compiled(passes.sweep)

Array = np.ndarray

_ACCEPTED_GAP = 1e-10
_MOST_WORK = (
    2e9  # Σ k³ over the nodes. One group cannot be interrupted, so wider networks go to an LP solver.
)
_WORK_BETWEEN_CHECKS = 200_000  # arcs


def max_packing(network: Network, time_limit: float | None = None) -> Packing | None:
    """In floats. None if flow and cover do not meet, which takes capacities of wildly different sizes."""
    if (network.size.astype(float) ** 3).sum() > _MOST_WORK:
        return None
    tree, capacity = (network.parent, network.size, network.slots, network.arcs), network.capacity
    lightest, start = network.lightest_edge(), time.monotonic()
    bound, cover, flow = lightest.value, lightest.cover.astype(float), np.zeros(len(capacity))
    share, tightness = _guess(*tree, capacity)
    order, hard = np.argsort(tightness[1:]) + 1, np.zeros(len(network), bool)
    children, progress = np.argsort(network.parent, kind="stable"), np.zeros(2, int)
    family = np.searchsorted(network.parent[children], np.arange(len(network) + 1))
    while progress[0] < len(order) and bound > 0:
        if time_limit is not None and time.monotonic() - start > time_limit:
            raise TimeLimit(f"The bound was not found within the time limit of {time_limit:.3g} s.")
        bound = _screen(*tree, capacity, children, family, order, progress, hard, share, flow, cover, bound)
    np.clip(flow, 0, capacity, out=flow)
    total = trim(*tree, flow, np.full(len(share), np.inf))
    least, cost = cheapest(*tree, cover, np.zeros(len(share))), (cover * capacity).sum()
    if not (least >= 1 - GAP and cost - total <= _ACCEPTED_GAP * cost):
        return None
    return Packing(network, cost, cover, flow.copy)


@jit
def _guess(parent: Array, size: Array, slots: Array, arcs: Array, capacity: Array) -> tuple[Array, Array]:
    """Shares in proportion to each slot's lightest row or column; and for each edge, the least that its ends take."""
    share, tightness = np.zeros(slots[-1]), np.zeros(len(parent))
    share[0] = 1
    for i in range(1, len(parent)):
        for z in range(size[parent[i]]):
            row = 0.0
            for u in range(size[i]):
                row += capacity[arcs[i] + z * size[i] + u]
                share[slots[i] + u] += capacity[arcs[i] + z * size[i] + u]
            share[slots[parent[i]] + z] = min(share[slots[parent[i]] + z], row)
    for i in range(len(parent)):
        for slot in range(slots[i], slots[i + 1]):
            tightness[i] += share[slot]
        for slot in range(slots[i], slots[i + 1]):
            share[slot] = share[slot] / tightness[i] if tightness[i] > 0 else 1 / size[i]
    for i in range(len(parent) - 1, 0, -1):
        tightness[i] = min(tightness[i], tightness[parent[i]]) if parent[i] else 1.0
    return share, tightness


@jit
def _screen(
    parent: Array,
    size: Array,
    slots: Array,
    arcs: Array,
    capacity: Array,
    children: Array,
    family: Array,
    order: Array,
    progress: Array,
    hard: Array,
    share: Array,
    flow: Array,
    cover: Array,
    bound: float,
) -> float:
    """Try the edges of `order` from `progress[0]` on, for a while. `progress[1]` counts the edges solved exactly.

    Node `i`'s children are `children[family[i]:family[i + 1]]`. Returns the new bound.
    """
    n, widest, work = len(parent), 1, 0
    for i in range(n):
        widest = max(widest, size[i])
    numbers, marks = np.zeros((3, (widest + 2) ** 2)), np.zeros((6, 4 * widest + 4), np.int64)
    group, local, border = np.zeros(n + 1, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    while progress[0] < len(order) and work < _WORK_BETWEEN_CHECKS and bound > 0:
        seed = border[0] = order[progress[0]]
        progress[0] += 1
        waiting, rounds = 0 if hard[seed] else 1, 0
        while bound > 0:
            failed = False
            for i in border[:waiting]:
                leaf = family[i] == family[i + 1]
                work += arcs[i + 1] - arcs[i]
                if not _carries(
                    parent, size, slots, arcs, capacity, i, leaf, share, bound, flow, numbers, marks
                ):
                    hard[i] = failed = True
            if not failed:
                break
            # A group that keeps growing takes its whole border, and past a budget the whole tree is one group.
            for i in border[: waiting * (rounds > 2)]:
                hard[i] = True
            if progress[1] > 2 * n:
                hard[1:] = True

            top = parent[seed]
            while hard[top]:
                top = parent[top]
            group[1], local[top], count, waiting, head = top, 1, 2, 0, 1
            if top:
                border[0], waiting = top, 1
            while head < count:
                for i in children[family[group[head]] : family[group[head] + 1]]:
                    if hard[i]:
                        group[count], local[i] = i, count
                        count += 1
                        work += 20 * (arcs[i + 1] - arcs[i])
                    else:
                        border[waiting] = i
                        waiting += 1
                head += 1
            progress[1] += count
            rounds += 1
            bound = _solve_group(
                parent, size, slots, arcs, capacity, group[:count], local, share, flow, cover, bound
            )
    return bound


@jit
def _carries(
    parent: Array,
    size: Array,
    slots: Array,
    arcs: Array,
    capacity: Array,
    i: int,
    leaf: bool,
    share: Array,
    bound: float,
    flow: Array,
    numbers: Array,
    marks: Array,
) -> bool:
    """Whether node i's edge has a flow of `bound` with the shares at both ends. A leaf takes any shares."""
    height, width = size[parent[i]], size[i]
    room, moved, excess = numbers[0], numbers[1], numbers[2]
    layer_size, layer_slots, layer_arcs = marks[0, :3], marks[1], marks[2]
    layer_size[0], layer_size[1], layer_size[2] = height, width, 1
    layer_slots[1], layer_slots[2], layer_slots[3] = height, height + width, height + width + 1
    layer_arcs[2] = height * width
    for slot in range(height + width + 1):
        excess[slot], marks[3, slot] = bound * share[slots[parent[i]] + slot] if slot < height else 0, 0
    for arc in range(height * width):
        room[arc], moved[arc] = capacity[arcs[i] + arc], 0
    for u in range(width):
        room[height * width + u], moved[height * width + u] = bound * (1 if leaf else share[slots[i] + u]), 0
    sweep(layer_size, layer_slots, layer_arcs, room, moved, excess, marks[3], marks[4], marks[5])
    for arc in range(height * width):
        flow[arcs[i] + arc] = moved[arc]
    return excess[height + width] >= bound * (1 - 4e-15)


@jit
def _solve_group(
    parent: Array,
    size: Array,
    slots: Array,
    arcs: Array,
    capacity: Array,
    group: Array,
    local: Array,
    share: Array,
    flow: Array,
    cover: Array,
    bound: float,
) -> float:
    """Solve the edges among the nodes `group[1:]` as a network of their own, in units of `bound`."""
    n = len(group)
    own_parent, own_size = np.zeros(n, np.int64), np.zeros(n, np.int64)
    own_slots, own_arcs = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    own_size[0] = own_slots[1] = 1
    for k in range(1, n):
        own_parent[k], own_size[k] = local[parent[group[k]]] if k > 1 else 0, size[group[k]]
        own_slots[k + 1] = own_slots[k] + own_size[k]
        own_arcs[k + 1] = own_arcs[k] + own_size[k] * own_size[own_parent[k]]
    own_capacity = np.zeros(own_arcs[n])
    while True:
        own_capacity[:], unit = 2, bound
        for k in range(2, n):
            for arc in range(own_arcs[k + 1] - own_arcs[k]):
                own_capacity[own_arcs[k] + arc] = min(2.0, capacity[arcs[group[k]] + arc] / unit)
        total, own_flow, mass, cost, own_cover = solve(
            own_parent, own_size, own_slots, own_arcs, own_capacity, 1.0
        )
        if cost < 1 - GAP:
            bound, cover[:] = cost * unit, 0
        for k in range(1, n):
            for u in range(own_size[k] * (total > 0)):
                share[slots[group[k]] + u] = mass[own_slots[k] + u] / total
            for arc in range((own_arcs[k + 1] - own_arcs[k]) * (k > 1)):
                flow[arcs[group[k]] + arc] = own_flow[own_arcs[k] + arc] * unit
                if bound < unit:
                    cover[arcs[group[k]] + arc] = own_cover[own_arcs[k] + arc]
        if not 0 < cost < 0.1 or cost - total <= GAP * cost:
            return bound
