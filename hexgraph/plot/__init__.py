"""Pictures of label graphs. Each takes a matplotlib `ax`, or makes one to fit, and returns it."""

from hexgraph.plot.cliques import junction_tree
from hexgraph.plot.labels import graph

__all__ = ["graph", "junction_tree"]
