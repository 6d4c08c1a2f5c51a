"""The contract between the query layer and its routes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from math import isfinite

from robustlp.errors import UnknownName, suggestion
from robustlp.lp import Expression, Program, Solution
from robustlp.lp.deadline import Deadline
from robustlp.model.numbers import Number
from robustlp.model.problem import End, Problem
from robustlp.proof.evidence import Component, Dual

SOLVERS = "highs", "glop", "cvxpy"
# A condition less likely than this magnifies a float solver's errors past the digits that we promise.
RARE = 1e-5
# Below this, a probability is too near a float solver's tolerances to be taken on trust.
DELICATE = 1e-9


@dataclass
class Options:
    """`solver` is None unless the user chose one: a route is then free to use a faster direct method."""

    solver: str | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        self._deadline, self._escalate = Deadline(self.time_limit), True
        if self.solver is not None and str(self.solver).partition(":")[0] not in SOLVERS:
            raise UnknownName(f"There is no solver {self.solver!r}. {suggestion(self.solver, SOLVERS)}")

    @property
    def interior(self) -> bool:
        """Whether the solver may stop short of a vertex."""
        return str(self.solver).startswith("cvxpy")

    def lift_time_limit(self) -> None:
        """The limit is for the values. Proofs are built whenever they are asked for."""
        self._deadline = Deadline(None)

    def check_time(self) -> None:
        """Raises `TimeLimit` once it has passed."""
        self._deadline.remaining()

    def in_floats_alone(self) -> Options:
        """The same options and deadline, but an LP that floats cannot settle raises `SolverError`."""
        options = copy(self)
        options._escalate = False
        return options

    def solve(self, program: Program, exact: bool) -> Solution:
        return next(self.solve_each(program, [program.objective], exact))

    def solve_each(
        self, program: Program, objectives: Iterable[Expression], exact: bool, normwise: bool = False
    ) -> Iterator[Solution]:
        left = self._deadline.remaining()
        limit = left if isfinite(left) else None
        return program.solve_each(
            objectives,
            self.solver or "highs",
            exact=exact,
            time_limit=limit,
            escalate=self._escalate,
            normwise=normwise,
        )


@dataclass(frozen=True, eq=False)
class Answer:
    """A sharp bound, and how to build what goes with it when that is first asked for.

    `program` is an LP whose optimum is `value`, and `witness` a list of components whose sum attains it.
    Whatever a route leaves out comes from the junction-tree LP. A `delicate` value rests on numbers too small
    to take a float solver's word for, and its proof is checked at once.
    """

    value: Number
    method: str
    program: Callable[[], Program] | None = None
    witness: Callable[[], Sequence[Component]] | None = None
    dual: Callable[[], Dual] | None = None
    delicate: bool = False
    condition: Number = 1  # its probability in an LP's solution
    sharp: bool = True


# Raises NotApplicable, naming the hypothesis that fails, or ImpossibleCondition.
Route = Callable[[Problem, End, Options], Answer]
