"""The expected errors of a polynomial fitted to a noisy sine on equally spaced points of [0, 1]."""

import math
import sys
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy.special import spherical_jn

from foldlab.arrays import Floats
from foldlab.closed_forms import legendre

RELATIVE_ERROR, ABSOLUTE_ERROR = 1e-6, 1e-12  # every value is within one of these


class Curves(NamedTuple):
    """Squared errors by degree, from 0 up to the one asked for or the last that can be trusted."""

    train: Floats
    new: Floats
    bias2: Floats
    variance: Floats


@lru_cache(maxsize=1024)
def expected_errors(n: int, degree: int, noise_var: float, frequency: float) -> Curves:
    target = np.sin(2 * np.pi * frequency * np.linspace(0, 1, n))
    coefficients, residual = legendre.project(np.linspace(-1, 1, n), target, degree)
    sine, beyond = _sine_in_legendre_basis(frequency, degree)
    distance, norms = legendre.integrate(n, coefficients, sine)
    bias2 = distance + beyond
    kept = _trusted_degrees(bias2, norms, n, frequency)
    variance = noise_var * norms[:kept] / n
    train = residual[:kept] + noise_var * (n - 1 - np.arange(kept)) / n
    return Curves(train, noise_var + bias2[:kept] + variance, bias2[:kept], variance)


def _sine_in_legendre_basis(frequency: float, degree: int) -> tuple[Floats, float]:
    """The sine's coefficients up to `degree`, and the sum of the squares of all later ones.

    They are spherical Bessel functions, so no quadrature can miss a fast wave.
    """
    omega = math.pi * frequency
    k = np.arange(max(degree, int(1.1 * omega)) + 60)  # past omega they vanish faster than geometrically
    phases = np.array([math.sin(omega), math.cos(omega), -math.sin(omega), -math.cos(omega)])
    coefficients = np.sqrt(2 * k + 1) * spherical_jn(k, omega) * phases[k % 4]
    return coefficients[: degree + 1], float(np.square(coefficients[degree + 1 :]).sum())


def _trusted_degrees(bias2: Floats, norms: Floats, n: int, frequency: float) -> int:
    """How many degrees keep the promised accuracy.

    Between the points, the polynomials magnify the rounding in the fit by the root of `norms`.
    """
    rounding = sys.float_info.epsilon * (math.sqrt(n) + 2 * math.pi * frequency)
    with np.errstate(over="ignore", invalid="ignore"):
        slip = rounding * np.sqrt(norms)
        doubt = slip * (2 * np.sqrt(bias2) + slip)
        trusted = np.isfinite(doubt) & (doubt <= np.maximum(RELATIVE_ERROR * bias2, ABSOLUTE_ERROR))
    return int(np.logical_and.accumulate(trusted).sum())
