"""Solving with HiGHS."""

import numpy as np

from robustlp.errors import SolverError
from robustlp.lp.backends import Region, backend
from robustlp.lp.form import Outcome


class Session:
    def __init__(self, form, solver, exact, deadline):
        f = form.converted(lambda a: a.astype(float))
        if exact:
            raise SolverError("exact=True is not available yet.")
        self.deadline = deadline
        self.model = backend(solver)(
            Region(
                f.matrix,
                np.where(f.senses < 0, -np.inf, f.rhs),
                np.where(f.senses > 0, np.inf, f.rhs),
                np.where(f.signs > 0, 0, -np.inf),
                np.where(f.signs < 0, 0, np.inf),
            )
        )

    def solve(self, cost):
        cost = cost.astype(float)
        pair = self.model.minimize(cost, self.deadline)
        if pair is None:
            raise SolverError("HiGHS found no optimum.")
        return Outcome("optimal", *pair), float(cost @ pair[0])
