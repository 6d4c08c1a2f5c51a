"""A question about a set of joint distributions, in indices: what every solver takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from robustlp.model.events import ANYTHING, Event, intersection
from robustlp.model.numbers import Number
from robustlp.model.quantities import Terms, describe_terms
from robustlp.model.space import Space
from robustlp.model.tables import Layout, Tables

End = Literal["lower", "upper"]
ENDS: tuple[End, End] = "lower", "upper"


@dataclass(frozen=True, eq=False)
class Assumption:
    """low ≤ E[terms | given] ≤ high, which holds trivially where `given` has probability 0."""

    terms: Terms
    given: Event
    low: Number
    high: Number

    @cached_property
    def rows(self) -> tuple[Terms, Terms]:
        """The two ends multiplied through by the condition: two sums with an expectation of 0 or more."""
        inside = tuple((weight, intersection([event, self.given])) for weight, event in self.terms)
        negated = tuple((-weight, event) for weight, event in inside)
        return (*inside, (-self.low, self.given)), (*negated, (self.high, self.given))

    def describe(self, space: Space) -> str:
        quantity = describe_terms(self.terms, self.given, space)
        return f"{float(self.low):g} ≤ {quantity} ≤ {float(self.high):g}"


@dataclass(frozen=True, eq=False)
class Problem:
    """Bound E[terms | given] over the joints that fit `tables` and `assumptions` and lie within `support`.

    Every event is resolved. The numbers are all floats, or all Fractions.
    """

    tables: Tables
    terms: Terms
    given: Event = ANYTHING
    assumptions: tuple[Assumption, ...] = ()
    support: tuple[Event, ...] = ()

    @cached_property
    def shared(self) -> dict[str, Any]:
        """Work that the two ends have in common, under the name of the route that did it."""
        return {}

    @property
    def layout(self) -> Layout:
        return self.tables.layout

    @property
    def space(self) -> Space:
        return self.layout.space

    @property
    def exact(self) -> bool:
        return self.tables.exact

    @property
    def conditional(self) -> bool:
        return self.given != ANYTHING

    @property
    def event(self) -> Event | None:
        """The event, if the question is about one plain probability."""
        return self.terms[0][1] if len(self.terms) == 1 and self.terms[0][0] == 1 else None

    @property
    def plain(self) -> bool:
        """Whether all that is known is tables without noise, as in the paper."""
        return not (self.tables.noisy or self.assumptions or self.support)

    def describe(self) -> str:
        return describe_terms(self.terms, self.given, self.space)
