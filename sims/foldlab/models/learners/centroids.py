"""Nearest centroid and linear discriminant analysis for two classes, which both compare the class means."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from foldlab.arrays import Array, Floats, Indices
from foldlab.models.batch import Batch, rows_in_lanes, x_by_replicate, x_in_lanes, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import MAX_COLUMNS, LinearKernel, Parameter, is_number
from foldlab.models.learners.least_squares import regress, regression_nanoseconds
from foldlab.models.rules import Linear, Rule
from foldlab.validation.fits import Fits
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.centroid import class_sums, margins_of, reordered_predictions
lazy from foldlab.kernels.class_moments import moments_without
lazy from foldlab.kernels.discriminant import wide_directions
lazy from foldlab.kernels.tiles import counts_in

LEAST_VARIANCE = 1e-8  # scikit-learn drops the directions in which the scaled features vary less


class Moments(NamedTuple):
    """Of each fit's training rows."""

    counts: Floats  # by (class, fit, replicate)
    means: Floats  # by (class, fit, feature, replicate)
    variances: Floats  # within the classes, by (fit, feature, replicate)

    @property
    def gap(self) -> Floats:
        return np.asarray(self.means[1] - self.means[0])


class Centroid(LinearKernel):
    """Where all replicates share their classes, predictions follow from the class sums alone."""

    parameters: ClassVar = {
        "shrink_threshold": Parameter(None, lambda value: value is None or is_number(1e-12, 1e12)(value))
    }
    least_batch = 1

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        if self._needs_moments(batch):
            yield from super().predict(batch, plan)
            return
        assert batch.classes is not None
        for fits in plan:
            if fits.order is None and fits.pool is None:
                x, (sums, counts) = batch.once(x_in_lanes), batch.once(_class_sums)
                yield margins_of(x, batch.classes, sums, counts, fits.members, fits.starts, fits.held_out)[None] > 0
            else:
                yield reordered_predictions(batch.once(rows_in_lanes), self.task.features, batch.classes, fits)[None]

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        if self._needs_moments(batch):
            return super().fit(batch, choices)
        sums, counts = batch.once(_class_sums)
        means = sums / counts[:, None, None]
        return Linear(self.task, _halfway_between(means, means[1] - means[0]))

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        moments = training_moments(batch, placed, fits)
        within = moments.variances * _unbiasing(moments)[:, None]
        by_candidate = []
        for threshold in self.values_of("shrink_threshold"):
            centroids = _shrunk_centroids(moments, within, threshold) if threshold else moments.means
            weights = centroids[1] - centroids[0]
            if self.task.ranks:  # scikit-learn ranks by distances in units of each feature's spread
                weights *= 2 / np.where(moments.variances > 1e-12, within, 1)
            by_candidate.append(_halfway_between(centroids, weights))
        found = np.array(by_candidate)
        # A class without rows has no centroid, and the other wins everywhere.
        lacks_class = (moments.counts.min(axis=0) == 0)[None, :, None]
        only_class = np.zeros_like(found)
        only_class[:, :, 0] = moments.counts[1] - moments.counts[0]
        return np.where(lacks_class, only_class, found)

    def suits_task(self) -> bool:
        return self.task.classes == 2

    def nanoseconds(self, work: Work) -> float:
        if self._is_plain():
            return 0
        shrunk = sum(map(bool, self.values_of("shrink_threshold")))
        return (1 + shrunk) * _moments_nanoseconds(work, self.task.features)

    def cells(self, work: Work) -> int:
        return 0 if self._is_plain() else len(self.candidates) * _moments_cells(work, self.task.features)

    def _is_plain(self) -> bool:
        return not self.task.ranks and self.values_of("shrink_threshold") == [None]

    def _needs_moments(self, batch: Batch) -> bool:
        return not self._is_plain() or batch.classes is None


class Discriminant(LinearKernel):
    parameters: ClassVar = {
        "solver": Parameter("svd", lambda solver: solver == "lsqr"),
        "shrinkage": Parameter(0.0, is_number(1e-4, 0.999)),
    }

    def suits_task(self) -> bool:
        task, plain = self.task, not any(self.candidates)
        shrunk = all(candidate.keys() == self.parameters.keys() for candidate in self.candidates)
        solvable = task.full_rank if plain else shrunk
        size = min(task.features, task.rows) if plain else task.features
        return task.classes == 2 and task.fewest_rows > 3 and solvable and size <= MAX_COLUMNS

    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        moments = training_moments(batch, placed, fits)
        with np.errstate(divide="ignore", invalid="ignore"):
            if any(self.candidates):
                weights = self._shrunk(batch, placed, fits, moments)
            else:
                weights = self._plain(batch, placed, fits, moments)[None]
            coefficients = _halfway_between(moments.means, weights)
            coefficients[:, :, 0] += np.log(moments.counts[1] / moments.counts[0])
        return coefficients

    def nanoseconds(self, work: Work) -> float:
        rows, features = self.task.fewest_rows, self.task.features
        if self._is_wide():
            solving = work.fits * (1000 + 0.03 * rows**2 * (features + rows) + rows * features)
        else:
            solving = regression_nanoseconds(work, features + 1, self.task.rows, len(self.candidates))
        return solving + len(self.candidates) * _moments_nanoseconds(work, features)

    def cells(self, work: Work) -> int:
        system = 0 if self._is_wide() else 3 * self.columns() ** 2
        return system + len(self.candidates) * _moments_cells(work, self.task.features)

    def _is_wide(self) -> bool:
        return self.task.rows - 2 < self.task.features and not any(self.candidates)

    def _plain(self, batch: Batch, placed: Floats, fits: Fits, moments: Moments) -> Floats:
        distinct_rows = moments.counts.sum(axis=0)
        if fits.is_resample:
            distinct_rows = np.count_nonzero(fits.layout(batch.n, batch.replicates).counts, axis=1)[None]
        is_wide = (distinct_rows - 2 < self.task.features)[:, None]
        weights = np.full_like(moments.variances, np.nan)
        if not is_wide.all():
            weights = _by_regression(batch, placed, fits, moments, np.zeros((1, 1, 1)))[0]
        if is_wide.any():
            weights = np.where(is_wide, _by_pseudo_inverse(batch, fits, moments), weights)
        # A direction of tiny variance dominates the weights, so the variance along them gives it away.
        along = _inner(weights, moments.gap) / _inner(weights, weights * moments.variances)
        doubtful = ~(along > 4 * LEAST_VARIANCE) & (moments.counts.min(axis=0) > 0)
        for fit, replicate in np.argwhere(doubtful):
            training, _ = fits.rows(fit, batch.n, replicate)
            x, y = batch.x[training, :, replicate], batch.y[training, replicate]
            weights[fit, :, replicate] = _by_eigenvectors(x, y, moments.means[:, fit, :, replicate])
        return weights

    def _shrunk(self, batch: Batch, placed: Floats, fits: Fits, moments: Moments) -> Floats:
        """Shrinking the covariance towards its mean variance is a ridge penalty."""
        shrinkage = np.array(self.values_of("shrinkage"), float)[:, None, None]
        penalties = shrinkage / (1 - shrinkage) * moments.counts.sum(axis=0) * moments.variances.mean(axis=1)
        return _by_regression(batch, placed, fits, moments, penalties) / (1 - shrinkage[..., None])


def training_moments(batch: Batch, placed: Floats, fits: Fits) -> Moments:
    counts = counts_in(fits.pool, batch.n, batch.replicates)
    in_tiles = moments_without(batch.tiles(), counts, placed, fits.members, fits.left_out_starts)
    return Moments(*(lanes.joined(moment, batch.replicates) for moment in in_tiles))


def _shrunk_centroids(moments: Moments, within: Floats, threshold: float) -> Floats:
    """Each class's mean moves towards the mean of all rows, by up to so many of its damped standard errors."""
    rows, spreads = moments.counts.sum(axis=0), np.sqrt(within.clip(0))
    with np.errstate(divide="ignore", invalid="ignore"):  # a class may have no rows
        overall = np.einsum("cfr,cfjr->fjr", moments.counts / rows, moments.means)
        errors = np.sqrt(1 / moments.counts - 1 / rows)[:, :, None] * (spreads + np.median(spreads, 1, keepdims=True))
        deviations, reach = moments.means - overall, threshold * errors
        return np.asarray(overall + (deviations - deviations.clip(-reach, reach)))


def _by_regression(batch: Batch, placed: Floats, fits: Fits, moments: Moments, penalties: Floats) -> Floats:
    """The inverse covariance times the gap. Regressing the class on the features gives it, up to a factor."""
    slopes = regress(batch, placed, fits, penalties)[:, :, 1:]
    unexplained = 1 - _inner(slopes, moments.gap)
    factor = np.square(moments.counts.sum(axis=0)) / (moments.counts.prod(axis=0) * unexplained)
    return np.asarray(slopes * np.where(unexplained > 1e-10, factor, np.nan)[:, :, None])


def _by_pseudo_inverse(batch: Batch, fits: Fits, moments: Moments) -> Floats:
    means = np.ascontiguousarray(moments.means.transpose(3, 1, 0, 2))
    variances = np.ascontiguousarray(moments.variances.transpose(2, 0, 1))
    x, y, layout = batch.once(x_by_replicate), batch.once(y_by_replicate), fits.layout(batch.n, batch.replicates)
    return wide_directions(x, y, layout, means, variances).transpose(1, 2, 0)


def _by_eigenvectors(x: Floats, y: Array, means: Floats) -> Floats:
    """The same for one fit whose covariance is singular, or nearly so."""
    centred = x - means[y]
    spread = centred.std(axis=0)
    if spread.min() < 1e-9:  # scikit-learn's result then hangs on its own rounding
        return np.full_like(spread, np.nan)
    scaled = centred / spread
    variances, directions = np.linalg.eigh(scaled.T @ scaled / len(x))
    kept = variances > LEAST_VARIANCE
    along = (means[1] - means[0]) / spread @ directions[:, kept] / variances[kept]
    return directions[:, kept] @ along / spread


def _halfway_between(means: Floats, weights: Floats) -> Floats:
    """The weights by (..., feature, replicate), after an intercept that puts zero midway between the two means."""
    coefficients = np.empty((*weights.shape[:-2], weights.shape[-2] + 1, weights.shape[-1]))
    coefficients[..., 0, :] = -_inner(weights, means[0] + means[1]) / 2
    coefficients[..., 1:, :] = weights
    return coefficients


def _inner(first: Floats, second: Floats) -> Floats:
    """Over the features."""
    return np.asarray(np.einsum("...fr,...fr->...r", first, second))


def _unbiasing(moments: Moments) -> Floats:
    rows = moments.counts.sum(axis=0)
    return np.asarray(rows / np.maximum(rows - 2, 1))


def _class_sums(batch: Batch) -> tuple[Floats, Indices]:
    assert batch.classes is not None
    return class_sums(batch.once(x_in_lanes), batch.classes), np.bincount(batch.classes, minlength=2)


def _moments_nanoseconds(work: Work, features: int) -> float:
    return features * (8.0 * work.fits + 0.5 * work.scored)


def _moments_cells(work: Work, features: int) -> int:
    return (work.scored + 5 * work.fits * features) // work.sets
