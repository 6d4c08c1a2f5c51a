"""Eq. (3.2): fractional set cover. The cells are the sets, and the assignments of U are the elements."""

from robustlp.lp import Program, Variable
from robustlp.model.events import ANYTHING
from robustlp.model.problem import Problem
from robustlp.programs.indexing.assignments import Assignments, cell_labels
from robustlp.programs.indexing.hypotheses import exact_tables, unconditional_event


def set_cover(problem: Problem, as_printed: bool = False) -> Program:
    """Its value is max p(U) where the tables have no cycle, and otherwise an upper bound.

    δ ≥ 0 implies the rows outside U, so only `as_printed` lists them.
    """
    mu, event = exact_tables(problem), unconditional_event(problem)
    z = Assignments(problem, within=ANYTHING if as_printed else event)
    inside = z.where(event)
    delta = Variable("δ", len(mu), nonneg=True, labels=cell_labels(problem.layout))
    delta_z = z.marginalise.T @ delta
    return Program.minimize(
        delta @ mu,
        {
            "outside": (delta_z[~inside] >= 0).labelled(z.labels(~inside)),
            "cover": (delta_z[inside] >= 1).labelled(z.labels(inside)),
        },
        name="Eq. (3.2)",
    )
