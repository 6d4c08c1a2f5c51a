"""What a program needs of a question. Each function gives that part of it, or raises NotApplicable."""

from collections.abc import Mapping, Sequence

import numpy as np

from robustlp.errors import NotApplicable
from robustlp.model.events import Box, Event, intersection
from robustlp.model.problem import Problem
from robustlp.model.space import Space

Allowed = Mapping[int, Sequence[int]]


def exact_tables(problem: Problem) -> np.ndarray:
    """μ, the flat array of all cells."""
    if not problem.plain:
        raise NotApplicable("This program needs exact tables, with no tolerance, confidence or assumption.")
    if not len(problem.layout):
        raise NotApplicable("This program needs at least one table.")
    return problem.tables.low


def single_event(problem: Problem) -> Event:
    if problem.event is None:
        raise NotApplicable("This program bounds the probability of one event, not a linear combination.")
    return problem.event


def unconditional_event(problem: Problem) -> Event:
    if problem.conditional:
        raise NotApplicable("This program bounds a probability without a condition.")
    return single_event(problem)


def box(event: Event, space: Space) -> Allowed:
    """The allowed values of each restricted variable."""
    if not isinstance(event, Box):
        raise NotApplicable(f"This program needs a box of allowed values, not {event.describe(space)}.")
    return event.allowed


def point(space: Space, *events: Event) -> np.ndarray:
    """The one assignment in which all the events hold."""
    allowed = box(intersection(events), space)
    for variable, size in enumerate(space.sizes):
        if (count := len(allowed.get(variable, range(size)))) != 1:
            raise NotApplicable(
                f"This program needs one value for every variable, but {space.names[variable]!r} has {count}."
            )
    return np.array([allowed.get(variable, [0])[0] for variable in range(len(space))], int)
