"""Logistic regression for two classes."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import ClassVar

import numpy as np

from foldlab.arrays import Floats
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, is_number
from foldlab.validation.fits import Fits


class Logistic(LinearKernel):
    parameters: ClassVar = {"C": (1.0, is_number(1e-8, 1e5))}
    least_batch = 1

    def suits_task(self) -> bool:
        return self.task.classes == 2 and self.columns() <= MAX_COLUMNS + 1

    def narrows(self) -> bool:
        return self.task.features > 1.5 * self.task.rows

    def coefficients(self, batch: Batch, placed: Batch, fits: Fits) -> Floats:
        from foldlab.kernels.logistic import refit

        x, y, layout = batch.once(_design), batch.once(y_by_replicate), fits.layout(batch.n, batch.replicates)
        return refit(x, y, layout, self._penalties(), *batch.once(self._all_rows))

    def fit_plan(self, batch: Batch, plan: Iterable[Fits]) -> Iterator[tuple[Batch, Floats]]:
        """Resamples step together, as the fits of one set do."""
        from foldlab.kernels.logistic import FITS_AT_ONCE, reweigh

        for are_resamples, sets in groupby(plan, lambda fits: fits.is_resample):
            if not are_resamples:
                yield from super().fit_plan(batch, sets)
            while are_resamples and (some := list(islice(sets, FITS_AT_ONCE))):
                weights = np.stack([fits.layout(batch.n, batch.replicates).counts for fits in some], 1, dtype=float)
                x, y = batch.once(_design), batch.once(y_by_replicate)
                found = reweigh(x, y, weights, self._penalties(), *batch.once(self._all_rows))
                yield from ((batch, found[:, [fit]].copy()) for fit in range(len(some)))

    def nanoseconds(self, work: Work) -> float:
        rows, columns = self.task.rows, self.columns()
        newton = 8 * (20 * rows + columns**2 * (0.05 * rows + 0.1 * columns))
        one_step = 150 + 2 * rows + 0.07 * columns * (rows + columns)
        # A fit takes more steps the more rows it lacks, and the less a penalty restrains classes that separate.
        steps, separable = 8 + 55 * work.scored / (work.fits * rows), min(2, 3 * columns / rows)
        hardness = sum(1 + separable * max(0, math.log10(c)) for c in self.values_of("C"))
        return hardness * (newton + work.fits * steps * one_step)

    def cells(self, work: Work) -> int:
        return super().cells(work) + len(self.candidates) * self.columns() * (self.columns() + work.fits // work.sets)

    def _penalties(self) -> Floats:
        return 1 / np.array(self.values_of("C"), float)

    def _all_rows(self, batch: Batch) -> tuple[Floats, Floats]:
        from foldlab.kernels.logistic import fit_all_rows

        return fit_all_rows(batch.once(_design), batch.once(y_by_replicate), self._penalties())


def _design(batch: Batch) -> Floats:
    """By (replicate, row, column), with a first column of ones."""
    return np.concatenate([np.ones((batch.replicates, batch.n, 1)), batch.once(x_by_replicate)], axis=2)
