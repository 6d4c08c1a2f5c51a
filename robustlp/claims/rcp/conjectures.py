"""Conjectures that look right and are false: three shortcuts, and the theorems with a hypothesis dropped."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from robustlp import programs
from robustlp.claims import Claim, note
from robustlp.claims.rcp import beyond, boxes, conditionals, covers, dense, fields, points
from robustlp.claims.rcp.case import Case
from robustlp.claims.rcp.generators import Cases, Queries
from robustlp.claims.rcp.points import JOINT
from robustlp.claims.rcp.query import Query
from robustlp.model.events import Box

Value = Generator[Any, Any, float]
UNTIL_REFUTED = 5000
CYCLES = Cases("cycle", variables=(3, 4), values=(2, 3), records=(3, 8), peak=0.05)
PEAKED = replace(CYCLES, peak=0.8)


def box_less_i(case: Case) -> Value:
    return (yield case.most(case.U)).value - dense.forced(case)


def collapsed(case: Case) -> float:
    sides = [
        np.isin(range(size), allowed).astype(int)
        for size, allowed in zip(case.sizes, case.allowed, strict=True)
    ]
    counts = np.zeros([2] * len(sides), int)
    np.add.at(counts, np.ix_(*sides), case.counts)
    return max(0, dense.tilde_i(dense.margins(case, counts), [1] * len(sides))) / case.total


def ratio_of_extremes(query: Query) -> Value:
    both, rest = yield [query.most(query.event & query.given), query.least(~query.event & query.given)]
    note("max p(A∧B), min p(¬A∧B)", [both.value, rest.value])
    return both.value / (both.value + rest.value) if both.value > dense.SLACK else 0


def patchwork(rng: np.random.Generator) -> Query:
    """A chain with one record for each cell at x, so that a joint must splice them all to reach x.

    B fixes the ends, A fixes their neighbours, and the middle is in neither. Peaked records hardly ever
    refute this shortcut; about one patchwork in sixty does.
    """
    rows = np.column_stack(
        [rng.integers(2, size=4), [0, 0, 1, 2], [1, 0, 0, 2], [1, 2, 0, 0], rng.integers(2, size=4)]
    )
    rows[0, 0] = rows[-1, -1] = 0
    records = {tuple(row): int(rng.integers(1, 4)) for row in rows.tolist()}
    case = replace(Case.of("ab bc cd de", "12221", x="00000"), records=records)
    return Query.on(case, event=Box({"b": 0, "d": 0}), given=Box({"a": 0, "e": 0}))


SHORTCUTS: list[Claim[Any]] = [
    Claim(
        "max p(U∖x) = max p(U) − I(x; μ).",
        boxes.BOXES,
        {JOINT: boxes.rivals_by_joint, "the shortcut": box_less_i},
        id="shortcut-subtract-i",
        hypotheses=boxes.ON_A_TREE,
        trials=UNTIL_REFUTED,
    ),
    Claim(
        "min p(U) is I of the tables collapsed to inside and outside the box.",
        boxes.BOXES,
        {JOINT: lambda case: case.least(case.U), "the shortcut": collapsed},
        id="shortcut-collapse",
        hypotheses=boxes.ON_A_TREE,
        trials=UNTIL_REFUTED,
    ),
    Claim(
        "max p(A | B) = max p(A∧B) / (max p(A∧B) + min p(¬A∧B)), also when some variables are in neither.",
        patchwork,
        {JOINT: lambda query: query.most(query.event, query.given), "the shortcut": ratio_of_extremes},
        id="shortcut-ratio",
        hypotheses="The tables are pairs that form a tree. A and B are assignments, and B is possible.",
        trials=UNTIL_REFUTED,
        applies=lambda query: dense.possible(query)[query.where(query.given)].any(),
    ),
]


def dropping(
    claim: Claim[Any], id: str, hypotheses: str, generate: Any, route: Any, **changes: Any
) -> Claim[Any]:
    """The claim's first route against one other, on instances that need not meet one of its hypotheses."""
    first = next(iter(claim.routes))
    routes = {first: claim.routes[first]} | (
        {route: claim.routes[route]} if isinstance(route, str) else {"the statement": route}
    )
    fresh = {"aliases": (), "exhaustive": tuple, "trials": UNTIL_REFUTED, "routes": routes} | changes
    return replace(claim, id=id, hypotheses=hypotheses, generate=generate, **fresh)


def on_cycles(claim: Claim[Any], generate: Any, route: Any, name: str = "", **changes: Any) -> Claim[Any]:
    hypotheses = "Those of the theorem, except that the pairs may form a cycle."
    return dropping(claim, f"{name or claim.id}-on-cycles", hypotheses, generate, route, **changes)


def min_marginals_at_x(scores: fields.Scores) -> float:
    """Eq. (0.1) without a root: Σ (1 − d_i) λ̄_i(x_i) + Σ λ̄_ij(x_i, x_j)."""
    axes = set(range(len(scores.x)))
    least = {scope: scores.everywhere.min(axis=tuple(axes.difference(scope))) for scope in scores.terms}
    return dense.tilde_i(least, scores.x)


def smallest_box(query: Query) -> Any:
    """The values that the event's assignments take, which is all that a flow or M_L(U) knows of it."""
    taken = np.nonzero(query.where(query.event))
    return query.mu.problem({name: np.unique(k).tolist() for name, k in zip(query.names, taken, strict=True)})


def as_if_a_tree(case: Case) -> float:
    return max(0, dense.tilde_i(dense.known(case), case.point))


def seen(case: Case) -> bool:
    return case.seen(case.U)


ANY_UNIVERSE = "Those of the claim, except that U is any event."
OBSERVED_CYCLES = replace(PEAKED, box="observed")
THREE_RECORDS = Case.of("ab bc ac", "001 010 100", x="000", observed="abc")
ALL_ZERO = Query.on(THREE_RECORDS, event=THREE_RECORDS.x)

DROPPED = [
    on_cycles(fields.EQ_0_1, lambda rng: fields.Scores.drawn(rng, "cycle"), min_marginals_at_x),
    on_cycles(points.EQ_1_1, CYCLES, "the proof's dual solution"),
    on_cycles(points.MIN_JOINT, PEAKED, as_if_a_tree),
    on_cycles(points.LEMMA_5_1, Cases("classes on a cycle", variables=(4, 4)), "the formula"),
    on_cycles(
        covers.SET_COVER, Queries(CYCLES, depth=1, given=0), "Eq. (3.2)", "set-cover", example=ALL_ZERO
    ),
    on_cycles(covers.COROLLARY_3_1, Queries(CYCLES, depth=1, given=0), "Eq. (3.3)", example=ALL_ZERO),
    dropping(
        covers.SET_COVER,
        "max-flow-for-any-event",
        ANY_UNIVERSE,
        Queries(Cases("chain"), depth=1, given=0),
        lambda query: programs.max_flow(smallest_box(query)),
        statement=covers.MAX_FLOW.statement,
    ),
    on_cycles(
        covers.MAX_FLOW,
        CYCLES,
        boxes.within_box,
        "theorem-4.2",
        statement=boxes.THEOREM_4_2.statement,
        example=THREE_RECORDS,
    ),
    dropping(
        covers.SET_COVER,
        "theorem-4.2-for-any-event",
        ANY_UNIVERSE,
        covers.UNIVERSES,
        lambda query: programs.local_polytope(smallest_box(query)),
        statement=boxes.THEOREM_4_2.statement,
    ),
    on_cycles(conditionals.THEOREM_4_1, OBSERVED_CYCLES, "the formula, with Eq. (4.2)", applies=seen),
    dropping(
        boxes.SUPP_LEMMA_5_1,
        "supp-lemma-5.1-without-5.2",
        f"{boxes.ON_A_TREE} Eq. (5.2) need not hold.",
        replace(boxes.BOXES, peak=0),
        "within μ − I_x, with Ĩ = 0",
        applies=lambda case: True,
    ),
    on_cycles(conditionals.SUPP_LEMMA_5_2, OBSERVED_CYCLES, "Eq. (5.3), corrected", applies=seen),
    dropping(
        conditionals.SUPP_LEMMA_5_3,
        "supp-lemma-5.3-for-any-i",
        conditionals.POSSIBLE,
        conditionals.OBSERVED,
        "the lemma",
        applies=conditionals.can_condition,
    ),
    on_cycles(
        fields.EQ_5_5, lambda rng: fields.Scores.drawn(rng, "cycle", peak=5), "the least c in Eq. (5.5)"
    ),
    on_cycles(conditionals.EQ_5_6, OBSERVED_CYCLES, "Eq. (5.6), corrected", applies=seen),
    on_cycles(
        boxes.EQ_5_7, PEAKED, lambda case: programs.box_without_point(case.mu.problem(case.U), case.point)
    ),
    dropping(
        beyond.LEAF_PRUNING,
        "leaf-pruning-with-intervals",
        "Every count is known only to within a tolerance.",
        Queries(Cases(values=(2, 4)), depth=0, noisy=1),
        "the same LP without the leaves",
    ),
]
