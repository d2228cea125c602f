"""The elastic net by coordinate descent on the Gram matrix, from which each fit's folds are subtracted."""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import SINGULAR
from foldlab.kernels.grams import Subtraction, subtract_folds, subtraction
from foldlab.kernels.lanes import Lanes, if_above, in_every_lane, lanes_of, larger, smaller, sum_of_lanes
from foldlab.validation.fits import Fits

MOST_SWEEPS = 3000
SETTLED = 1e-16  # the most that a sweep's largest step may still explain, as a share of the target's variance


def descend(table: Floats, products: Floats, fits: Fits, penalties: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, tile, lane). `products` is the Gram matrix of the pool.

    The penalties come by (candidate, kind, tile, lane): that on the absolute weights, then that on half their squares.
    A fit gets NaN if it does not settle, or if a column's mean is so large that its variance is lost in rounding.
    """
    tiles, _, columns, _ = table.shape
    coefficients = lanes.empty(len(penalties), len(fits), columns - 1, tiles)
    work = lanes.empty(2, columns, columns), lanes.empty(4, columns)
    _descend_each(table, products, subtraction(fits, columns), penalties, *work, coefficients)
    return coefficients


@filling_kernel
def _descend_each(
    table: Floats,
    products: Floats,
    plan: Subtraction,
    penalties: Floats,
    matrices: Floats,
    vectors: Floats,
    coefficients: Floats,
) -> None:
    table, products, penalties = lanes_of(table), lanes_of(products), lanes_of(penalties)
    coefficients, target = lanes_of(coefficients), table.shape[2] - 1
    rest, covariances, vectors = lanes_of(matrices)[0], lanes_of(matrices)[1], lanes_of(vectors)
    means, weights, pulls, scales = vectors[0], vectors[1], vectors[2], vectors[3]
    for tile in range(len(table)):
        done = 0, 0
        for column in range(target):  # each fit starts from the one before
            weights[column] = in_every_lane(0.0)
        for fit in range(coefficients.shape[1]):
            done = subtract_folds(table[tile], products[tile], plan, fit, done, rest)
            share, is_sound = 1.0 / rest[0, 0], in_every_lane(1.0)
            for i in range(1, target + 1):
                means[i] = rest[i, 0] * share
                for j in range(1, i + 1):
                    covariances[i, j] = covariances[j, i] = rest[i, j] * share - means[i] * means[j]
                is_sound = if_above(SINGULAR * means[i] * means[i], covariances[i, i], 0.0, is_sound)
            for candidate in range(len(penalties)):
                lasso, ridge = penalties[candidate, 0, tile], penalties[candidate, 1, tile]
                running = _sweep_until_settled(covariances, lasso, ridge, is_sound, weights, pulls, scales)
                intercept = if_above(is_sound, running, means[target], np.nan)
                for column in range(1, target):
                    coefficients[candidate, fit, column, tile] = weights[column]
                    intercept -= weights[column] * means[column]
                    weights[column] = if_above(is_sound, 0.0, weights[column], 0.0)
                coefficients[candidate, fit, 0, tile] = intercept


@helper
def _sweep_until_settled(
    covariances: Lanes, lasso: Lanes, ridge: Lanes, is_sound: Lanes, weights: Lanes, pulls: Lanes, scales: Lanes
) -> Lanes:
    """Return 1 in the lanes that still move. A feature's pull is its covariance with the residuals."""
    target = len(covariances) - 1
    for j in range(1, target):
        curvature = covariances[j, j] + ridge
        scales[j], pulls[j] = if_above(curvature, 0.0, 1.0 / curvature, 0.0), covariances[target, j]
        for k in range(1, target):
            pulls[j] -= covariances[j, k] * weights[k]
    running = is_sound
    for _ in range(MOST_SWEEPS):
        largest_gain = in_every_lane(0.0)
        for j in range(1, target):
            alone = pulls[j] + covariances[j, j] * weights[j]
            shrunk = (alone - smaller(larger(alone, -lasso), lasso)) * scales[j]
            step, weights[j] = shrunk - weights[j], shrunk
            largest_gain = larger(largest_gain, step * step * covariances[j, j])
            for k in range(1, target):
                pulls[k] -= step * covariances[j, k]
        running = if_above(largest_gain, SETTLED * covariances[target, target], is_sound, 0.0)
        if not sum_of_lanes(running):
            break
    return running
