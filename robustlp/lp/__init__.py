"""Linear programs as values: written in blocks, dualised, solved by any back end and checked by us."""

from robustlp.lp.expression import Constraint, Expression, Variable
from robustlp.lp.program import Program
from robustlp.lp.solution import Infeasible, Solution, Unbounded

__all__ = ["Constraint", "Expression", "Infeasible", "Program", "Solution", "Unbounded", "Variable"]
