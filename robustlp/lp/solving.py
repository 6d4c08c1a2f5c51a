"""From a solver's guess to an answer that we have checked."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from robustlp.errors import SolverError
from robustlp.lp.approximate import Approximation
from robustlp.lp.backends import backend
from robustlp.lp.deadline import Deadline
from robustlp.lp.form import Form, Outcome
from robustlp.lp.numbers import floats, has_many_digits, rational_dot

if TYPE_CHECKING:
    from robustlp.lp.exact.solver import ExactSolver


class Session:
    """Solves one form for one cost after another.

    An answer in floats is checked, and refined if it fails. What floats cannot settle goes on to exact
    arithmetic, as does every claim that there is no optimum.
    """

    def __init__(self, form: Form, solver: str, exact: bool, deadline: Deadline, escalate: bool) -> None:
        self.form, self.exact, self.deadline, self.escalate = form, exact, deadline, escalate
        with np.errstate(all="ignore"):
            self.approximation = Approximation(form, backend(solver), deadline)
        self.floats_suffice = not (exact or has_many_digits(form.rhs) or has_many_digits(form.matrix.data))

    @cached_property
    def _exact_solver(self) -> "ExactSolver":
        from robustlp.lp.exact.solver import ExactSolver

        return ExactSolver(self.form, self.deadline, self.approximation)

    @np.errstate(all="ignore")  # an overflow fails the check
    def solve(self, cost: np.ndarray) -> tuple[Outcome, Any]:
        """The outcome and its value, in floats or in Fractions."""
        guess = self.approximation.guess(cost)
        if guess is not None and self.floats_suffice and not has_many_digits(cost):
            certified = self.approximation.certified(cost, guess)
            if certified is not None:
                return certified
        if not (self.exact or self.escalate):
            raise SolverError("The solver found no optimum that passes our check in floats.")
        outcome = self._exact_solver.finish(cost, guess)
        if not self.exact:
            from robustlp.lp.loosening import forgiving

            outcome = forgiving(replace(self.form, cost=cost), outcome, self.deadline)
        value = rational_dot(cost, outcome.x)
        if self.exact:
            return outcome, value
        return Outcome(outcome.status, floats(outcome.x), floats(outcome.y)), float(value)
