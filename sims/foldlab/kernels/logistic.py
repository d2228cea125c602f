"""Logistic regression with a ridge penalty, run to convergence.

Newton's method fits all rows. Every other fit lies near that one, so it starts there and takes L-BFGS steps with the
same Hessian. All fits of a dataset step together, which makes their gradients two matrix products.
The first column of `x` is all ones, and its coefficient is not penalised.
"""

import math

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import reordering_kernel
from foldlab.validation.fits import Layout

CONVERGED = 1e-12  # twice the fall in the objective that one more step promises
MOST_STEPS = 100  # of L-BFGS, after which Newton's method takes over
MOST_NEWTON_STEPS = 100
MEMORY = 6  # the steps that L-BFGS remembers
FITS_AT_ONCE = 64


@reordering_kernel
def fit_all_rows(x: Floats, y: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """Coefficients by (replicate, candidate, column), and the inverse Hessians there."""
    replicates, n, columns = x.shape
    coefficients = np.zeros((replicates, penalties.size, columns))
    inverses = np.zeros((replicates, penalties.size, columns, columns))
    for r in range(replicates):
        current = np.zeros(columns)  # each candidate starts from the one before
        for candidate in range(penalties.size):
            hessian = _newton(x[r], y[r], np.ones(n), penalties[candidate], current)
            _copy(current, coefficients[r, candidate])
            for column in range(columns):
                inverses[r, candidate, column, column] = 1.0
                _substitute(hessian, inverses[r, candidate, column])
    return coefficients, inverses


@reordering_kernel
def refit(x: Floats, y: Floats, fits: Layout, penalties: Floats, wholes: Floats, inverses: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, replicate). `wholes` and `inverses` come from `fit_all_rows`."""
    replicates, n, columns = x.shape
    coefficients = np.empty((penalties.size, fits.starts.size - 1, columns, replicates))
    for r in range(replicates):
        for first in range(0, fits.starts.size - 1, FITS_AT_ONCE):
            starts = fits.starts[first : first + FITS_AT_ONCE + 1]
            weights = np.empty((starts.size - 1, n))
            for fit in range(len(weights)):
                for row in range(n):
                    weights[fit, row] = fits.counts[r, row]
                for member in range(starts[fit], starts[fit + 1]):
                    weights[fit, fits.scored[r, member]] -= fits.held_out
            for candidate in range(penalties.size):
                found = _descend(
                    x[r], y[r], weights, penalties[candidate], wholes[r, candidate], inverses[r, candidate]
                )
                for fit in range(len(weights)):
                    for column in range(columns):
                        coefficients[candidate, first + fit, column, r] = found[fit, column]
    return coefficients


@reordering_kernel
def reweigh(x: Floats, y: Floats, weights: Floats, penalties: Floats, wholes: Floats, inverses: Floats) -> Floats:
    """The same for fits that each weigh the rows in their own way, by (replicate, fit, row)."""
    replicates, _, columns = x.shape
    coefficients = np.empty((penalties.size, weights.shape[1], columns, replicates))
    for r in range(replicates):
        for candidate in range(penalties.size):
            found = _descend(x[r], y[r], weights[r], penalties[candidate], wholes[r, candidate], inverses[r, candidate])
            for fit in range(len(found)):
                for column in range(columns):
                    coefficients[candidate, fit, column, r] = found[fit, column]
    return coefficients


@reordering_kernel
def _descend(x: Floats, y: Floats, weights: Floats, penalty: float, whole: Floats, inverse: Floats) -> Floats:
    """Coefficients by (fit, column), for weights by (fit, row)."""
    count, columns = len(weights), whole.size
    coefficients, packed = np.empty((count, columns)), np.empty((count, columns))
    # For each fit, its last steps, the changes that they made in the gradient, and one over their inner products
    steps, changes = np.empty((count, MEMORY, columns)), np.empty((count, MEMORY, columns))
    scales, shares = np.empty((count, MEMORY)), np.empty((count, MEMORY))
    last_gradients = np.empty((count, columns))
    active, running = np.arange(count), count  # the first `running` entries have not converged
    for fit in range(count):
        _copy(whole, coefficients[fit])
    for step in range(MOST_STEPS):
        for place in range(running):
            _copy(coefficients[active[place]], packed[place])
        residuals = packed[:running] @ x.T
        for place in range(running):
            _weigh_residuals(residuals[place], y, weights[active[place]])
        gradients = residuals @ x
        oldest, newest = max(0, step - MEMORY), (step - 1) % MEMORY
        for place in range(running):
            fit, gradient = active[place], gradients[place]
            _add(gradient[1:], penalty, coefficients[fit, 1:])
            if step:
                for column in range(columns):
                    changes[fit, newest, column] = gradient[column] - last_gradients[fit, column]
                scales[fit, newest] = 1 / _dot(steps[fit, newest], changes[fit, newest])
            _copy(gradient, last_gradients[fit])
            for earlier in range(step - 1, oldest - 1, -1):
                slot = earlier % MEMORY
                shares[fit, slot] = scales[fit, slot] * _dot(steps[fit, slot], gradient)
                _add(gradient, -shares[fit, slot], changes[fit, slot])
        directions = gradients @ inverse
        still_running = 0
        for place in range(running):
            fit, direction = active[place], directions[place]
            for earlier in range(oldest, step):
                slot = earlier % MEMORY
                _add(
                    direction,
                    shares[fit, slot] - scales[fit, slot] * _dot(changes[fit, slot], direction),
                    steps[fit, slot],
                )
            for column in range(columns):
                steps[fit, step % MEMORY, column] = -direction[column]
                coefficients[fit, column] -= direction[column]
            if not abs(_dot(direction, last_gradients[fit])) < CONVERGED:
                active[still_running] = fit
                still_running += 1
        running = still_running
        if not running:
            break
    for fit in active[:running]:
        _copy(whole, coefficients[fit])
        _newton(x, y, weights[fit], penalty, coefficients[fit])
    for fit in range(count):
        if not _has_both_classes(y, weights[fit]):
            coefficients[fit, 0] = np.nan
    return coefficients


@reordering_kernel
def _newton(x: Floats, y: Floats, weights: Floats, penalty: float, coefficients: Floats) -> Floats:
    """Move the coefficients to the optimum, or make them NaN. Return the factored Hessian."""
    n, columns = x.shape
    weighted, hessian = np.empty_like(x), np.zeros((columns, columns))
    for _ in range(MOST_NEWTON_STEPS if _has_both_classes(y, weights) else 0):
        margins, gradient = np.empty(n), np.zeros(columns)
        for row in range(n):
            margins[row] = _dot(x[row], coefficients)
            chance = 1 / (1 + math.exp(-margins[row]))
            _add(gradient, weights[row] * (chance - y[row]), x[row])
            for column in range(columns):
                weighted[row, column] = weights[row] * chance * (1 - chance) * x[row, column]
        hessian = x.T @ weighted
        for column in range(1, columns):
            gradient[column] += penalty * coefficients[column]
            hessian[column, column] += penalty
        _factor(hessian)
        direction = gradient.copy()
        _substitute(hessian, direction)
        promise = _dot(direction, gradient)
        _add(coefficients, -_safe_length(x, y, weights, penalty, coefficients, margins, direction), direction)
        if not promise >= CONVERGED:
            return hessian
    coefficients[0] = np.nan
    return hessian


@reordering_kernel
def _safe_length(
    x: Floats, y: Floats, weights: Floats, penalty: float, coefficients: Floats, margins: Floats, direction: Floats
) -> float:
    """Halve a step against the direction until it is short, or the objective still falls at its end."""
    moves, longest = np.empty(len(x)), 0.0
    for row in range(len(x)):
        moves[row] = _dot(x[row], direction)
        longest = max(longest, abs(moves[row]))
    length = 1.0
    while length * longest > 1:  # over a shorter move the curvature changes too little to overshoot
        fall = penalty * (_dot(coefficients[1:], direction[1:]) - length * _dot(direction[1:], direction[1:]))
        for row in range(len(x)):
            fall += weights[row] * (1 / (1 + math.exp(length * moves[row] - margins[row])) - y[row]) * moves[row]
        if fall >= 0:
            break
        length /= 2
    return length


@reordering_kernel
def _weigh_residuals(margins: Floats, y: Floats, weights: Floats) -> None:
    """Overwrite each margin with the row's weight times its chance minus its class."""
    for row in range(margins.size):
        margins[row] = weights[row] * (1 / (1 + _exp(-margins[row])) - y[row])


@reordering_kernel
def _exp(value: float) -> float:
    """The exponential to 13 digits, by its series and squaring. Unlike `math.exp`, a loop over it is vectorised."""
    small = min(max(value, -48.0), 48.0) / 256
    result = 1.0
    for order in range(11, 0, -1):
        result = 1 + result * small * (1 / order)
    for _ in range(8):
        result *= result
    return result


@reordering_kernel
def _has_both_classes(y: Floats, weights: Floats) -> bool:
    return bool(0 < _dot(y, weights) < weights.sum())


@reordering_kernel
def _factor(matrix: Floats) -> None:
    """Overwrite the lower triangle with Cholesky's factor, whose diagonal is kept as its inverse."""
    for i in range(len(matrix)):
        for j in range(i):
            matrix[i, j] = (matrix[i, j] - _dot(matrix[i, :j], matrix[j])) * matrix[j, j]
        matrix[i, i] = 1 / np.sqrt(matrix[i, i] - _dot(matrix[i, :i], matrix[i]))


@reordering_kernel
def _substitute(factor: Floats, vector: Floats) -> None:
    """Multiply the vector by the inverse of the factored matrix, in place."""
    for i in range(vector.size):
        vector[i] = (vector[i] - _dot(factor[i, :i], vector)) * factor[i, i]
    for i in range(vector.size - 1, -1, -1):
        vector[i] *= factor[i, i]
        _add(vector[:i], -vector[i], factor[i])


@reordering_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(first.size):
        total += first[i] * second[i]
    return total


@reordering_kernel
def _add(target: Floats, multiple: float, source: Floats) -> None:
    for i in range(target.size):
        target[i] += multiple * source[i]


@reordering_kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(source.size):
        target[i] = source[i]
