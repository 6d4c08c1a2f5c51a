"""Theorem 1: the largest y_v in the edge polytope is 1 for a live label, and ½ for a dead one."""

from typing import Any

from hexgraph.graph import Conflict, HexGraph
from hexgraph.programs.edge_polytope import EdgePolytope
from robustlp.lp import Program, Solution


def consistency(graph: HexGraph, label: Any) -> Program:
    polytope, v = EdgePolytope(graph), graph.index(label)
    return Program.maximize(polytope.y[v], polytope.constraints, name="Theorem 1")


def dual_conflict(graph: HexGraph, label: Any, solution: Solution) -> Conflict | None:
    """The dual, as the two paths and the exclusion edge that kill the label. None if it is live."""
    if solution.value > 3 / 4:
        return None
    v = graph.index(label)
    return Conflict(graph.labels[v], EdgePolytope(graph).flow_paths(solution, {v}))
