"""A large conditional bound by Dinkelbach's method.

Charnes–Cooper moves the tables into the matrix, where presolve cannot use them. Instead, optimise
numerator − v · denominator over the joints, take the ratio of that optimum as the next v, and stop when it no
longer improves. That takes a few solves, and the last one's dual is the certificate.
"""

from collections.abc import Iterator

import numpy as np

from robustlp.lifted.lifting import Lifted
from robustlp.lp import Expression, Solution
from robustlp.model.problem import End
from robustlp.programs.junction_tree import ratio_parts
from robustlp.query.answer import RARE, Options

MAX_ROUNDS = 20


def dinkelbach(lifted: Lifted, end: End, options: Options) -> Solution | None:
    """A solution of the Charnes–Cooper program, in floats; None where this method is not to be trusted."""
    program, numerator, denominator, total = ratio_parts(lifted, end)
    sign = program.direction
    best: Solution | None = None
    # Start from the far end of what the quantity can be, where the condition is as likely as it can be made.
    ratio = sign * (1e-3 + sum(max(sign * weight, 0) for weight, _ in lifted.numerator))

    def objectives() -> Iterator[Expression]:
        for _ in range(MAX_ROUNDS):
            # The total is 1. It keeps the optimum away from 0, where no relative check could pass.
            yield numerator - ratio * denominator - sign * total

    # The condition is not rare, so an error in the last digit of the total does no harm in any cell.
    for solution in options.solve_each(program, objectives(), exact=False, normwise=True):
        mass = solution.primal["mass"]
        top, bottom = (sum(matrix.dot(mass)[0] for _, matrix in e.terms) for e in (numerator, denominator))
        if best and sign * (ratio * bottom - top) <= 1e-14 * abs(top):
            dual = {**solution.dual, "total": solution.dual["total"] + sign, "condition": np.array([ratio])}
            return Solution(ratio, best.primal, dual)
        if bottom < RARE:  # left to Charnes–Cooper, which scales it up
            return None
        ratio = float(top / bottom)
        best = Solution(ratio, {"mass": mass / bottom, "τ": np.array([1 / bottom])}, {})
    return None
