"""The multiclass formula (Lemma 5.1 of the main text), at both ends and for any function of the class.

Classes do not interact, so each p(x, y) takes any value from I(x, y) to min μ(x, y) whatever the others do.
For one class, min p(y | x) = I(x, y) / (I(x, y) + Σ_{ŷ≠y} min μ(x, ŷ)), and the maximum swaps the two.
"""

from dataclasses import dataclass

import numpy as np

from robustlp.direct.slices import Slices
from robustlp.errors import ImpossibleCondition
from robustlp.model.numbers import Number
from robustlp.model.problem import End
from robustlp.model.ragged import sums


@dataclass(frozen=True, eq=False)
class ClassBound:
    """`value` is attained with p(x, y) greatest for the classes in `high`, and least for the rest.

    `margin[y]` is what one more unit of p(x, y) would add to Σ (f(y) − value) p(x, y), or to Σ f(y) p(x, y)
    where there is no condition.
    """

    slices: Slices
    end: End
    value: Number
    high: np.ndarray
    margin: np.ndarray

    def multipliers(self) -> np.ndarray:
        """For a lower bound, a function of the cells that is at most Σ margin[y] · 1[x, y] everywhere."""
        wants_least = self.margin > 0 if self.end == "lower" else self.margin < 0
        return self.slices.multipliers(self.margin * wants_least, self.margin * ~wants_least)


def joint(slices: Slices, weights: np.ndarray, end: End) -> ClassBound:
    """The bound on Σ_y weights[y] · p(x, y)."""
    high = weights <= 0 if end == "lower" else weights >= 0
    mass = slices.most if high.all() else np.where(high, slices.most, slices.least)
    return ClassBound(slices, end, (weights * mass).sum(), high, weights)


def conditional(slices: Slices, weights: np.ndarray, end: End, among: np.ndarray | None = None) -> ClassBound:
    """The bound on E[weights[y] | x, y is `among`]. With weights of 0 and 1, that is p(y ∈ a set | x)."""
    among = np.ones(slices.classes, bool) if among is None else among
    sign = 1 if end == "lower" else -1
    levels, level = np.unique(sign * weights, return_inverse=True)
    least, most = (sums(level[among], mass[among], len(levels)) for mass in (slices.least, slices.most))

    def split(below: np.ndarray, above: np.ndarray) -> np.ndarray:
        """For each j, the total with the first j levels at their greatest, and the others at their least."""
        return np.append(0, below.cumsum()) + np.append(above[::-1].cumsum()[::-1], 0)

    numerator, denominator = split(levels * most, levels * least), split(most, least)
    possible = np.flatnonzero(denominator > 0)
    if not len(possible):
        raise ImpossibleCondition("The condition has probability 0 in every joint that fits the tables.")
    j = possible[(numerator[possible] / denominator[possible]).argmin()]
    value = sign * numerator[j] / denominator[j] + 0
    # levels − value, from sums alone, so that a value within 1e-12 of a level still gives a proof.
    mass, steps = np.where(np.arange(len(levels)) < j, most, least) / denominator[j], np.diff(levels)
    above = np.append(0, (steps * mass.cumsum()[:-1]).cumsum())
    below = np.append((steps[::-1] * mass[::-1].cumsum()[:-1]).cumsum()[::-1], 0)
    return ClassBound(slices, end, value, level < j, sign * (above - below)[level] * among)
