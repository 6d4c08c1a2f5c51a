"""Random programs, and judges of their answers that share no code with the solvers."""

from fractions import Fraction
from itertools import product

import numpy as np

from robustlp.lp import Program, Variable

SOLVERS = ["highs", "glop", "cvxpy"]


class Dense:
    """A small random program with every kind of row and column. About half have an optimum."""

    def __init__(self, seed, rows=6, columns=6):
        rng = np.random.default_rng(seed)
        self.a = rng.integers(-3, 4, (rows, columns)) * (rng.random((rows, columns)) < 0.7)
        self.senses, self.signs = np.sort(rng.integers(-1, 2, rows)), np.sort(rng.integers(-1, 2, columns))
        self.direction = int(rng.choice([1, -1]))
        x, y = (np.where(s, s, -1) * rng.integers(0, 3, len(s)) for s in (self.signs, self.senses))
        self.b = (
            self.a @ x - self.senses * rng.integers(0, 2, rows) + (seed % 4 == 1) * rng.integers(-9, 9, rows)
        )
        cost = (
            y @ self.a
            + self.signs * rng.integers(0, 2, columns)
            + (seed % 4 == 2) * rng.integers(-9, 9, columns)
        )
        self.c = self.direction * cost
        blocks = {
            s: Variable(f"x{s + 1}", int((self.signs == s).sum()), nonneg=s > 0, nonpos=s < 0)
            for s in (-1, 0, 1)
        }

        def times(matrix):
            return sum(matrix[..., self.signs == s] @ block for s, block in blocks.items())

        at_most, equal, at_least = (self.senses == s for s in (-1, 0, 1))
        constraints = {
            "at most": times(self.a[at_most]) <= self.b[at_most],
            "equal": times(self.a[equal]) == self.b[equal],
            "at least": times(self.a[at_least]) >= self.b[at_least],
        }
        self.program = Program("min" if self.direction > 0 else "max", times(self.c) + 7, constraints)

    def feasible(self, x, b, tolerance):
        excess = self.a @ x - b
        rows = np.where(self.senses, -self.senses * excess, abs(excess))
        return (rows <= tolerance).all() and (self.signs * x >= 0).all()

    def dual_feasible(self, y, c, tolerance):
        reduced = c - y @ self.a
        columns = np.where(self.signs, -self.signs * reduced, abs(reduced))
        return (columns <= tolerance).all() and (self.senses * y >= 0).all()


def flat(blocks):
    return np.concatenate(list(blocks.values()))


def cycle(seed, size=4, values=2, skew=15):
    """Counts from 1 to 10^skew on a cycle: the cells' matrix and shares, and a rare event and condition."""
    rng = np.random.default_rng(seed)
    states = np.array(list(product(range(values), repeat=size)))
    rare = states[:, 0] == 0
    counts = rng.integers(0, 9, len(states)).astype(object)
    counts[~rare] *= 10**skew // 7
    counts[0] += 3
    matrix = np.array(
        [
            (states[:, i] == u) & (states[:, (i + 1) % size] == v)
            for i in range(size)
            for u, v in product(range(values), repeat=2)
        ]
    ).astype(int)
    mu = (matrix @ counts) * Fraction(1, int(counts.sum()))
    return (
        matrix,
        mu,
        rare & (states[:, 1] == states[:, -1]),
        rare & (states[:, 1] == 0) | (rare & (states[:, 2] == 0)),
    )


def joint_program(matrix, mu, event, sense):
    p = Variable("p", matrix.shape[1], nonneg=True)
    return Program(sense, event @ p, {"marginals": matrix @ p == mu})


def ratio_program(matrix, mu, event, given, sense):
    q, tau = Variable("q", matrix.shape[1], nonneg=True), Variable("tau", nonneg=True)
    return Program(sense, (event & given) @ q, {"marginals": matrix @ q == mu * tau, "given": given @ q == 1})
