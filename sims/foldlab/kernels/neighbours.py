"""Putting each point's neighbours in order. One ordering then serves every split and every k."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats
from foldlab.kernels import kernel

Keys = NDArray[
    np.unsignedinteger
]  # by (replicate, query, place): a distance whose lowest bits hold the neighbour's row

KEYS_AT_ONCE = 80_000  # 640 kB, so that they are still in cache for the sort and the scan
FEWEST_TO_PARTITION = 200  # shorter rows are sorted whole in less time


def scan_neighbours(
    x: Floats, queries: Floats, likely: int, scan: Callable[[Keys, int, np.uint64, slice, slice], bool]
) -> None:
    """Call `scan(keys, reach, row_mask, replicates, queries)` piece by piece, on points by (replicate, row, feature).

    At first only the `likely` nearest are put in order. If the scan returns false, it is called again with all.
    """
    replicates, rows, features = x.shape
    row_mask = np.uint64(2 ** (rows - 1).bit_length() - 1)
    queries_at_once = min(queries.shape[1], max(128, KEYS_AT_ONCE // rows))
    replicates_at_once = max(1, 2 * KEYS_AT_ONCE // (rows * (queries_at_once + 3 * features)))
    reaches = [likely, rows] if max(2 * likely, FEWEST_TO_PARTITION) < rows else [rows]
    row_of_key = np.tile(np.arange(rows, dtype=np.uint32), queries_at_once if rows <= FEWEST_TO_PARTITION else 0)
    for first in range(0, replicates, replicates_at_once):
        part = slice(first, first + replicates_at_once)
        voters = _as_columns(x[part])
        for first_query in range(0, queries.shape[1], queries_at_once):
            some = slice(first_query, first_query + queries_at_once)
            points = _as_rows(np.ascontiguousarray(queries[part, some]))
            distances = np.matmul(points, voters)
            if rows <= FEWEST_TO_PARTITION:  # keys of half the width sort faster
                short_keys = np.empty(distances.shape, np.uint32)
                _shorten(distances, points, voters, int(row_mask).bit_length(), row_of_key, short_keys)
                short_keys.sort()  # vectorised in NumPy; an argsort or Numba's sort is several times slower
                _settle_near_ties(short_keys, distances, np.uint32(row_mask))
                scan(short_keys, rows, row_mask, part, some)
                continue
            keys = distances.view(np.uint64)
            _tag_with_rows(keys, row_mask)
            for reach in reaches:
                if reach < rows:
                    keys.partition(reach)
                keys[..., :reach].sort()
                if scan(keys, reach, row_mask, part, some):
                    break


@kernel
def _shorten(distances: Floats, points: Floats, voters: Floats, row_bits: int, row_of_key: Keys, keys: Keys) -> None:
    """Fill keys of 32 bits with rounded distances. Flat loops keep the vector lanes full."""
    for r in range(len(distances)):
        query_norm = voter_norm = 1e-300
        for query in range(points.shape[1]):
            query_norm = max(query_norm, points[r, query, -2])
        for norm in voters[r, -1]:
            voter_norm = max(voter_norm, norm)
        # No squared distance is more than twice the sum of the two squared norms.
        scale = (1 << (30 - row_bits)) / (query_norm + voter_norm)
        source, target = distances[r].ravel(), keys[r].ravel()
        for i in range(source.size):
            target[i] = np.int32(np.int32(source[i] * scale) << np.int32(row_bits)) | row_of_key[i]


@kernel
def _settle_near_ties(keys: Keys, distances: Floats, row_mask: np.uint32) -> None:
    """Order the few neighbours that rounding has made equal by their exact distances."""
    for r in range(len(keys)):
        if _smallest_difference(keys[r].ravel()) > row_mask:
            continue
        for query in range(keys.shape[1]):
            ordered, exact = keys[r, query], distances[r, query]
            if _smallest_difference(ordered) > row_mask:
                continue
            for place in range(1, ordered.size):  # an insertion sort, which has next to nothing to do
                while place and exact[ordered[place] & row_mask] < exact[ordered[place - 1] & row_mask]:
                    ordered[place], ordered[place - 1] = ordered[place - 1], ordered[place]
                    place -= 1


@kernel
def _smallest_difference(keys: Keys) -> np.uint32:
    """In the bits of two successive keys."""
    smallest = np.uint32(2**32 - 1)
    for place in range(keys.size - 1):
        smallest = min(smallest, np.uint32(keys[place] ^ keys[place + 1]))
    return smallest


@kernel
def _as_rows(queries: Floats) -> Floats:
    """Rows (-2q, |q|², 1), whose product with `_as_columns` is the squared distances."""
    replicates, rows, features = queries.shape
    left = np.empty((replicates, rows, features + 2))
    for r in range(replicates):
        for query in range(rows):
            norm = 0.0
            for feature in range(features):
                left[r, query, feature] = -2.0 * queries[r, query, feature]
                norm += queries[r, query, feature] * queries[r, query, feature]
            left[r, query, features], left[r, query, features + 1] = norm, 1.0
    return left


@kernel
def _as_columns(voters: Floats) -> Floats:
    """Columns (v, 1, |v|²)."""
    replicates, rows, features = voters.shape
    right = np.empty((replicates, features + 2, rows))
    for r in range(replicates):
        for row in range(rows):
            norm = 0.0
            for feature in range(features):
                right[r, feature, row] = voters[r, row, feature]
                norm += voters[r, row, feature] * voters[r, row, feature]
            right[r, features, row], right[r, features + 1, row] = 1.0, norm
    return right


@kernel
def _tag_with_rows(keys: Keys, row_mask: np.uint64) -> None:
    """Put each row's number in its distance's lowest bits, and clear a sign that rounding left on a zero."""
    kept = ~row_mask & np.uint64(2**63 - 1)
    for r in range(keys.shape[0]):
        for query in range(keys.shape[1]):
            for row in range(keys.shape[2]):
                keys[r, query, row] = (keys[r, query, row] & kept) | np.uint64(row)
