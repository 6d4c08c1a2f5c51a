"""Eq. (5.7): max p(U∖x) as a cheapest cover of U∖x, after x has taken the mass that it must."""

from collections.abc import Sequence

from robustlp.lp import Program, Variable
from robustlp.model.problem import Problem
from robustlp.programs.eq_5_5_second_best import Multipliers, second_best_at_most
from robustlp.programs.indexing.graph import Graph
from robustlp.programs.indexing.hypotheses import box, exact_tables, unconditional_event
from robustlp.programs.indexing.local import Local


def box_without_point(problem: Problem, without: Sequence[int]) -> Program:
    """min λ·(μ − I_x) over λ ≥ 0, where λ(z) ≥ 1 on U∖x. The event is U, and x is `without`.

    Those rows are Eq. (5.5) for −λ, so α and δ have the opposite signs to the paper's.
    """
    tables, graph, x = exact_tables(problem), Graph(problem.layout), without
    graph.require_cover()
    whole, local = Local(graph), Local(graph, graph.box(box(unconditional_event(problem), problem.space)))
    mu = graph.marginals(tables)
    i_x = max(0, whole.tilde_i(x) @ mu[whole.entries] - (len(whole.roots) - 1)) * local.at(x).astype(mu.dtype)
    lam = Variable("λ", local.size, nonneg=True, labels=local.names)
    rows = second_best_at_most(local, -lam, x, -1, Multipliers.on(local))
    return Program.minimize(lam @ (mu[local.entries] - i_x), rows, name="Eq. (5.7)")
