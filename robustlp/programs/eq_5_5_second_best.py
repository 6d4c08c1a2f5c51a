"""Eq. (5.5): linear rows that say "the best assignment other than x scores at most c"."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robustlp.lp import Constraint, Expression, Program, Variable
from robustlp.model.tables import Layout
from robustlp.programs.indexing.graph import Graph
from robustlp.programs.indexing.local import Local


class Multipliers(NamedTuple):
    """α for each variable and edge, a message δ for each consistency row, and δ_x for leaving out x."""

    alpha: Expression
    delta: Expression
    delta_x: Expression

    @staticmethod
    def on(local: Local, alpha: str = "α", delta: str = "δ") -> "Multipliers":
        return Multipliers(
            Variable(alpha, local.owner_count, labels=local.owner_names),
            Variable(delta, local.consistency.shape[0], labels=local.row_names),
            Variable(f"{delta}_x", nonneg=True),
        )


def second_best_at_most(
    local: Local, lam: Any, x: Sequence[int] | np.ndarray, c: Any, multipliers: Multipliers
) -> dict[str, Constraint]:
    """max λ(z) ≤ c over z ≠ x. On a forest the rows can hold exactly when this does."""
    alpha, delta, delta_x = multipliers
    excess = lam + local.consistency.T @ delta - local.tilde_i(x) * delta_x - alpha[local.owners]
    return {
        "bound": alpha.sum() + (len(local.roots) - 1) * delta_x <= c,
        "variables": (excess[local.singles] <= 0).labelled(local.graph.labels(local.entries[local.singles])),
        "edges": (excess[local.pairs] <= 0).labelled(local.graph.labels(local.entries[local.pairs])),
    }


def second_best(layout: Layout, field: np.ndarray, x: Sequence[int] | np.ndarray) -> Program:
    """The least such c: the second-best MAP value. `field` is flat, with one function for each table.

    Its dual is the LP of Section 5.1.1 over the local polytope. It is unbounded if x is the only assignment.
    """
    local, c = Local(Graph(layout)), Variable("c")
    lam = local.graph.field(field)[local.entries]
    return Program.minimize(c, second_best_at_most(local, lam, x, c, Multipliers.on(local)), name="Eq. (5.5)")
