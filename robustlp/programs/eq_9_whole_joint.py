"""Eq. (9) of the main text, and Eq. (4.1): the LP over the whole joint."""

from typing import Any

from robustlp.lp import Constraint, Program, Variable
from robustlp.model.problem import End, Problem
from robustlp.programs.indexing.assignments import Assignments, cell_labels


def whole_joint(problem: Problem, end: End = "upper") -> Program:
    """max p(U), or the least or largest value of any linear quantity, over p ∈ P(μ).

    A ratio, such as a conditional probability, gets `charnes_cooper` instead.
    """
    if problem.conditional or problem.tables.mass != (1, 1):
        from robustlp.programs.charnes_cooper_ratio import charnes_cooper

        return charnes_cooper(problem, end)
    z = Assignments(problem)
    p = Variable("p", len(z), nonneg=True, labels=z.names)
    return Program(sense(end), z.values(problem.terms) @ p, fits(z, p, scale=1), name="Eq. (9)")


def fits(z: Assignments, p: Variable, scale: Any) -> dict[str, Constraint]:
    """p ∈ scale · P(μ). Cells that are intervals give two rows each."""
    tables, cells = z.problem.tables, cell_labels(z.problem.layout)
    if tables.noisy:
        rows = {
            "marginals": (z.marginalise @ p >= tables.low * scale).labelled(cells),
            "ceilings": (z.marginalise @ p <= tables.high * scale).labelled(cells),
        }
    else:
        rows = {"marginals": (z.marginalise @ p == tables.low * scale).labelled(cells)}
    least, most = tables.mass
    if least != most:
        rows |= {"total": p.sum() >= least * scale, "total ceiling": p.sum() <= most * scale}
    elif tables.noisy or not len(tables.layout):  # an exact table implies it
        rows["total"] = p.sum() == least * scale
    if z.problem.assumptions:
        rows["assumptions"] = (z.assumed @ p >= 0).labelled(z.assumption_names)
    return rows


def sense(end: End) -> Any:
    return {"lower": "min", "upper": "max"}.get(end, end)
