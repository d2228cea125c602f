"""Least squares without refitting from the rows: a fold is subtracted from the Gram matrix.

A table is stored as (row, column, replicate) and its last column is the target. Every inner loop
runs along the replicates. Only the lower triangle of a Gram matrix is used.
"""

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@kernel
def gram(table: Floats) -> Floats:
    """The columns' inner products, by (column, column, replicate)."""
    rows, columns, replicates = table.shape
    products = np.zeros((columns, columns, replicates))
    _add_rows(products, table, np.arange(rows), 1.0)
    return products


@kernel
def losses(table: Floats, products: Floats, members: Indices, starts: Indices) -> Floats:
    """Squared errors by (member, replicate). Each run of members is scored by the model of all other rows.

    `products` is the Gram matrix of all rows, of which `table` need hold only the members.
    """
    _, columns, replicates = table.shape
    residuals = np.zeros((members.size, replicates))
    rest = np.empty_like(products)
    for fit in range(starts.size - 1):
        for i in range(columns):
            for j in range(i + 1):
                for r in range(replicates):
                    rest[i, j, r] = products[i, j, r]
        _add_rows(rest, table, members[starts[fit] : starts[fit + 1]], -1.0)
        weights = solve(rest)
        for member in range(starts[fit], starts[fit + 1]):
            row = members[member]
            for column in range(columns - 1):
                for r in range(replicates):
                    residuals[member, r] += weights[column, r] * table[row, column, r]
            for r in range(replicates):
                residuals[member, r] = (table[row, columns - 1, r] - residuals[member, r]) ** 2
    return residuals


@kernel
def solve(products: Floats) -> Floats:
    """The coefficients by (column, replicate), from an LDL factorisation that overwrites `products`."""
    columns, _, replicates = products.shape
    scaled = np.empty((columns, replicates))  # one row of L
    inverses = np.empty((columns, replicates))  # of D
    total = np.empty(replicates)
    for j in range(columns - 1):
        for k in range(j):
            for r in range(replicates):
                scaled[k, r] = products[j, k, r] * inverses[k, r]
        for i in range(j, columns):
            for r in range(replicates):
                total[r] = products[i, j, r]
            for k in range(j):
                for r in range(replicates):
                    total[r] -= products[i, k, r] * scaled[k, r]
            for r in range(replicates):
                products[i, j, r] = total[r]
        for r in range(replicates):
            inverses[j, r] = 1 / products[j, j, r]
    # The target's row has been through the forward substitution with the others.
    weights = np.empty((columns - 1, replicates))
    for j in range(columns - 2, -1, -1):
        for r in range(replicates):
            total[r] = products[columns - 1, j, r]
        for i in range(j + 1, columns - 1):
            for r in range(replicates):
                total[r] -= products[i, j, r] * weights[i, r]
        for r in range(replicates):
            weights[j, r] = total[r] * inverses[j, r]
    return weights


@kernel
def _add_rows(products: Floats, table: Floats, rows: Indices, sign: float) -> None:
    """Add the rows' outer products, four at a time to save loads and stores; a short last group has zero weights."""
    _, columns, replicates = table.shape
    last = rows.size - 1
    for first in range(0, rows.size, 4):
        a, b, c, d = rows[first], rows[min(first + 1, last)], rows[min(first + 2, last)], rows[min(first + 3, last)]
        with_b, with_c, with_d = 1.0 * (first + 1 <= last), 1.0 * (first + 2 <= last), 1.0 * (first + 3 <= last)
        for i in range(columns):
            for j in range(i + 1):
                for r in range(replicates):
                    products[i, j, r] += sign * (
                        (table[a, i, r] * table[a, j, r] + with_b * table[b, i, r] * table[b, j, r])
                        + (with_c * table[c, i, r] * table[c, j, r] + with_d * table[d, i, r] * table[d, j, r])
                    )
