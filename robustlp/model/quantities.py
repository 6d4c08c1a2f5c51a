"""Linear quantities: `P(a) - P(b)`, and expectations of sums of local terms."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from robustlp.errors import InvalidInput, TooLarge
from robustlp.model.events import ANYTHING, Box, Event, EventLike, as_event
from robustlp.model.numbers import Number, as_number, finite, fraction
from robustlp.model.space import Space

MAX_TERM_CELLS = 100_000

# Σ weight · 1[event], over resolved events.
Terms = tuple[tuple[Number, Event], ...]


@dataclass(frozen=True, eq=False)
class LocalTerm:
    """A function of a few variables: an array with an axis for each, or a callable on their values."""

    names: tuple[Hashable, ...]
    function: np.ndarray | Callable[..., Any]

    def cells(self, space: Space) -> Iterator[tuple[Number, Event]]:
        scope = [space.variable(name) for name in self.names]
        shape, role = space.shape(scope), f"The term on {space.scope_name(scope)}"
        if len(set(scope)) < len(scope):
            raise InvalidInput(f"{role} names a variable twice.")
        if prod(shape) > MAX_TERM_CELLS:
            raise TooLarge(f"{role} has {prod(shape):,} cells; the limit is {MAX_TERM_CELLS:,}.")
        if not callable(self.function) and self.function.shape != shape:
            raise InvalidInput(f"{role} has the shape {self.function.shape}, not {shape}.")
        for cell in product(*map(range, shape)):
            labels = (space.values[i][k] for i, k in zip(scope, cell, strict=True))
            weight = self.function(*labels) if callable(self.function) else self.function[cell]
            weight = weight.item() if isinstance(weight, np.bool_) else weight
            if finite(weight, f"{role}, at {space.cell_name(scope, cell)},"):
                yield weight, Box.of({i: (k,) for i, k in zip(scope, cell, strict=True)})


@dataclass(frozen=True, eq=False)
class Quantity:
    """A linear combination of probabilities and expectations. Build one with `P` and `E`."""

    parts: tuple[tuple[Number, Event | LocalTerm], ...]

    __array_ufunc__ = None  # so that numpy's numbers defer to the operators below

    def __add__(self, other: Quantity | float) -> Quantity:
        added = other if isinstance(other, Quantity) else other * P(ANYTHING)
        return Quantity(self.parts + added.parts)

    def __mul__(self, factor: Number) -> Quantity:
        scale = fraction(finite(factor, "The factor of a probability"))
        return Quantity(tuple((scale * weight, part) for weight, part in self.parts))

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Quantity:
        return self * (
            1 / fraction(finite(divisor, "The divisor of a probability (for a ratio, use given=)"))
        )

    def __neg__(self) -> Quantity:
        return self * -1

    def __sub__(self, other: Quantity | float) -> Quantity:
        return self + -other

    def __rsub__(self, other: float) -> Quantity:
        return -self + other

    def terms(self, space: Space, exact: bool) -> Terms:
        terms = []
        for scale, part in self.parts:
            cells = [(1, part.resolve(space))] if isinstance(part, Event) else part.cells(space)
            terms += [(as_number(scale, exact) * as_number(weight, exact), event) for weight, event in cells]
        return tuple(terms)


def P(event: EventLike) -> Quantity:
    """The probability of an event, to add, subtract and scale."""
    return Quantity(((1, as_event(event)),))


def E(terms: Mapping[Any, Any] | Hashable) -> Quantity:
    """The expectation of a variable, `E("age")`, or of a sum of local terms.

    In `E({("a", "b"): cost, ("c",): lambda c: c**2})`, each term is an array with an axis for each of its
    variables, or a function of their values.
    """
    functions = terms if isinstance(terms, Mapping) else {(terms,): _itself}
    return Quantity(
        tuple(
            (1, LocalTerm(key if isinstance(key, tuple) else (key,), f if callable(f) else np.array(f)))
            for key, f in functions.items()
        )
    )


def as_quantity(target: Quantity | EventLike) -> Quantity:
    if target is None:
        raise InvalidInput("The event is missing: give a dict from variables to values, or an Event.")
    return target if isinstance(target, Quantity) else P(target)


def describe_terms(terms: Terms, given: Event, space: Space) -> str:
    """For instance `P(a=1 | c=0) - 2 P(b=1 | c=0)`."""

    condition = "" if given == ANYTHING else f" | {given.describe(space)}"
    text = ""
    for weight, event in terms[:6]:
        size = f"{abs(float(weight)):g}"
        term = f"{'' if size == '1' else size + ' '}P({event.describe(space)}{condition})"
        text += f" {'-' if weight < 0 else '+'} {size if event == ANYTHING and len(terms) > 1 else term}"
    return (text.removeprefix(" + ").strip() or "0") + (f" + … ({len(terms) - 6:,} more)" * (len(terms) > 6))


def _itself(value: Any) -> Any:
    return value
