"""Least squares with a polynomial in one feature, for every degree in one pass.

Each degree adds one polynomial that is orthogonal to the earlier ones on the training points, so no system is solved.
"""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import helper, reordering_kernel
from foldlab.validation.fits import Layout

SINGULAR = 1e-8  # a new polynomial that keeps less of its squared norm shows too few distinct points


@reordering_kernel
def values_of(x: Floats, y: Floats, fits: Layout, highest: int) -> Floats:
    """Predictions by (degree, member, replicate), from x and y by (replicate, row).

    A replicate that has the same points and training rows as the one before keeps its basis.
    """
    replicates, n = x.shape
    values = np.empty((highest + 1, fits.scored.shape[1], replicates))
    basis, weights, coefficients = np.empty((highest + 1, n)), np.empty(n), np.empty(highest + 1)
    last_weights = np.empty(n)
    for fit in range(fits.starts.size - 1):
        for r in range(replicates):
            for row in range(n):
                weights[row] = fits.counts[r, row]
            for member in range(fits.starts[fit], fits.starts[fit + 1]):
                weights[fits.scored[r, member]] -= fits.held_out
            if r == 0 or _differ(x[r], x[r - 1]) or _differ(weights, last_weights):
                for row in range(n):
                    last_weights[row], basis[0, row] = weights[row], 1.0
                for degree in range(highest + 1):
                    _extend_basis(basis, degree, x[r], weights)
            for degree in range(highest + 1):
                coefficients[degree] = _inner(basis[degree], y[r], weights)
            for member in range(fits.starts[fit], fits.starts[fit + 1]):
                scored, fitted = np.uint32(fits.scored[r, member]), 0.0
                for degree in range(highest + 1):
                    fitted += coefficients[degree] * basis[degree, scored]
                    values[degree, member, r] = fitted
    return values


@helper
def _differ(first: Floats, second: Floats) -> bool:
    differ = False
    for row in range(first.size):
        differ |= first[row] != second[row]
    return differ


@reordering_kernel
def _extend_basis(basis: Floats, degree: int, x: Floats, weights: Floats) -> None:
    """Make `basis[degree]` from x times the one before, orthonormal to all earlier ones."""
    new = basis[degree]
    if degree:
        for row in range(x.size):
            new[row] = x[row] * basis[degree - 1, row]
    before = _inner(new, new, weights)
    for earlier in range(degree - 1, -1, -1):
        shared = _inner(new, basis[earlier], weights)
        for row in range(x.size):
            new[row] -= shared * basis[earlier, row]
    after = _inner(new, new, weights)
    scale = 1 / np.sqrt(after) if after > SINGULAR * before else np.nan
    for row in range(x.size):
        new[row] *= scale


@reordering_kernel
def _inner(first: Floats, second: Floats, weights: Floats) -> float:
    total = 0.0
    for row in range(weights.size):
        total += weights[row] * first[row] * second[row]
    return total
