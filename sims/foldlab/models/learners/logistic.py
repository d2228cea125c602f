"""Logistic regression for two classes."""

import math
from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.models.batch import Batch, rows_in_lanes, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, Parameter, is_number
from foldlab.validation.fits import Fits
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.logistic import refit
lazy from foldlab.kernels.newton import newton
lazy from foldlab.kernels.tiles import counts_in, table_of

FITS_AT_ONCE = 64  # small sets of fits are joined until there are so many


class WholeFits(NamedTuple):
    """The fits of all rows, by (replicate, candidate). Every other fit starts from them."""

    coefficients: Floats
    inverse_hessians: Floats


class Logistic(LinearKernel):
    parameters: ClassVar = {"C": Parameter(1.0, is_number(1e-8, 1e5)), "alpha": Parameter(1.0, is_number(1e-5, 1e8))}
    least_batch = 8

    def suits_task(self) -> bool:
        has_both = any({"C", "alpha"} <= candidate.keys() for candidate in self.candidates)
        return not has_both and self.task.classes == 2 and self.columns() <= MAX_COLUMNS + 1

    def narrows(self) -> bool:
        return self.task.features > 1.5 * self.task.rows

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        return next(self._refit(batch, [fits]))[1]

    def whole_coefficients(self, batch: Batch) -> Floats:
        return np.moveaxis(batch.once(self._whole_fits).coefficients, 0, 2)

    def fit_plan(self, batch: Batch, plan: Iterable[Fits]) -> Iterator[tuple[Floats, Floats]]:
        waiting: list[Fits] = []
        for fits in plan:
            if sum(map(len, waiting)) >= FITS_AT_ONCE:
                yield from self._refit(batch, waiting)
                waiting = []
            waiting.append(fits)
        yield from self._refit(batch, waiting)

    def nanoseconds(self, work: Work) -> float:
        rows, columns = self.task.rows, self.columns()
        newton = 8 * (20 * rows + columns**2 * (0.05 * rows + 0.1 * columns))
        one_step = 150 + 2 * rows + 0.07 * columns * (rows + columns)
        # A fit takes more steps the more rows it lacks, and the less a penalty restrains classes that separate.
        steps, separable = 8 + 55 * work.scored / (work.fits * rows), min(2, 3 * columns / rows)
        hardness = sum(1 + separable * max(0, -math.log10(penalty)) for penalty in self._penalties().tolist())
        return hardness * (newton + work.fits * steps * one_step)

    def cells(self, work: Work) -> int:
        return super().cells(work) + len(self.candidates) * self.columns() * (self.columns() + work.fits // work.sets)

    def _penalties(self) -> Floats:
        return np.array(self.values_of("alpha"), float) / np.array(self.values_of("C"), float)

    def _whole_fits(self, batch: Batch) -> WholeFits:
        table, counts = batch.tiles(), counts_in(None, batch.n, batch.replicates)
        columns = table.shape[2] - 1
        wholes = np.empty((batch.replicates, len(self.candidates), columns))
        inverses, found = np.empty((*wholes.shape, columns)), np.zeros_like(table[:, 0, 1:])
        for candidate, penalty in enumerate(self._penalties()):  # each starts from the one before
            found, inverse = newton(table, counts, penalty, np.nan_to_num(found))
            wholes[:, candidate] = lanes.by_replicate(found, batch.replicates)
            inverses[:, candidate] = lanes.by_replicate(inverse, batch.replicates)
        return WholeFits(wholes, inverses)

    def _refit(self, batch: Batch, plan: list[Fits]) -> Iterator[tuple[Floats, Floats]]:
        x, y = batch.once(_design), batch.once(y_by_replicate)
        wholes = batch.once(self._whole_fits)
        of_plan = refit(x, y, plan, self._penalties(), wholes.coefficients, wholes.inverse_hessians)
        first = 0
        for fits in plan:
            coefficients = of_plan[:, first : first + len(fits)]
            first += len(fits)
            self._mend(batch, fits, coefficients)
            yield batch.tiles(fits.order), coefficients

    def _mend(self, batch: Batch, fits: Fits, coefficients: Floats) -> None:
        """Newton's method takes over the fits that did not converge, about a batch's worth at a time."""
        is_unconverged = np.isnan(coefficients[:, :, 0])
        for candidate in np.flatnonzero(is_unconverged.any(axis=(1, 2))).tolist():
            unconverged = np.argwhere(is_unconverged[candidate])
            for cases in np.array_split(unconverged, math.ceil(len(unconverged) / max(8, batch.replicates))):
                coefficients[candidate, cases[:, 0], :, cases[:, 1]] = self._by_newton(batch, fits, candidate, cases)

    def _by_newton(self, batch: Batch, fits: Fits, candidate: int, cases: Indices) -> Floats:
        """Coefficients by (case, column), where a case is a fit and a replicate."""
        replicates, wholes = cases[:, 1], batch.once(self._whole_fits).coefficients[:, candidate]
        counts = np.array([np.bincount(fits.rows(fit, batch.n, r)[0], minlength=batch.n) for fit, r in cases])
        table = table_of(batch.once(rows_in_lanes)[replicates], wholes.shape[1] + 1)
        start = lanes.in_tiles(np.nan_to_num(wholes[replicates]))
        coefficients, _ = newton(table, lanes.in_tiles(counts), self._penalties()[candidate], start)
        return lanes.by_replicate(coefficients, len(cases))


def _design(batch: Batch) -> Floats:
    """By (replicate, row, column), with a first column of ones."""
    return np.concatenate([np.ones((batch.replicates, batch.n, 1)), batch.once(x_by_replicate)], axis=2)
