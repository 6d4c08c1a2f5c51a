"""A function that decomposes over a forest: the paper's λ(z), and its δ(z)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from robustlp.model.forest import Forest
from robustlp.model.numbers import Number


@dataclass(frozen=True, eq=False)
class Field:
    """λ(z) = Σ_i nodes[i][z_i] + Σ_(i, j) edges[i, j][z_i, z_j], where j is i's parent.

    `edges` lists each parent's own edge before its children's.
    """

    nodes: Sequence[np.ndarray]
    edges: Mapping[tuple[int, int], np.ndarray]

    @staticmethod
    def of(forest: Forest, multipliers: np.ndarray) -> "Field":
        """From a multiplier for each cell of the tables."""
        layout = forest.tables.layout
        nodes = [np.zeros(size, multipliers.dtype) for size in layout.space.sizes]
        edges = {edge: np.zeros(layout.space.shape(edge), multipliers.dtype) for edge in forest.edges}
        for t, scope in enumerate(layout.scopes):
            table = layout.table(multipliers, t)
            if len(scope) == 1:
                nodes[scope[0]] += table
            elif scope in edges:
                edges[scope[0], scope[1]] += table
            else:
                edges[scope[1], scope[0]] += table.T
        return Field(nodes, edges)

    def __call__(self, z: Sequence[int]) -> Number:
        pairs = sum(table[z[i], z[j]] for (i, j), table in self.edges.items())
        return pairs + sum(table[value] for table, value in zip(self.nodes, z, strict=True))

    def __neg__(self) -> "Field":
        return Field([-table for table in self.nodes], {edge: -table for edge, table in self.edges.items()})

    @property
    def roots(self) -> list[int]:
        return sorted(set(range(len(self.nodes))).difference(i for i, _ in self.edges))

    def mean(self, forest: Forest) -> Number:
        """λ·μ. The term of a variable in no table must be constant."""
        total = sum((table * forest.edge(i)).sum() for (i, _), table in self.edges.items())
        for i, table in enumerate(self.nodes):
            total += table[0] if (margin := forest.margin(i)) is None else (table * margin).sum()
        return total
