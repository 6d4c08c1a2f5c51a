"""Eq. (5.6): Eq. (5.1) on a forest, with each of its two exponential blocks replaced by Eq. (5.5)."""

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.eq_5_5_second_best import Multipliers, second_best_at_most
from robustlp.programs.indexing.hidden import Split


def compact_dual(problem: Problem, as_printed: bool = False) -> Program:
    """Its value is min p(x_h | x_o). The event and the condition together fix every variable.

    The paper prints the second block with the δ̄ of the first. Its value can then be too low.
    """
    split = Split(problem)
    x, whole, hidden = split.x, split.whole, split.hidden
    lam = Variable("λ", whole.size, labels=whole.names)
    lam_x = Variable("λ_x")
    first, second = Multipliers.on(whole, "α", "δ̄"), Multipliers.on(hidden, "β", "δ̃")
    if as_printed:
        second = Multipliers(second.alpha, first.delta[split.inner_rows], first.delta_x)
    lam_hidden = lam[split.inner] + split.onto_hidden @ lam[split.mixed]
    anywhere = second_best_at_most(whole, lam, x, 0, first)
    given = second_best_at_most(hidden, lam_hidden, x, -lam_x - lam[split.observed].sum(), second)
    return Program.maximize(
        lam_x,
        {
            **anywhere,
            **{f"hidden {name}": rows for name, rows in given.items()},
            "at x": whole.at(x) @ lam <= 1 - lam_x,
            "expectation": lam @ split.mu >= 0,
        },
        name="Eq. (5.6) as printed" if as_printed else "Eq. (5.6)",
    )
