"""Least squares with a polynomial in one feature."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import Kernel, Parameter, is_count
from foldlab.models.rules import Polynomials, Rule
from foldlab.validation.fits import Fits
from foldlab.validation.selection import chosen
lazy from foldlab.kernels.polynomial import values_of
lazy from foldlab.kernels.rows import invert

MAX_DEGREE = 30


class Polynomial(Kernel):
    parameters: ClassVar = {"degree": Parameter(2, is_count(0, MAX_DEGREE))}
    rule = Polynomials

    def suits_task(self) -> bool:
        return self.task.features == 1

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        (x, y, ranks), degrees = batch.once(_in_order_of_x), self.values_of("degree")
        for fits in plan:
            layout = fits.within(ranks).layout(batch.n, batch.replicates)
            by_degree = values_of(x, y, layout, int(max(degrees)))
            yield self.settled(batch, fits, by_degree if degrees == list(range(len(by_degree))) else by_degree[degrees])

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        return Polynomials(lambda x: chosen(batch.once_at(self._predict_new, x), choices))

    def _predict_new(self, batch: Batch, x: Floats) -> Array:
        """The new points join the batch as one more fold."""
        x = np.broadcast_to(x, (len(x), 1, batch.replicates))
        both = Batch(np.concatenate([batch.x, x]), np.pad(batch.y, ((0, len(x)), (0, 0))))
        return next(self.predict(both, [Fits(np.arange(batch.n, both.n), np.array([0, len(x)]))]))

    def nanoseconds(self, work: Work) -> float:
        terms = max(self.values_of("degree")) + 1
        return float((work.fits * (self.task.rows + 30) + work.fresh) * terms * (terms + 8) / 8)

    def cells(self, work: Work) -> int:
        return int((max(self.values_of("degree")) + 1) * (work.scored + work.fresh))


def _in_order_of_x(batch: Batch) -> tuple[Floats, Floats, Ints]:
    """x and y by (replicate, rank), and each row's rank. So the sine's replicates show that they share their points."""
    x, y = batch.once(x_by_replicate)[..., 0], batch.once(y_by_replicate)
    order = np.argsort(x, axis=1)
    return np.take_along_axis(x, order, axis=1), np.take_along_axis(y, order, axis=1), invert(order.astype(np.int32))
