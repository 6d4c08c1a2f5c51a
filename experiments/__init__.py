"""Reproductions of the two papers, and benchmarks."""
