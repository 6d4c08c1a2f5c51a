"""The HEX paper's statements as linear programs, one to a file, with their duals read as paths."""

from hexgraph.programs.lemma_1_exclusion import exclusion_redundancy, implying_exclusion
from hexgraph.programs.lemma_1_hierarchy import hierarchy_redundancy, other_path
from hexgraph.programs.map_edge_polytope import map_edge_polytope
from hexgraph.programs.map_junction_tree import map_junction_tree
from hexgraph.programs.map_min_cut import map_min_cut
from hexgraph.programs.theorem_1_consistency import consistency, dual_conflict

__all__ = [
    "consistency",
    "dual_conflict",
    "exclusion_redundancy",
    "hierarchy_redundancy",
    "implying_exclusion",
    "map_edge_polytope",
    "map_junction_tree",
    "map_min_cut",
    "other_path",
]
