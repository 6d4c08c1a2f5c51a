"""The routes that solve explicit LPs. Each yields programs to the harness, and is sent their solutions."""

from collections.abc import Generator, Sequence
from functools import lru_cache
from itertools import compress, pairwise
from typing import Any, TypeVar

import numpy as np

from hexgraph import programs
from hexgraph.claims.definitions import Edge, Graph, Labels, arrow, rivalry
from hexgraph.programs.edge_polytope import EdgePolytope
from robustlp.claims import note, require
from robustlp.lp import Program, Variable
from robustlp.lp.form import Form
from robustlp.lp.sparse import Sparse

Value = TypeVar("Value")
Route = Generator[Any, Any, Value]
Objectives = tuple[tuple[int, ...], ...]

# A route runs once for each solver, and the harness solves a program once however often it is asked for.
_shared = lru_cache(maxsize=2048)


def _whole(numbers: Any) -> np.ndarray:
    rounded = np.round(numbers)
    require(abs(rounded - numbers) < 1e-6, "the LP's answer is not whole")
    return rounded


@_shared
def _polytope(graph: Graph) -> Form:
    """Every row of it is an upper bound."""
    polytope = EdgePolytope(graph.hex)
    return Program.maximize(polytope.y.sum(), polytope.constraints).form


@lru_cache(maxsize=512)
def _copies(graph: Graph, objectives: Objectives) -> Program:
    """One copy of the polytope for each objective, which is far quicker to build than a program for each."""
    form, count = _polytope(graph), len(objectives)
    height, width = form.matrix.shape
    corners = [(k * height, k * width, form.matrix) for k in range(count)]
    matrix = Sparse.assemble(corners, (count * height, count * width))
    y = Variable("y", count * width, nonneg=True)
    name = "A copy of the edge polytope for each objective"
    return Program.maximize(np.ravel(objectives) @ y, {"edges": matrix @ y <= np.tile(form.rhs, count)}, name)


def best_points(graph: Graph, objectives: Sequence[dict[str, int]]) -> Route[tuple[np.ndarray, np.ndarray]]:
    """For each objective, a best point of the edge polytope, and its value."""
    rows = tuple(tuple(weights.get(v, 0) for v in graph.labels) for weights in objectives)
    if not rows:
        return np.zeros((0, len(graph.labels))), np.zeros(0)
    points = (yield _copies(graph, rows)).primal["y"].reshape(len(rows), -1)
    return points, (points * rows).sum(axis=1)


def greatest_values(graph: Graph) -> Route[dict[str, float]]:
    """max y_v, for each label."""
    _, values = yield from best_points(graph, [{v: 1} for v in graph.labels])
    return dict(zip(graph.labels, values, strict=True))


@_shared
def _greatest(graph: Graph, v: str) -> Program:
    return programs.consistency(graph.hex, v)


def live(graph: Graph) -> Route[Labels]:
    solutions = yield [_greatest(graph, v) for v in graph.labels]
    return frozenset(compress(graph.labels, [solution.value > 3 / 4 for solution in solutions]))


def least_states(graph: Graph, labels: Sequence[str]) -> Route[dict[str, Labels]]:
    """Each label costs 1, but v has a reward that outweighs them all."""
    costs = dict.fromkeys(graph.labels, -1)
    points, _ = yield from best_points(graph, [costs | {v: len(costs)} for v in labels])
    return {v: frozenset(compress(graph.labels, y)) for v, y in zip(labels, _whole(points), strict=True)}


def _valid(edges: Sequence[Edge], maxima: Any) -> frozenset[Edge]:
    """The edges whose row never exceeds its right-hand side."""
    values = dict(zip(edges, _whole(maxima), strict=True))
    note("the maximum of each edge's row", values)
    return frozenset(edge for edge, value in values.items() if value <= (0 if edge.directed else 1))


def implied(graph: Graph, edges: Sequence[Edge]) -> Route[frozenset[Edge]]:
    """Those of the edges whose row holds on the whole edge polytope."""
    _, maxima = yield from best_points(
        graph, [{e.first: -1 if e.directed else 1, e.second: 1} for e in edges]
    )
    return _valid(edges, maxima)


@_shared
def _row_without(graph: Graph, edge: Edge) -> Program:
    program = programs.hierarchy_redundancy if edge.directed else programs.exclusion_redundancy
    return program(graph.hex, *edge.ends)


def redundant(graph: Graph, edges: Sequence[Edge]) -> Route[frozenset[Edge]]:
    """Those of the edges whose row holds on the polytope of the others. The duals must name those others."""
    solutions = yield [_row_without(graph, edge) for edge in edges]
    found = _valid(edges, [solution.value for solution in solutions])
    for edge, solution in zip(edges, solutions, strict=True):
        if edge in found:
            _check_dual(graph, edge, solution)
    return found


def _check_dual(graph: Graph, edge: Edge, solution: Any) -> None:
    if edge.directed:
        paths: Any = [programs.other_path(graph.hex, *edge.ends, solution)]
        ends, used = (paths[0][0], paths[0][-1]), set()
    else:
        paths = programs.implying_exclusion(graph.hex, *edge.ends, solution)
        ends, used = (paths[0][-1], paths[1][-1]), {rivalry(paths[0][0], paths[1][0])}
    used.update(arrow(*step) for path in paths for step in pairwise(path))
    note(f"by the dual, {edge} follows from", used)
    require(ends == edge.ends and used <= graph.edges - {edge}, f"the dual for {edge} does not imply it")
