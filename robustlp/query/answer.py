"""The contract between the query layer and its routes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from robustlp.model.numbers import Number
from robustlp.model.problem import End, Problem
from robustlp.proof.evidence import Component, Dual

if TYPE_CHECKING:
    from robustlp.lp import Program, Solution


@dataclass(frozen=True)
class Options:
    """`solver` is None unless the user chose one: a route is then free to use a faster direct method."""

    solver: str | None = None
    time_limit: float | None = None

    def solve(self, program: Program, exact: bool) -> Solution:
        return program.solve(solver=self.solver or "highs", exact=exact, time_limit=self.time_limit)


@dataclass(frozen=True, eq=False)
class Answer:
    """A sharp bound, and how to build what goes with it when that is first asked for.

    `program` is an LP whose optimum is `value`, and `witness` a list of components whose sum attains it.
    Whatever a route leaves out comes from the junction-tree LP.
    """

    value: Number
    method: str
    program: Callable[[], Program] | None = None
    witness: Callable[[], Sequence[Component]] | None = None
    dual: Callable[[], Dual] | None = None


# Raises NotApplicable, naming the hypothesis that fails, or ImpossibleCondition.
Route = Callable[[Problem, End, Options], Answer]
