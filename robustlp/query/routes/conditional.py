"""Theorem 4.1 as a route: min p(x_h | x_o), and the upper bound on the complement of x_h."""

from functools import partial

from robustlp.direct.conditional import Rivals, min_conditional
from robustlp.direct.network import Packing
from robustlp.errors import ImpossibleCondition, NotApplicable
from robustlp.model.events import Box, intersection
from robustlp.model.forest import Forest
from robustlp.model.problem import End, Problem
from robustlp.proof import constructions
from robustlp.proof.evidence import Component, Dual
from robustlp.query.answer import Answer, Options, Route
from robustlp.query.routes.hypotheses import OtherQuestion, about, box_at, complemented, paper_program
from robustlp.query.routes.packing_lp import solve_packing

_NEEDS = (
    "Theorem 4.1 gives the lower bound on an assignment, or the upper bound on its complement, given a box."
)


def _route(method: str) -> Route:
    def route(problem: Problem, end: End, options: Options) -> Answer:
        given, tables, layout = problem.given, problem.tables, problem.layout
        if not problem.conditional or not isinstance(given, Box):
            raise OtherQuestion(_NEEDS)
        hidden = box_at(problem, end, "lower", _NEEDS)
        x, forest = intersection([hidden, given]), Forest.of(tables)
        assert isinstance(x, Box)
        if not all(given.allowed.values()):
            raise ImpossibleCondition(f"The condition {given.describe(problem.space)} can never hold.")
        if not all(x.allowed.values()):
            raise NotApplicable("Theorem 4.1 needs an assignment that meets the condition.")

        def solve(rivals: Rivals) -> Packing:
            return solve_packing(rivals.network, options, rivals.deviates)

        bound = min_conditional(forest, x, given, solve, always=method == "local-polytope")

        def witness() -> list[Component]:
            if bound.rivals.possible is None:
                return [constructions.coupling(layout, tables.low, x, constructions.EVERY_CLASS)]
            part = bound.rival_marginals()
            parts = part, constructions.remainder(tables.low, part)
            return [
                constructions.coupling(layout, cells, x) for cells in parts if layout.table(cells, 0).any()
            ]

        program = partial(paper_program, about(problem, hidden), "lower", "compact_conditional")
        answer = Answer(bound.value, method, program, witness, lambda: Dual(bound.multipliers()))
        return answer if end == "lower" else complemented(problem, answer, bound.complement)

    return route


theorem_4_1, theorem_4_1_by_lp = _route("closed-form"), _route("local-polytope")
