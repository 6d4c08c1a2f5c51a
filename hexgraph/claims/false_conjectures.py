"""The paper's statements, each with a hypothesis dropped. All of them are refuted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hexgraph.claims import consistency, equivalence, figures, listing, overlap, polytopes
from hexgraph.claims.cases import (
    ANY,
    CONSISTENT,
    Case,
    Family,
    Variants,
    alone,
    each_label,
    each_part,
    graph_claim,
    scored,
)
from hexgraph.claims.definitions import Graph, possible_edges
from robustlp.claims import Claim

DROPPED = {"inconsistent": ANY, "not-dense": CONSISTENT, "with-exclusion": CONSISTENT}


def dropping(
    claim: Claim[Case], dropped: str, variants: Variants = alone, routes: Mapping[str, Any] | None = None
) -> Claim[Case]:
    """The same statement on more graphs, by these routes or else by the claim's first two."""
    family: Family = DROPPED[dropped]
    return graph_claim(
        claim.statement,
        routes or dict(list(claim.routes.items())[:2]),
        family,
        variants,
        id=f"{claim.id}-{dropped}",
        hypotheses=f"{family.hypothesis or 'None.'} (In {claim.id}: {claim.hypotheses})",
        relation=claim.relation,
        nontrivial=lambda case, value: case.graph.edges,
    )


def with_a_sparse_form(graph: Graph, rng: np.random.Generator) -> list[Case]:
    return [Case(graph, other=figures.both_ways(graph)[0])]


CONJECTURES = [
    graph_claim(
        "Turning on just a label and its ancestors is always legal.",
        {"enumeration": consistency.least_states, "the assignment": lambda case: case.graph.above},
        ANY,
        id="proposition-1-inconsistent",
    ),
    dropping(
        equivalence.LEMMA_1,
        "inconsistent",
        routes={
            "enumeration": lambda case: case.graph.redundant,
            "the criterion": lambda case: equivalence.by_pattern(
                case.graph, possible_edges(case.graph.labels)
            ),
        },
    ),
    dropping(equivalence.PROPOSITION_2, "inconsistent"),
    dropping(equivalence.PROPOSITION_3, "inconsistent"),
    dropping(equivalence.PROPOSITION_4, "inconsistent", with_a_sparse_form),
    dropping(equivalence.PROPOSITION_5, "inconsistent", with_a_sparse_form),
    dropping(
        equivalence.THEOREM_2,
        "inconsistent",
        routes={
            "a minimally sparse form": lambda case: figures.both_ways(case.graph)[0],
            "another": lambda case: figures.both_ways(case.graph)[1],
        },
    ),
    dropping(overlap.PROPOSITION_6, "inconsistent", each_part),
    dropping(overlap.PROPOSITION_7, "not-dense", each_part),
    dropping(
        overlap.PROPOSITION_8,
        "not-dense",
        each_part,
        {"Ω of G'": lambda case: case.subgraph.max_overlap, "Ω of G": lambda case: case.graph.max_overlap},
    ),
    dropping(
        overlap.PROPOSITION_9,
        "not-dense",
        each_label,
        {"V": lambda case: case.graph.labels, "v and the four sets": overlap.members},
    ),
    dropping(listing.PROPOSITION_10, "not-dense", each_label),
    dropping(
        listing.ALGORITHM_1,
        "not-dense",
        routes={
            "enumeration": lambda case: case.graph.states,
            "the recursion, on G itself": lambda case: set(listing.list_state_space(case.graph).states),
        },
    ),
    dropping(listing.LEMMA_2, "not-dense"),
    dropping(
        overlap.LEMMA_3,
        "not-dense",
        each_part,
        {
            "states of G'": lambda case: len(case.subgraph.states),
            "states of G": lambda case: len(case.graph.states),
        },
    ),
    dropping(polytopes.MAP_MIN_CUT, "with-exclusion", scored),
]
