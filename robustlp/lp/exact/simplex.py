"""The simplex method over the rationals, from any starting basis."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from flint import fmpq

from robustlp.lp.deadline import Deadline
from robustlp.lp.exact.elimination import Elimination
from robustlp.lp.form import Form, Outcome
from robustlp.lp.numbers import unit_vector


class Vertex:
    """The basic solution in which only the `basic` levels are not 0. A singular basis is mended."""

    def __init__(self, form: Form, basic: np.ndarray, deadline: Deadline) -> None:
        self.form, self.deadline, self.width = form, deadline, len(form.signs)
        matrix = form.matrix
        self.lu = Elimination(matrix.only(basic[matrix.columns] & ~basic[self.width + matrix.rows]), deadline)
        self.basic = np.arange(len(basic)) >= self.width
        self.basic[self.lu.columns] = True
        self.basic[self.width :][self.lu.rows] = False

    @cached_property
    def levels(self) -> np.ndarray:
        return self._levels(self.form)

    @cached_property
    def prices(self) -> np.ndarray:
        return self.priced(np.r_[self.form.cost, np.zeros(len(self.form.rhs), object)])

    @cached_property
    def optimal(self) -> bool:
        """The whole proof: both sides are feasible, and no level has a price."""
        form, levels, prices = self.form, self.levels, self.prices
        moved, priced = levels.astype(bool), prices.astype(bool)
        return not (
            (moved & priced).any() or form.out_of_bounds(levels).any() or form.improving(prices).any()
        )

    def _levels(self, form: Form) -> np.ndarray:
        return form.levels(np.array(self.lu.solve(form.rhs.tolist()), object))

    def priced(self, cost: np.ndarray) -> np.ndarray:
        """The reduced costs of all levels, for a cost on all levels."""
        on_slacks = cost[self.width :]
        on_x = cost[: self.width] - self.form.matrix.T.dot(on_slacks)
        y = np.array(self.lu.solve_transposed(on_x.tolist()), object)
        return replace(self.form, cost=on_x).prices(y)

    def edge(self, entering: int) -> np.ndarray:
        """How all levels change as a non-basic one rises by 1."""
        form, unit = self.form, unit_vector(len(self.basic), entering)
        column = form.matrix.dot(unit[: self.width]) + unit[self.width :]
        return self._levels(replace(form, rhs=-column)) + unit

    def response(self, leaving: int) -> np.ndarray:
        """How a basic level changes as each non-basic one rises by 1."""
        return self.priced(unit_vector(len(self.basic), leaving))

    def pivot(self, entering: int, leaving: int) -> "Vertex":
        self.deadline.remaining()
        basic = self.basic.copy()
        basic[entering], basic[leaving] = True, False
        return Vertex(self.form, basic, self.deadline)

    def outcome(self) -> Outcome:
        return Outcome("optimal", self.levels[: self.width], -self.prices[self.width :])


def simplex(vertex: Vertex) -> Outcome:
    """Dual pivots until the vertex is feasible, then primal pivots until it is optimal.

    Ties are broken by an infinitesimal random perturbation, the `shadow`, so that no pivot stalls.
    """
    form, width = vertex.form, vertex.width
    inwards = form.may_rise.astype(int) - form.may_fall
    perturbation = (inwards * np.random.default_rng(0).integers(2**40, 2**41, len(inwards))).astype(object)
    prices = np.where(form.improving(vertex.prices), 0, vertex.prices)  # a nearby cost that is dual feasible
    shadow = np.where(vertex.basic, 0, perturbation)
    while len(wrong := np.flatnonzero(form.out_of_bounds(vertex.levels))):
        leaving = _largest(wrong, vertex.levels)
        side = 1 if vertex.levels[leaving] > 0 else -1
        excess = side * vertex.response(leaving)
        helpful = np.flatnonzero(form.improving(excess))
        excess[leaving] = -side
        if not len(helpful):
            return Outcome("infeasible", np.zeros(width, object), -excess[width:])
        step, shadow_step, entering = _first_to_reach_zero(helpful, prices, shadow, excess)
        prices, shadow = prices + step * excess, shadow + shadow_step * excess
        vertex = vertex.pivot(entering, leaving)
    shadow = np.where(vertex.basic, perturbation, 0)
    while len(wrong := np.flatnonzero(form.improving(vertex.prices))):
        entering = _largest(wrong, vertex.prices)
        edge = vertex.edge(entering) * (1 if vertex.prices[entering] < 0 else -1)
        blocking = np.flatnonzero(form.out_of_bounds(edge))
        if not len(blocking):
            return Outcome("unbounded", edge[:width], np.zeros(len(form.rhs), object))
        _, shadow_step, leaving = _first_to_reach_zero(blocking, vertex.levels, shadow, edge)
        shadow, vertex = shadow + shadow_step * edge, vertex.pivot(entering, leaving)
    return vertex.outcome()


def _largest(among: np.ndarray, values: np.ndarray) -> int:
    return int(among[np.argmax(np.abs(values[among]))])


def _first_to_reach_zero(
    among: np.ndarray, values: np.ndarray, shadow: np.ndarray, rates: np.ndarray
) -> tuple[fmpq, fmpq, int]:
    """The ratio test: the step, its shadow, and who stops it."""
    return min((-fmpq(values[j]) / rates[j], -fmpq(shadow[j]) / rates[j], j) for j in among.tolist())
