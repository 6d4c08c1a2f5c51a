"""Statements as the paper prints them, where that changes a value. Each example is the smallest failure."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from robustlp import programs
from robustlp.claims import Claim
from robustlp.claims.rcp import boxes, conditionals, dense
from robustlp.claims.rcp.case import Case, components
from robustlp.claims.rcp.conditionals import problem
from robustlp.claims.rcp.points import JOINT
from robustlp.lp import Infeasible, Program
from robustlp.programs.indexing.hidden import Split


def _misprint(id: str, statement: str, correct: Claim[Case], route: Any, smallest: Case) -> Claim[Case]:
    routes = {JOINT: conditionals.by_joint, "as printed": route}
    return replace(
        correct, id=id, aliases=(), statement=statement, routes=routes, exhaustive=tuple, example=smallest
    )


def _with_rows(program: Program, rows: dict[str, Any]) -> Program:
    return Program(
        program.sense, program.objective, {**program.constraints, **rows}, f"{program.name} as printed"
    )


def with_relu(case: Case) -> Generator[Any, Any, float]:
    """−max(0, Ĩ) is not convex, so the last row of Eq. (5.3) gives two LPs, one for each branch."""
    program, split = programs.compact_conditional(problem(case)), Split(problem(case))
    mu, mu_x, tau, tau_mu = (program.variables[name] for name in ("μ̃", "μ_x", "τ̃", "τ_μ"))
    left, values = dense.forced(case) * tau_mu - mu_x + (components(case.hidden, case.scopes) - 1) * tau, []
    for branch in (0, split.hidden.tilde_i(case.point) @ mu):
        try:
            values.append((yield _with_rows(program, {"rest not x": left <= branch})).value)
        except Infeasible:
            values.append(np.inf)
    return min(values)


def on_every_cell(case: Case) -> Program:
    program = programs.compact_conditional(problem(case))
    cells = [table for scope, table in dense.known(case).items() if set(scope).isdisjoint(case.hidden)]
    return _with_rows(program, {"observed": np.concatenate(cells, axis=None) * program.variables["τ_μ"] >= 1})


def printed_product(case: Case) -> Generator[Any, Any, float]:
    tables, z = (
        boxes.as_margins(case, boxes.entries(case, (yield boxes.within_box(case)))),
        np.indices(case.sizes),
    )
    p = tables[(0,)][z[0]]
    for parent, child in case.scopes:
        p = p * dense.share(tables[parent, child][z[parent], z[child]], tables[(parent,)][z[child]])
    return p.sum()


def cover_after_x(case: Case) -> Program:
    """By duality, the least λ·(μ − I_x) over the λ ≥ 0 that cover all of U."""
    program = boxes.after_x(case, tight=False)
    rows = {name: block for name, block in program.constraints.items() if name != "not x"}
    return Program.maximize(program.objective, rows, "Eq. (4.2) for U, within μ − I_x")


MISPRINTS = [
    _misprint(
        "eq-5.3-as-printed",
        "Eq. (5.3) is min p(x_h | x_o) with no rows for the edges between a hidden and an observed variable.",
        conditionals.SUPP_LEMMA_5_2,
        lambda case: programs.compact_conditional(problem(case), as_printed=True),
        Case.of("ab bc", "000 001 110", x="000", observed="ac"),
    ),
    _misprint(
        "eq-5.3-with-relu",
        "Eq. (5.3) is min p(x_h | x_o) when I in its rows is max(0, Ĩ).",
        conditionals.SUPP_LEMMA_5_2,
        with_relu,
        Case.of("ab bc", "101", x="000", observed="b"),
    ),
    _misprint(
        "eq-5.3-on-every-cell",
        "Eq. (5.3) is min p(x_h | x_o) when μ_o τ_μ ≥ 1 holds at every cell of the observed variables.",
        conditionals.SUPP_LEMMA_5_2,
        on_every_cell,
        Case.of("ab", "00", x="00", observed="b"),
    ),
    _misprint(
        "eq-5.6-as-printed",
        "Eq. (5.6) is min p(x_h | x_o) when its two blocks share the multipliers δ̄.",
        conditionals.EQ_5_6,
        lambda case: programs.compact_dual(problem(case), as_printed=True),
        Case.of("ab bc", "000 101", x="000", observed="ac"),
    ),
    Claim(
        "The product in the proof of Theorem 4.2 has the total max p(U) when it divides by μ̃_pa(i)(u_i).",
        replace(boxes.BOXES, values=(2, 2)),
        {JOINT: lambda case: case.most(case.U), "as printed": printed_product},
        id="theorem-4.2-as-printed",
        hypotheses=f"{boxes.ON_A_TREE} The variables are binary and free, and the first takes both values.",
        example=Case.of("ab", "00 00 10", x="00"),
        applies=lambda case: (
            case.tables[case.scopes[0]].sum(axis=1).all() and len(case.hidden) == len(case.sizes)
        ),
    ),
    Claim(
        "λ·(μ − I_x) is an upper bound on max p(U) for every λ ≥ 0 that covers U, as the last step in the "
        "proof of the supplement's Lemma 5.1 needs.",
        boxes.BOXES,
        {JOINT: lambda case: case.most(case.U), "as printed": cover_after_x},
        id="supp-lemma-5.1-last-step",
        hypotheses=boxes.ON_A_TREE,
        relation="<=",
        example=Case.of("ab", "00", x="00"),
    ),
]
