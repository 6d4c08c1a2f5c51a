"""The HEX graph, and what the paper's combinatorial algorithms say about it."""

from hexgraph.graph.consistency import Conflict
from hexgraph.graph.cut import min_cut_map
from hexgraph.graph.graph import HexGraph

__all__ = ["Conflict", "HexGraph", "min_cut_map"]
