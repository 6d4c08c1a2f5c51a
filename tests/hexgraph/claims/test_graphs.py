"""The small graphs, the definitions, and users' own conjectures."""

from collections import Counter
from itertools import permutations
from math import factorial

import numpy as np
import pytest

import hexgraph as hx
from hexgraph.claims import conjecture, small_graphs, verify
from hexgraph.claims.cases import ANY, CONSISTENT, DENSE
from hexgraph.claims.definitions import Graph, edges_of
from hexgraph.claims.graphs import every_graph


def relabellings(graph):
    for order in permutations(graph.labels):
        new = dict(zip(graph.labels, order, strict=True))
        parts = (
            [(new[e.first], new[e.second]) for e in edges] for edges in (graph.hierarchy, graph.exclusion)
        )
        yield len(order), edges_of(*parts)


def test_there_are_1612_small_graphs_and_134_are_consistent():
    assert len(small_graphs()) == 1612
    assert sum(graph.consistent for graph in every_graph()) == len(small_graphs("consistent")) == 134
    assert sum(graph.is_consistent() for graph in small_graphs()) == 134


def test_the_relabellings_of_the_small_graphs_are_every_labelled_graph_once():
    orbits = [set(relabellings(graph)) for graph in every_graph()]
    labelled = set().union(*orbits)
    assert len(labelled) == sum(map(len, orbits))
    dags = {1: 1, 2: 3, 3: 25, 4: 543}  # OEIS A003024
    assert Counter(n for n, _ in labelled) == {
        n: count * 2 ** (n * (n - 1) // 2) for n, count in dags.items()
    }
    assert max(map(len, orbits)) == factorial(4)


def test_a_graph_is_read_as_it_is_printed():
    assert all(Graph.read(str(graph)) == graph for graph in every_graph())


def test_the_definitions_on_a_graph_worked_by_hand():
    graph = Graph.read("dog→husky dog→puppy cat–dog")
    on = [[], ["cat"], ["dog"], ["dog", "husky"], ["dog", "puppy"], ["dog", "husky", "puppy"]]
    assert graph.states == set(map(frozenset, on))
    assert set(map(str, graph.redundant)) == {"cat–husky", "cat–puppy"}
    assert (graph.is_sparse, graph.is_dense, graph.max_overlap, len(graph.equivalents)) == (True, False, 1, 4)


@pytest.mark.parametrize("family", [ANY, CONSISTENT, DENSE], ids=["any", "consistent", "dense"])
def test_random_graphs_are_larger_varied_and_in_their_family(family):
    rng = np.random.default_rng(0)
    graphs = [family.draw(rng, 7) for _ in range(60)]
    assert all(map(family.holds, graphs))
    assert {len(graph.labels) for graph in graphs} == {5, 6, 7}
    assert sum(bool(graph.hierarchy and graph.exclusion) for graph in graphs) > 40
    assert any(graph.dead for graph in graphs) == (family is ANY)


def test_a_true_conjecture_passes_on_every_small_graph():
    routes = {"labels": lambda g: len(g.labels) + 1, "states": hx.HexGraph.count_states}
    report = verify(conjecture("More states than labels.", routes, relation="<="), trials=10)
    assert report and report.instances == 134 + 10


def test_a_false_conjecture_is_refuted_and_shrunk():
    routes = {"labels": lambda g: len(g.labels) + 1, "states": hx.HexGraph.count_states}
    report = verify(conjecture("More states than labels.", routes, graphs="any", relation="<="))
    graph = report.counterexample.instance.hex
    assert not report and len(graph.labels) == 2 and not graph.is_consistent()


def test_a_failure_on_a_random_graph_shrinks_within_the_hypotheses():
    routes = {"labels": lambda g: len(g.labels), "four": lambda g: 4}
    claim = conjecture("Small.", routes, where=lambda g: g.hierarchy, relation="<=")
    graph = verify(claim).counterexample.instance.hex
    assert (len(graph.labels), len(graph.hierarchy), len(graph.exclusion)) == (5, 1, 0)


def test_a_route_that_needs_consistency_says_so_on_other_graphs():
    routes = {"Ω": hx.HexGraph.max_overlap, "labels": lambda g: len(g.labels)}
    with pytest.raises(hx.InconsistentGraph, match="can never be on"):
        verify(conjecture("Ω is small.", routes, graphs="any", relation="<="))


def test_a_conjecture_with_bad_arguments_says_what_to_give():
    with pytest.raises(hx.InvalidInput, match="consistent"):
        conjecture("", {"a": len, "b": len}, graphs="consistant")
    with pytest.raises(hx.InvalidInput, match="routes by name"):
        conjecture("", [len, len])
    with pytest.raises(hx.InvalidInput, match="two routes"):
        conjecture("", {"a": len})
