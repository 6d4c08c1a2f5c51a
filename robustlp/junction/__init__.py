"""Junction trees, and the legal states of their cliques. Both robustlp and hexgraph are built on these."""

from robustlp.junction.rules import Rules
from robustlp.junction.triangulation import JunctionTree, TooWide, triangulate

__all__ = ["JunctionTree", "Rules", "TooWide", "triangulate"]
