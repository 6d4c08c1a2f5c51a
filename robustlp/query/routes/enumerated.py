"""The route by Charnes–Cooper over the whole joint: any question, on a few variables."""

import numpy as np

from robustlp import programs
from robustlp.model.problem import End, Problem
from robustlp.programs.indexing.assignments import Assignments
from robustlp.proof.evidence import Clique, Component
from robustlp.query.answer import Answer, Options
from robustlp.query.routes.junction_tree import is_delicate, read_dual, scale_of


def charnes_cooper(problem: Problem, end: End, options: Options) -> Answer:
    program = programs.charnes_cooper(problem, end)
    solution = options.solve(program, problem.exact)

    def witness() -> list[Component]:
        p, states = solution.primal["q"] / scale_of(solution), Assignments(problem).states.T
        return [[Clique(tuple(range(len(problem.space))), -1, states[p > 0], p[p > 0])]]

    return Answer(
        solution.value,
        "charnes-cooper",
        lambda: program,
        witness,
        lambda: read_dual(problem, solution.dual, np.arange(len(problem.tables.low))),
        is_delicate(problem, solution),
        1 / scale_of(solution),
    )
