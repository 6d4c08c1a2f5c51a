"""A box on many variables can usually be empty, and a few of them are enough to show it."""

from dataclasses import replace

from robustlp.model.events import Box
from robustlp.model.problem import End, Problem
from robustlp.proof.evidence import Dual
from robustlp.query.answer import Answer, Options
from robustlp.query.routes.hypotheses import about
from robustlp.query.routes.junction_tree import junction_tree


def vanishing(problem: Problem, end: End, options: Options) -> Answer | None:
    """The lower bound 0, if a joint avoids the larger box that restricts only some neighbouring variables."""
    box, layout = problem.event, problem.layout
    if end != "lower" or problem.conditional or not problem.plain or not isinstance(box, Box):
        return None
    nearby = (variable for t, _, _ in layout.join_tree or () for variable in layout.scopes[t])
    order = [variable for variable in dict.fromkeys(nearby) if variable in box.allowed]
    size = 16
    while 4 * size <= len(order):
        part = Box.of({variable: box.allowed[variable] for variable in order[:size]})
        answer = junction_tree(about(problem, part), end, options)
        if answer.value == 0:
            return replace(answer, program=None, dual=lambda: Dual(0 * problem.tables.low))
        size *= 8
    return None
