"""Learners whose true risk is known and whose fits follow from sums over rows.

Each is tied to its population. A batch of datasets is a table by (row, column, replicate), and all
replicates share `strata`: the classes of the rows, which splits keep in proportion.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from foldlab.arrays import Floats, Ints
from foldlab.closed_forms.centroid import full_fit_error, held_out_error
from foldlab.models.populations import LEAST_RISK, TwoGaussians, standard_normals
from foldlab.validation import splits
from foldlab.validation.splits import Fits


class Learner(Protocol):
    @property
    def strata(self) -> Ints: ...

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats: ...

    def unpack(self, table: Floats) -> dict[str, Any]:
        """One dataset's `x` and `y`."""

    def totals(self, table: Floats, strata: Ints) -> Any:
        """The sums over these rows that determine their model."""

    def losses(self, table: Floats, strata: Ints, totals: Any, fits: Fits) -> Floats:
        """By (member, replicate): each fit's members, scored by the model of `totals` without them."""

    def true_risk(self, totals: Any) -> Floats: ...

    def expected_risk(self) -> float: ...

    def expected_score(self, labels: Ints) -> float:
        """The expected mean of this split's fold scores."""


@dataclass(frozen=True)
class Centroid:
    """Nearest centroid on two Gaussians, with zero-one loss."""

    population: TwoGaussians
    class_sizes: tuple[int, int]

    @property
    def strata(self) -> Ints:
        return np.repeat(np.arange(2, dtype=np.int32), self.class_sizes)

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        return self.population.draw_given_classes(rng, self.strata, replicates)

    def unpack(self, table: Floats) -> dict[str, Any]:
        return {"x": table.copy(), "y": self.strata}

    def totals(self, table: Floats, strata: Ints) -> Any:
        from foldlab.kernels.centroid import class_sums

        return class_sums(table, strata), np.bincount(strata)

    def losses(self, table: Floats, strata: Ints, totals: Any, fits: Fits, held_out: bool = True) -> Floats:
        from foldlab.kernels.centroid import losses

        sums, counts = totals
        return losses(table, strata, sums, counts, fits.members, fits.starts, held_out)

    def true_risk(self, totals: Any) -> Floats:
        sums, counts = totals
        return self.population.centroid_risk(sums / counts[:, None, None], counts[1] / counts.sum())

    def expected_risk(self) -> float:
        return max(LEAST_RISK, full_fit_error(self.population, self.strata, in_training=False))

    def expected_score(self, labels: Ints) -> float:
        return held_out_error(self.population, self.strata, labels)


@dataclass(frozen=True)
class LeastSquares:
    """Least squares with an intercept on standard normal inputs and unit noise, with squared loss.

    No loss or risk depends on the true coefficients, so they are zero.
    """

    n: int
    d: int

    @property
    def strata(self) -> Ints:
        return np.zeros(self.n, np.int32)

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        table = standard_normals(rng, self.n, self.d + 2, replicates)
        table[:, 0] = 1
        return table

    def unpack(self, table: Floats) -> dict[str, Any]:
        return {"x": table[:, 1:-1].copy(), "y": table[:, -1].copy()}

    def totals(self, table: Floats, strata: Ints) -> Any:
        from foldlab.kernels.least_squares import gram

        return gram(table)

    def losses(self, table: Floats, strata: Ints, totals: Any, fits: Fits) -> Floats:
        from foldlab.kernels.least_squares import losses

        return losses(table, totals, fits.members, fits.starts)

    def true_risk(self, totals: Any) -> Floats:
        from foldlab.kernels.least_squares import solve

        return np.asarray(1 + np.square(solve(totals.copy())).sum(axis=0))

    def expected_risk(self) -> float:
        return (self.n + 1) * (self.n - 2) / (self.n * (self.n - self.d - 2))

    def expected_score(self, labels: Ints) -> float:
        sizes = splits.fold_sizes(labels, int(labels.max()) + 1).tolist()
        return float(np.mean([LeastSquares(self.n - size, self.d).expected_risk() for size in sizes]))
