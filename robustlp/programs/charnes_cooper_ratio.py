"""The Charnes–Cooper transformation of Section 5: a conditional probability as an LP over the whole joint."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import End, Problem
from robustlp.programs.eq_9_whole_joint import fits, sense
from robustlp.programs.indexing.assignments import Assignments


def charnes_cooper(problem: Problem, end: End = "lower") -> Program:
    """min or max q(A ∧ B), where q(B) = 1 and q ∈ τ · P(μ). So q is p / p(B), and τ is 1 / p(B).

    It is infeasible where no joint gives the condition B a positive probability.
    """
    z = Assignments(problem)
    given = z.where(problem.given)
    q = Variable("q", len(z), nonneg=True, labels=z.names)
    tau = Variable("τ", nonneg=True)
    return Program(
        sense(end),
        (z.values(problem.terms) * given) @ q,
        {**fits(z, q, scale=tau), "condition": given @ q == 1},
        name="Charnes–Cooper",
    )
