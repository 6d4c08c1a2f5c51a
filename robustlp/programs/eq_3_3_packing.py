"""Eq. (3.3), Corollary 3.1: packing mass into U, the dual of fractional set cover."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.indexing.assignments import Assignments, cell_labels
from robustlp.programs.indexing.hypotheses import exact_tables, unconditional_event


def packing(problem: Problem) -> Program:
    """Its value is max p(U) where the tables have no cycle, and otherwise an upper bound."""
    mu, u = exact_tables(problem), Assignments(problem, within=unconditional_event(problem))
    p = Variable("p", len(u), nonneg=True, labels=u.names)
    return Program.maximize(
        p.sum(),
        {"marginals": (u.marginalise @ p <= mu).labelled(cell_labels(problem.layout))},
        name="Eq. (3.3)",
    )
