"""Definitions 1 to 7, by brute force. Nothing here uses a theorem, or the package's algorithms."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, permutations

from hexgraph.graph import HexGraph

Labels = frozenset[str]  # also a state: the labels that are on
States = frozenset[Labels]

PARENT_OF, EXCLUDES = "→", "–"


@dataclass(frozen=True, order=True)
class Edge:
    first: str
    kind: str
    second: str

    @property
    def directed(self) -> bool:
        return self.kind == PARENT_OF

    @property
    def ends(self) -> tuple[str, str]:
        return self.first, self.second

    def allows(self, state: Labels) -> bool:
        """Definition 2."""
        values = self.first in state, self.second in state
        return values != ((False, True) if self.directed else (True, True))

    def __str__(self) -> str:
        return self.first + self.kind + self.second


def arrow(parent: str, child: str) -> Edge:
    return Edge(parent, PARENT_OF, child)


def rivalry(a: str, b: str) -> Edge:
    return Edge(min(a, b), EXCLUDES, max(a, b))


def edges_of(hierarchy: Iterable[tuple[str, str]], exclusion: Iterable[tuple[str, str]]) -> frozenset[Edge]:
    return frozenset([*(arrow(*ends) for ends in hierarchy), *(rivalry(*ends) for ends in exclusion)])


@lru_cache(maxsize=1024)
def subsets(labels: tuple[str, ...]) -> tuple[Labels, ...]:
    return tuple(frozenset(some) for size in range(len(labels) + 1) for some in combinations(labels, size))


@lru_cache(maxsize=1024)
def possible_edges(labels: tuple[str, ...]) -> tuple[Edge, ...]:
    return tuple(sorted(edges_of(permutations(labels, 2), combinations(labels, 2))))


@lru_cache(maxsize=4096)
def _allowed(labels: tuple[str, ...], edge: Edge) -> States:
    return frozenset(filter(edge.allows, subsets(labels)))


def state_space(labels: tuple[str, ...], edges: Iterable[Edge]) -> States:
    return frozenset(subsets(labels)).intersection(*(_allowed(labels, edge) for edge in edges))


@dataclass(frozen=True)
class Graph:
    """Definition 1. `Graph.of` makes each graph once, so that claims share what is computed about it."""

    labels: tuple[str, ...]
    edges: frozenset[Edge]

    @staticmethod
    def of(labels: Iterable[str], edges: Iterable[Edge]) -> Graph:
        return _interned(tuple(sorted(labels)), frozenset(edges))

    @staticmethod
    def read(text: str) -> Graph:
        """From edges and lone labels, as in "v1→v2 v2–v3 v4"."""
        ends = {word: word.replace(EXCLUDES, PARENT_OF).split(PARENT_OF) for word in text.split()}
        edges = [(arrow if PARENT_OF in word else rivalry)(*pair) for word, pair in ends.items() if pair[1:]]
        return Graph.of({label for pair in ends.values() for label in pair}, edges)

    def __str__(self) -> str:
        lone = set(self.labels).difference(*(edge.ends for edge in self.edges))
        return " ".join([*map(str, self.hierarchy + self.exclusion), *sorted(lone)]) or "no labels"

    @cached_property
    def hierarchy(self) -> list[Edge]:
        return sorted(edge for edge in self.edges if edge.directed)

    @cached_property
    def exclusion(self) -> list[Edge]:
        return sorted(edge for edge in self.edges if not edge.directed)

    @cached_property
    def hex(self) -> HexGraph:
        """The same graph, for the routes that run the package."""
        return HexGraph(self.labels, [e.ends for e in self.hierarchy], [e.ends for e in self.exclusion])

    def induced(self, part: Iterable[str]) -> Graph:
        kept = frozenset(part)
        return Graph.of(kept, (edge for edge in self.edges if kept.issuperset(edge.ends)))

    def without(self, edge: Edge) -> Graph:
        return Graph.of(self.labels, self.edges - {edge})

    # The paper's notation

    @cached_property
    def above(self) -> dict[str, Labels]:
        """ᾱ(v): v and its ancestors."""
        above = {v: frozenset([v]) for v in self.labels}
        for _ in self.labels[1:]:
            for edge in self.hierarchy:
                above[edge.second] |= above[edge.first]
        return above

    def ancestors(self, v: str) -> Labels:
        return self.above[v] - {v}

    def descendants(self, v: str) -> Labels:
        return frozenset(u for u in self.labels if u != v and v in self.above[u])

    def exclusive(self, v: str) -> Labels:
        return frozenset(u for edge in self.exclusion if v in edge.ends for u in edge.ends) - {v}

    def overlapping(self, v: str) -> Labels:
        """o(v), which leaves out v itself."""
        return frozenset(self.labels).difference([v], *(edge.ends for edge in self.edges if v in edge.ends))

    def between(self, these: Labels, those: Labels) -> list[Edge]:
        """E_e ∩ these × those."""
        return [
            edge
            for edge in self.exclusion
            if (edge.first in these and edge.second in those)
            or (edge.first in those and edge.second in these)
        ]

    # The definitions

    @cached_property
    def states(self) -> States:
        return state_space(self.labels, self.edges)

    @cached_property
    def dead(self) -> Labels:
        """The labels that are on in no legal state, or off in none."""
        return frozenset(v for v in self.labels if len({v in state for state in self.states}) < 2)

    @property
    def consistent(self) -> bool:
        """Definition 3."""
        return not self.dead

    def is_redundant(self, edge: Edge) -> bool:
        """Definition 5."""
        return state_space(self.labels, self.edges ^ {edge}) == self.states

    @cached_property
    def redundant(self) -> frozenset[Edge]:
        return frozenset(filter(self.is_redundant, possible_edges(self.labels)))

    @property
    def is_sparse(self) -> bool:
        """Definition 6."""
        return not any(map(self.is_redundant, self.edges))

    @property
    def is_dense(self) -> bool:
        return self.redundant <= self.edges

    @cached_property
    def dense(self) -> Graph:
        """A consistent graph with all its redundant edges."""
        return Graph.of(self.labels, self.edges | self.redundant)

    @cached_property
    def equivalents(self) -> list[Graph]:
        """Definition 4, for a consistent graph. An equivalent has only edges that no legal state violates."""
        found = [self.dense.edges]
        for edge in sorted(self.dense.edges):
            fewer = [edges - {edge} for edges in found]
            found += [edges for edges in fewer if state_space(self.labels, edges) == self.states]
        return [Graph.of(self.labels, edges) for edges in found]

    @cached_property
    def max_overlap(self) -> int:
        """Definition 7, and 0 for the empty graph."""
        return max((len(self.dense.overlapping(v)) for v in self.labels), default=0)


_interned = lru_cache(maxsize=2**15)(Graph)
