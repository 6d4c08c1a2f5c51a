"""Eq. (1.1): the dual of max p(x), for one assignment x."""

from robustlp.lp import Program
from robustlp.model.problem import Problem
from robustlp.programs.eq_3_1_joint_dual import joint_dual
from robustlp.programs.indexing.hypotheses import point, unconditional_event


def point_dual(problem: Problem) -> Program:
    """min λ·μ where λ(x) ≥ 1, and λ(z) ≥ 0 for z ≠ x. This is Eq. (3.1) with U = {x}."""
    point(problem.space, unconditional_event(problem))
    return joint_dual(problem, name="Eq. (1.1)")
