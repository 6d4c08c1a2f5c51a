"""max p(box) on a forest, by the quickest solver of its network, and the lower bound on its complement."""

from collections.abc import Callable
from functools import partial

from robustlp.direct import binary_tree, flow_sweep
from robustlp.direct.lean_cover import needed
from robustlp.direct.leaves import with_leaves_merged
from robustlp.direct.network import BoxNetwork, Network, Packing
from robustlp.direct.reduction import Reduction
from robustlp.errors import NotApplicable
from robustlp.model.forest import Forest
from robustlp.model.problem import End, Problem
from robustlp.proof import constructions
from robustlp.proof.evidence import Component, Dual
from robustlp.query.answer import Answer, Options, Route
from robustlp.query.routes.hypotheses import OtherQuestion, about, box_at, complemented, paper_program
from robustlp.query.routes.packing_lp import solve_packing

Solver = Callable[[BoxNetwork, Options], tuple[Packing, str]]

_NEEDS = (
    "This method gives the upper bound on a box, or the lower bound on its complement, with no condition."
)


def _by_flow(network: BoxNetwork, options: Options) -> tuple[Packing, str]:
    if network.size.max() <= 2:
        return binary_tree.max_packing(network), "max-flow"
    if network.is_chain:
        return flow_sweep.max_flow(network), "max-flow"
    return Reduction(network).max_packing(), "max-flow"


def _by_lp(network: BoxNetwork, options: Options) -> tuple[Packing, str]:
    def solve(merged: Network) -> Packing:
        packing = None
        if options.solver is None and network.large:
            from robustlp.direct import interior_point

            packing = interior_point.max_packing(merged, options.time_limit)
        return packing or solve_packing(merged, options)

    return with_leaves_merged(network, solve), "local-polytope"


def _by_any(network: BoxNetwork, options: Options) -> tuple[Packing, str]:
    several = network.size > 1
    if not (several & several[network.parent]).any():
        return Reduction(network).max_packing(), "closed-form"
    if network.size.max() <= 2 or network.is_chain:
        return _by_flow(network, options)
    if (reduction := Reduction(network)).branch is None and (
        len(reduction.neighbours) < 20 or not network.large
    ):
        return reduction.max_packing(), "max-flow" if reduction.neighbours else "closed-form"
    return _by_lp(network, options)


def _route(solve: Solver) -> Route:
    def route(problem: Problem, end: End, options: Options) -> Answer:
        if problem.conditional:
            raise OtherQuestion(_NEEDS)
        box, tables, layout = box_at(problem, end, "upper", _NEEDS), problem.tables, problem.layout
        forest = Forest.of(tables)
        if not len(layout) or not all(box.allowed.values()):
            raise NotApplicable("This method needs a table, and a box that allows each variable some value.")
        network = BoxNetwork.of(forest, box)
        packing, method = solve(network, options)
        value = min(packing.value, 1)

        def witness() -> list[Component]:
            inside = network.marginals(packing.flow)
            return constructions.product(layout, [inside, constructions.remainder(tables.low, inside)], box)

        def dual() -> Dual:
            return Dual(network.multipliers(needed(network, packing.cover)), -value)

        names = ["max_flow", "local_polytope"] if method == "max-flow" else ["local_polytope"]
        answer = Answer(
            value, method, partial(paper_program, about(problem, box), "upper", *names), witness, dual
        )
        return answer if end == "upper" else complemented(problem, answer)

    return route


any_box, box_by_flow, box_by_lp = _route(_by_any), _route(_by_flow), _route(_by_lp)
