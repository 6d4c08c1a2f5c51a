"""HiGHS, through highspy."""

from typing import Any

import highspy
import numpy as np

from robustlp.errors import SolverError
from robustlp.lp import backends
from robustlp.lp.deadline import QUICK_ENTRIES, Deadline
from robustlp.lp.form import Pair

SMALLEST_ENTRY = 1e-12
OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": SMALLEST_ENTRY,
    "large_matrix_value": np.inf,
    "simplex_dual_edge_weight_strategy": 1,  # Devex: up to twice as fast as steepest edge on trees
}
PRESOLVE_ENTRIES = 2_000
STATUSES = np.array(
    [getattr(highspy.HighsBasisStatus, name) for name in ("kLower", "kUpper", "kZero", "kBasic")]
)


class Model(backends.Model):
    def __init__(self, region: backends.Region) -> None:
        self.region = region
        self.highs = highspy._core._Highs()  # the Python subclass takes longer to make than a small solve
        # HiGHS would drop these with a warning. Our own check still sees them.
        matrix = region.matrix.only(np.abs(region.matrix.data) > SMALLEST_ENTRY)
        starts, columns, data = matrix.by_row
        self.entries = len(data)
        self._set(**OPTIONS, presolve="on" if self.entries > PRESOLVE_ENTRIES else "off")
        height, width = matrix.shape
        status = self.highs.passModel(
            *(
                width,
                height,
                len(data),
                int(highspy.MatrixFormat.kRowwise),
                int(highspy.ObjSense.kMinimize),
                0,
            ),
            *(np.zeros(width), region.lower, region.upper, region.row_lower, region.row_upper),
            *(starts.astype(np.int32), columns.astype(np.int32), data, np.zeros(width, np.int32)),
        )
        if status != highspy.HighsStatus.kOk:
            raise SolverError("HiGHS would not take the program: its numbers are too far apart for floats.")

    def _set(self, **options: Any) -> None:
        for option, value in options.items():
            self.highs.setOptionValue(option, value)

    def minimize(self, cost: np.ndarray, deadline: Deadline) -> Pair | None:
        highs, stopped = self.highs, []
        highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
        self._set(time_limit=highs.getRunTime() + deadline.remaining())
        if self.entries >= QUICK_ENTRIES:
            highs.setCallback(_poll, stopped)
            highs.startCallback(highspy.cb.HighsCallbackType.kCallbackSimplexInterrupt)
            highs.startCallback(highspy.cb.HighsCallbackType.kCallbackIpmInterrupt)
        deadline.run(highs.run, lambda: stopped.append(True), self.entries)
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = highs.getSolution()
        return np.array(solution.col_value), np.array(solution.row_dual)

    def basis(self) -> np.ndarray | None:
        if not (self.entries and self.highs.getInfo().basis_validity):
            return None
        status, basic = self.highs.getBasicVariables()
        height, width = self.region.matrix.shape
        basis = np.zeros(width + height, bool)
        if status != highspy.HighsStatus.kOk:
            return None
        basis[np.where(basic >= 0, basic, width - 1 - basic)] = True
        return basis

    def start_from(self, basis: np.ndarray) -> None:
        lower = np.abs(np.r_[self.region.lower, self.region.row_lower])
        upper = np.abs(np.r_[self.region.upper, self.region.row_upper])
        statuses = STATUSES[np.select([basis, lower == np.inf, upper < lower], [3, 1 + (upper == np.inf), 1])]
        start, width = highspy.HighsBasis(), len(self.region.lower)
        start.col_status, start.row_status = statuses[:width].tolist(), statuses[width:].tolist()
        self.highs.setBasis(start)

    def start_at(self, x: np.ndarray) -> None:
        """Takes a point to make the first basis from."""
        start = highspy.HighsSolution()
        start.col_value = x.tolist()
        self.highs.setSolution(start)


def _poll(_kind: Any, _message: Any, _progress: Any, reply: Any, stopped: list[bool]) -> None:
    if stopped:
        reply.user_interrupt = True


BACKEND = backends.Backend(Model, reach=2.0**30)
