"""The bootstrap's estimates of a model's risk. Losses come by (row, replicate)."""

from collections.abc import Iterable, Sequence

import numpy as np

from foldlab.arrays import Array, Floats, Ints
from foldlab.validation.fits import Fits
from foldlab.validation.metrics import Metric, absolute_error, squared_error
lazy from foldlab.kernels.rows import add_losses

IN_BAG, OUT_OF_BAG = 0.632, 0.368  # about the shares of the rows that a resample has and lacks


def resampled_rows(rng: np.random.Generator, strata: Ints, resamples: int, replicates: int) -> Ints:
    """By (resample, replicate, place). Each place gets a random row of its own class."""
    rows = np.empty((resamples, replicates, strata.size), np.int32)
    for label in range(strata.max() + 1):
        members = np.flatnonzero(strata == label).astype(np.int32)
        drawn = rng.integers(members.size, size=(resamples, replicates, members.size), dtype=np.int32)
        if members[-1] - members[0] == members.size - 1:  # one run of rows, which needs no look-up
            np.add(drawn, members[0], out=rows[..., members[0] : members[-1] + 1])
        else:
            rows[..., members] = members[drawn]
    return rows


def resample_fit(rows: Ints) -> Fits:
    """One fit that trains on a resample, by (replicate, place), and scores all the original rows."""
    n = rows.shape[1]
    return Fits(np.arange(n), np.array([0, n]), pool=rows, held_out=False)


def plain_and_out_of_bag(losses: Iterable[Array], resamples: Sequence[Ints] | Ints) -> tuple[Floats, Floats]:
    """The mean loss of the resamples' models on all rows; and on each row under the models that lack it."""
    replicates, n = resamples[0].shape
    sums = np.zeros((3, n, replicates))
    is_out = np.empty((n, replicates), np.uint8)
    for loss, rows in zip(losses, resamples, strict=True):
        add_losses(np.ascontiguousarray(loss), np.ascontiguousarray(rows), is_out, sums)
    total, out_of_bag, times_out = sums
    by_row = out_of_bag / np.maximum(times_out, 1)
    return total.mean(axis=0) / len(resamples), by_row.sum(axis=0) / np.count_nonzero(times_out, axis=0)


def point_632(training: Floats, out_of_bag: Floats) -> Floats:
    return OUT_OF_BAG * training + IN_BAG * out_of_bag


def point_632_plus(training: Floats, out_of_bag: Floats, no_information: Floats) -> Floats:
    """Efron and Tibshirani's estimate: the more a model overfits, the less its training error counts."""
    gap = np.minimum(out_of_bag, no_information) - training
    overfitting = np.divide(gap, no_information - training, out=np.zeros_like(gap), where=gap > 0)
    correction = gap * OUT_OF_BAG * IN_BAG * overfitting / (1 - OUT_OF_BAG * overfitting)
    return point_632(training, out_of_bag) + correction


def no_information_risk(metric: Metric, y: Array, predictions: Array) -> Floats:
    """The mean loss over all pairs of a target and a prediction: the risk if the features said nothing."""
    if metric.loss is squared_error:
        return np.asarray(
            y.var(axis=0) + predictions.var(axis=0) + np.square(y.mean(axis=0) - predictions.mean(axis=0))
        )
    if metric.loss is absolute_error:
        between = _distances(np.concatenate([y, predictions])) - _distances(y) - _distances(predictions)
        return between / len(y) ** 2
    matches = [(y == label).mean(axis=0) * (predictions == label).mean(axis=0) for label in np.unique(y)]
    return np.asarray(1 - np.sum(matches, axis=0))


def _distances(values: Floats) -> Floats:
    """Summed over all pairs of rows: a value is added for each that is below it, and subtracted for each above."""
    below = np.arange(len(values))
    return np.asarray((below - below[::-1]) @ np.sort(values, axis=0))
