"""Closed forms and combinatorial solvers. Each returns its own evidence, and none uses the LP layer."""
