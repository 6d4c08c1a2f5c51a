"""The split of Section 2 into hidden and observed variables, for min p(x_h | x_o)."""

import numpy as np

from robustlp.lp.sparse import Sparse
from robustlp.model.problem import Problem
from robustlp.programs.indexing.graph import Graph
from robustlp.programs.indexing.hypotheses import box, exact_tables, point, single_event
from robustlp.programs.indexing.local import Local


class Split:
    """`whole` is on all variables and `hidden` on the hidden ones. The other arrays are positions in `whole`:

    - `inner`: the entries of `hidden`;
    - `observed`: the entries on observed variables alone, at x_o;
    - `mixed`: the entries (z_i, x_j) of edges from a hidden i to an observed j. The z_i of each is the entry
      `mixed_end` of `hidden`.
    """

    def __init__(self, problem: Problem) -> None:
        tables, space, graph = exact_tables(problem), problem.space, Graph(problem.layout)
        graph.require_pairs()
        graph.require_cover()
        given = box(problem.given, space)
        self.x = point(space, single_event(problem), problem.given)
        possible = graph.box(given)
        is_hidden = np.bincount(graph.variable[possible], minlength=len(space)) > 1
        self.whole, self.hidden = Local(graph), Local(graph, possible & is_hidden[graph.variable], is_hidden)
        self.hidden_variables = np.flatnonzero(is_hidden)
        self.mu = graph.marginals(tables)[self.whole.entries]

        position, hidden_ends = self.whole.position, graph.count(self.hidden.nodes)
        agrees = graph.within(possible) & (position >= 0)
        cells = graph.nodes + graph.link_cell
        links = agrees[cells] & (hidden_ends[cells] == 1) & self.hidden.nodes[graph.link_node]
        self.inner = position[self.hidden.entries]
        self.observed = position[agrees & (hidden_ends == 0)]
        self.mixed, self.mixed_end = position[cells[links]], self.hidden.position[graph.link_node[links]]
        self.observed_names = graph.labels(self.whole.entries[self.observed])
        self.mixed_names = graph.labels(cells[links])

    @property
    def onto_hidden(self) -> Sparse:
        """Adds a number for each mixed entry to the entry of its hidden end."""
        return Sparse.selecting(self.mixed_end, self.hidden.size).T

    @property
    def inner_rows(self) -> np.ndarray:
        """The consistency rows of `hidden`, as positions among those of `whole`."""
        position = {name: row for row, name in enumerate(self.whole.row_keys())}
        return np.array([position[name] for name in self.hidden.row_keys()], int)
