"""Assignments listed one by one, for the programs that are as large as the joint."""

from functools import cached_property, partial
from math import prod

import numpy as np

from robustlp.errors import TooLarge
from robustlp.lp.sparse import Sparse
from robustlp.model.events import ANYTHING, Box, Event, conjuncts, intersection
from robustlp.model.problem import Problem
from robustlp.model.quantities import Terms
from robustlp.model.tables import Layout

MAX_ASSIGNMENTS = 2**20
MAX_ENTRIES = 2**24


class Assignments:
    """The assignments z in `within` that the problem's support allows. `states[i]` holds each one's z_i."""

    def __init__(self, problem: Problem, within: Event = ANYTHING) -> None:
        self.problem, space = problem, problem.space
        restriction = intersection([within, *problem.support])
        allowed = next((part.allowed for part in conjuncts(restriction) if isinstance(part, Box)), {})
        choices = [allowed.get(variable, range(size)) for variable, size in enumerate(space.sizes)]
        count = prod(map(len, choices))
        _check_size(count, len(problem.layout) + 2 * len(problem.assumptions) + len(space) // 8 + 1)
        states = np.empty((len(space), count), np.min_scalar_type(max(space.sizes, default=1)))
        run = count
        for variable, values in enumerate(choices if count else []):
            run //= len(values)
            states[variable].reshape(-1, len(values), run)[:] = np.array(values)[:, None]
        self.states = states[:, np.broadcast_to(restriction.holds(states), count)]

    def __len__(self) -> int:
        return self.states.shape[1]

    def where(self, event: Event) -> np.ndarray:
        """1[z ∈ event]."""
        return np.broadcast_to(event.holds(self.states), len(self))

    def values(self, terms: Terms) -> np.ndarray:
        """Σ weight · 1[z ∈ event]."""
        values = np.zeros(len(self), object if self.problem.exact else float)
        for weight, event in terms:
            values[self.where(event)] += weight
        return values

    @cached_property
    def marginalise(self) -> Sparse:
        """Takes p(z) to the tables' cells. Its transpose takes one number per cell to their sum λ(z)."""
        layout = self.problem.layout
        cells = np.empty((len(layout), len(self)), np.intp)
        for t, scope in enumerate(layout.scopes):
            cells[t] = layout.offsets[t] + np.ravel_multi_index(
                tuple(self.states[list(scope)]), layout.shapes[t]
            )
        columns = np.tile(np.arange(len(self)), len(layout))
        return Sparse(cells.ravel(), columns, np.ones(cells.size), (int(layout.offsets[-1]), len(self)))

    @property
    def assumed(self) -> np.ndarray:
        """Two rows for each assumption, whose expectations must be 0 or more."""
        return np.array([self.values(row) for fact in self.problem.assumptions for row in fact.rows])

    def names(self, chosen: np.ndarray | slice = slice(None)) -> list[str]:
        space = self.problem.space
        return [space.cell_name(range(len(space)), z) for z in self.states[:, chosen].T.tolist()]

    def labels(self, chosen: np.ndarray) -> partial[list[str]]:
        """The names of some assignments, once they are asked for."""
        return partial(self.names, chosen)

    def assumption_names(self) -> list[str]:
        facts = [fact.describe(self.problem.space) for fact in self.problem.assumptions]
        return [f"{fact}, {end} end" for fact in facts for end in ("lower", "upper")]


def cell_labels(layout: Layout) -> partial[list[str]]:
    """The names of all cells, once they are asked for."""
    return partial(_cell_names, layout)


def _cell_names(layout: Layout) -> list[str]:
    tables = zip(layout.scopes, layout.shapes, strict=True)
    return [layout.space.cell_name(scope, cell) for scope, shape in tables for cell in np.ndindex(shape)]


def _check_size(count: int, entries_each: int) -> None:
    limit = min(MAX_ASSIGNMENTS, MAX_ENTRIES // entries_each)
    if count > limit:
        size = f"{count:,}" if count < 10**15 else f"about 10^{count.bit_length() * 0.30103:.0f}"
        raise TooLarge(f"This program lists {size} assignments; with these tables the limit is {limit:,}.")
