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
def shuffle_rows(rng: np.random.Generator, table: NDArray[np.int32]) -> None:
    """Fisher and Yates's shuffle of each row. Numba's own `shuffle` is many times slower."""
    for row in range(table.shape[0]):
        for last in range(table.shape[1] - 1, 0, -1):
            other = np.uint64(rng.random() * (last + 1))
            table[row, last], table[row, other] = table[row, other], table[row, last]
