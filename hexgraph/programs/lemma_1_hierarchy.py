"""Lemma 1: the edge i → j is redundant exactly when, without it, the largest y_j − y_i is 0 rather than 1."""

from typing import Any

from hexgraph.graph import HexGraph
from hexgraph.programs.edge_polytope import EdgePolytope, Path, two_labels
from robustlp.lp import Program, Solution


def hierarchy_redundancy(graph: HexGraph, parent: Any, child: Any) -> Program:
    """The edge need not be in the graph, which must be consistent."""
    i, j = two_labels(graph, parent, child)
    polytope = EdgePolytope(graph, without_arc=(i, j))
    return Program.maximize(polytope.y[j] - polytope.y[i], polytope.constraints, name="Lemma 1, hierarchy")


def other_path(graph: HexGraph, parent: Any, child: Any, solution: Solution) -> Path | None:
    """The dual, as another path from the parent to the child. None if the edge is not redundant."""
    if solution.value > 1 / 2:
        return None
    i, j = two_labels(graph, parent, child)
    return EdgePolytope(graph, without_arc=(i, j)).flow_path(solution, i, {j})
