"""Random draws from a NumPy generator, which Numba makes faster than NumPy does."""

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel


@kernel
def standard_normals(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    values = np.empty(count)
    for i in range(count):
        values[i] = rng.standard_normal()
    return values


@kernel
def samples(rng: np.random.Generator, items: NDArray[np.int32], size: int, count: int) -> NDArray[np.int32]:
    """`count` ordered samples without replacement, by the first steps of Fisher and Yates's shuffle.

    The order that one sample leaves behind does not bias the next.
    """
    pool, drawn = items.copy(), np.empty((count, size), np.int32)
    for sample in range(count):
        for place in range(size):
            other = np.uint64(place + np.int64(rng.random() * (pool.size - place)))
            drawn[sample, place] = pool[other]
            pool[other] = pool[place]
            pool[place] = drawn[sample, place]
    return drawn
