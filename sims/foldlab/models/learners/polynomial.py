"""Least squares with a polynomial in one feature."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from foldlab.arrays import Array, Floats, Indices
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import Kernel, is_count
from foldlab.models.rules import Polynomials, Rule
from foldlab.validation.fits import Fits
from foldlab.validation.selection import chosen

MAX_DEGREE = 30


class Polynomial(Kernel):
    parameters: ClassVar = {"degree": (2, is_count(0, MAX_DEGREE))}
    rule = Polynomials

    def suits_task(self) -> bool:
        return self.task.features == 1

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        for fits in plan:
            yield self._up_to(max(self.values_of("degree")), batch, fits)

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        def predict(x: Floats) -> Array:
            """The new points join the batch as one more fold."""
            x = np.broadcast_to(x, (len(x), 1, batch.replicates))
            both = Batch(np.concatenate([batch.x, x]), np.pad(batch.y, ((0, len(x)), (0, 0))))
            new_points = Fits(np.arange(batch.n, both.n), np.array([0, len(x)]))
            return chosen(self._up_to(np.array(self.values_of("degree"))[choices].max(), both, new_points), choices)

        return Polynomials(predict)

    def _up_to(self, highest: int, batch: Batch, fits: Fits) -> Array:
        """Predictions by candidate. Those of a higher degree are not made, and repeat the highest's."""
        from foldlab.kernels.polynomial import values_of

        x, y = batch.once(x_by_replicate).reshape(-1, batch.n), batch.once(y_by_replicate)
        by_degree = values_of(x, y, fits.layout(batch.n, batch.replicates), int(highest))
        return self.settled(batch, fits, by_degree[np.minimum(self.values_of("degree"), highest)])

    def nanoseconds(self, work: Work) -> float:
        terms = max(self.values_of("degree")) + 1
        return float((work.fits * (self.task.rows + 30) + work.fresh) * terms * (terms + 8) / 8)

    def cells(self, work: Work) -> int:
        return int((max(self.values_of("degree")) + 1) * (work.scored + work.fresh))
