"""Fractional set cover, Eq. (3.2): the upper bound on any event, and so the lower, without cycles."""

import numpy as np

from robustlp.direct.slices import join_tree
from robustlp.errors import NotApplicable
from robustlp.model.events import ANYTHING
from robustlp.model.problem import End, Problem
from robustlp.model.ragged import sums
from robustlp.proof.constructions import product, remainder
from robustlp.proof.evidence import Clique, Component, Dual
from robustlp.query.answer import Answer, Options
from robustlp.query.routes.hypotheses import about, complement, complemented


def set_cover(problem: Problem, end: End, options: Options) -> Answer:
    from robustlp.programs import eq_3_2_set_cover
    from robustlp.programs.indexing.assignments import Assignments

    event, layout, cells = problem.event, problem.layout, problem.tables.low
    if event is None or problem.conditional:
        raise NotApplicable("Set cover bounds the probability of one event, with no condition.")
    if end == "lower":
        return complemented(problem, set_cover(about(problem, complement(problem, event)), "upper", options))
    if not join_tree(layout):
        raise NotApplicable("Set cover needs at least one table.")
    program = eq_3_2_set_cover.set_cover(problem)
    solution = options.solve(program, problem.exact)

    def witness() -> list[Component]:
        """The dual solution packs the event. The rest of the tables is consistent, so it has a joint."""
        inside, packed = Assignments(problem, within=event), np.maximum(solution.dual["cover"], 0)
        hits, used = inside.marginalise, packed > 0
        rest = remainder(cells, sums(hits.rows, packed[hits.columns], len(cells)))
        packing = Clique(
            tuple(range(len(problem.space))), -1, inside.states.T[used].astype(int), packed[used]
        )
        return [*([[packing]] if used.any() else []), *product(layout, [rest], ANYTHING)]

    dual = Dual(np.maximum(solution.primal["δ"], 0), -solution.value)
    return Answer(solution.value, "set-cover", lambda: program, witness, lambda: dual)
