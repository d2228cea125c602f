"""The linear algebra that kernels share, on lanes."""

import math

import numpy as np

from foldlab.kernels import helper
from foldlab.kernels.lanes import Lanes, if_above, in_every_lane, larger, smaller

ROWS_AT_ONCE = 32  # for `add_products`, so that they stay in the nearest cache
CONVERGED = 1e-12  # for a descent: twice the fall in the objective that one more step promises
SERIES = tuple(1 / math.factorial(order) for order in range(10, -1, -1))  # of the exponential
SINGULAR = 1e-9  # a pivot this small, as a share of its column's sum of squares, gives NaN


@helper
def dot(first: Lanes, second: Lanes, size: int) -> Lanes:
    """Over their first entries. The second may hold plain numbers."""
    total = in_every_lane(0.0)
    for k in range(size):
        total += first[k] * second[k]
    return total


@helper
def four_dots(matrix: Lanes, first: int, stop: int, vector: Lanes, size: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Those of the vector with four rows, which share its loads. Row `stop - 1` stands in for any later one."""
    a, b, c, d = (
        matrix[first],
        matrix[min(first + 1, stop - 1)],
        matrix[min(first + 2, stop - 1)],
        matrix[min(first + 3, stop - 1)],
    )
    with_a = with_b = with_c = with_d = in_every_lane(0.0)
    for k in range(size):
        entry = vector[k]
        with_a += entry * a[k]
        with_b += entry * b[k]
        with_c += entry * c[k]
        with_d += entry * d[k]
    return with_a, with_b, with_c, with_d


@helper
def multiply(matrix: Lanes, vector: Lanes, product: Lanes) -> None:
    """Fill `product` with the matrix times the vector. The matrix may hold plain numbers."""
    rows = len(matrix)
    for row in range(0, rows, 4):
        a, b, c, d = four_dots(matrix, row, rows, vector, len(vector))
        product[row], product[min(row + 1, rows - 1)] = a, b
        product[min(row + 2, rows - 1)], product[min(row + 3, rows - 1)] = c, d


@helper
def add_products(first: Lanes, second: Lanes, size: int, products: Lanes, accumulates: bool) -> None:
    """Add to a lower triangle the inner products of two arrays by (column, row), over `size` rows.

    Unless it `accumulates`, the triangle's values count as zero.
    """
    for i in range(len(first)):
        for j in range(0, i + 1, 4):
            dots = four_dots(first, j, i + 1, second[i], size)
            for step in range(4):
                if j + step <= i:
                    products[i, j + step] = products[i, j + step] + dots[step] if accumulates else dots[step]


@helper
def factor(matrix: Lanes, size: int, scales: Lanes, work: Lanes) -> None:
    """Overwrite the leading block with its LDL factorisation: L below the diagonal, and 1 / D on it."""
    for j in range(size):
        # Row j holds L times D so far.
        pivot = matrix[j, j]
        for k in range(j):
            work[k] = matrix[j, k] * matrix[k, k]
            pivot -= work[k] * matrix[j, k]
            matrix[j, k] = work[k]
        matrix[j, j] = if_above(pivot, SINGULAR * scales[j], 1.0 / pivot, np.nan)
        for i in range(j + 1, size, 4):
            dots = four_dots(matrix, i, size, work, j)
            for step in range(4):
                if i + step < size:
                    matrix[i + step, j] -= dots[step]


@helper
def substitute(factored: Lanes, size: int, vector: Lanes) -> None:
    """Multiply the vector by the inverse of a factored matrix, in place."""
    for j in range(size):
        vector[j] -= dot(vector, factored[j], j)
    for j in range(size):
        vector[j] *= factored[j, j]
    for step in range(size):
        j = size - 1 - step
        solved = vector[j]
        for k in range(j):
            vector[k] -= factored[j, k] * solved


@helper
def exp(value: Lanes) -> Lanes:
    """The exponential to 12 digits, by its series and squaring. Values beyond ±48 count as that."""
    small = smaller(larger(value, -48.0), 48.0) * (1 / 256)
    result = in_every_lane(0.0)
    for coefficient in SERIES:
        result = result * small + coefficient
    for _ in range(8):
        result *= result
    return result
