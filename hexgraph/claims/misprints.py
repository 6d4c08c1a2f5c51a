"""The misprints that change a value, each as printed. All of them are refuted."""

from typing import Any

from hexgraph.claims.cases import DENSE, ENUMERATION, Case, each_label, each_part, graph_claim
from hexgraph.claims.definitions import Labels
from hexgraph.claims.listing import Listing, list_state_space, size
from hexgraph.claims.overlap import sides


def overlap_with_itself(case: Case) -> int:
    labels, joined = case.graph.labels, {frozenset(edge.ends) for edge in case.graph.edges}
    return max(sum({u, v} not in joined for u in labels) for v in labels)


def work_by_recurrence(case: Case) -> int:
    return size(case.graph) + sum(list_state_space(side).work for side in sides(case.graph, case.v))


def work_by_hypothesis(case: Case) -> int:
    return size(case.graph) + sum(
        size(side) * (2 * len(side.states) - 1) for side in sides(case.graph, case.v)
    )


def images_by_all_labels(case: Case) -> set[Labels]:
    above = [case.graph.above[v] for v in case.subgraph.labels]
    return {state.union(*above) for state in case.subgraph.states}


def has_a_step(case: Case) -> Any:
    return DENSE.holds(case.graph) and case.graph.labels[1:]


MISPRINTS = [
    graph_claim(
        "Algorithm 1 lists the legal states if it returns ∅ for the empty graph.",
        {
            ENUMERATION: lambda case: case.graph.states,
            "as printed": lambda case: set(list_state_space(case.graph, empty=Listing([], 1, 1)).states),
        },
        DENSE,
        id="algorithm-1-as-printed",
    ),
    graph_claim(
        "Ω is the same if o(v) holds v itself, which shares no edge with v.",
        {"Ω": lambda case: case.hex.max_overlap(), "as printed": overlap_with_itself},
        DENSE,
        id="definition-7-as-printed",
    ),
    graph_claim(
        "In the induction for Eq. (2), its bound holds for the work on G⁰ and G¹, even if one is empty.",
        {"the recurrence": work_by_recurrence, "as printed": work_by_hypothesis},
        DENSE,
        each_label,
        id="eq-2-induction-as-printed",
        relation="<=",
        applies=has_a_step,
    ),
    graph_claim(
        "In the proof of Lemma 3, the states keep distinct images if A holds the ancestors of all labels.",
        {
            "states of G'": lambda case: len(case.subgraph.states),
            "as printed": lambda case: len(images_by_all_labels(case)),
        },
        DENSE,
        each_part,
        id="lemma-3-as-printed",
    ),
    graph_claim(
        "As the proof of Theorem 4 has it, a graph has at most (|V| + 1)Ω legal states.",
        {
            ENUMERATION: lambda case: len(case.graph.states),
            "as printed": lambda case: (len(case.graph.labels) + 1) * case.hex.max_overlap(),
        },
        id="theorem-4-as-printed",
        relation="<=",
    ),
]
