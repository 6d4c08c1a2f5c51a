"""Solving over the rationals: a float basis, sparse elimination, refinement, and simplex pivots."""
