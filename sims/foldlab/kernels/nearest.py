"""The single nearest neighbour, which needs no ordering of the others."""

import numpy as np

from foldlab.arrays import Array, Floats
from foldlab.kernels import filling_kernel
from foldlab.kernels.lanes import WIDTH, if_above, in_every_lane, lanes_from, lanes_of, smaller, smallest_lane
from foldlab.validation.fits import Layout


@filling_kernel
def nearest_targets(
    distances: Floats, first: tuple[int, int], y: Floats, fits: Layout, barriers: Floats, values: Array
) -> None:
    """Fill `values` by (member, replicate) with the nearest training row's target. Of tied rows the first wins.

    `distances` holds the replicates and queries from `first` on. `barriers` is room for a number a voter.
    """
    distances, n = lanes_of(distances), y.shape[1]
    for piece in range(len(distances)):
        r = first[0] + piece
        for row in range(barriers.size):
            barriers[row // WIDTH, row % WIDTH] = 0.0 if row < n and fits.counts[r, row] else np.inf
        for fit in range(len(fits.starts) - 1):
            members = range(fits.starts[fit], fits.starts[fit + 1])
            if fits.held_out:
                for member in members:
                    row = fits.scored[r, member]
                    barriers[row // WIDTH, row % WIDTH] = 0.0 if fits.counts[r, row] > 1 else np.inf
            for member in members:
                query = fits.scored[r, member] - first[1]
                if not 0 <= query < distances.shape[1]:
                    continue
                least, its_row, rows = in_every_lane(np.inf), in_every_lane(0.0), lanes_from(0.0)
                for tile in range(len(barriers)):
                    distance = distances[piece, query, tile] + lanes_of(barriers)[tile]
                    its_row, least = if_above(least, distance, rows, its_row), smaller(distance, least)
                    rows += WIDTH
                nearest = smallest_lane(if_above(least, smallest_lane(least), np.inf, its_row))
                values[member, r] = y[r, int(nearest)]
            if fits.held_out:
                for member in members:
                    barriers[fits.scored[r, member] // WIDTH, fits.scored[r, member] % WIDTH] = 0.0
