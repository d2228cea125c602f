"""Distances between points, and each point's neighbours in order. One ordering serves every split and every k.

Points come by (replicate, row, feature). The queries are the points to predict, and the voters those that train.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import dot, four_dots
from foldlab.kernels.lanes import WIDTH, Lanes, in_every_lane, lanes_of, largest_lane

Keys = NDArray[np.uint32]  # by (replicate, query, place); the lowest bits hold the neighbour's row

KEYS_AT_ONCE = 120_000  # so that they are still in cache for the sort and the scan
QUERY_GROUP = 16  # pieces start at multiples of this many queries, since a loop's remainder is slow
FEWEST_TO_PARTITION = 200  # shorter rows are sorted whole in less time


def scan_neighbours(
    x: Floats, queries: Floats, likely: int, scan: Callable[[Keys, int, np.uint32, slice, slice], bool]
) -> None:
    """Call `scan(keys, reach, row_mask, replicate_run, query_run)` piece by piece.

    At first only the `likely` nearest are put in order. If the scan returns false, it is called again with all.
    """
    rows = x.shape[1]
    row_bits = (rows - 1).bit_length()
    row_mask = np.uint32(2**row_bits - 1)
    if rows <= FEWEST_TO_PARTITION:
        tags = np.arange(lanes.tiles_for(rows) * WIDTH, dtype=np.uint32)
        tags[rows:] = 2**31 + (tags[rows:] << row_bits)  # spare lanes come last, and tie with nothing
        tags, work = np.tile(tags, 4), lanes.empty(4, lanes.tiles_for(rows))
        for points, voters, replicate_run, query_run in _pieces(x, queries, 2 * KEYS_AT_ONCE):
            short_keys = lanes.aligned((*points.shape[:2], tags.size // 4), np.uint32)
            flat_keys = short_keys.reshape(len(points), -1)
            _fill_short_keys(points, voters, row_bits, tags, work, work.reshape(-1), flat_keys)
            short_keys.sort()  # vectorised in NumPy; an argsort or Numba's sort is several times slower
            _settle_near_ties(points, voters, rows, row_mask, work[0], work[0].reshape(-1), flat_keys)
            scan(short_keys, rows, row_mask, replicate_run, query_run)
        return
    for distances, replicate_run, query_run in scan_distances(x, queries):
        keys = distances.reshape(*distances.shape[:2], -1).view(np.uint64)
        _tag_with_rows(keys, np.uint64(row_mask))
        for reach in [likely, rows] if 2 * likely < rows else [rows]:
            if reach < rows:
                keys[..., :rows].partition(reach)
            keys[..., :reach].sort()
            if scan(keys[..., :reach].astype(np.uint32), reach, row_mask, replicate_run, query_run):
                break


def scan_distances(x: Floats, queries: Floats) -> Iterator[tuple[Floats, slice, slice]]:
    """Squared distances by (replicate, query, tile of voters, lane), in pieces, with their replicates and queries."""
    for points, voters, replicate_run, query_run in _pieces(x, queries, KEYS_AT_ONCE):
        distances = lanes.empty(*points.shape[:2], voters.shape[1])
        _fill_distances(points, voters, distances)
        yield distances, replicate_run, query_run


def _pieces(x: Floats, queries: Floats, size: int) -> Iterator[tuple[Floats, Floats, slice, slice]]:
    """Queries (-2q, |q|², 1) and tiles of voters (v, 1, |v|²), whose products are about so many squared distances."""
    replicates, rows, features = x.shape
    queries_at_once = min(queries.shape[1], max(4, size // rows // QUERY_GROUP) * QUERY_GROUP)
    replicates_at_once = max(1, size // (rows * (queries_at_once + features)))
    for first in range(0, replicates, replicates_at_once):
        replicate_run = slice(first, first + replicates_at_once)
        voters = lanes.empty(len(x[replicate_run]), lanes.tiles_for(rows), features + 2)
        _fill_voters(x[replicate_run], voters)
        for first_query in range(0, queries.shape[1], queries_at_once):
            query_run = slice(first_query, first_query + queries_at_once)
            chosen = np.ascontiguousarray(queries[replicate_run, query_run])
            points = np.empty((*chosen.shape[:2], features + 2))
            _fill_points(chosen, points)
            yield points, voters, replicate_run, query_run


@filling_kernel
def _fill_points(queries: Floats, points: Floats) -> None:
    replicates, rows, features = queries.shape
    for r in range(replicates):
        for query in range(rows):
            norm = 0.0
            for feature in range(features):
                points[r, query, feature] = -2.0 * queries[r, query, feature]
                norm += queries[r, query, feature] * queries[r, query, feature]
            points[r, query, features], points[r, query, features + 1] = norm, 1.0


@filling_kernel
def _fill_voters(x: Floats, voters: Floats) -> None:
    """Spare lanes are zero."""
    replicates, rows, features = x.shape
    for r in range(replicates):
        for tile in range(voters.shape[1]):
            cells, columns, first = voters[r, tile], lanes_of(voters)[r, tile], tile * WIDTH
            for feature in range(features + 1):
                columns[feature] = in_every_lane(0.0)
            for lane in range(min(WIDTH, rows - first)):
                row = x[r, first + lane]
                for feature in range(features):
                    cells[feature, lane] = row[feature]
                cells[features, lane] = 1.0
            columns[features + 1] = dot(columns, columns, features)


@filling_kernel
def _fill_distances(points: Floats, voters: Floats, distances: Floats) -> None:
    for r in range(len(points)):
        for first in range(0, points.shape[1], 4):
            _distances_of_four(points[r], first, lanes_of(voters)[r], lanes_of(distances)[r, first:])


@helper
def _distances_of_four(points: Floats, first: int, voters: Lanes, distances: Lanes) -> None:
    """Fill the first rows of `distances`, for up to four queries."""
    last = min(4, len(points) - first) - 1
    a, b, c, d = distances[0], distances[min(1, last)], distances[min(2, last)], distances[last]
    for tile in range(len(voters)):
        a[tile], b[tile], c[tile], d[tile] = four_dots(points, first, len(points), voters[tile], points.shape[1])


@filling_kernel
def _fill_short_keys(
    points: Floats, voters: Floats, row_bits: int, tags: Keys, work: Floats, flat_work: Floats, keys: Keys
) -> None:
    """Keys of 32 bits sort faster than the distances, so round those. `keys` comes by (replicate, query and place)."""
    queries, features, places = points.shape[1], points.shape[2] - 2, len(tags) // 4
    for r in range(len(points)):
        query_norm = voter_norm = 1e-300
        for query in range(queries):
            query_norm = max(query_norm, points[r, query, features])
        for tile in range(voters.shape[1]):
            voter_norm = max(voter_norm, largest_lane(lanes_of(voters)[r, tile, features + 1]))
        # No squared distance is more than twice the sum of the two squared norms.
        scale = (1 << (30 - row_bits)) / (query_norm + voter_norm)
        for first in range(0, queries, 4):
            _distances_of_four(points[r], first, lanes_of(voters)[r], lanes_of(work))
            target = keys[r, first * places : (first + 4) * places]
            for i in range(len(target)):
                target[i] = np.int32(np.int32(flat_work[i] * scale) << np.int32(row_bits)) | tags[i]


@filling_kernel
def _settle_near_ties(
    points: Floats, voters: Floats, rows: int, row_mask: np.uint32, work: Floats, exact: Floats, keys: Keys
) -> None:
    """Order the few neighbours that rounding has made equal by their exact distances, which `work` gets anew."""
    for r in range(len(keys)):
        if _smallest_difference(keys[r]) > row_mask:
            continue
        for query in range(points.shape[1]):
            ordered = keys[r, query * len(exact) : (query + 1) * len(exact)]
            if _smallest_difference(ordered) > row_mask:
                continue
            for tile in range(len(work)):
                lanes_of(work)[tile] = dot(lanes_of(voters)[r, tile], points[r, query], points.shape[2])
            for place in range(1, rows):  # an insertion sort, which has next to nothing to do
                while place and exact[ordered[place] & row_mask] < exact[ordered[place - 1] & row_mask]:
                    ordered[place], ordered[place - 1] = ordered[place - 1], ordered[place]
                    place -= 1


@helper
def _smallest_difference(keys: Keys) -> np.uint32:
    """In the bits of two successive keys."""
    smallest = np.uint32(2**32 - 1)
    for place in range(keys.size - 1):
        smallest = min(smallest, np.uint32(keys[place] ^ keys[place + 1]))
    return smallest


@filling_kernel
def _tag_with_rows(keys: NDArray[np.uint64], row_mask: np.uint64) -> None:
    """Put each row's number in its distance's lowest bits, and clear a sign that rounding left on a zero."""
    kept = ~row_mask & np.uint64(2**63 - 1)
    for r in range(keys.shape[0]):
        for query in range(keys.shape[1]):
            for row in range(keys.shape[2]):
                keys[r, query, row] = (keys[r, query, row] & kept) | np.uint64(row)
