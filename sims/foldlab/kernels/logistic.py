"""Logistic regression on parts of a dataset, run to convergence.

Every such fit lies near that of all rows. So it starts there, and takes L-BFGS steps with the same Hessian.
Eight fits of a dataset step together, one in each lane.
"""

from collections.abc import Sequence

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import CONVERGED, dot, exp, multiply
from foldlab.kernels.lanes import WIDTH, Lanes, if_above, in_every_lane, lanes_of, sum_of_lanes
from foldlab.validation.fits import Fits

MOST_STEPS = 60
MEMORY = 6  # the steps that L-BFGS remembers


def refit(x: Floats, y: Floats, plan: Sequence[Fits], penalties: Floats, wholes: Floats, inverses: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, replicate) for all the plan's fits; NaN where one does not converge.

    `x` comes by (replicate, row, column), with a first column of ones. The coefficients of all rows and the inverse
    Hessians there come by (replicate, candidate).
    """
    replicates, n, columns = x.shape
    layouts = [fits.layout(n, replicates) for fits in plan]
    counts = np.stack([layout.counts for layout in layouts], axis=1)
    left_out = np.hstack([layout.scored[:, : layout.starts[-1] * layout.held_out] for layout in layouts])
    starts = np.cumsum([0, *np.concatenate([np.diff(fits.left_out_starts) for fits in plan])])
    set_of_fit = np.repeat(np.arange(len(plan)), list(map(len, plan)))
    coefficients = np.empty((penalties.size, set_of_fit.size, columns, replicates))
    training = counts, set_of_fit, np.ascontiguousarray(left_out), starts
    work = lanes.empty(2, n), lanes.empty(2 * MEMORY + 4, columns), lanes.empty(2, MEMORY)
    _refit_each(x, np.ascontiguousarray(x.mT), y, *training, penalties, wholes, inverses, *work, coefficients)
    return coefficients


@filling_kernel
def _refit_each(
    x: Floats,
    by_column: Floats,
    y: Floats,
    counts: Ints,
    set_of_fit: Indices,
    left_out: Ints,
    starts: Indices,
    penalties: Floats,
    wholes: Floats,
    inverses: Floats,
    by_row: Floats,
    vectors: Floats,
    numbers: Floats,
    coefficients: Floats,
) -> None:
    fits, (replicates, n, columns) = len(set_of_fit), x.shape
    for r in range(replicates):
        for first in range(0, fits, WIDTH):
            for lane in range(WIDTH):
                fit = min(first + lane, fits - 1)
                for row in range(n):
                    by_row[0, row, lane] = counts[r, set_of_fit[fit], row]
                for member in range(starts[fit], starts[fit + 1]):
                    by_row[0, left_out[r, member], lane] -= 1
            for candidate in range(len(penalties)):
                whole, inverse = wholes[r, candidate], inverses[r, candidate]
                work = lanes_of(by_row), lanes_of(vectors), lanes_of(numbers)
                _descend(x[r], by_column[r], y[r], penalties[candidate], whole, inverse, *work)
                for lane in range(min(WIDTH, fits - first)):
                    for column in range(columns):
                        coefficients[candidate, first + lane, column, r] = vectors[0, column, lane]


@helper
def _descend(
    x: Floats,
    by_column: Floats,
    y: Floats,
    penalty: float,
    whole: Floats,
    inverse: Floats,
    by_row: Lanes,
    vectors: Lanes,
    numbers: Lanes,
) -> None:
    """`by_row[0]` says how often each row trains, and `vectors[0]` gets the coefficients."""
    counts, residuals, columns = by_row[0], by_row[1], len(whole)
    weights, gradient, last_gradient, direction = vectors[0], vectors[1], vectors[2], vectors[3]
    # The last steps, the changes that they made in the gradient, and one over their inner products
    steps, changes, scales, shares = vectors[4:], vectors[4 + MEMORY :], numbers[0], numbers[1]
    for column in range(columns):
        weights[column] = in_every_lane(whole[column])
    positives = negatives = in_every_lane(0.0)
    for row in range(len(y)):
        positives, negatives = positives + counts[row] * y[row], negatives + counts[row] * (1 - y[row])
    has_both_classes = running = if_above(positives * negatives, 0.0, 1.0, 0.0)
    for step in range(MOST_STEPS):
        multiply(x, weights, residuals)
        for row in range(len(y)):
            residuals[row] = counts[row] * (1.0 / (1.0 + exp(-residuals[row])) - y[row])
        multiply(by_column, residuals, gradient)
        for column in range(1, columns):
            gradient[column] += penalty * weights[column]
        remembered, newest = min(step, MEMORY), (step + MEMORY - 1) % MEMORY
        for column in range(columns):
            changes[newest, column], last_gradient[column] = gradient[column] - last_gradient[column], gradient[column]
        scales[newest] = 1.0 / dot(steps[newest], changes[newest], columns)
        for age in range(remembered):
            slot = (step - 1 - age) % MEMORY
            shares[slot] = scales[slot] * dot(steps[slot], gradient, columns)
            _add(gradient, -shares[slot], changes[slot])
        multiply(inverse, gradient, direction)
        for earlier in range(step - remembered, step):
            slot = earlier % MEMORY
            _add(direction, shares[slot] - scales[slot] * dot(changes[slot], direction, columns), steps[slot])
        for column in range(columns):
            steps[step % MEMORY, column] = -direction[column]
            weights[column] -= if_above(running, 0.0, direction[column], 0.0)
        running = if_above(CONVERGED, abs(dot(direction, last_gradient, columns)), 0.0, running)
        if not sum_of_lanes(running):
            break
    weights[0] = if_above(has_both_classes, running, weights[0], np.nan)


@helper
def _add(target: Lanes, multiple: Lanes, source: Lanes) -> None:
    for i in range(len(target)):
        target[i] += multiple * source[i]
