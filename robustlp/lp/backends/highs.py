"""HiGHS, through highspy."""

import threading

import highspy
import numpy as np

from robustlp.errors import SolverError
from robustlp.lp.backends import Region
from robustlp.lp.deadline import QUICK_ENTRIES, Deadline

SMALLEST_ENTRY = 1e-12
OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": SMALLEST_ENTRY,
    "large_matrix_value": np.inf,
}


class Model:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.highs = highspy._core._Highs()
        for option, value in OPTIONS.items():
            self.highs.setOptionValue(option, value)
        # HiGHS would drop these with a warning. Our own check sees them.
        matrix = region.matrix.only(np.abs(region.matrix.data) > SMALLEST_ENTRY)
        starts, columns, data = matrix.by_row
        self.entries = len(data)
        height, width = matrix.shape
        status = self.highs.passModel(
            *(
                width,
                height,
                len(data),
                int(highspy.MatrixFormat.kRowwise),
                int(highspy.ObjSense.kMinimize),
                0.0,
            ),
            *(np.zeros(width), region.lower, region.upper, region.row_lower, region.row_upper),
            *(starts.astype(np.int32), columns.astype(np.int32), data, np.zeros(width, np.int32)),
        )
        if status != highspy.HighsStatus.kOk:
            raise SolverError("HiGHS would not take the program as it stands.")

    def minimize(self, cost: np.ndarray, deadline: Deadline) -> tuple[np.ndarray, np.ndarray] | None:
        highs = self.highs
        highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
        deadline.run(highs.run, lambda: None, self.entries)
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = highs.getSolution()
        return np.array(solution.col_value), np.array(solution.row_dual)
