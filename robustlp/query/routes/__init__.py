"""The routes that are quicker than the junction tree where they apply. Every value is sharp."""

from robustlp.errors import NotApplicable
from robustlp.model.problem import End, Problem
from robustlp.query.answer import Answer, Options, Route
from robustlp.query.routes.boxes import any_box, box_by_flow, box_by_lp
from robustlp.query.routes.closed_form import by_classes, settled
from robustlp.query.routes.conditional import theorem_4_1, theorem_4_1_by_lp
from robustlp.query.routes.hypotheses import first_of
from robustlp.query.routes.set_cover import set_cover

ROUTES: dict[str, Route] = {
    "closed-form": first_of(by_classes, settled, theorem_4_1),
    "max-flow": first_of(box_by_flow),
    "local-polytope": first_of(box_by_lp, theorem_4_1_by_lp),
    "set-cover": first_of(set_cover),
}
_ANY = first_of(any_box, settled, by_classes, theorem_4_1)


def fastest(problem: Problem, end: End, options: Options) -> Answer | None:
    """What "auto" takes, or None where only the junction tree is sharp."""
    try:
        return _ANY(problem, end, options)
    except NotApplicable:
        return None
