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
    difference, first_reach, second_reach = _wald_pair(counts, m, level)
    return difference - first_reach - second_reach, difference + first_reach + second_reach


def unpaired_difference(counts: Counts, m: int, level: float) -> tuple[Floats, Floats]:
    """The interval for the difference, as if each model had its own test set."""
    difference, first_reach, second_reach = _wald_pair(counts, m, level)
    reach = np.hypot(first_reach, second_reach)
    return difference - reach, difference + reach


def paired_bootstrap(counts: Counts, m: int, level: float) -> tuple[Floats, Floats]:
    """The percentile interval of infinitely many resamples of the examples."""
    low, high = np.array([_percentiles(up, down, m, level) for up, down in counts[:, :2].tolist()]).T
    return low / m, high / m


@lru_cache(maxsize=100_000)
def _percentiles(up: int, down: int, m: int, level: float) -> tuple[int, int]:
    """A resample's difference is a sum of m steps of +1, -1 or 0, so its distribution is one inverse FFT."""
    size = 2 ** int(math.log2(16 * math.sqrt(up + down) + 32) + 1)  # holds 8 standard deviations each way
    lowest = up - down - size // 2  # of the differences that it holds
    angle = 2 * np.pi * np.arange(size // 2 + 1) / size
    turn = np.expm1(1j * angle)
    step = 1 + up / m * turn.conj() + down / m * turn  # one step's characteristic function
    below = np.fft.irfft(step**m * np.exp(1j * angle * lowest), size).cumsum()
    tail = (1 - level) / 2 - 1e-12
    return lowest + int(np.argmax(below >= tail)), lowest + int(np.argmax(below >= 1 - tail - 2e-12))


def mcnemar_p_value(counts: Counts) -> Floats:
    """The exact two-sided test: a fair coin should decide the examples on which the models differ."""
    discordant = counts[:, :2]
    return np.asarray(np.minimum(1, 2 * bdtr(discordant.min(axis=1), discordant.sum(axis=1), 0.5)))


def _wald_pair(counts: Counts, m: int, level: float) -> tuple[Floats, Floats, Floats]:
    """The difference in accuracy, and how far each model's Wald interval reaches."""
    only_first, only_second, both = counts[:, 0], counts[:, 1], counts[:, 2]
    first_accuracy, first_reach = wald_interval((only_first + both) / m, m, level)
    second_accuracy, second_reach = wald_interval((only_second + both) / m, m, level)
    return first_accuracy - second_accuracy, first_reach, second_reach
