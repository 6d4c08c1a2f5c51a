"""The exercises of lesson 6."""

from typing import Any

import hexgraph as hx

from .marking import by_name, for_each, need, number, optimal

CHILDREN = {
    "animal": ["domestic animal", "canine", "feline"],
    "canine": ["dog", "wolf"],
    "feline": ["domestic cat"],
    "domestic animal": ["dog", "domestic cat"],
    "dog": ["husky"],
}
HIERARCHY = [(parent, child) for parent, children in CHILDREN.items() for child in children]
EXCLUSION = [("canine", "feline"), ("dog", "wolf")]


def animals(*more: tuple[str, str]) -> Any:
    hierarchy = [*HIERARCHY, *more]
    return hx.HexGraph(
        list(dict.fromkeys(label for edge in hierarchy for label in edge)), hierarchy, EXCLUSION
    )


def dead_label_proof(answer: Any) -> None:
    new = [("husky", "wolfdog"), ("wolf", "wolfdog")]
    edges, labels = [*HIERARCHY, *new, *EXCLUSION], animals(*new).labels
    weights = by_name(answer, edges)
    need(weights >= 0, "The rows are inequalities, so no multiplier may be negative.")
    rows = [[(k == v) + (k == u) * (1 if (u, v) in EXCLUSION else -1) for k in labels] for u, v in edges]
    slack = weights @ rows - [label == "wolfdog" for label in labels]
    for_each(
        labels, slack, 'In the sum of your rows, the coefficient of "{}" is too small: flow is stuck there.'
    )
    optimal(weights[-len(EXCLUSION) :].sum(), 1 / 2)


def seven_rivals() -> float:
    return hx.programs.map_edge_polytope(hx.HexGraph(range(7), exclusion="maximal"), [1] * 7).solve().value


MARKERS = {
    "6.1": number(lambda: animals(("dog", "puppy")).count_states(), "In which states can a puppy be on?"),
    "6.2": dead_label_proof,
    "6.3": number(seven_rivals, "Try giving every label the same value."),
}
