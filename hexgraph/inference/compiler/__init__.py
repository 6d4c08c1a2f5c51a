"""From a label graph to a circuit. Nothing here needs numba."""
