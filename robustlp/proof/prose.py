"""A dual function in words: a sum of indicators, in the user's own names."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from robustlp.model.events import ANYTHING, AtLeast, Box, Event, Not
from robustlp.model.numbers import Number
from robustlp.model.problem import Problem
from robustlp.model.space import Space
from robustlp.proof.evidence import Dual

# (coefficient, what it multiplies). The constant multiplies "".
Summand = tuple[Number, str]


def indicators(problem: Problem, dual: Dual) -> list[Summand]:
    """The dual function's terms, without those that are only a float solver's dust."""
    weights: dict[str, Number] = defaultdict(int)
    for cell in np.flatnonzero(dual.cells):
        weights[f"1[{problem.layout.cell_name(int(cell))}]"] += dual.cells[cell]
    rows = (row for assumption in problem.assumptions for row in assumption.rows)
    for multiplier, row in zip(dual.rows, rows, strict=True):
        for weight, event in row if multiplier else ():
            weights["" if event == ANYTHING else f"1[{event.describe(problem.space)}]"] += multiplier * weight
    weights[""] = weights.pop("", 0) + dual.constant
    dust = 0 if problem.exact else 1e-12 * max(map(abs, weights.values()))
    return [(weight, name) for name, weight in weights.items() if abs(weight) > dust]


def number_text(number: Number, digits: int = 6) -> str:
    short = isinstance(number, Fraction) and number.denominator < 10**9
    return str(number) if short else f"{float(number):.{digits}g}"


def event_text(event: Event, space: Space, most: int = 8) -> str:
    """A resolved event in words, such as `a=1 and not (b=0 or c in {1, 2})`. Lists are cut at `most`."""

    def listed(items: Sequence[Any], text: Callable[[Any], str], separator: str, most: int = most) -> str:
        more = [f"… ({len(items) - most:,} more)"] * (len(items) > most)
        return separator.join([*map(text, items[:most]), *more])

    def literal(variable: int) -> str:
        assert isinstance(event, Box)
        values = event.allowed[variable]
        labels = listed(values, lambda k: str(space.values[variable][k]), ", ", 3 * most)
        return (
            f"{space.names[variable]}={labels}"
            if len(values) == 1
            else f"{space.names[variable]} in {{{labels}}}"
        )

    def inner(part: Event) -> str:
        words = event_text(part, space, most)
        return (
            words
            if isinstance(part, Not) or (isinstance(part, Box) and len(part.allowed) < 2)
            else f"({words})"
        )

    if isinstance(event, Box):
        return listed(event.variables, literal, " and ") or "anything"
    if isinstance(event, Not):
        return f"not ({event_text(event.part, space, most)})"
    if not isinstance(event, AtLeast):
        return event.describe(space)
    if event.parts and event.count == len(event.parts):
        return listed(
            event.parts, lambda p: event_text(p, space, most) if isinstance(p, Box) else inner(p), " and "
        )
    if event.parts and event.count == 1:
        return listed(event.parts, inner, " or ")
    return f"at least {event.count} of ({listed(event.parts, inner, ', ')})"


def product_text(size: str, name: str) -> str:
    """A coefficient's size, times what it multiplies: "" for nothing."""
    return name if size == "1" and name else f"{size}·{name}" if name else size


def sum_text(summands: Sequence[Summand], most: int = 10) -> str:
    """For instance `1[a=1] + 2·1[b=0] − 1`."""
    text = ""
    for weight, name in summands[:most]:
        size = number_text(abs(weight))
        text += f" {'−' if weight < 0 else '+'} {product_text(size, name)}"
    more = f" + … ({len(summands) - most:,} more terms)" if len(summands) > most else ""
    return (text.removeprefix(" + ").strip() or "0") + more
