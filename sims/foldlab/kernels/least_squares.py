"""Least squares and ridge without refitting from the rows: a fold is subtracted from the Gram matrix.

A table is stored as (row, column, replicate). Its first column is all ones and its last is the target. Every inner
loop runs along the replicates. Only the lower triangle of a Gram matrix is used.
"""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import inlined_kernel, kernel

SINGULAR = 1e-9  # a pivot this small, as a share of its column's sum of squares, gives NaN


@kernel
def gram(table: Floats) -> Floats:
    """The columns' inner products, by (column, column, replicate)."""
    rows, columns, replicates = table.shape
    products = np.zeros((columns, columns, replicates))
    _add_rows(products, table, np.arange(rows), 1.0)
    return products


@kernel
def by_subtraction(table: Floats, products: Floats, members: Indices, starts: Indices, penalties: Floats) -> Floats:
    """Coefficients by (candidate, fit, column, replicate), each without one run of members.

    `products` is the Gram matrix of all rows, of which `table` need hold only the members.
    The penalties come by (candidate, fit, replicate).
    """
    _, columns, replicates = table.shape
    coefficients = np.empty((len(penalties), starts.size - 1, columns - 1, replicates))
    rest, work = np.empty_like(products), np.empty_like(products)
    for fit in range(starts.size - 1):
        _copy_triangle(products, rest)
        _add_rows(rest, table, members[starts[fit] : starts[fit + 1]], -1.0)
        for candidate in range(len(penalties)):
            system = rest  # the last candidate may use it up
            if candidate < len(penalties) - 1:
                _copy_triangle(rest, work)
                system = work
            _factor_and_solve(system, penalties[candidate, fit], products, coefficients[candidate, fit])
    return coefficients


@kernel
def by_correction(table: Floats, products: Floats, members: Indices, starts: Indices, penalty: Floats) -> Floats:
    """The same by (fit, column, replicate), for one penalty and runs that are short beside the number of columns.

    The fit of all rows is corrected by Woodbury's identity, which solves a system no larger than the run.
    """
    _, columns, replicates = table.shape
    size = columns - 1
    system, whole = products.copy(), np.empty((size, replicates))
    inverses = _factor_and_solve(system, penalty, products, whole)
    coefficients = np.empty((starts.size - 1, size, replicates))
    for fit in range(starts.size - 1):
        rows = members[starts[fit] : starts[fit + 1]]
        pulls = np.empty((rows.size, size, replicates))  # each row times the inverse of the Gram matrix
        unexplained = np.zeros((rows.size, rows.size, replicates))  # the identity minus the hat matrix
        residuals = np.empty((rows.size, replicates))
        for i in range(rows.size):
            _copy(table[rows[i], :size], pulls[i])
            _substitute(system, inverses, pulls[i])
            for r in range(replicates):
                residuals[i, r], unexplained[i, i, r] = table[rows[i], size, r], 1.0
            _subtract_product(residuals[i], whole, table[rows[i]])
            for j in range(i + 1):
                _subtract_product(unexplained[i, j], pulls[i], table[rows[j]])
        _substitute(unexplained, _factor(unexplained, np.ones((rows.size, replicates))), residuals)
        _copy(whole, coefficients[fit])
        for i in range(rows.size):
            for column in range(size):
                for r in range(replicates):
                    coefficients[fit, column, r] -= pulls[i, column, r] * residuals[i, r]
    return coefficients


@kernel
def evaluate(x: Floats, members: Indices, starts: Indices, coefficients: Floats) -> Floats:
    """Each member's value under its fit, by (candidate, member, replicate). The intercept is the first coefficient."""
    _, features, replicates = x.shape
    values = np.empty((len(coefficients), members.size, replicates))
    for candidate in range(len(coefficients)):
        for fit in range(starts.size - 1):
            weights = coefficients[candidate, fit]
            for member in range(starts[fit], starts[fit + 1]):
                value, row = values[candidate, member], x[members[member]]
                for r in range(replicates):
                    value[r] = weights[0, r]
                for feature in range(features):
                    for r in range(replicates):
                        value[r] += weights[feature + 1, r] * row[feature, r]
    return values


@kernel
def _factor_and_solve(system: Floats, penalty: Floats, products: Floats, solution: Floats) -> Floats:
    """Solve the penalised normal equations into `solution`, and return `_factor`'s result."""
    size, replicates = solution.shape
    scales = np.empty((size, replicates))
    for column in range(size):
        for r in range(replicates):
            system[column, column, r] += penalty[r] if column else 0.0  # the intercept is free
            scales[column, r] = products[column, column, r]
    inverses = _factor(system, scales)
    _copy(system[size, :size], solution)
    _substitute(system, inverses, solution)
    return inverses


@kernel
def _factor(matrix: Floats, scales: Floats) -> Floats:
    """Overwrite the matrix's leading block with LD of its LDL factorisation, and return the inverses of D."""
    size, replicates = scales.shape
    row_of_l, inverses = np.empty((size, replicates)), np.empty((size, replicates))
    for j in range(size):
        for k in range(j):
            for r in range(replicates):
                row_of_l[k, r] = matrix[j, k, r] * inverses[k, r]
        earlier = row_of_l[:j]
        for i in range(j, size):
            _subtract_product(matrix[i, j], earlier, matrix[i])
        for r in range(replicates):
            inverses[j, r] = 1 / matrix[j, j, r] if matrix[j, j, r] > SINGULAR * scales[j, r] else np.nan
    return inverses


@kernel
def _substitute(factored: Floats, inverses: Floats, vector: Floats) -> None:
    """Multiply the vector by the inverse of a factored matrix, in place."""
    size, replicates = vector.shape
    for j in range(size):
        _subtract_product(vector[j], vector[:j], factored[j])
        for r in range(replicates):
            vector[j, r] *= inverses[j, r]
    for j in range(size - 1, 0, -1):
        for k in range(j):
            for r in range(replicates):
                vector[k, r] -= factored[j, k, r] * inverses[k, r] * vector[j, r]


@inlined_kernel
def _subtract_product(total: Floats, first: Floats, second: Floats) -> None:
    """Subtract the inner product over the rows of `first`, four terms at a time to save loads and stores."""
    whole_fours = len(first) - len(first) % 4
    for k in range(0, whole_fours, 4):
        for r in range(total.size):
            total[r] -= (first[k, r] * second[k, r] + first[k + 1, r] * second[k + 1, r]) + (
                first[k + 2, r] * second[k + 2, r] + first[k + 3, r] * second[k + 3, r]
            )
    for k in range(whole_fours, len(first)):
        for r in range(total.size):
            total[r] -= first[k, r] * second[k, r]


@inlined_kernel
def _copy(source: Floats, target: Floats) -> None:
    """Numba's own slice assignment is several times slower, to run and to compile."""
    for i in range(len(source)):
        for r in range(source.shape[1]):
            target[i, r] = source[i, r]


@kernel
def _copy_triangle(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        _copy(source[i, : i + 1], target[i])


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
