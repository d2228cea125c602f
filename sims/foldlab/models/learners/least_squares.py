"""Ordinary least squares, and ridge for numbers and for two classes."""

from typing import ClassVar

import numpy as np

from foldlab.arrays import Floats, Ints
from foldlab.models.batch import Batch
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, is_number
from foldlab.validation.fits import Fits


class Ridge(LinearKernel):
    parameters: ClassVar = {"alpha": (1.0, is_number(1e-6, 1e12))}

    def suits_task(self) -> bool:
        return self.task.classes <= 2 and self.columns() <= MAX_COLUMNS + 1

    def narrows(self) -> bool:
        return self.task.features > 2 * self.task.rows

    def penalties(self) -> list[float]:
        return self.values_of("alpha")

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        found = regress(batch, placed, fits, np.array(self.penalties(), float)[:, None, None])
        if self.task.classes:  # from the targets 0 and 1 to -1 and 1
            found *= 2
            found[:, :, 0] -= 1
        return found

    def nanoseconds(self, work: Work) -> float:
        return regression_nanoseconds(work, self.columns(), self.task.rows, len(self.candidates))

    def cells(self, work: Work) -> int:
        return (
            super().cells(work)
            + 3 * self.columns() ** 2
            + len(self.candidates) * work.fits // work.sets * self.columns()
        )


class LeastSquares(Ridge):
    parameters: ClassVar = {}

    def suits_task(self) -> bool:
        return self.task.full_rank and self.task.features < min(self.task.fewest_rows, MAX_COLUMNS + 1)

    def penalties(self) -> list[float]:
        return [0.0] * len(self.candidates)


def regress(batch: Batch, placed: Floats, fits: Fits, penalties: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, replicate), for penalties by (candidate, fit, replicate).

    Fits or replicates that share their penalty have an axis of length one.
    """
    from foldlab.kernels import lanes
    from foldlab.kernels.least_squares import by_correction, by_subtraction

    by_fit = lanes.split(penalties + np.zeros(batch.replicates))
    corrects = penalties.shape[1] == 1 < len(fits) and _correction_is_cheaper(fits.most_left_out, placed.shape[2])
    solve = by_correction if corrects else by_subtraction
    return lanes.joined(solve(placed, products_of(batch, fits), fits, by_fit), batch.replicates)


def products_of(batch: Batch, fits: Fits) -> Floats:
    """The Gram matrix of the fits' pool."""
    return batch.once(_gram) if fits.pool is None else _gram(batch, fits.pool)


def regression_nanoseconds(work: Work, columns: int, rows: int, candidates: int) -> float:
    left_out = work.scored / work.fits
    solving = columns**2 * (left_out if _correction_is_cheaper(left_out, columns) else columns / 6)
    subtracting = columns**2 * (rows + work.scored) / 2
    return 0.12 * (subtracting + candidates * (work.fits * (solving + 20 * columns) + 4 * work.scored * columns))


def _correction_is_cheaper(left_out: float, columns: int) -> bool:
    return 5 * left_out < columns


def _gram(batch: Batch, pool: Ints | None = None) -> Floats:
    from foldlab.kernels.grams import gram
    from foldlab.kernels.tiles import counts_in

    return gram(batch.tiles(), counts_in(pool, batch.n, batch.replicates))
