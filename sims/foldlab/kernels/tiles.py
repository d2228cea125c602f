"""Datasets in tiles of eight replicates, for the kernels of the linear models.

A table comes by (tile, row, column, lane). Its first column is all ones and its last is the target.
"""

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import dot
from foldlab.kernels.lanes import WIDTH, Lanes, even_lanes, lanes_of, odd_lanes


def table_of(rows: Floats, columns: int, order: Ints | None = None) -> Floats:
    """From the result of `rows_in_lanes`, with each replicate's own rows by (replicate, place); by default all.

    One line of `order` may serve all replicates. Spare lanes repeat the last replicate.
    """
    order = np.arange(rows.shape[1], dtype=np.int32)[None] if order is None else order
    table = lanes.empty(lanes.tiles_for(len(rows)), order.shape[1], columns)
    _take_rows(rows, np.ascontiguousarray(order), table)
    return table


def counts_in(pool: Ints | None, n: int, replicates: int) -> Floats:
    """How often a pool lists each row, by (tile, row, lane). No pool lists each once."""
    counts = lanes.empty(lanes.tiles_for(replicates), n)
    counts.fill(pool is None)
    if pool is not None:
        _count_rows(np.ascontiguousarray(pool), counts)
    return counts


def evaluate(table: Floats, members: Indices, starts: Indices, coefficients: Floats) -> Floats:
    """Values by (candidate, member, replicate), for coefficients by (candidate, fit, column, replicate)."""
    values = lanes.empty(len(coefficients), members.size, len(table))
    _evaluate(table, members, starts, lanes.split(coefficients), lanes.empty(coefficients.shape[2]), values)
    return lanes.joined(values, coefficients.shape[3])


@filling_kernel
def _take_rows(rows: Floats, order: Ints, table: Floats) -> None:
    rows, table, columns = lanes_of(rows), lanes_of(table), table.shape[2]
    for tile in range(len(table)):
        for place in range(order.shape[1]):
            r = tile * WIDTH
            a, b = rows[_index(rows, order, r, place)], rows[_index(rows, order, r + 1, place)]
            c, d = rows[_index(rows, order, r + 2, place)], rows[_index(rows, order, r + 3, place)]
            e, f = rows[_index(rows, order, r + 4, place)], rows[_index(rows, order, r + 5, place)]
            g, h = rows[_index(rows, order, r + 6, place)], rows[_index(rows, order, r + 7, place)]
            for part in range(rows.shape[2]):
                square = a[part], b[part], c[part], d[part], e[part], f[part], g[part], h[part]
                transposed = _dealt(_dealt(_dealt(square)))
                for step in range(WIDTH):
                    if part * WIDTH + step < columns:
                        table[tile, place, part * WIDTH + step] = transposed[step]


@helper
def _index(rows: Lanes, order: Ints, replicate: int, place: int) -> tuple[np.uint64, np.uint32]:
    """Unsigned, which spares Numba the check for negative ones."""
    row = order[np.uint64(min(replicate, len(order) - 1)), place]
    return np.uint64(min(replicate, len(rows) - 1)), np.uint32(row)


@helper
def _dealt(square: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """The 64 numbers dealt into two piles. Three deals transpose the square."""
    a, b, c, d, e, f, g, h = square
    evens = even_lanes(a, b), even_lanes(c, d), even_lanes(e, f), even_lanes(g, h)
    return evens + (odd_lanes(a, b), odd_lanes(c, d), odd_lanes(e, f), odd_lanes(g, h))  # noqa: RUF005


@filling_kernel
def _count_rows(pool: Ints, counts: Floats) -> None:
    for tile in range(len(counts)):
        for lane in range(WIDTH):
            for row in pool[min(tile * WIDTH + lane, len(pool) - 1)]:
                counts[tile, np.uint32(row), lane] += 1


@filling_kernel
def _evaluate(
    table: Floats, members: Indices, starts: Indices, coefficients: Floats, work: Floats, values: Floats
) -> None:
    table, coefficients, weights, values = lanes_of(table), lanes_of(coefficients), lanes_of(work), lanes_of(values)
    for tile in range(len(table)):
        for fit in range(len(starts) - 1):
            for candidate in range(len(coefficients)):
                for column in range(len(weights)):
                    weights[column] = coefficients[candidate, fit, column, tile]
                for member in range(starts[fit], starts[fit + 1]):
                    values[candidate, member, tile] = dot(weights, table[tile, members[member]], len(weights))
