"""The elastic net: least squares with penalties on both the absolute and the squared weights."""

from typing import ClassVar

import numpy as np

from foldlab.arrays import Floats
from foldlab.models.batch import Batch
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, Parameter, is_count, is_number
from foldlab.models.learners.least_squares import products_of, regression_nanoseconds
from foldlab.validation.fits import Fits
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.elastic_net import descend


class ElasticNet(LinearKernel):
    parameters: ClassVar = {
        "alpha": Parameter(1.0, is_number(1e-4, 1e12)),
        "l1_ratio": Parameter(0.5, is_number(0, 1)),
        "max_iter": Parameter(10_000, is_count(10_000)),  # fewer would ask for a fit that has not converged
        "tol": Parameter(1e-4, is_number(0, 1e-4)),  # as would a larger one
    }

    def suits_task(self) -> bool:
        return not self.task.classes and self.columns() <= MAX_COLUMNS + 1

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        alpha, l1_ratio = self.by_replicate("alpha", batch), self.by_replicate("l1_ratio", batch)
        penalties = lanes.split(np.stack([alpha * l1_ratio, alpha * (1 - l1_ratio)], axis=1))
        found = descend(placed, products_of(batch, fits), fits, penalties)
        return lanes.joined(found, batch.replicates)

    def nanoseconds(self, work: Work) -> float:
        columns, crowding = self.columns(), min(3, self.task.features / self.task.fewest_rows)
        sweeps = sum(8 + 25 * crowding / (alpha + 0.003) ** 0.5 for alpha in self.values_of("alpha"))
        descending = (work.fits + 1) * sweeps * columns * (1 + columns / 25)
        return float(regression_nanoseconds(work, columns, self.task.rows, 1) + descending)

    def cells(self, work: Work) -> int:
        coefficients = len(self.candidates) * work.fits // work.sets * self.columns()
        return super().cells(work) + 3 * self.columns() ** 2 + coefficients
