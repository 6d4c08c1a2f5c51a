"""A user's question, and its answer in floats where they can be trusted and in exact arithmetic where not."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from robustlp.errors import ImpossibleCondition, InconsistentMarginals, SolverError, VerificationError
from robustlp.lp import Infeasible
from robustlp.model.events import EventLike
from robustlp.model.problem import End, Problem
from robustlp.model.quantities import Quantity
from robustlp.proof.certificate import Certificate
from robustlp.proof.document import Proof
from robustlp.proof.witness import Witness
from robustlp.query.answer import Answer, Options, Route
from robustlp.query.diagnosis import inconsistency_error, is_feasible
from robustlp.query.routes.junction_tree import DELICATE, junction_tree

if TYPE_CHECKING:
    from robustlp.marginals import Marginals

# How far float cells may be from tables that agree exactly, relative to their size: as little as will do.
_WIDENINGS = Fraction(1, 2**50), Fraction(1, 2**45), Fraction(1, 2**40)


@dataclass(frozen=True, eq=False)
class Solved:
    """A route's answer, with the problem that it really solved: the exact one, if floats would not do."""

    question: Question
    problem: Problem
    end: End
    answer: Answer

    @cached_property
    def proof(self) -> Proof:
        """What the route did not construct comes from the junction-tree LP."""
        problem, answer = self.problem, self.answer
        if not answer.dual or (answer.sharp and not answer.witness):
            return self.question.solve(junction_tree, self.end).proof
        witness = Witness(problem.space, answer.witness()) if answer.witness else None
        return Proof(problem, self.end, answer.value, witness, Certificate.of(problem, answer.dual()))


@dataclass(frozen=True, eq=False)
class Question:
    marginals: Marginals
    target: EventLike | Quantity
    given: EventLike | None
    exact: bool
    options: Options

    @cached_property
    def problem(self) -> Problem:
        return self.marginals.problem(self.target, self.given, self.exact)

    def solve(self, route: Route, end: End, verified: bool = False) -> Solved:
        """A float answer stands if its proof holds. That is checked if it is delicate, or if `verified`."""
        trouble: Exception
        try:
            solved = Solved(self, self.problem, end, route(self.problem, end, self.options))
            if not self.exact and (solved.answer.delicate or verified):
                solved.proof.verify()
            return solved
        except (Infeasible, SolverError, VerificationError) as error:
            trouble = error
        refuted = self.problem if isinstance(trouble, Infeasible) else None
        if refuted and self.exact:
            self._raise_if_condition_is_impossible(refuted)
        for problem in () if self.exact else self._exact_versions(widen=not refuted or self._has_tiny_cells):
            try:
                return Solved(self, problem, end, route(problem, end, self.options))
            except Infeasible:
                self._raise_if_condition_is_impossible(problem)
                refuted = refuted or problem
        if not refuted:
            raise trouble
        if not self.exact:
            self._raise_if_condition_is_impossible(self.problem)
        raise inconsistency_error(refuted, self.marginals.observations, self.options)

    @property
    def _has_tiny_cells(self) -> bool:
        return bool(self.problem.tables.smallest_cell < DELICATE)

    def _exact_versions(self, widen: bool) -> Iterator[Problem]:
        """The problem as given, if that is exact; then its floats as ever wider, though minute, intervals."""
        with suppress(InconsistentMarginals):
            yield self.marginals.problem(self.target, self.given, exact=True)
        if widen and not self.marginals.observations.whole:
            for width in _WIDENINGS:
                yield self.marginals.widened(width).problem(self.target, self.given, exact=True)

    def _raise_if_condition_is_impossible(self, problem: Problem) -> None:
        if problem.conditional and is_feasible(problem, self.options):
            raise ImpossibleCondition(
                f"The condition {problem.given.describe(problem.space)} has probability 0 in every joint "
                "distribution that fits what is known."
            ) from None
