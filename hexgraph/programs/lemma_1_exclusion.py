"""Lemma 1: the edge i × j is redundant exactly when, without it, the largest y_i + y_j is 1 rather than 2."""

from typing import Any

from hexgraph.graph import HexGraph
from hexgraph.programs.edge_polytope import EdgePolytope, Path, two_labels
from robustlp.lp import Program, Solution


def exclusion_redundancy(graph: HexGraph, first: Any, second: Any) -> Program:
    """The edge need not be in the graph, which must be consistent."""
    i, j = two_labels(graph, first, second)
    polytope = EdgePolytope(graph, without_pair=(i, j))
    return Program.maximize(polytope.y[i] + polytope.y[j], polytope.constraints, name="Lemma 1, exclusion")


def implying_exclusion(
    graph: HexGraph, first: Any, second: Any, solution: Solution
) -> tuple[Path, Path] | None:
    """The dual, as paths down to `first` and to `second` from the two ends of another exclusion edge.

    None if the edge is not redundant.
    """
    if solution.value > 3 / 2:
        return None
    i, j = two_labels(graph, first, second)
    one, other = EdgePolytope(graph, without_pair=(i, j)).flow_paths(solution, {i, j})
    return (one, other) if one[-1] == graph.labels[i] else (other, one)
