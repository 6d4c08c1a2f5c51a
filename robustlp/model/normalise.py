"""From cells as given (counts, weights or probabilities, perhaps rounded or sampled) to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robustlp.errors import InconsistentMarginals, InvalidInput, InvalidTable
from robustlp.model.numbers import Number, as_number, finite, fractions
from robustlp.model.tables import Layout, Tables


@dataclass(frozen=True, eq=False)
class Observations:
    """The cells as the user gave them, and how to read them. `Marginals` documents the options."""

    layout: Layout
    cells: np.ndarray
    total: Any = None
    separate_samples: bool = False
    tolerance: Number = None
    confidence: float | None = None
    sample_size: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.tolerance is not None and finite(self.tolerance, "tolerance") < 0:
            raise InvalidInput(f"tolerance must be 0 or more, not {self.tolerance!r}.")
        if self.confidence is not None and not 0 < finite(self.confidence, "confidence") < 1:
            raise InvalidInput(f"confidence must lie between 0 and 1, such as 0.95, not {self.confidence!r}.")
        if self.tolerance and self.confidence:
            raise InvalidInput("Give tolerance (for rounded cells) or confidence (for a sample), not both.")
        if self.sample_size is not None and self.confidence is None:
            raise InvalidInput("sample_size has a meaning only together with confidence.")
        if self.total == "unknown":
            if not self.tolerance or self.separate_samples:
                raise InvalidInput("total='unknown' is for rounded counts of one sample, with a tolerance.")
        elif self.total is not None and finite(self.total, "total") <= 0:
            raise InvalidInput(f"total must be positive, not {self.total!r}.")

    @cached_property
    def _floats(self) -> np.ndarray:
        return self.cells.astype(float, copy=False)

    @cached_property
    def whole(self) -> bool:
        """Whether the cells are counts."""
        return self.cells.dtype.kind in "iu" or bool((self._floats == np.rint(self._floats)).all())

    @cached_property
    def literal(self) -> bool:
        """Whether the cells look meant to the last digit: counts, Fractions or short decimals."""
        return self.whole or self.cells.dtype == object or all(float(f"{x:.15g}") == x for x in self._floats)

    @cached_property
    def rounding(self) -> float:
        """How far float arithmetic alone can put two margins apart. Counts must agree exactly."""
        if self.whole and np.add.reduceat(self._floats, self.layout.offsets[:-1]).max(initial=0) < 2**53:
            return 0
        return 1e-6 if self.single_precision else 1e-9

    @property
    def single_precision(self) -> bool:
        return self.cells.dtype.kind == "f" and self.cells.dtype.itemsize < 8

    @property
    def once_single_precision(self) -> bool:
        """Whether the p of every table [1 - p, p] is a float32 that `float` or `tolist` has widened."""
        p = self._floats[self.complements + 1]
        return len(p) == len(self.layout) and bool((p.astype(np.float32) == p).all())

    @property
    def complements(self) -> np.ndarray:
        """The first cell of each table [1 - p, p]. However small it is, it is only as accurate as p."""
        first = self.layout.offsets[:-1][np.diff(self.layout.offsets) == 2]
        return first[self.cells[first] == 1 - self.cells[first + 1]]

    def per_cell(self, per_table: np.ndarray) -> np.ndarray:
        return np.repeat(per_table, np.diff(self.layout.offsets))

    def numbers(self, exact: bool) -> np.ndarray:
        return fractions(self.cells) if exact else self._floats

    def tables(self, exact: bool) -> Tables:
        """The probabilities, or an interval for each. Whether tables agree is `agreement`'s business."""
        cells = self.numbers(exact)
        if not len(self.layout):
            return Tables(self.layout, cells, cells)
        sums = np.add.reduceat(cells, self.layout.offsets[:-1])
        slack = np.diff(self.layout.offsets) * as_number(self.tolerance or 0, exact)
        self._check_sums(sums, slack, exact)
        if self.confidence:
            low, high = self._intervals(sums.astype(float))
            return Tables(self.layout, *((fractions(low), fractions(high)) if exact else (low, high)))
        if not self.tolerance:
            probabilities = cells / self.per_cell(sums)
            return Tables(self.layout, probabilities, probabilities)
        units, known = self.units(sums, exact)
        tolerance, unit = as_number(self.tolerance, exact), self.per_cell(units)
        mass = (1, 1) if known else (max(0, *(sums - slack)) / units[0], min(sums + slack) / units[0])
        return Tables(self.layout, np.maximum(cells - tolerance, 0) / unit, (cells + tolerance) / unit, mass)

    def units(self, sums: np.ndarray, exact: bool) -> tuple[np.ndarray, bool]:
        """What each table of rounded cells is divided by, and whether that is known to be its true total."""
        if self._stated_total is not None:
            return np.full(len(sums), as_number(self._stated_total, exact)), True
        if self.separate_samples:
            return sums, True
        agree = np.ptp(sums.astype(float)) <= self.rounding * float(sums[0])
        return np.full(len(sums), sums[0]), bool(agree) and self.total != "unknown"

    @cached_property
    def _stated_total(self) -> Number:
        """`total`, or 1 for cells that look like probabilities."""
        if self.total is None:
            return 1 if self._floats.max() <= 1 and not self.whole else None
        return None if self.total == "unknown" else self.total

    def _check_sums(self, sums: np.ndarray, slack: np.ndarray, exact: bool) -> None:
        name = self.layout.name
        if not 0 < sums.min() <= sums.max() < np.inf:
            t = int(np.argmin((sums > 0) & (sums < np.inf)))
            raise InvalidTable(f"The table on {name(t)} sums to {sums[t]}, so it gives no probabilities.")
        if not exact:
            slack = slack + self.rounding * sums
        if self._stated_total is not None:
            excess = abs(sums - as_number(self._stated_total, exact)) - slack
            if excess[t := int(excess.argmax())] > 0:
                raise InconsistentMarginals(
                    f"The table on {name(t)} sums to {_shown(sums[t])}, not {_shown(self._stated_total)}. "
                    "A row may be missing. Give a tolerance if its cells are rounded"
                    + (", or their total if they are weights." if self.total is None else ".")
                )
        elif not self.separate_samples:
            a, b = int((sums - slack).argmax()), int((sums + slack).argmin())
            if sums[a] - slack[a] > sums[b] + slack[b]:
                raise InconsistentMarginals(
                    f"The tables' totals differ: {_shown(sums[a])} on {name(a)}, but {_shown(sums[b])} on "
                    f"{name(b)}. A row may be missing. If they count different samples, say so with "
                    "separate_samples=True, or pool them with rl.reconcile. If their cells are rounded, "
                    "give a tolerance."
                )

    def _intervals(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Clopper–Pearson intervals, each allowed an equal share of the risk (Bonferroni)."""
        from scipy.special import betaincinv

        if self.sample_size is None and not self.whole:
            raise InvalidInput(
                "confidence needs whole counts. For weights or probabilities, give sample_size."
            )
        sizes = [
            finite(n, "sample_size") for n in np.ravel(sums if self.sample_size is None else self.sample_size)
        ]
        if len(sizes) not in (1, len(sums)) or min(sizes) <= 0:
            raise InvalidInput(
                f"sample_size must be one positive number, or one for each of {len(sums)} tables."
            )
        n = self.per_cell(np.broadcast_to(np.array(sizes, float), sums.shape))
        k = self._floats / self.per_cell(sums) * n
        tail = (1 - as_number(self.confidence, exact=False)) / (2 * len(k))
        low = np.where(k > 0, betaincinv(k, n - k + 1, tail), 0.0)
        return low, np.where(k < n, 1 - betaincinv(n - k, k + 1, tail), 1.0)


def _shown(number: Number) -> str:
    return str(int(number)) if number == int(number) else repr(float(number))
