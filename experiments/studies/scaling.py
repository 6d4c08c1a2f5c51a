"""Scaling: the time in milliseconds, and the size, of each LP and direct solver."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import robustlp as rl
from experiments.runner.report import draw_spread, markdown, spread
from experiments.runner.run import Row, Run
from robustlp.errors import TimeLimit, TooLarge, VerificationError
from robustlp.programs.numbered import BUILDERS
from robustlp.query.bound import Bound

DATA = "none"
VARIABLES = 4, 5, 6, 7, 8, 9, 10, 12, 16, 32, 64, 128, 256, 512, 1024, 4096, 16384
PATIENCE = 0.15  # seconds; a solver that takes longer is given nothing larger
TIME_LIMIT = 5
DIRECT = "by closed-form", "by max-flow", "by auto"

CHAIN, TREE, CONDITIONAL, OTHER = "max p(U), chain", "max p(U), tree", "min p(x_h | x_o), chain", "others"


class Solved(NamedTuple):
    value: Any
    program: rl.Program


class Question(NamedTuple):
    panel: str
    solvers: list[str]  # the paper's LPs by their keys in `BUILDERS`, and methods after "by "
    branching: int = 1  # 1 is a chain
    values: int = 4  # a box allows all but one


QUESTIONS = {
    CHAIN: Question(
        CHAIN, ["9", "3.1", "3.3", "3.2", "4.2", "max-flow", "min-cut", "by junction-tree", "by max-flow"]
    ),
    TREE: Question(TREE, ["3.2", "4.2", "by junction-tree", "by auto"], branching=3),
    CONDITIONAL: Question(
        CONDITIONAL, ["charnes-cooper", "5.1", "5.3", "5.6", "by junction-tree", "by closed-form"]
    ),
    "max p(x)": Question(OTHER, ["1.1", "by closed-form"]),
    "max p(U), tree, 3 values": Question(OTHER, ["4.2", "by max-flow"], branching=3, values=3),
    "second best": Question(OTHER, ["5.5"]),
    "max p(U∖x)": Question(OTHER, ["5.7"]),
}


def measure(run: Run) -> pd.DataFrame:
    rows = pd.concat(
        run.sweep(_times, question=[name], solver=question.solvers, seed=run.seeds)
        for name, question in QUESTIONS.items()
    )
    gaps = rows.groupby(["question", "seed", "variables"]).value.agg(np.ptp)
    if gaps.max() > 1e-7:
        raise VerificationError(f"The solvers differ by {gaps.max():.2g} on {gaps.idxmax()}.")
    return rows


def _times(run: Run, question: str, solver: str, seed: int) -> Iterator[Row]:
    for n in VARIABLES[:2] if run.tiny else VARIABLES:
        solve = _task(question, solver, n, seed)
        times: list[float] = []
        try:
            # The first call may load a solver, so there are always two.
            while len(times) < 2 or (sum(times) < 0.01 and not run.tiny):
                start = time.perf_counter()
                result = solve()
                times.append(time.perf_counter() - start)
        except (TimeLimit, TooLarge):
            return
        size = None if solver in DIRECT else sum(result.program.shape)
        yield {"variables": n, "milliseconds": 1000 * min(times), "size": size, "value": result.value}
        if min(times) > PATIENCE and not run.tiny:
            return


def _task(question: str, solver: str, n: int, seed: int) -> Callable[[], Bound | Solved]:
    """From `Marginals` to the value. An LP is built and solved."""
    random, shape = np.random.default_rng(seed), QUESTIONS[question]
    mu, x = _marginals(seed, n, shape.branching, shape.values), dict.fromkeys(range(n), 0)
    box = dict(enumerate(random.random((n, shape.values)).argsort()[:, 1:].tolist()))
    observed = dict.fromkeys([*range(n // 4), *range(n - n // 4, n)], 0)
    event: Any = box if shape.panel in (CHAIN, TREE) else x
    given = observed if question in (CONDITIONAL, "max p(U∖x)") else None

    def by_program() -> Solved:
        program = BUILDERS[solver](mu.problem(event, given), False)
        return Solved(program.solve(time_limit=TIME_LIMIT).value, program)

    if solver in BUILDERS:
        return by_program
    return partial(
        rl.lower if given else rl.upper,
        mu,
        event,
        given,
        method=solver.removeprefix("by "),
        time_limit=TIME_LIMIT,
    )


@cache
def _marginals(seed: int, n: int, branching: int, values: int) -> rl.Marginals:
    """A Markov tree that seldom leaves the value 0, or returns to it, so that min p(0, …, 0) is positive."""
    random, margins, tables = np.random.default_rng(seed), [np.full(values, 1 / values)], {}
    for i in range(1, n):
        parent, moves = (i - 1) // branching, random.exponential(size=(values, values))
        moves[0, 1:], moves[1:, 0], moves[0, 0] = moves[0, 1:] / n / 8, moves[1:, 0] / n / 8, 1
        tables[parent, i] = margins[parent][:, None] * moves / moves.sum(axis=1, keepdims=True)
        margins.append(tables[parent, i].sum(axis=0))
    return rl.Marginals(tables)


def _name(solver: str) -> str:
    if solver.startswith("by "):
        return f'method="{solver.removeprefix("by ")}"'
    return f"Eq. ({solver})" if solver[0].isdigit() else f"{solver} LP"


def _complete(rows: pd.DataFrame) -> pd.DataFrame:
    """The sizes that every seed reached."""
    seeds = rows.groupby(["question", "solver", "variables"]).seed.transform("size")
    return rows[seeds == rows.seed.nunique()].assign(solver=rows.solver.map(_name))


def table(rows: pd.DataFrame) -> str:
    lines = {}
    for (question, solver), group in _complete(rows).groupby(["question", "solver"], sort=False):
        last = group[group.variables == group.variables.max()]
        times = {
            f"{n:,} variables": spread(group.milliseconds[group.variables == n], digits=2)
            for n in (5, 64, 1024)
        }
        lines[f"{question}: {solver}".replace("|", "∣")] = times | {
            "most variables": f"{last.variables.max():,}",
            "time there": spread(last.milliseconds, digits=0),
            "rows + columns there": f"{last['size'].mean():,.0f}" if last["size"].count() else "no LP",
        }
    return markdown(pd.DataFrame(lines).T.rename_axis("question: solver"))


def draw(rows: pd.DataFrame, figure: Figure) -> None:
    figure.set_size_inches(12, 7)
    rows = _complete(rows).assign(panel=lambda rows: [QUESTIONS[name].panel for name in rows.question])
    rows.loc[rows.panel == OTHER, "solver"] += ", " + rows.question
    axes = figure.subplots(2, 4, sharex=True, sharey="row")
    for (top, bottom), (panel, group) in zip(axes.T, rows.groupby("panel", sort=False), strict=True):
        draw_spread(top, group, "variables", "milliseconds", "solver")
        draw_spread(bottom, group, "variables", "size", "solver")
        top.set(title=panel, xscale="log", yscale="log")
        bottom.set(yscale="log", ylabel="rows + columns of the LP")
        bottom.legend(fontsize="small", frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2))
        top.label_outer()
        bottom.label_outer()
