"""Ways to tell two classifiers apart on one test set.

Counts come by (..., outcome): examples that only the first gets right, only the second, both, neither.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import bdtr

from foldlab.arrays import Floats
from foldlab.validation.standard_errors import wald_interval

Counts = NDArray[np.int64]


def separate_intervals(counts: Counts, m: int, level: float) -> tuple[Floats, Floats]:
    """The differences in accuracy that two Wald intervals allow; 0 is among them if they overlap."""
    difference, first, second = _wald_pair(counts, m, level)
    return difference - first - second, difference + first + second


def unpaired_difference(counts: Counts, m: int, level: float) -> tuple[Floats, Floats]:
    """The interval for the difference, as if each model had its own test set."""
    difference, first, second = _wald_pair(counts, m, level)
    return difference - np.hypot(first, second), difference + np.hypot(first, second)


def paired_bootstrap(counts: Counts, m: int, level: float) -> tuple[Floats, Floats]:
    """The percentile interval of infinitely many resamples of the examples."""
    low, high = np.array([_percentiles(up, down, m, level) for up, down in counts[:, :2].tolist()]).T
    return low / m, high / m


@lru_cache(maxsize=100_000)
def _percentiles(up: int, down: int, m: int, level: float) -> tuple[int, int]:
    """A resample's difference is a sum of m steps of +1, -1 or 0, so its distribution is one inverse FFT."""
    size = 2 ** int(math.log2(16 * math.sqrt(up + down) + 32) + 1)  # holds 8 standard deviations each way
    first, angle = up - down - size // 2, 2 * np.pi * np.arange(size // 2 + 1) / size
    turn = np.expm1(1j * angle)
    step = 1 + up / m * turn.conj() + down / m * turn
    below = np.fft.irfft(step**m * np.exp(1j * angle * first), size).cumsum()
    tail = (1 - level) / 2 - 1e-12
    return first + int(np.argmax(below >= tail)), first + int(np.argmax(below >= 1 - tail - 2e-12))


def mcnemar_p_value(counts: Counts) -> Floats:
    """The exact two-sided test: a fair coin should decide the examples on which the models differ."""
    return np.asarray(np.minimum(1, 2 * bdtr(counts[:, :2].min(axis=1), counts[:, :2].sum(axis=1), 0.5)))


def _wald_pair(counts: Counts, m: int, level: float) -> tuple[Floats, Floats, Floats]:
    first, second = (wald_interval((counts[:, own] + counts[:, 2]) / m, m, level) for own in (0, 1))
    return first[0] - second[0], first[1], second[1]
