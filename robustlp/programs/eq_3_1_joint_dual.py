"""Eq. (3.1): the dual of the LP over the whole joint."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.indexing.assignments import Assignments, cell_labels
from robustlp.programs.indexing.hypotheses import exact_tables, unconditional_event


def joint_dual(problem: Problem, name: str = "Eq. (3.1)") -> Program:
    """Its value is max p(U), for any event U and any tables."""
    mu, event, z = exact_tables(problem), unconditional_event(problem), Assignments(problem)
    inside = z.where(event)
    lam = Variable("λ", len(mu), labels=cell_labels(problem.layout))
    lam_z = z.marginalise.T @ lam
    return Program.minimize(
        lam @ mu,
        {
            "outside": (lam_z[~inside] >= 0).labelled(z.labels(~inside)),
            "inside": (lam_z[inside] >= 1).labelled(z.labels(inside)),
        },
        name,
    )
