"""A program without its names, as the solving code sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from robustlp.lp.sparse import Sparse


@dataclass(frozen=True, eq=False)
class Form:
    """Minimise `cost @ x` where `matrix @ x` is ≥, = or ≤ `rhs`, as `senses` is 1, 0 or -1, and `signs * x ≥ 0`.

    Its dual y has `senses * y ≥ 0`.
    """

    cost: np.ndarray
    matrix: Sparse
    senses: np.ndarray
    rhs: np.ndarray
    signs: np.ndarray

    def converted(self, convert: Callable[[np.ndarray], np.ndarray]) -> "Form":
        """The same form in another kind of number."""
        matrix = self.matrix.holding(convert(self.matrix.data))
        return Form(convert(self.cost), matrix, self.senses, convert(self.rhs), self.signs)

    def dual(self) -> "Form":
        """The dual, negated so that it is a minimum too. Its own multipliers are x."""
        return Form(-self.rhs, self.matrix.T.holding(-self.matrix.data), self.signs, -self.cost, self.senses)


class Outcome(NamedTuple):
    """An optimal pair (x, y), a Farkas ray y, or an improving ray x."""

    status: Literal["optimal", "infeasible", "unbounded"]
    x: np.ndarray
    y: np.ndarray
