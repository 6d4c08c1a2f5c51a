"""The route by Charnes–Cooper over the whole joint: any question, on a few variables."""

from robustlp.errors import NotApplicable
from robustlp.model.problem import End, Problem
from robustlp.query.answer import Answer, Options


def charnes_cooper(problem: Problem, end: End, options: Options) -> Answer:
    raise NotApplicable("The LP over the whole joint is not built yet.")
