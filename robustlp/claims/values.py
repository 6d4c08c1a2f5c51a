"""Comparing and printing what routes return."""

from collections.abc import Mapping, Set
from fractions import Fraction
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    """Arrays and tuples as lists, and a `Bound` or `Solution` as its number."""
    value = getattr(value, "value", value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def excess(left: Any, right: Any, *, either_way: bool) -> float:
    """How far `left` is above `right` (or below, too), relatively past 1. Infinite if they are unlike."""
    left, right = _plain(left), _plain(right)
    if isinstance(left, Real) and isinstance(right, Real):
        if left == right or (left < right and not either_way):
            return 0.0
        if not (isfinite(left) and isfinite(right)):
            return inf
        if isinstance(left, int) and isinstance(right, int):
            return float(abs(left - right))
        return abs(float(left) - float(right)) / max(1.0, min(abs(float(left)), abs(float(right))))
    if isinstance(left, Mapping) and isinstance(right, Mapping) and left.keys() == right.keys():
        left, right = list(left.values()), [right[key] for key in left]
    if isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
        gaps = (excess(a, b, either_way=either_way) for a, b in zip(left, right, strict=True))
        return max(gaps, default=0.0)
    if isinstance(left, Set) and isinstance(right, Set) and not either_way:
        return 0.0 if left <= right else inf
    return 0.0 if left == right else inf


def interesting(value: Any) -> bool:
    """Whether it holds a number that is neither 0 nor 1."""
    value = _plain(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        return any(map(interesting, value))
    return isinstance(value, Real) and abs(float(value)) > 1e-6 and abs(float(value) - 1) > 1e-6


def shown(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {shown(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(map(shown, value)))}}}"
    if isinstance(value, float | Fraction):
        return f"{round(float(value), 10) + 0.0:.8g}"
    return "undefined" if value is None else str(value)
