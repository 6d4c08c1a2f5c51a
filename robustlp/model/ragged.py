"""Arithmetic on many short arrays that are stored end to end, of floats or of Fractions."""

import numpy as np


def starts(lengths: np.ndarray) -> np.ndarray:
    """Where each array starts, and then where the last one ends."""
    positions = np.zeros(len(lengths) + 1, int)
    lengths.cumsum(out=positions[1:])
    return positions


def segments(first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges of these `lengths` from each of `first`, joined."""
    shifts = (first + lengths - lengths.cumsum()).repeat(lengths)
    shifts += np.arange(len(shifts))
    return shifts


def sums(groups: np.ndarray, numbers: np.ndarray, count: int) -> np.ndarray:
    """The total of `numbers` in each of `count` groups."""
    totals = np.zeros(count, numbers.dtype)
    np.add.at(totals, groups, numbers)
    return totals


def shares(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """`parts / wholes`, and 0 where the whole is 0."""
    return np.divide(parts, wholes, out=np.zeros_like(parts), where=wholes > 0)
