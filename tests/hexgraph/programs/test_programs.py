import random
from fractions import Fraction
from itertools import compress, permutations

import pytest

import hexgraph as hx
from hexgraph import programs
from tests.label_graphs import is_path, legal_sets, pets, random_graphs, unordered


def best_score(graph, scores):
    return max(sum(scores[graph.index(label)] for label in on) for on in legal_sets(graph))


def scored(graphs):
    rng = random.Random(0)
    return [(graph, [rng.gauss(0.3, 1) for _ in graph.labels]) for graph in graphs]


@pytest.mark.parametrize(("solver", "count"), [("highs", 40), ("cvxpy", 6)])
def test_a_dead_label_reaches_a_half_and_the_dual_says_why(solver, count):
    for graph in random_graphs(count, consistent=False):
        for label in graph.labels:
            solution = programs.consistency(graph, label).solve(solver=solver)
            conflict, dead = programs.dual_conflict(graph, label, solution), label in graph.dead_labels()
            assert solution.value == pytest.approx(0.5 if dead else 1) and (conflict is not None) == dead
            if conflict:
                assert frozenset(conflict.exclusion) in unordered(graph.exclusion)
                assert all(is_path(graph, path) and path[-1] == label for path in conflict.paths)


def test_an_edge_is_redundant_when_the_dual_finds_what_implies_it():
    paths_found = exclusions_found = 0
    for graph in random_graphs(30, consistent=True):
        dense, sparse = graph.densify(explicit=True), graph.sparsify()
        for a, b in permutations(graph.labels, 2):
            solution = programs.hierarchy_redundancy(graph, a, b).solve()
            path = programs.other_path(graph, a, b, solution)
            assert bool(path) == ((a, b) in set(dense.hierarchy) - set(sparse.hierarchy))
            assert solution.value == pytest.approx(0 if path else 1)
            if path:
                assert is_path(graph, path) and (path[0], path[-1]) == (a, b) and len(path) > 2
            solution = programs.exclusion_redundancy(graph, a, b).solve()
            paths = programs.implying_exclusion(graph, a, b, solution)
            assert bool(paths) == ({a, b} in unordered(dense.exclusion) - unordered(sparse.exclusion))
            assert solution.value == pytest.approx(1 if paths else 2)
            if paths:
                assert all(is_path(graph, path) for path in paths) and [path[-1] for path in paths] == [a, b]
                assert {paths[0][0], paths[1][0]} in unordered(dense.exclusion) - {frozenset((a, b))}
            paths_found, exclusions_found = paths_found + bool(path), exclusions_found + bool(paths)
    assert min(paths_found, exclusions_found) > 5


def test_map_without_exclusion_is_the_edge_polytope_and_a_min_cut():
    for graph, scores in scored(hx.HexGraph(g.labels, g.hierarchy) for g in random_graphs(60)):
        best, state = pytest.approx(best_score(graph, scores)), hx.min_cut_map(graph, scores)
        assert frozenset(compress(graph.labels, state)) in legal_sets(graph) and state @ scores == best
        assert programs.map_edge_polytope(graph, scores).solve().value == best
        assert (
            sum(max(score, 0) for score in scores) - programs.map_min_cut(graph, scores).solve().value == best
        )


def test_a_min_cut_takes_scores_by_name_and_minus_infinity():
    graph = hx.HexGraph(["a", "b", "c"], [("a", "b")])
    assert hx.min_cut_map(graph, {"c": -1, "b": 2, "a": -1}).tolist() == [True, True, False]
    assert hx.min_cut_map(graph, [-float("inf"), 2, 1]).tolist() == [False, False, True]


def test_map_over_the_junction_tree_is_always_exact():
    for graph, scores in scored(random_graphs(100, consistent=True)):
        solution = programs.map_junction_tree(graph, scores).solve()
        assert solution.value == pytest.approx(best_score(graph, scores))
        assert frozenset(compress(graph.labels, solution.primal["y"] > 0.5)) in legal_sets(graph)


def test_the_edge_polytope_has_a_gap_on_three_exclusive_labels():
    graph, scores = hx.HexGraph(["a", "b", "c"], exclusion="maximal"), [Fraction(1, 3)] * 3
    assert programs.map_edge_polytope(graph, scores).solve(exact=True).value == Fraction(1, 2)
    assert programs.map_junction_tree(graph, scores).solve(exact=True).value == Fraction(1, 3)


def test_what_a_program_cannot_take_is_refused():
    with pytest.raises(hx.InvalidInput, match="without exclusion"):
        programs.map_min_cut(pets(), [1] * 5)
    for scores in [1] * 4, [1, 2, 3, 4, float("nan")], list("abcde"):
        with pytest.raises(hx.InvalidScores):
            programs.map_edge_polytope(pets(), scores)
