"""What a claim is tried on: a graph that meets its hypotheses, and whatever else the statement mentions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from hexgraph.claims.definitions import Graph, Labels, subsets
from hexgraph.claims.graphs import every_graph, random_graph
from hexgraph.graph import HexGraph
from robustlp.claims import Claim

ENUMERATION = "enumeration"


@dataclass(frozen=True)
class Case:
    """`part` induces a subgraph, `pivot` is one label, and `other` is a graph on the same labels."""

    graph: Graph
    part: Labels | None = None
    pivot: str | None = None
    other: Graph | None = None
    scores: Mapping[str, float] = field(default_factory=dict)

    @property
    def hex(self) -> HexGraph:
        return self.graph.hex

    @property
    def subgraph(self) -> Graph:
        return self.graph.induced(self.part or ())

    @property
    def twin(self) -> Graph:
        return self.other or self.graph

    @property
    def v(self) -> str:
        return self.pivot or self.graph.labels[0]

    @property
    def f(self) -> np.ndarray:
        return np.array([self.scores[label] for label in self.graph.labels])

    def __str__(self) -> str:
        lines = {
            "G": self.graph,
            "G'": self.other if self.part is None else f"{self.subgraph}, an induced subgraph",
            "v": self.pivot,
            "f": ", ".join(f"{v} = {self.scores[v]:g}" for v in self.graph.labels if self.scores),
        }
        return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)

    def smaller(self) -> Iterator[Case]:
        """With a label less, an edge less, or a plainer score."""
        graph, other = self.graph, self.other
        for label in graph.labels if graph.labels[1:] else ():
            if label != self.pivot and (rest := frozenset(graph.labels) - {label}):
                part = self.part and self.part & rest
                yield replace(self, graph=graph.induced(rest), part=part, other=other and other.induced(rest))
        for edge in sorted(graph.edges):
            yield replace(self, graph=graph.without(edge), other=other and other.without(edge))
        if other:
            yield from (replace(self, graph=graph.without(e)) for e in sorted(graph.edges & other.edges))
            yield from (replace(self, other=other.without(e)) for e in sorted(other.edges))
        for label in graph.labels if self.scores else ():
            plain = [0.0, 1.0, -1.0, score := self.scores[label]]
            yield from (replace(self, scores={**self.scores, label: s}) for s in plain[: plain.index(score)])


# Each of these lists the cases of one graph.
Variants = Callable[[Graph, np.random.Generator], Sequence[Case]]


def alone(graph: Graph, rng: np.random.Generator) -> list[Case]:
    return [Case(graph)]


def each_label(graph: Graph, rng: np.random.Generator) -> list[Case]:
    return [Case(graph, pivot=label) for label in graph.labels]


def each_part(graph: Graph, rng: np.random.Generator) -> list[Case]:
    return [Case(graph, part=part) for part in subsets(graph.labels)[1:]]


def each_equivalent(graph: Graph, rng: np.random.Generator) -> list[Case]:
    return [Case(graph, other=other) for other in graph.equivalents]


def scored(graph: Graph, rng: np.random.Generator) -> list[Case]:
    """Scores are whole tenths, and mostly positive so that the rules bind."""
    tenths = rng.integers(-20, 31, len(graph.labels))
    return [Case(graph, scores=dict(zip(graph.labels, (tenths / 10).tolist(), strict=True)))]


class Family(NamedTuple):
    """The graphs that meet a hypothesis, and a way to draw one with at most so many labels."""

    hypothesis: str
    holds: Callable[[Graph], Any]
    draw: Callable[[np.random.Generator, int], Graph]


ANY = Family("", lambda graph: True, lambda rng, largest: random_graph(rng, largest, stray=0.1))
CONSISTENT = Family("G is consistent.", lambda graph: graph.consistent, random_graph)
DENSE = Family(
    "G is consistent and maximally dense.",
    lambda graph: graph.consistent and graph.is_dense,
    lambda rng, largest: random_graph(rng, largest).dense,
)


def graph_claim(
    statement: str,
    routes: Mapping[str, Callable[[Case], Any]],
    family: Family = CONSISTENT,
    variants: Variants = alone,
    *,
    largest: int = 7,
    **more: Any,
) -> Claim[Case]:
    """A claim on every case of every small graph of a family, and on random ones."""

    def exhaustive() -> Iterator[Case]:
        rng = np.random.default_rng(0)
        for graph in filter(family.holds, every_graph()):
            yield from variants(graph, rng)

    def generate(rng: np.random.Generator) -> Case:
        cases = variants(family.draw(rng, largest), rng)
        return cases[int(rng.integers(len(cases)))]

    defaults = {
        "hypotheses": family.hypothesis,
        "exhaustive": exhaustive,
        "applies": lambda case: family.holds(case.graph) and case.twin.states == case.graph.states,
    }
    return Claim(statement, generate, routes, **defaults | more)
