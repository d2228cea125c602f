"""Least squares with polynomials on equally spaced points, for every degree up to a given one.

The design matrix of a high degree is too ill-conditioned to solve. So the fit is made with
polynomials that are orthonormal on the points, and each is then written in the Legendre
basis, where an integral of squares is a sum of squared coefficients.
"""

import math

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]


@kernel
def project(points: Floats, target: Floats, degree: int) -> tuple[Floats, Floats]:
    """By degree: the target's coefficient on that orthonormal polynomial, and the mean squared residual."""
    n = points.size
    basis = np.empty((degree + 1, n))
    residual = target.copy()
    coefficients, residual_squares = np.empty(degree + 1), np.empty(degree + 1)
    for k in range(degree + 1):
        new = basis[k]
        for i in range(n):
            new[i] = points[i] * basis[k - 1, i] if k else 1.0
        for _ in range(2):  # the second pass removes what rounding left of the first
            for earlier in range(k):
                _remove(basis[earlier], new)
        norm = math.sqrt(_mean_product(new, new))
        for i in range(n):
            new[i] /= norm
        coefficients[k] = _remove(new, residual)
        residual_squares[k] = _mean_product(residual, residual)
    return coefficients, residual_squares


@kernel
def integrate(n: int, coefficients: Floats, target: Floats) -> tuple[Floats, Floats]:
    """By degree: the fit's squared distance from `target`, and the sum of the polynomials' squared norms.

    `target` holds coefficients on the orthonormal Legendre polynomials of [-1, 1].
    """
    size = coefficients.size
    distances, norms = np.zeros(size), np.zeros(size)
    previous, current, fit = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size)
    current[0] = 1.0
    for k in range(size):
        if k:
            for j in range(k + 1):
                times_x = _legendre_step(j + 1) * current[j + 1] + (_legendre_step(j) * current[j - 1] if j else 0.0)
                previous[j] = (times_x - _grid_step(k - 1, n) * previous[j]) / _grid_step(k, n)
            previous, current = current, previous
            norms[k] = norms[k - 1]
        for j in range(size):
            fit[j] += coefficients[k] * current[j]
            distances[k] += (fit[j] - target[j]) * (fit[j] - target[j])
            norms[k] += current[j] * current[j]
    return distances, norms


@kernel
def _legendre_step(k: int) -> float:
    """The coefficient of the orthonormal Legendre polynomials' three-term recurrence."""
    return k / math.sqrt(4 * k * k - 1) if k else 0.0


@kernel
def _grid_step(k: int, n: int) -> float:
    """The same for the polynomials that are orthonormal on n equally spaced points (Gram's)."""
    return _legendre_step(k) * math.sqrt(n * n - k * k) / (n - 1)


@kernel
def _mean_product(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total / a.size


@kernel
def _remove(direction: Floats, vector: Floats) -> float:
    """Subtract from `vector` its part along `direction`, and return that part's size."""
    size = _mean_product(direction, vector)
    for i in range(vector.size):
        vector[i] -= size * direction[i]
    return size
