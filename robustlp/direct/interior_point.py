"""A network's packing problem by a primal-dual interior-point method, at O(n k³) a step.

Each node's rows must match those of the sibling before it, or the columns of its parent if it is the first
child. So every arc is in at most three blocks of constraints, and the normal equations factorise along the tree
with no fill beyond them, however many children a node has. The steps are Mehrotra's predictor and corrector.
"""

import numpy as np

from robustlp._jit import jit
from robustlp.direct import passes

trim, cheapest = passes.compiled(passes.trim), passes.compiled(passes.cheapest)

Array = np.ndarray

GAP = 2e-12  # relative: where the iterations stop
_STEPS = 80
_GRID = 720  # a cover at a vertex is nearly always made of multiples of 1 / _GRID


@jit
def solve(
    parent: Array, size: Array, slots: Array, arcs: Array, capacity: Array, enough: float
) -> tuple[float, Array, Array, float, Array]:
    """(total, flow, mass on each slot, cost, cover), with total ≤ optimum ≤ cost whatever the rounding.

    The source has one child, the optimum is at most 1, and a capacity of 2 is no limit. It stops early at a
    total of `enough`.
    """
    n, count = len(parent), len(capacity)
    total, best_flow, best_mass = 0.0, np.zeros(count), np.zeros(slots[n])
    best_cover, trial, mass = np.zeros(count), np.zeros(count), np.zeros(slots[n])
    cost = _price(parent, size, slots, arcs, capacity, best_cover, mass)
    if cost == 0:
        return total, best_flow, best_mass, cost, best_cover

    live, rows, places, first_arc, block, front, width, eliminated, target, index = _structure(
        parent, size, arcs, capacity
    )
    m, spare = len(live), block[n]  # the row `spare` stands for "no constraint"
    x, s, z, w, theta = np.zeros(m), np.zeros(m), np.zeros(m), np.zeros(m), np.zeros(m)
    dx, dz, dw, push, gain = np.zeros(m), np.zeros(m), np.zeros(m), np.zeros(m), np.zeros(m)
    y, dy, diagonal, factor = (
        np.zeros(spare + 1),
        np.zeros(spare + 1),
        np.zeros(spare + 1),
        np.zeros(front[n]),
    )
    for i in range(1, n):
        edge = 0.0
        for a in range(first_arc[i], first_arc[i + 1]):
            edge += capacity[live[a]]
        for a in range(first_arc[i], first_arc[i + 1]):
            x[a] = capacity[live[a]] * min(0.5, 0.6 / edge)
            s[a] = capacity[live[a]] - x[a]
            z[a], w[a], gain[a] = 1 / (m * x[a]), 1 / (m * s[a]), i == 1

    for step in range(_STEPS):
        gap, value = 0.0, 0.0
        for a in range(m):
            gap += x[a] * z[a] + s[a] * w[a]
            value += x[a] * gain[a]
        if not gap < np.inf:
            break
        if (value > enough and step > 1) or gap < 1e-9 * value or step == _STEPS - 1:
            trial[:], mass[:] = 0, np.inf
            for a in range(m):
                trial[live[a]] = min(x[a], capacity[live[a]])
            reached = trim(parent, size, slots, arcs, trial, mass)
            if reached > total:
                total, best_flow, best_mass = reached, trial.copy(), mass.copy()
            if total >= enough:
                break
        if gap < 1e-7 * value or step == _STEPS - 1:
            for rounded in range(2):
                trial[:] = 0
                for a in range(m):
                    if capacity[live[a]] < 2:
                        trial[live[a]] = np.rint(w[a] * _GRID) if rounded else w[a]
                priced = _price(parent, size, slots, arcs, capacity, trial, mass)
                if priced < cost * (1 + GAP if rounded else 1 - GAP):
                    cost, best_cover = priced, trial.copy()
            if cost - total <= GAP * cost or gap < 1e-16 * value:
                break

        diagonal[:], factor[:] = 0, 0
        for i in range(1, n):
            at, stride = front[i], width[i]
            for a in range(first_arc[i], first_arc[i + 1]):
                weight = theta[a] = x[a] * s[a] / (z[a] * s[a] + w[a] * x[a])
                for j in range(3):
                    if places[a, j] >= 0:
                        diagonal[rows[a, j]] += weight
                        for k in range(j + 1):
                            if places[a, k] >= 0:
                                sign = -1.0 if j == 2 and k < 2 else 1.0
                                factor[at + places[a, k] * stride + places[a, j]] += sign * weight
        _factorise(factor, front, width, eliminated, target, index, diagonal)

        dx[:], dz[:], dw[:] = 0, 0, 0
        centre = primal = dual = 0.0
        for _ in range(2):
            dy[:] = 0
            for a in range(m):
                below, beside, own = rows[a, 0], rows[a, 1], rows[a, 2]
                dz[a], dw[a] = (centre - dx[a] * dz[a]) / x[a], (centre + dx[a] * dw[a]) / s[a]
                push[a] = gain[a] - y[below] - y[beside] + y[own] + dz[a] - dw[a]
                moved = theta[a] * push[a] + x[a]
                dy[below] += moved
                dy[beside] += moved
                dy[own] -= moved
            _substitute(factor, front, width, eliminated, index, dy)
            dy[spare] = 0
            primal = dual = 1e-300  # the reciprocals of the longest steps
            for a in range(m):
                dx[a] = theta[a] * (push[a] - dy[rows[a, 0]] - dy[rows[a, 1]] + dy[rows[a, 2]])
                shrink, grow = -dx[a] / x[a], dx[a] / s[a]
                dz[a] += z[a] * (shrink - 1)
                dw[a] += w[a] * (grow - 1)
                primal, dual = max(primal, shrink, grow), max(dual, -dz[a] / z[a], -dw[a] / w[a])
            primal, dual = min(1.0, 0.995 / primal), min(1.0, 0.995 / dual)
            predicted = 0.0
            for a in range(m):
                predicted += (x[a] + primal * dx[a]) * (z[a] + dual * dz[a])
                predicted += (s[a] - primal * dx[a]) * (w[a] + dual * dw[a])
            centre = (predicted / gap) ** 2 * predicted / (2 * m)
        for a in range(m):
            x[a] += primal * dx[a]
            s[a] -= primal * dx[a]
            z[a] += dual * dz[a]
            w[a] += dual * dw[a]
        for row in range(spare):
            y[row] += dual * dy[row]
    return total, best_flow, best_mass, cost, best_cover


@jit
def _price(
    parent: Array, size: Array, slots: Array, arcs: Array, capacity: Array, weights: Array, scratch: Array
) -> float:
    """Make `weights` a cover, by scaling them and by taking the empty arcs, which are free. Returns its cost."""
    for arc in range(len(weights)):
        if capacity[arc] == 0:
            weights[arc] = np.inf
    scratch[:] = 0
    least, cost = cheapest(parent, size, slots, arcs, weights, scratch), 0.0
    if not least > 0:
        return np.inf
    for arc in range(len(weights)):
        weights[arc] = 1.0 if weights[arc] >= least else weights[arc] / least
        cost += weights[arc] * capacity[arc]
    return cost


@jit
def _structure(parent: Array, size: Array, arcs: Array, capacity: Array) -> tuple[Array, ...]:
    """The constraint matrix, and the dense front in which each node's edge is eliminated.

    A front is the block of the node's first child, then that of its next sibling, then its own. The first two
    are eliminated there. What is left goes into the front `target[i, 0]`, from its place `target[i, 1]`.
    """
    n = len(parent)
    child, sibling = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for i in range(n - 1, 1, -1):
        sibling[i], child[parent[i]] = child[parent[i]], i
    block, front, first_arc = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    width, eliminated, target = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros((n, 2), np.int64)
    for i in range(2, n):
        block[i + 1] = block[i] + size[parent[i]]
    live = np.zeros(len(capacity), np.int64)
    rows, places = np.zeros((len(live), 3), np.int64), np.zeros((len(live), 3), np.int64)
    m = 0
    for i in range(1, n):
        height, beside = size[parent[i]], size[i] * (child[i] > 0)
        eliminated[i] = beside + height * (sibling[i] > 0)
        width[i] = eliminated[i] + height * (i > 1)
        front[i + 1] = front[i] + width[i] ** 2
        target[child[i], 0], target[sibling[i], 0], target[sibling[i], 1] = i, i, beside
        for z in range(height):
            for u in range(size[i]):
                live[m] = arcs[i] + z * size[i] + u
                if capacity[live[m]] > 0:
                    rows[m, 0], places[m, 0] = (block[child[i]] + u, u) if child[i] else (block[n], -1)
                    rows[m, 1], places[m, 1] = (
                        (block[sibling[i]] + z, beside + z) if sibling[i] else (block[n], -1)
                    )
                    rows[m, 2], places[m, 2] = (block[i] + z, eliminated[i] + z) if i > 1 else (block[n], -1)
                    m += 1
        first_arc[i + 1] = m
    index, at = np.zeros(3 * block[n], np.int64), 0  # the rows of each front, end to end
    for i in range(1, n):
        for owner in (child[i], sibling[i], i):
            for row in range(block[owner], block[owner + 1]):
                index[at] = row
                at += 1
    return live[:m], rows, places, first_arc, block, front, width, eliminated, target, index[:at]


@jit
def _factorise(
    factor: Array, front: Array, width: Array, eliminated: Array, target: Array, index: Array, diagonal: Array
) -> None:
    """LDLᵀ in the upper triangle of each front. A pivot becomes its reciprocal, or 0 if it is only rounding."""
    end = len(index)
    for i in range(len(width) - 1, 0, -1):
        at, stride, done = front[i], width[i], eliminated[i]
        end -= stride
        for j in range(done):
            row = at + j * stride
            inverse = 1 / factor[row + j] if factor[row + j] > 1e-15 * diagonal[index[end + j]] else 0.0
            factor[row + j] = inverse
            for k in range(j + 1, stride):
                ratio, other = factor[row + k] * inverse, at + k * stride
                for column in range(k, stride):
                    factor[other + column] -= ratio * factor[row + column]
        there, shift = target[i, 0], target[i, 1]
        for j in range(stride - done):
            for k in range(j, stride - done):
                update = factor[at + (done + j) * stride + done + k]
                factor[front[there] + (shift + j) * width[there] + shift + k] += update


@jit
def _substitute(
    factor: Array, front: Array, width: Array, eliminated: Array, index: Array, vector: Array
) -> None:
    """Solve the factorised system in place: up the tree, and then down."""
    end = len(index)
    for i in range(len(width) - 1, 0, -1):
        end -= width[i]
        for j in range(eliminated[i]):
            row = front[i] + j * width[i]
            scaled = vector[index[end + j]] * factor[row + j]
            for k in range(j + 1, width[i]):
                vector[index[end + k]] -= scaled * factor[row + k]
    for i in range(1, len(width)):
        for j in range(eliminated[i] - 1, -1, -1):
            row, rest = front[i] + j * width[i], vector[index[end + j]]
            for k in range(j + 1, width[i]):
                rest -= factor[row + k] * vector[index[end + k]]
            vector[index[end + j]] = rest * factor[row + j]
        end += width[i]
