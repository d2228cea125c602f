"""Gram matrices of the tables of `tiles`: that of a pool of rows, and what is left of it in each fit.

Only their lower triangles are used.
"""

from typing import NamedTuple

from foldlab.arrays import Floats, Indices
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import ROWS_AT_ONCE, add_products
from foldlab.kernels.lanes import Lanes, lanes_of
from foldlab.validation.fits import Fits

KEPT_CELLS = 1_000_000  # of the Gram matrices of folds that several fits leave out


class Subtraction(NamedTuple):
    """What `subtract_folds` needs for a set of fits."""

    members: Indices
    starts: Indices  # of each fit's members
    fold_starts: Indices
    fold_numbers: Indices
    slots: Floats  # room for the folds' Gram matrices
    run: Floats  # room for some rows, by (column, row)


def gram(table: Floats, counts: Floats) -> Floats:
    """The columns' inner products, by (tile, column, column, lane). Each row enters as often as it counts."""
    tiles, _, columns, _ = table.shape
    products = lanes.empty(tiles, columns, columns)
    _fill_gram(table, counts, lanes.empty(2, columns, ROWS_AT_ONCE), products)
    return products


def subtraction(fits: Fits, columns: int) -> Subtraction:
    folds = fits.folds_to_subtract(KEPT_CELLS // columns**2)
    slots, run = lanes.empty(folds.slots, columns, columns), lanes.empty(columns, ROWS_AT_ONCE)
    return Subtraction(fits.members, fits.starts, folds.starts, folds.numbers, slots, run)


@helper
def subtract_folds(
    table: Lanes, of_pool: Lanes, plan: Subtraction, fit: int, done: tuple[int, int], rest: Lanes
) -> tuple[int, int]:
    """Fill `rest` with the Gram matrix of one fit's training rows.

    The fits must come in turn. `done` is the result for the last one, or zeros: how many folds have been subtracted,
    and how many different ones.
    """
    members, starts, fold_starts, numbers, slots, run = plan
    (fold, different), remaining = done, of_pool
    if not len(numbers):
        for i in range(len(rest)):
            for j in range(i + 1):
                rest[i, j] = of_pool[i, j]
    while fold < len(numbers) and fold_starts[fold] < starts[fit + 1]:
        of_fold = lanes_of(slots)[numbers[fold] if len(slots) > 1 else 0]
        if numbers[fold] == different:
            _gram_of(table, members[fold_starts[fold] : fold_starts[fold + 1]], lanes_of(run), of_fold)
            different += 1
        for i in range(len(rest)):
            for j in range(i + 1):
                rest[i, j] = remaining[i, j] - of_fold[i, j]
        remaining, fold = rest, fold + 1
    return fold, different


@helper
def _gram_of(table: Lanes, rows: Indices, run: Lanes, products: Lanes) -> None:
    for first in range(0, len(rows), ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, len(rows) - first)
        for place in range(size):
            row = table[rows[first + place]]
            for column in range(len(row)):
                run[column, place] = row[column]
        add_products(run, run, size, products, first > 0)


@filling_kernel
def _fill_gram(table: Floats, counts: Floats, work: Floats, products: Floats) -> None:
    table, counts, products = lanes_of(table), lanes_of(counts), lanes_of(products)
    plain, weighted, (tiles, rows, columns) = lanes_of(work)[0], lanes_of(work)[1], table.shape
    for tile in range(tiles):
        for first in range(0, rows, ROWS_AT_ONCE):
            size = min(ROWS_AT_ONCE, rows - first)
            for place in range(size):
                for column in range(columns):
                    plain[column, place] = table[tile, first + place, column]
                    weighted[column, place] = counts[tile, first + place] * plain[column, place]
            add_products(plain, weighted, size, products[tile], first > 0)
