"""The closed forms as routes: I(x; μ), max p(x), the multiclass formula, and queries within one table."""

import numpy as np

from robustlp.direct import multiclass
from robustlp.direct.slices import Skeleton, Slices, join_tree
from robustlp.errors import NotApplicable
from robustlp.model.events import ANYTHING, Box, Event, conjuncts, intersection
from robustlp.model.numbers import as_number
from robustlp.model.problem import End, Problem
from robustlp.model.tables import Scope
from robustlp.proof import constructions
from robustlp.proof.evidence import Dual
from robustlp.query.answer import Answer, Options
from robustlp.query.routes.hypotheses import OTHER_END, OtherQuestion, about, complement, complemented

_NEEDS_BOX = "The closed forms need boxes, apart from the variables that are in every table."


def by_classes(problem: Problem, end: End, options: Options) -> Answer:
    """One box, and whatever the query says about the variables that are in every table that matters."""
    layout, event = problem.layout, problem.event
    variables = {v for _, part in (*problem.terms, (1, problem.given)) for v in part.variables}
    skeleton = Skeleton.of(layout, variables)
    common, shape = skeleton.common, problem.space.shape(skeleton.common)
    columns = dict(zip(common, np.indices(shape, sparse=True), strict=True))

    def classes(part: Event) -> np.ndarray:
        return np.broadcast_to(part.holds(columns), shape)

    box, among = _split(problem, problem.given, common)
    terms = problem.terms
    if event is not None:
        if not isinstance(event, Box) and not set(event.variables) <= set(common) and not problem.conditional:
            opposite = complement(problem, event)
            if isinstance(opposite, Box):
                return complemented(problem, by_classes(about(problem, opposite), OTHER_END[end], options))
        own, on_classes = _split(problem, event, common)
        box, terms = box if problem.conditional else own, ((terms[0][0], on_classes),)
        if intersection([box, own]) != box:
            raise _not_classes(problem, event)
    weights = np.full(shape, as_number(0, problem.exact))
    for weight, part in terms:
        if not set(part.variables) <= set(common):
            raise _not_classes(problem, part)
        if isinstance(part, Box):  # an expectation has a term for each cell
            sides = (part.allowed.get(v, range(size)) for v, size in zip(common, shape, strict=True))
            weights[np.ix_(*sides)] += weight
        else:
            weights[classes(part)] += weight

    slices = Slices(problem.tables, skeleton, box)
    if problem.conditional:
        bound = multiclass.conditional(slices, weights.ravel(), end, classes(among).ravel())
    else:
        bound = multiclass.joint(slices, weights.ravel(), end)
    likely = constructions.Classes(common, bound.high.reshape(shape))
    return Answer(
        bound.value,
        "closed-form",
        witness=lambda: [constructions.coupling(layout, problem.tables.low, box, likely)],
        dual=lambda: Dual(bound.multipliers(), 0 if problem.conditional else -bound.value),
    )


def settled(problem: Problem, end: End, options: Options) -> Answer:
    """A box that is empty or says nothing, or that the variables in no table can make fail or hold."""
    box, layout, cells = problem.event, problem.layout, problem.tables.low
    if not isinstance(box, Box) or problem.conditional:
        raise OtherQuestion(_NEEDS_BOX)
    free = [variable for variable in box.allowed if not layout.containing[variable]]
    if not all(box.allowed.values()):
        value = 0
    elif free and end == "lower":
        value, box = 0, complement(problem, Box.of({free[0]: box.allowed[free[0]]}))
    elif len(free) == len(box.allowed):
        value = 1
    else:
        raise OtherQuestion(_NEEDS_BOX)
    join_tree(layout)
    assert isinstance(box, Box)
    return Answer(
        value,
        "closed-form",
        witness=lambda: constructions.product(layout, [cells], box),
        dual=lambda: Dual(0 * cells),
    )


def _split(problem: Problem, event: Event, common: Scope) -> tuple[Box, Event]:
    """The event as a box on the other variables, and an event on the common ones."""
    box = ANYTHING
    on_classes: list[Event] = []
    for part in conjuncts(event):
        if isinstance(part, Box):
            box = Box.of({v: values for v, values in part.allowed.items() if v not in common})
            on_classes.append(Box.of({v: part.allowed[v] for v in common if v in part.allowed}))
        elif set(part.variables) <= set(common):
            on_classes.append(part)
        else:
            raise OtherQuestion(_NEEDS_BOX)
    return box, intersection(on_classes)


def _not_classes(problem: Problem, event: Event) -> NotApplicable:
    return OtherQuestion(
        f"The multiclass formula needs the variables of {event.describe(problem.space)} to be in every table."
    )
