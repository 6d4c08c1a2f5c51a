"""Eq. (5.1): the dual of the Charnes–Cooper LP."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.indexing.assignments import Assignments, cell_labels
from robustlp.programs.indexing.hypotheses import exact_tables, single_event


def conditional_dual(problem: Problem) -> Program:
    """Its value is min p(A | B), for any events and tables. It is unbounded where B is impossible."""
    mu, event, z = exact_tables(problem), single_event(problem), Assignments(problem)
    given = z.where(problem.given)
    miss, hit = given & ~z.where(event), given & z.where(event)
    lam = Variable("λ", len(mu), labels=cell_labels(problem.layout))
    lam_x = Variable("λ_x")
    lam_z = z.marginalise.T @ lam
    return Program.maximize(
        lam_x,
        {
            "not given": (lam_z[~given] <= 0).labelled(z.labels(~given)),
            "given, not event": (lam_z[miss] <= -lam_x).labelled(z.labels(miss)),
            "given and event": (lam_z[hit] <= 1 - lam_x).labelled(z.labels(hit)),
            "expectation": lam @ mu >= 0,
        },
        name="Eq. (5.1)",
    )
