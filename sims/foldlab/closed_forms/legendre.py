"""Least squares with polynomials on equally spaced points, for every degree up to a given one.

The design matrix of a high degree is too ill-conditioned to solve. So the fit is made with
polynomials that are orthonormal on the points, and each is then written in the Legendre
basis, where an integral of squares is a sum of squared coefficients.
"""

import math

import numpy as np

from foldlab.arrays import Floats


def project(points: Floats, target: Floats, degree: int) -> tuple[Floats, Floats]:
    """By degree: the target's coefficient on that orthonormal polynomial, and the mean squared residual."""
    basis, residual = np.empty((degree + 1, points.size)), target.copy()
    coefficients, residual_squares = np.empty((2, degree + 1))
    for k in range(degree + 1):
        new = points * basis[k - 1] if k else np.ones_like(points)
        for _ in range(2):  # the second pass removes what rounding left of the first
            new -= np.einsum("k,ki->i", np.einsum("ki,i->k", basis[:k], new) / points.size, basis[:k])
        basis[k] = new / math.sqrt(np.mean(new * new))
        coefficients[k] = np.mean(basis[k] * residual)
        residual -= coefficients[k] * basis[k]
        residual_squares[k] = np.mean(residual * residual)
    return coefficients, residual_squares


def integrate(n: int, coefficients: Floats, target: Floats) -> tuple[Floats, Floats]:
    """By degree: the fit's squared distance from `target`, and the sum of the polynomials' squared norms.

    `target` holds coefficients on the orthonormal Legendre polynomials of [-1, 1].
    """
    size = coefficients.size
    degrees = np.arange(1, size)
    # The coefficients of the three-term recurrences: Legendre's, and that on n equally spaced points (Gram's)
    legendre_steps = degrees / np.sqrt(4 * degrees**2 - 1)
    grid_steps = legendre_steps * np.sqrt(n * n - degrees**2) / (n - 1)
    polynomials = np.eye(size)
    with np.errstate(over="ignore", invalid="ignore"):  # the caller drops the degrees that rounding ruins
        for k in degrees:
            times_x = np.zeros(size)
            times_x[:-1] += legendre_steps * polynomials[k - 1, 1:]
            times_x[1:] += legendre_steps * polynomials[k - 1, :-1]
            polynomials[k] = (times_x - (grid_steps[k - 2] * polynomials[k - 2] if k > 1 else 0)) / grid_steps[k - 1]
        fits = np.cumsum(coefficients[:, None] * polynomials, axis=0)
        return np.square(fits - target).sum(axis=1), np.square(polynomials).sum(axis=1).cumsum()
