"""Iterative refinement: the error of an answer, magnified, is a program of its own.

See Gleixner, Steffy and Wolter, "Iterative refinement for linear programming", 2016.
"""

from typing import NamedTuple

import numpy as np

from robustlp.lp.backends import Backend, Model, Region
from robustlp.lp.check import ROUNDING, Residuals, finite, tidied
from robustlp.lp.deadline import Deadline
from robustlp.lp.form import Form
from robustlp.lp.scaling import power_of_two
from robustlp.lp.sparse import Sparse

ROUNDS = 6


class Correction(NamedTuple):
    """The program for a step in the levels. Its solution counts in `units`: the step's, then its dual's."""

    region: Region
    cost: np.ndarray
    units: tuple[float, float]


def correction(
    form: Form, levels: np.ndarray, prices: np.ndarray, reach: float, give: np.ndarray | float = 0.0
) -> Correction:
    """Each level may pass its bounds by `give`. Larger steps and prices than `reach` units are cut to that."""
    height, width = form.matrix.shape
    movable = form.may_rise | form.may_fall
    prices = prices * movable
    level_sizes, price_sizes = np.maximum(np.abs(levels) - give, 0), np.abs(prices)
    wrong_level = form.out_of_bounds(levels) | (level_sizes < price_sizes)
    wrong_price = form.improving(prices) | (price_sizes < level_sizes)
    step = power_of_two(level_sizes[wrong_level].max(initial=0))
    price = power_of_two(price_sizes[wrong_price].max(initial=0))
    slacks = Sparse.selecting(np.arange(height), height)
    region = Region(
        Sparse.assemble([(0, 0, form.matrix), (0, width, slacks)], (height, width + height)),
        np.zeros(height),
        np.zeros(height),
        np.where(form.may_fall, -np.inf, np.maximum((-levels - give) / step, -reach)),
        np.where(form.may_rise, np.inf, np.minimum((give - levels) / step, reach)),
    )
    return Correction(region, np.clip(prices / price, -reach, reach), (step, price))


def refined(answer: Residuals, model: Model, backend: Backend, deadline: Deadline) -> Residuals:
    """The answer of `model`, corrected by the same solver until it passes our check, or cannot be."""
    form, width = answer.form, len(answer.x)
    basis = None if answer.optimal else model.basis()
    for _ in range(ROUNDS):
        if answer.optimal:
            break
        # Redundant rows disagree by their rounding, which would be infeasible once magnified.
        give = np.r_[np.zeros(width), ROUNDING * answer.row_sizes]
        step = correction(form, np.r_[answer.x, answer.slack], answer.prices, model.reach, give)
        model = backend(step.region)
        if basis is not None:
            model.start_from(np.r_[basis, np.zeros(len(answer.y), bool)])
        pair = model.minimize(step.cost, deadline)
        if not finite(pair):
            break
        basis = level_basis(model, width)
        moved = answer.x + pair[0][:width] * step.units[0], answer.y + pair[1] * step.units[1]
        answer = tidied(form, moved, step.units)
    return answer


def level_basis(model: Model, width: int) -> np.ndarray | None:
    """Which levels are basic after a correction, where a row and its slack column are the same thing."""
    basis = model.basis()
    if basis is None:
        return None
    slacks, rows = np.split(basis[width:], 2)
    return np.r_[basis[:width], slacks | rows]
