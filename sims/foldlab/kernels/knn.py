"""Nearest neighbours' predictions for any fits, any k and any target, read off each point's ordered neighbours."""

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.kernels import filling_kernel
from foldlab.kernels.neighbours import Keys
from foldlab.validation.fits import Layout


@filling_kernel
def neighbour_values(
    keys: Keys,
    reach: int,
    row_mask: np.uint32,
    first: tuple[int, int],
    y: Floats,
    fits: Layout,
    ks: Indices,
    tallies: Indices,
    counts: Ints,
    values: Array,
) -> bool:
    """Fill `values` by (k, member, replicate) for the replicates and the rows that `keys` holds, from `first` on.

    A value is the neighbours' mean target or, if there are `tallies` for classes, their commonest class. The ks ascend,
    and `counts` is room for a number a row.
    Return false if more than the first `reach` neighbours are needed.
    """
    classes = len(tallies)
    for piece in range(len(keys)):
        r = first[0] + piece
        for row in range(len(counts)):
            counts[row] = fits.counts[r, row]
        for fit in range(fits.starts.size - 1):
            members = range(fits.starts[fit], fits.starts[fit + 1])
            if fits.held_out:
                for member in members:
                    counts[fits.scored[r, member]] -= 1
            for member in members:
                query = fits.scored[r, member] - first[1]
                if not 0 <= query < keys.shape[1]:
                    continue
                place, voters, total, neighbour, unused = 0, 0, 0.0, np.uint32(0), 0
                for label in range(classes):
                    tallies[label] = 0
                for candidate in range(len(ks)):
                    while voters < ks[candidate]:
                        if not unused:  # a row that trains twice votes twice
                            if place == reach:
                                return False
                            neighbour = np.uint32(keys[piece, query, place] & row_mask)
                            place, unused = place + 1, counts[neighbour]
                        votes = min(unused, ks[candidate] - voters)
                        voters, unused, total = voters + votes, unused - votes, total + votes * y[r, neighbour]
                        if classes > 2:
                            tallies[int(y[r, neighbour])] += votes
                    commonest = int(2 * total > voters) if classes == 2 else 0
                    for label in range(classes if classes > 2 else 0):
                        commonest = label if tallies[label] > tallies[commonest] else commonest
                    values[candidate, member, r] = commonest if classes else total / voters
            if fits.held_out:
                for member in members:
                    counts[fits.scored[r, member]] += 1
    return True
