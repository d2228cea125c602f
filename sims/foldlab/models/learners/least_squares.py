"""Ordinary least squares, and ridge for numbers and for two classes."""

from typing import ClassVar

import numpy as np

from foldlab.arrays import Floats, Ints
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, Parameter, is_number
from foldlab.validation.fits import Fits
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.grams import gram
lazy from foldlab.kernels.least_squares import by_correction, by_subtraction
lazy from foldlab.kernels.tiles import counts_in


class Ridge(LinearKernel):
    parameters: ClassVar = {"alpha": Parameter(1.0, is_number(1e-6, 1e12))}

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
        task = self.task
        only_some_fits_interpolate = task.fewest_rows <= task.features < task.rows
        return task.full_rank and task.features <= MAX_COLUMNS and not only_some_fits_interpolate

    def narrows(self) -> bool:
        return False

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        if self.task.features < self.task.rows:
            return super().coefficients(batch, placed, fits)
        return np.repeat(_interpolate(batch, fits)[None], len(self.candidates), axis=0)

    def nanoseconds(self, work: Work) -> float:
        rows, features = self.task.rows, self.task.features
        return (
            super().nanoseconds(work)
            if features < rows
            else work.fits * rows**2 * (8 + rows / 25) + rows**2 * features / 8
        )

    def penalties(self) -> list[float]:
        return [0.0] * len(self.candidates)


def regress(batch: Batch, placed: Floats, fits: Fits, penalties: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, replicate), for penalties by (candidate, fit, replicate).

    Fits or replicates that share their penalty have an axis of length one.
    """
    by_fit = lanes.split(penalties + np.zeros(batch.replicates))
    fits_share_penalties = len(fits) > 1 and penalties.shape[1] == 1
    corrects = fits_share_penalties and _correction_is_cheaper(fits.most_left_out, placed.shape[2])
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


def _interpolate(batch: Batch, fits: Fits) -> Floats:
    """With more features than rows, the shortest weights that fit exactly, by (fit, column, replicate).

    They are a combination of the training rows, whose multiples sum to zero because the intercept is free.
    Rows that are nearly dependent give NaN.
    """
    x, y, layout = batch.once(x_by_replicate), batch.once(y_by_replicate), fits.layout(batch.n, batch.replicates)
    centres = x.mean(axis=1)
    x = x - centres[:, None]
    products = x @ x.mT
    eigenvalues = np.linalg.eigvalsh(products)  # centring makes the first zero
    is_singular = eigenvalues[:, 1] <= 1e-9 * eigenvalues[:, -1]
    products[is_singular] = np.eye(batch.n)
    bordered = np.pad(products, ((0, 0), (0, 1), (0, 1)), constant_values=1)
    bordered[:, -1, -1] = 0
    coefficients, replicates = np.empty((len(fits), 1 + x.shape[2], len(x))), np.arange(len(x))[:, None]
    for fit in range(len(fits)):
        counts = np.pad(layout.counts, ((0, 0), (0, 1)), constant_values=1)
        counts[replicates, layout.scored[:, fits.span(fit)]] -= fits.held_out
        trains = counts > 0
        system = np.where(trains[:, None] & trains[..., None], bordered, np.eye(batch.n + 1))
        solution = np.linalg.solve(system, (np.pad(y, ((0, 0), (0, 1))) * trains)[..., None])[..., 0]
        coefficients[fit, 0], coefficients[fit, 1:] = solution[:, -1], np.einsum("ri,rij->jr", solution[:, :-1], x)
    coefficients[:, 0] -= np.einsum("fjr,rj->fr", coefficients[:, 1:], centres)
    return np.where(is_singular, np.nan, coefficients)


def _gram(batch: Batch, pool: Ints | None = None) -> Floats:
    return gram(batch.tiles(), counts_in(pool, batch.n, batch.replicates))
