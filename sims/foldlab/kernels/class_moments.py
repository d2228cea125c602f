"""Two classes' means and variances under every fit, where the classes may differ between replicates."""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.lanes import Lanes, if_above, in_every_lane, lanes_of


def moments_without(
    table: Floats, counts: Floats, placed: Floats, members: Indices, starts: Indices
) -> tuple[Floats, Floats, Floats]:
    """Class sizes, means and the variances within the classes, with each run of members taken out of the pool.

    `counts` says how often each row of `table` is in the pool, and the members are rows of `placed`.
    """
    tiles, fits, features = len(table), starts.size - 1, table.shape[2] - 2
    found = lanes.empty(2, fits, tiles), lanes.empty(2, fits, features, tiles), lanes.empty(fits, features, tiles)
    _fill_moments(table, counts, placed, members, starts, lanes.empty(2, 3, features + 1), *found)
    return found


@filling_kernel
def _fill_moments(
    table: Floats,
    counts: Floats,
    placed: Floats,
    members: Indices,
    starts: Indices,
    work: Floats,
    sizes: Floats,
    means: Floats,
    variances: Floats,
) -> None:
    table, counts, placed, work = lanes_of(table), lanes_of(counts), lanes_of(placed), lanes_of(work)
    sizes, means, variances = lanes_of(sizes), lanes_of(means), lanes_of(variances)
    sums, rest, columns = work[0], work[1], work.shape[2]  # by column: each class's sum, and the sum of all squares
    for tile in range(len(table)):
        for column in range(columns):
            sums[0, column] = sums[1, column] = sums[2, column] = in_every_lane(0.0)
        for row in range(table.shape[1]):
            _add_row(sums, table[tile, row], counts[tile, row])
        for fit in range(len(starts) - 1):
            for column in range(columns):
                rest[0, column], rest[1, column], rest[2, column] = sums[0, column], sums[1, column], sums[2, column]
            for member in range(starts[fit], starts[fit + 1]):
                _add_row(rest, placed[tile, members[member]], in_every_lane(-1.0))
            size0, size1 = rest[0, 0], rest[1, 0]
            sizes[0, fit, tile], sizes[1, fit, tile] = size0, size1
            share0, share1 = if_above(size0, 0.0, 1.0 / size0, np.nan), if_above(size1, 0.0, 1.0 / size1, np.nan)
            share = 1.0 / (size0 + size1)
            for column in range(1, columns):
                mean0, mean1 = rest[0, column] * share0, rest[1, column] * share1
                between = mean0 * rest[0, column] + mean1 * rest[1, column]
                means[0, fit, column - 1, tile], means[1, fit, column - 1, tile] = mean0, mean1
                variances[fit, column - 1, tile] = (rest[2, column] - between) * share


@helper
def _add_row(sums: Lanes, row: Lanes, count: Lanes) -> None:
    as_class1 = count * row[len(row) - 1]
    as_class0 = count - as_class1
    for column in range(len(row) - 1):
        value = row[column]
        sums[0, column] += as_class0 * value
        sums[1, column] += as_class1 * value
        sums[2, column] += count * value * value
