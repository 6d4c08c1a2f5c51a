"""The interior point's linear algebra: A Θ Aᵀ for a network's constraints A, solved along the tree.

Each node's rows must match those of the sibling before it, or the columns of its parent if it is the first
child. So every arc is in at most three blocks of constraints, and elimination needs no fill beyond them,
however many children a node has.
"""

from typing import NamedTuple

import numpy as np

from robustlp._jit import jit
from robustlp.direct.network import Network
from robustlp.model.ragged import segments, starts

Array = np.ndarray


class Fronts(NamedTuple):
    """The dense matrix in which each node's edge is eliminated, stored from `start[i]`, `width[i]` square.

    It holds the block of the node's first child, then that of its next sibling, then its own; `constraints`
    lists their numbers, front after front. The first two blocks, `eliminated[i]` rows in all, end there. What
    is left is added to the front `target[i]`, from its row `shift[i]`.

    Node i has the arcs `first_arc[i]:first_arc[i + 1]`. Arc a has +1, +1 and −1 in the constraints `rows[a]`,
    which are the rows `places[a]` of its front; where it has none, these are `spare` and −1.
    """

    start: Array
    width: Array
    eliminated: Array
    target: Array
    shift: Array
    constraints: Array
    first_arc: Array
    rows: Array
    places: Array
    spare: int


def fronts(network: Network, live: Array) -> Fronts:
    """For the arcs `live`. The first node's arcs bring the total, and have no block of their own."""
    n, parent, height = len(network), network.parent, network.height
    by_parent = parent.argsort(kind="stable")[1:]
    follows = np.append(False, np.diff(parent[by_parent]) == 0)
    child, sibling, target = np.zeros((3, n), int)
    child[parent[by_parent[~follows]]] = by_parent[~follows]
    sibling[by_parent[:-1][follows[1:]]] = by_parent[follows]
    child[0] = 0
    target[child], target[sibling[sibling > 0]] = np.arange(n), sibling.nonzero()[0]
    target[0] = 0
    owners = np.column_stack([child, sibling, np.arange(n) * (np.arange(n) > 1)])
    block, lengths = starts(height * (np.arange(n) > 1)), height[owners]
    offsets, width = lengths.cumsum(axis=1) - lengths, lengths.sum(axis=1)
    shift = np.where(sibling[target] == np.arange(n), offsets[target, 1], 0)
    first_arc = live.searchsorted(network.arcs)
    first_row = np.where(owners > 0, block[owners], -1)
    rows, places = _entries(network.size, network.arcs, live, first_arc, first_row, offsets, block[-1])
    index = segments(block[owners].ravel(), lengths.ravel())
    return Fronts(
        starts(width**2),
        width,
        offsets[:, 2].copy(),
        target,
        shift,
        index,
        first_arc,
        rows,
        places,
        block[-1],
    )


@jit
def _entries(
    size: Array, arcs: Array, live: Array, first_arc: Array, first_row: Array, offsets: Array, count: int
) -> tuple[Array, Array]:
    rows, places = np.empty((len(live), 3), np.uint32), np.empty((len(live), 3), np.int32)
    for i in range(1, len(size)):
        for a in range(first_arc[i], first_arc[i + 1]):
            z, u = divmod(live[a] - arcs[i], size[i])
            for j in range(3):
                value, present = z if j else u, first_row[i, j] >= 0
                rows[a, j] = first_row[i, j] + value if present else count
                places[a, j] = offsets[i, j] + value if present else -1
    return rows, places


@jit
def factorise(fronts: Fronts, theta: Array, factor: Array) -> None:
    """LDLᵀ in the upper triangle of each front. A pivot becomes its reciprocal, or 0 if it is noise."""
    start, width, eliminated, target, shift, index, first_arc, rows, places, count = fronts
    diagonal, end = np.zeros(count + 1), len(index)
    for cell in range(len(factor)):
        factor[cell] = 0
    for i in range(len(width) - 1, 0, -1):
        at, stride, done = start[i], width[i], eliminated[i]
        for a in range(first_arc[i], first_arc[i + 1]):
            for j in range(3):
                if places[a, j] >= 0:
                    diagonal[rows[a, j]] += theta[a]
                    for k in range(j + 1):
                        if places[a, k] >= 0:
                            cell = at + places[a, k] * stride + places[a, j]
                            factor[cell] += -theta[a] if j == 2 and k < 2 else theta[a]
        end -= stride
        for j in range(done):
            row = at + j * stride
            inverse = 1 / factor[row + j] if factor[row + j] > 1e-15 * diagonal[index[end + j]] else 0.0
            factor[row + j] = inverse
            for k in range(j + 1, stride):
                ratio, other = factor[row + k] * inverse, at + k * stride
                for column in range(k, stride):  # unsigned indices spare the test for negative ones
                    factor[np.uint64(other + column)] -= ratio * factor[np.uint64(row + column)]
        for j in range(stride - done):
            there = start[target[i]] + (shift[i] + j) * width[target[i]] + shift[i]
            for k in range(j, stride - done):
                factor[there + k] += factor[at + (done + j) * stride + done + k]


@jit
def substitute(fronts: Fronts, factor: Array, vector: Array) -> None:
    """Solve the factorised system in place: up the tree, and then down."""
    start, width, eliminated, index = fronts.start, fronts.width, fronts.eliminated, fronts.constraints
    end = len(index)
    for i in range(len(width) - 1, 0, -1):
        end -= width[i]
        for j in range(eliminated[i]):
            row = start[i] + j * width[i]
            scaled = vector[index[end + j]] * factor[row + j]
            for k in range(j + 1, width[i]):
                vector[index[end + k]] -= scaled * factor[row + k]
    for i in range(1, len(width)):
        for j in range(eliminated[i] - 1, -1, -1):
            row, rest = start[i] + j * width[i], vector[index[end + j]]
            for k in range(j + 1, width[i]):
                rest -= factor[row + k] * vector[index[end + k]]
            vector[index[end + j]] = rest * factor[row + j]
        end += width[i]
    vector[fronts.spare] = 0
