"""A graph as text: its size, the top of its hierarchy, and its first exclusions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hexgraph.graph.graph import HexGraph

LINES, PAIRS = 24, 6


def summary(graph: HexGraph) -> str:
    exclusion = (
        "maximal exclusion" if graph.is_maximal else _count(len(graph.exclusion_edges), "exclusion edge")
    )
    hierarchy = _count(len(graph.hierarchy_edges), "hierarchy edge")
    return f"{_count(len(graph.labels), 'label')}, {hierarchy}, {exclusion}"


def outline(graph: HexGraph) -> str:
    """As many whole levels of the hierarchy as fit."""
    depth = max([1, *(d for d in range(2, LINES) if len(list(islice(_tree(graph, d), LINES + 1))) <= LINES)])
    lines = list(islice(_tree(graph, depth), LINES + 1))
    if len(lines) > LINES:
        lines[-1] = "…"
    if pairs := [f"{_shown(graph, a)} × {_shown(graph, b)}" for a, b in graph.exclusion_edges[:PAIRS]]:
        lines.append("Exclusive: " + ", ".join(pairs) + ", …" * (len(graph.exclusion_edges) > PAIRS))
    return "\n".join([f"HexGraph: {summary(graph)}", *lines])


def _tree(graph: HexGraph, depth: int) -> Iterator[str]:
    def branch(label: int, lead: str, indent: str, levels: int) -> Iterator[str]:
        children = graph.rules.children[label]
        yield lead + _shown(graph, label) + " …" * bool(children and levels == 1)
        for child in children if levels > 1 else ():
            fork, rail = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
            yield from branch(child, indent + fork, indent + rail, levels - 1)

    for label in graph.rules.order:
        if graph.rules.parents[label]:
            return  # the roots come first
        yield from branch(label, "", "", depth)


def _shown(graph: HexGraph, label: int) -> str:
    name = graph.name(graph.labels[label])
    return name if name.isprintable() else repr(name)


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
