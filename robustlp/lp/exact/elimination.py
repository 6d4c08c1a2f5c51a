"""Sparse Gaussian elimination on ints and flint's rationals."""

from heapq import heapify, heappop, heappush
from typing import Any

from flint import fmpq, fmpq_mat

from robustlp.lp.deadline import Deadline
from robustlp.lp.sparse import Sparse

DENSE_COLUMN = 24  # once every column is this long, flint's dense solver is faster


class Elimination:
    """The LU factors of a largest non-singular part of a matrix, on `rows` and `columns`.

    Rows and columns of one entry go first, since they cause no fill, and then the shortest column.
    """

    def __init__(self, matrix: Sparse, deadline: Deadline) -> None:
        self.shape = matrix.shape
        self.steps: list[tuple[int, int, Any, dict[int, Any], list[tuple[int, Any]]]] = []
        self.core: tuple[list[int], list[int], fmpq_mat] | None = None
        self._eliminate(matrix, deadline)
        self.rows = [step[0] for step in self.steps] + (self.core[0] if self.core else [])
        self.columns = [step[1] for step in self.steps] + (self.core[1] if self.core else [])

    def _eliminate(self, matrix: Sparse, deadline: Deadline) -> None:
        rows: list[dict[int, Any]] = [{} for _ in range(matrix.shape[0])]
        columns: dict[int, set[int]] = {j: set() for j in set(matrix.columns.tolist())}
        for i, j, value in zip(matrix.rows.tolist(), matrix.columns.tolist(), matrix.data, strict=True):
            rows[i][j] = value
            columns[j].add(i)
        single = [i for i, row in enumerate(rows) if len(row) == 1]
        shortest = [(len(column), j) for j, column in columns.items()]
        heapify(shortest)
        may_be_dense = True
        while columns:
            if single:
                i = single.pop()
                if len(rows[i]) != 1:
                    continue
                [j] = rows[i]
            else:
                length, j = heappop(shortest)
                if j not in columns or len(columns[j]) != length:
                    continue
                if not length:
                    del columns[j]
                    continue
                deadline.remaining()
                if may_be_dense and length >= DENSE_COLUMN and 8 * length >= len(columns):
                    may_be_dense = False
                    if self._keep_dense(rows, list(columns)):
                        return
                i = min(columns[j], key=lambda i: len(rows[i]))
            row, rows[i] = rows[i], {}
            pivot = row.pop(j)
            inverse = pivot if pivot == 1 or pivot == -1 else 1 / fmpq(pivot)
            factors = [(other, rows[other].pop(j) * inverse) for other in columns.pop(j) if other != i]
            for other, factor in factors:
                target = rows[other]
                for k, value in row.items():
                    if entry := target.get(k, 0) - factor * value:
                        target[k] = entry
                        columns[k].add(other)
                    else:
                        del target[k]
                        columns[k].remove(other)
                if len(target) == 1:
                    single.append(other)
            for k in row:
                columns[k].remove(i)
                heappush(shortest, (len(columns[k]), k))
            self.steps.append((i, j, inverse, row, factors))

    def _keep_dense(self, rows: list[dict[int, Any]], columns: list[int]) -> bool:
        left = [i for i, row in enumerate(rows) if row]
        dense = fmpq_mat([[rows[i].get(j, 0) for j in columns] for i in left])
        if len(left) == len(columns) == dense.numer_denom()[0].rank():
            self.core = left, columns, dense
        return self.core is not None

    def solve(self, rhs: list[Any]) -> list[Any]:
        """The x on `columns` with `matrix @ x = rhs` on `rows`. It uses up `rhs`."""
        for i, _, _, _, factors in self.steps:
            if value := rhs[i]:
                for other, factor in factors:
                    rhs[other] -= factor * value
        x: list[Any] = [0] * self.shape[1]
        if self.core:
            _solve_dense(self.core[2], rhs, self.core[0], x, self.core[1])
        for i, j, inverse, row, _ in reversed(self.steps):
            value = rhs[i]
            for k, entry in row.items():
                if x[k]:
                    value -= entry * x[k]
            x[j] = value * inverse if value else 0
        return x

    def solve_transposed(self, cost: list[Any]) -> list[Any]:
        """The y on `rows` with `y @ matrix = cost` on `columns`. It uses up `cost`."""
        y: list[Any] = [0] * self.shape[0]
        for i, j, inverse, row, _ in self.steps:
            if cost[j]:
                y[i] = value = cost[j] * inverse
                for k, entry in row.items():
                    cost[k] -= entry * value
        if self.core:
            _solve_dense(self.core[2].transpose(), cost, self.core[1], y, self.core[0])
        for i, _, _, _, factors in reversed(self.steps):
            for other, factor in factors:
                if y[other]:
                    y[i] -= factor * y[other]
        return y


def _solve_dense(
    matrix: fmpq_mat, known: list[Any], at: list[int], unknown: list[Any], to: list[int]
) -> None:
    solution = matrix.solve(fmpq_mat([[known[i]] for i in at]))
    for j, value in zip(to, solution.entries(), strict=True):
        unknown[j] = value
