"""The HEX errata: each printed statement fails on its counterexample, and on no smaller graph."""

import pytest

from hexgraph.claims.catalogue import CATALOGUE
from hexgraph.claims.definitions import Graph
from hexgraph.claims.graphs import every_graph
from hexgraph.claims.listing import list_state_space
from hexgraph.claims.misprints import MISPRINTS
from hexgraph.claims.overlap import most_states, sides
from robustlp.claims import verify

# The counterexample, the true value, and the value as printed.
SMALLEST = {
    "algorithm-1-as-printed": ("v1", {frozenset(), frozenset(["v1"])}, set()),
    "definition-7-as-printed": ("v1", 0, 1),
    "eq-2-induction-as-printed": ("v1–v2", 7, 6),
    "lemma-3-as-printed": ("v1", 2, 1),
    "theorem-4-as-printed": ("v1", 2, 0),
}


@pytest.mark.parametrize("name", [claim.id for claim in MISPRINTS])
def test_a_misprint_fails_first_on_its_counterexample(name):
    """The small graphs are tried in order of their numbers of labels."""
    failure = verify(CATALOGUE[name]).counterexample
    assert (str(failure.instance.graph), *(run.value for run in failure.runs)) == SMALLEST[name]


def test_the_running_time_of_algorithm_1_is_not_linear_in_the_states():
    def chain(n):
        return Graph.read(" ".join(f"v{i}→v{j}" for j in range(n) for i in range(j)))

    per_state = [list_state_space(chain(n)).work / (n + 1) for n in (2, 4, 8)]
    assert per_state[0] * 2 < per_state[1] and per_state[1] * 2 < per_state[2]


def test_the_proof_of_theorem_2_takes_an_edge_of_the_other_graph():
    """Proposition 5 may hand over an edge that G lacks. A second use of it gives one that G has."""
    graph, other = Graph.read("v1→v2 v2→v3 v1–v4 v3–v4"), Graph.read("v1→v2 v2→v3 v1–v4 v2–v4")
    assert graph.states == other.states
    assert set(map(str, set(other.between(other.above["v3"], {"v4"})) - graph.edges)) == {"v2–v4"}
    for graph in (graph for graph in every_graph() if graph.consistent):
        for other in graph.equivalents:
            for edge in set(graph.exclusion) - other.edges:
                for theirs in other.between(other.above[edge.first], other.above[edge.second]):
                    ours = graph.between(graph.above[theirs.first], graph.above[theirs.second])
                    assert ours and edge not in ours


def test_the_proof_of_theorem_3_needs_more_than_proposition_8():
    """The first factor grows as Ω falls, and 1 + d ≤ 2^d makes up for it."""
    graph = Graph.read("v1 v2")
    off, _ = sides(graph, "v1")
    assert len(off.labels) - off.max_overlap + 1 == 2  # the next line has 1
    assert all(most_states(n, low) <= most_states(n, low + 1) for n in range(12) for low in range(n))
