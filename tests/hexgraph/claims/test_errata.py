"""The counterexamples of docs/errata.md: the printed statement fails on each, and on no smaller graph."""

from hexgraph.claims.definitions import Graph
from hexgraph.claims.graphs import every_graph
from hexgraph.claims.listing import Listing, list_state_space, size
from hexgraph.claims.overlap import most_states, sides

DENSE = [graph for graph in every_graph() if graph.consistent and graph.is_dense]


def smallest(fails):
    return str(min(filter(fails, DENSE), key=lambda graph: (len(graph.labels), len(graph.edges))))


def test_algorithm_1_as_printed_lists_nothing():
    assert all(list_state_space(graph, empty=Listing([], 1, 1)).states == [] for graph in DENSE)
    assert len(list_state_space(Graph.read("v1")).states) == 2


def test_definition_7_as_printed_counts_the_label_itself():
    def printed(graph):
        joined = {frozenset(edge.ends) for edge in graph.edges}
        return max(sum({u, v} not in joined for u in graph.labels) for v in graph.labels)

    assert all(printed(graph) == graph.hex.max_overlap() + 1 for graph in DENSE)
    assert (printed(lone := Graph.read("v1")), lone.max_overlap) == (1, 0)


def test_the_proof_of_theorem_4_drops_a_power_of_two():
    assert smallest(lambda g: len(g.states) > (len(g.labels) + 1) * g.max_overlap) == "v1"
    assert all(len(g.states) <= (len(g.labels) + 1) * 2**g.max_overlap for g in DENSE)


def test_the_proof_of_lemma_3_takes_the_union_over_the_labels_that_are_on():
    def printed_images(graph):
        return {frozenset().union(*graph.above.values()) for _ in graph.states}

    assert smallest(lambda g: len(printed_images(g)) < len(g.states)) == "v1"
    assert smallest(lambda g: not printed_images(g) <= g.states) == "v1–v2"


def test_the_induction_for_eq_2_is_applied_to_empty_graphs():
    def middle_line(graph):
        return size(graph) + sum(size(side) * (2 * len(side.states) - 1) for side in sides(graph, "v1"))

    def fails(graph):
        return len(graph.labels) > 1 and list_state_space(graph).work > middle_line(graph)

    assert smallest(fails) == "v1–v2"
    graph = Graph.read("v1–v2")
    assert (list_state_space(graph).work, middle_line(graph), size(graph) * (2 * 3 - 1)) == (7, 6, 15)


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
