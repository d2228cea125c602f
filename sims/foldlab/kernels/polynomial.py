"""Least squares with a polynomial in one feature, for every degree in one pass.

Each degree adds one polynomial that is orthogonal to the earlier ones on the training points, so no system is solved.
"""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import reordering_kernel
from foldlab.validation.fits import Layout

SINGULAR = 1e-8  # a new polynomial that keeps less of its squared norm shows too few distinct points


@reordering_kernel
def values_of(x: Floats, y: Floats, fits: Layout, highest: int) -> Floats:
    """Predictions by (degree, member, replicate), from x and y by (replicate, row)."""
    replicates, n = x.shape
    values = np.empty((highest + 1, fits.scored.shape[1], replicates))
    basis, weights, fitted = np.empty((highest + 1, n)), np.empty(n), np.empty(n)
    for r in range(replicates):
        for fit in range(fits.starts.size - 1):
            for row in range(n):
                weights[row], fitted[row], basis[0, row] = fits.counts[r, row], 0.0, 1.0
            for member in range(fits.starts[fit], fits.starts[fit + 1]):
                weights[fits.scored[r, member]] -= fits.held_out
            for degree in range(highest + 1):
                _extend_basis(basis, degree, x[r], weights)
                coefficient = _inner(basis[degree], y[r], weights)
                for row in range(n):
                    fitted[row] += coefficient * basis[degree, row]
                for member in range(fits.starts[fit], fits.starts[fit + 1]):
                    values[degree, member, r] = fitted[fits.scored[r, member]]
    return values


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
