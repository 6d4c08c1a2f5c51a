"""A dual function that shows that no joint distribution passes a bound."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from robustlp import display
from robustlp.model.numbers import Number, fraction, fractions
from robustlp.model.problem import Problem
from robustlp.model.tables import Layout
from robustlp.proof.evidence import Dual, Relaxation


@dataclass(frozen=True, eq=False)
class Certificate:
    """For a lower bound v on p(A | B): λ(z) ≤ 1[z ∈ A∧B] − v · 1[z ∈ B] for every possible z, and E[λ] ≥ 0.

    For an upper bound both are reversed. λ(z) is `constant`, plus each table's `multipliers` at z, plus, for
    each assumption low ≤ E[g | C] ≤ high, its row of `assumptions` times ((g − low) · 1_C, (high − g) · 1_C).
    For a sharp bound on tables free of noise the constant is 0: it is part of one table's multipliers.
    """

    multipliers: dict[Hashable, np.ndarray]
    constant: Number
    assumptions: np.ndarray
    relaxation: Relaxation | None = None
    layout: Layout | None = None  # for the names in its display

    @classmethod
    def of(cls, problem: Problem, dual: Dual) -> "Certificate":
        layout, numbers = (
            problem.layout,
            fractions if problem.exact else lambda array: array.astype(float) + 0.0,
        )
        cells, constant = numbers(dual.cells), (fraction if problem.exact else float)(dual.constant)
        if len(layout) and not (problem.tables.noisy or dual.relaxation):
            used = np.flatnonzero(cells)
            layout.table(cells, layout.locate(used[0] if len(used) else 0)[0])[...] += constant
            constant *= 0
        multipliers = {key: layout.table(cells, t) for t, key in enumerate(layout.keys)}
        return cls(
            multipliers, constant, numbers(np.array(dual.rows)).reshape(-1, 2), dual.relaxation, layout
        )

    def __repr__(self) -> str:
        return display.certificate(self).text()

    def _repr_html_(self) -> str:
        return display.certificate(self).html()
