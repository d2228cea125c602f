"""Least squares and ridge without refitting from the rows: a fold is subtracted from the Gram matrix.

It reads the tables of `tiles`. Penalties come by (candidate, fit, tile, lane), where one fit may stand for all, and
coefficients by (candidate, fit, column, tile, lane).
"""

from foldlab.arrays import Floats, Indices
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import dot, factor, substitute
from foldlab.kernels.grams import Subtraction, subtract_folds, subtraction
from foldlab.kernels.lanes import Lanes, in_every_lane, lanes_of
from foldlab.validation.fits import Fits


def by_subtraction(table: Floats, products: Floats, fits: Fits, penalties: Floats) -> Floats:
    """Each fit's coefficients. `products` is the Gram matrix of the pool, and the table need hold only the members."""
    tiles, _, columns, _ = table.shape
    coefficients = lanes.empty(len(penalties), len(fits), columns - 1, tiles)
    work = lanes.empty(2 * columns + 2, columns)
    _subtract_and_solve(table, products, subtraction(fits, columns), penalties, work, coefficients)
    return coefficients


def by_correction(table: Floats, products: Floats, fits: Fits, penalties: Floats) -> Floats:
    """The same for folds that are short beside the number of columns, if all fits have the same penalties.

    The fit of all rows is corrected by Woodbury's identity, which solves a system no larger than the fold.
    """
    (tiles, _, columns, _), longest = table.shape, max(1, fits.most_left_out)
    coefficients = lanes.empty(len(penalties), len(fits), columns - 1, tiles)
    work = lanes.empty(columns + 3, columns), lanes.empty(longest, columns), lanes.empty(longest + 3, longest)
    _solve_and_correct(table, products, fits.members, fits.left_out_starts, penalties, *work, coefficients)
    return coefficients


@filling_kernel
def _subtract_and_solve(
    table: Floats, products: Floats, plan: Subtraction, penalties: Floats, work: Floats, coefficients: Floats
) -> None:
    table, products, penalties, work = lanes_of(table), lanes_of(products), lanes_of(penalties), lanes_of(work)
    coefficients, columns = lanes_of(coefficients), table.shape[2]
    rest, system = work[:columns], work[columns:]
    for tile in range(len(table)):
        done = 0, 0
        for fit in range(coefficients.shape[1]):
            done = subtract_folds(table[tile], products[tile], plan, fit, done, rest)
            for candidate in range(len(penalties)):
                _solve(rest, penalties[candidate, min(fit, penalties.shape[1] - 1), tile], products[tile], system)
                for column in range(columns - 1):
                    coefficients[candidate, fit, column, tile] = system[columns - 1, column]


@filling_kernel
def _solve_and_correct(
    table: Floats,
    products: Floats,
    members: Indices,
    starts: Indices,
    penalties: Floats,
    system: Floats,
    pulls: Floats,
    work: Floats,
    coefficients: Floats,
) -> None:
    table, products, penalties, system = lanes_of(table), lanes_of(products), lanes_of(penalties), lanes_of(system)
    work, coefficients, size = lanes_of(work), lanes_of(coefficients), table.shape[2] - 1
    pulls = lanes_of(pulls)  # each row of a run times the inverse of the Gram matrix
    residuals, ones, spare, unexplained = work[0], work[1], work[2], work[3:]  # the last is I minus the hat matrix
    for tile in range(len(table)):
        for candidate in range(len(penalties)):
            _solve(products[tile], penalties[candidate, 0, tile], products[tile], system)
            whole = system[size]
            for fit in range(len(starts) - 1):
                rows = members[starts[fit] : starts[fit + 1]]
                for i in range(len(rows)):
                    row = table[tile, rows[i]]
                    for column in range(size):
                        pulls[i, column] = row[column]
                    substitute(system, size, pulls[i])
                    residuals[i], ones[i] = row[size] - dot(whole, row, size), in_every_lane(1.0)
                    for j in range(i + 1):
                        unexplained[i, j] = 1.0 * (i == j) - dot(pulls[i], table[tile, rows[j]], size)
                factor(unexplained, len(rows), ones, spare)
                substitute(unexplained, len(rows), residuals)
                for column in range(size):
                    correction = dot(residuals, pulls[:, column], len(rows))
                    coefficients[candidate, fit, column, tile] = whole[column] - correction


@helper
def _solve(products: Lanes, penalty: Lanes, of_all_rows: Lanes, system: Lanes) -> None:
    """Factor the penalised normal equations into `system`, and put their solution into its next row."""
    size = products.shape[1] - 1
    solution, scales, spare = system[size], system[size + 1], system[size + 2]
    for i in range(size):
        for j in range(i + 1):
            system[i, j] = products[i, j]
        if i:  # the intercept is free
            system[i, i] += penalty
        solution[i], scales[i] = products[size, i], of_all_rows[i, i]
    factor(system, size, scales, spare)
    substitute(system, size, solution)
