"""Many small programs as one, since a solver's set-up costs more than solving any of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from robustlp.errors import RobustLPError
from robustlp.lp import Constraint, Program, Solution, Variable
from robustlp.lp.numbers import floats
from robustlp.lp.sparse import Sparse

MOST_COLUMNS = 4000


def solve_all(programs: Sequence[Program], solver: str) -> list[Solution | RobustLPError]:
    """Each program's solution, or the error that solving it alone raises."""
    return [outcome for batch in _batches(programs) for outcome in _solved(batch, solver)]


def _batches(programs: Sequence[Program]) -> Iterator[Sequence[Program]]:
    start = columns = 0
    for end, program in enumerate(programs, 1):
        columns += program.shape[1]
        if columns >= MOST_COLUMNS or end == len(programs):
            yield programs[start:end]
            start, columns = end, 0


def _solved(programs: Sequence[Program], solver: str) -> list[Solution | RobustLPError]:
    try:
        return [programs[0].solve(solver)] if len(programs) == 1 else list(_side_by_side(programs, solver))
    except RobustLPError as error:
        half = len(programs) // 2
        return _solved(programs[:half], solver) + _solved(programs[half:], solver) if half else [error]


def _side_by_side(programs: Sequence[Program], solver: str) -> Iterator[Solution]:
    forms = [program.form.converted(floats) for program in programs]
    tops, lefts = ([0, *accumulate(form.matrix.shape[axis] for form in forms)] for axis in (0, 1))
    cost, senses, rhs, signs = (
        np.concatenate([getattr(form, part) for form in forms]) for part in ("cost", "senses", "rhs", "signs")
    )
    placed = [(top, left, form.matrix) for top, left, form in zip(tops, lefts, forms, strict=False)]
    matrix = Sparse.assemble(placed, (tops[-1], lefts[-1]))
    columns = {sign: np.flatnonzero(signs == sign) for sign in set(signs)}
    rows = {sense: np.flatnonzero(senses == sense) for sense in set(senses)}
    parts = {s: Variable(str(s), len(at), nonneg=s > 0, nonpos=s < 0) for s, at in columns.items()}
    whole: Any = sum(Sparse.selecting(columns[s], lefts[-1]).T @ part for s, part in parts.items())
    blocks = {str(s): Constraint((matrix.take(at) @ whole).terms, s, rhs[at]) for s, at in rows.items()}
    solution = Program("min", cost @ whole, blocks, variables=parts.values()).solve(solver)
    x, y = _merged(solution.primal, columns, lefts[-1]), _merged(solution.dual, rows, tops[-1])
    for program, (top, bottom), (left, right) in zip(programs, pairwise(tops), pairwise(lefts), strict=True):
        value = program.direction * (cost[left:right] @ x[left:right]) + float(program.objective.constant[0])
        dual = _by_block(program.direction * y[top:bottom], program.constraints)
        yield Solution(float(value), _by_block(x[left:right], program.variables), dual)


def _merged(parts: Mapping[str, np.ndarray], places: Mapping[int, np.ndarray], size: int) -> np.ndarray:
    vector = np.zeros(size)
    for key, at in places.items():
        vector[at] = parts[str(key)]
    return vector


def _by_block(vector: np.ndarray, blocks: Mapping[str, Any]) -> dict[str, np.ndarray]:
    ends = list(accumulate(block.size for block in blocks.values()))
    return dict(zip(blocks, np.split(vector, ends), strict=False))
