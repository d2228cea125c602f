"""Losses under splits that differ from replicate to replicate.

The kernels share one set of fold labels among a batch. So each replicate's rows are reordered
within their classes, and the same labels then cut every replicate in a different place. Independent rows need
no shuffle for a first partition, so its order is None and `orders` holds only the later ones.
"""

from functools import cached_property
from typing import Any

import numpy as np

from foldlab.arrays import Floats, Ints
from foldlab.models.learners import Learner
from foldlab.validation import splits
from foldlab.validation.splits import Fits


class Resampler:
    """One batch of datasets. Row numbers come by (..., replicate, place), as from `splits.stratified_samples`."""

    def __init__(self, learner: Learner, table: Floats) -> None:
        self._learner, self._table, self._strata = learner, table, learner.strata
        self.totals = learner.totals(table, self._strata)

    def losses(self, order: Ints | None, fits: Fits, totals: Any = None) -> Floats:
        """By (member, replicate), where members are places in `order`. By default all rows train."""
        table, strata = (self._table, self._strata) if order is None else self._take(order)
        return self._learner.losses(table, strata, self.totals if totals is None else totals, fits)

    def fold_scores(self, order: Ints | None, labels: Ints) -> Floats:
        """By (fold, replicate)."""
        fits = splits.fits_of(labels)
        return fits.means(self.losses(order, fits))

    def nested_losses(self, orders: Ints, labels: Ints) -> Floats:
        """By (partition, fold, place, replicate): a row's loss when both that fold and its own are left out."""
        fits, places = splits.pair_fits(labels)
        losses = np.empty((1 + len(orders), *places.shape, self._table.shape[2]))
        for partition, order in enumerate([None, *orders]):
            np.take(self.losses(order, fits), places, axis=0, out=losses[partition], mode="clip")  # unbuffered
        return losses

    def test_losses(self, tests: Ints, within: Ints | None = None) -> Floats:
        """By (test set, place, replicate), when the other rows train: all of them, or those of `within`."""
        count, replicates, size = tests.shape
        order, totals = np.moveaxis(tests, 0, 1).reshape(replicates, -1), None
        if within is not None:
            order, totals = np.take_along_axis(within, order, axis=1), self._learner.totals(*self._take(within))
        fits = Fits(np.arange(count * size), np.arange(count + 1) * size)
        return self.losses(order, fits, totals).reshape(count, size, replicates)

    @cached_property
    def _by_replicate(self) -> Floats:
        return np.ascontiguousarray(np.moveaxis(self._table, 2, 0))

    def _take(self, order: Ints) -> tuple[Floats, Ints]:
        from foldlab.kernels.rows import take_rows

        return take_rows(self._by_replicate, np.ascontiguousarray(order)), self._strata[order[0]]


def labels_by_row(orders: Ints, labels: Ints) -> Ints:
    """For one replicate's orders by (partition, place), each row's fold in the first and each later partition."""
    return np.vstack([labels, labels[np.argsort(orders, axis=-1)]])
