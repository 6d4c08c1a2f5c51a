"""Reconciling surveys: each keeps its conditional distribution, and the margin that they share is pooled."""

from collections.abc import Iterator

import numpy as np

from robustlp.errors import InconsistentMarginals, InvalidTable, NotApplicable
from robustlp.model.numbers import fractions
from robustlp.model.tables import Layout, Scope


def pool(layout: Layout, cells: np.ndarray) -> np.ndarray:
    """Probabilities, as Fractions, that agree exactly. Each table counts in proportion to its total."""
    cells = fractions(cells)
    for tables, shared in _groups(layout):
        margins = [np.asarray(layout.margin(cells, t, shared)) for t in tables]
        pooled = np.asarray(sum(margins))
        for t, margin in zip(tables, margins, strict=True):
            if not margin.any():
                raise InvalidTable(f"The table on {layout.name(t)} sums to 0, so it gives no probabilities.")
            if len(unseen := np.argwhere((margin == 0) & (pooled != 0))):
                raise InconsistentMarginals(
                    f"The tables cannot be reconciled: the one on {layout.name(t)} has nobody with "
                    f"{layout.space.cell_name(shared, unseen[0])}, so it has no distribution to keep there. "
                    "Merge that value with another, or remove it from every table."
                )
            scale = np.asarray(pooled / pooled.sum() / np.where(margin == 0, 1, margin))
            layout.table(cells, t)[...] *= layout.spread(scale, t, shared)
    return cells


def _groups(layout: Layout) -> Iterator[tuple[list[int], Scope]]:
    """The sets of tables that overlap, each with the variables that its tables share."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for variable, tables in enumerate(layout.containing):
        if len(tables) > 1:
            groups.setdefault(tuple(tables), []).append(variable)
    shares: dict[int, list[int]] = {}
    for group, shared in groups.items():
        for t in group:
            if shares.setdefault(t, shared) is not shared:
                raise NotApplicable(
                    "Reconciling needs tables that all share the same variables, but the one on "
                    f"{layout.name(t)} shares {layout.space.scope_name(shares[t])} with some and "
                    f"{layout.space.scope_name(shared)} with others. Give a tolerance instead."
                )
        yield list(group), tuple(shared)
    yield from (([t], ()) for t in range(len(layout)) if t not in shares)
