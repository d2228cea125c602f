"""k nearest neighbours for k = 1, 3, 5, ... and many splits, from one ordering of the rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Keys = NDArray[np.uint64]

KEYS_AT_ONCE = 80_000  # 640 kB, so that they are still in cache for the sort and the scan
FEWEST_TO_PARTITION = 200  # shorter rows are sorted whole in less time
WORD = 32  # bits in the integers that the scan works on
STRIDE = 4  # neighbours counted while a query's tallies stay in registers


class Points(NamedTuple):
    """Many replicates' rows."""

    x: Floats  # (replicate, row, feature)
    y: Ints  # (replicate, row), 0 or 1
    labels: Ints  # (replicate, split, row)


def count_errors(voters: Points, queries: Points, candidates: int) -> Ints:
    """Count misclassified queries by (replicate, split, fold, candidate), where k = 2 * candidate + 1.

    A query is scored in the fold that its label names, and not at all if the label is negative.
    The voters with its own label or with -2 (unused) abstain; at least k others must be left.
    """
    replicates, splits, rows = voters.labels.shape
    folds = int(max(voters.labels.max(), queries.labels.max())) + 1
    errors = np.zeros((replicates, splits, folds, candidates), np.int32)
    row_mask = np.uint64(2 ** (rows - 1).bit_length() - 1)
    queries_at_once = min(queries.y.shape[1], max(128, KEYS_AT_ONCE // rows))
    replicates_at_once = max(1, KEYS_AT_ONCE // (queries_at_once * rows))
    reaches = _reaches(voters.labels[0], folds, candidates)
    for first_query in range(0, queries.y.shape[1], queries_at_once):
        some = slice(first_query, first_query + queries_at_once)
        query_x, query_y, own = map(
            np.ascontiguousarray, (queries.x[:, some], queries.y[:, some], queries.labels[:, :, some])
        )
        for first in range(0, replicates, replicates_at_once):
            part = slice(first, first + replicates_at_once)
            keys = np.matmul(*_distance_factors(query_x[part], voters.x[part])).view(np.uint64)
            _tag_with_rows(keys, row_mask)
            for reach in reaches:
                if reach < rows:
                    keys.partition(reach)
                keys[..., :reach].sort()  # vectorised in NumPy; an argsort or Numba's sort is several times slower
                found = np.zeros_like(errors[part])
                if _scan(keys, reach, row_mask, voters.y[part], voters.labels[part], query_y[part], own[part], found):
                    break
            errors[part] += found
    return errors


def _reaches(labels: Ints, folds: int, candidates: int) -> list[int]:
    """How many neighbours to put in order: first a number that the largest k hardly ever passes, then all."""
    rows = labels.shape[1]
    voting = (labels != -2).mean(axis=1).min() * (1 - 1 / max(folds, 2))
    likely = int(3 * candidates / voting) + 32
    return [likely, rows] if max(2 * likely, FEWEST_TO_PARTITION) < rows else [rows]


@kernel
def _distance_factors(queries: Floats, voters: Floats) -> tuple[Floats, Floats]:
    """Rows (-2q, |q|², 1) and columns (v, 1, |v|²), whose matrix product is the squared distances."""
    replicates, rows, features = voters.shape
    left = np.empty((replicates, queries.shape[1], features + 2))
    right = np.empty((replicates, features + 2, rows))
    for r in range(replicates):
        for query in range(queries.shape[1]):
            norm = 0.0
            for feature in range(features):
                left[r, query, feature] = -2.0 * queries[r, query, feature]
                norm += queries[r, query, feature] * queries[r, query, feature]
            left[r, query, features], left[r, query, features + 1] = norm, 1.0
        for row in range(rows):
            norm = 0.0
            for feature in range(features):
                right[r, feature, row] = voters[r, row, feature]
                norm += voters[r, row, feature] * voters[r, row, feature]
            right[r, features, row], right[r, features + 1, row] = 1.0, norm
    return left, right


@kernel
def _tag_with_rows(keys: Keys, row_mask: np.uint64) -> None:
    """Put each row's number in its distance's lowest bits, and clear a sign that rounding left on a zero."""
    kept = ~row_mask & np.uint64(2**63 - 1)
    for r in range(keys.shape[0]):
        for query in range(keys.shape[1]):
            for row in range(keys.shape[2]):
                keys[r, query, row] = (keys[r, query, row] & kept) | np.uint64(row)


@kernel
def _scan(
    keys: Keys, reach: int, row_mask: np.uint64, y: Ints, labels: Ints, query_y: Ints, own: Ints, errors: Ints
) -> bool:
    """Add the queries' lost votes to `errors`, for as many splits and candidates at a time as fill a word.

    Return false if some vote needs more than the first `reach` neighbours.
    """
    replicates, splits, folds, candidates = errors.shape
    # A row's class and its labels in a group of splits share a word, so that one look-up fetches them all.
    width = 1
    while 1 << width < folds + 2:
        width += 1
    group = (WORD - 2) // width
    packed = np.empty(y.shape[1], np.int32)
    for r in range(replicates):
        for first_split in range(0, splits, group):
            members = min(group, splits - first_split)
            for row in range(packed.size):
                packed[row] = y[r, row]
            for s in range(members):
                for row in range(packed.size):
                    packed[row] |= (labels[r, first_split + s, row] + 2) << (1 + s * width)
            fold_of = own[r, first_split : first_split + members]
            for first in range(0, candidates, WORD):
                wanted = min(WORD, candidates - first)
                lost, decided = _lost_votes(keys[r], reach, row_mask, packed, width, query_y[r], fold_of, first, wanted)
                if not decided:
                    return False
                for s in range(members):
                    for query in range(lost.shape[1]):
                        fold, bits = fold_of[s, query], lost[s, query]
                        if fold >= 0:
                            for c in range(wanted):
                                errors[r, first_split + s, fold, np.uint64(first + c)] += (bits >> c) & 1
    return True


@kernel
def _lost_votes(
    keys: Keys,
    reach: int,
    row_mask: np.uint64,
    packed: Ints,
    width: int,
    y: Ints,
    fold_of: Ints,
    first: int,
    wanted: int,
) -> tuple[Ints, bool]:
    """For each split and query, a word whose bit c says that candidate `first + c` is wrong; and if all are decided.

    The vote of 2c + 1 neighbours is lost just when the wrong class is the first to reach c + 1
    votes. All queries walk outwards together; the casts keep the vector lanes 32 bits wide.
    """
    splits, queries = fold_of.shape
    neighbours = np.empty((STRIDE, queries), np.int32)
    right = np.empty((splits, queries), np.int32)
    wrong = np.empty((splits, queries), np.int32)
    lost = np.empty((splits, queries), np.int32)
    for s in range(splits):
        for query in range(queries):
            right[s, query] = wrong[s, query] = -first if fold_of[s, query] >= 0 else wanted
            lost[s, query] = 0
    for place in range(0, reach, STRIDE):
        if place + STRIDE <= reach:
            for query in range(queries):
                for step in range(STRIDE):
                    neighbours[step, query] = packed[keys[query, np.uint64(place + step)] & row_mask] ^ y[query]
        else:  # the last few, and then rows that do not vote
            for query in range(queries):
                for step in range(STRIDE):
                    row = keys[query, min(place + step, reach - 1)] & row_mask
                    neighbours[step, query] = packed[row] ^ y[query] if place + step < reach else 0
        undecided = np.int32(0)
        for s in range(splits):
            offset = 1 + s * width
            field = np.int32(((1 << width) - 1) << offset)
            for query in range(queries):
                own = np.int32(np.int32(fold_of[s, query] + 2) * np.int32(1 << offset))
                for_right, for_wrong, bits = right[s, query], wrong[s, query], lost[s, query]
                for step in range(STRIDE):
                    label = np.int32(neighbours[step, query] & field)
                    votes = (label != 0) & (label != own)
                    against = votes & (neighbours[step, query] & 1 != 0)
                    leads = against & (for_wrong >= for_right) & (np.uint32(for_wrong) < WORD)
                    bits = np.int32(bits | np.int32(leads) << (for_wrong & (WORD - 1)))
                    for_wrong = np.int32(for_wrong + against)
                    for_right = np.int32(for_right + (votes ^ against))
                right[s, query], wrong[s, query], lost[s, query] = for_right, for_wrong, bits
                undecided = np.int32(undecided | (max(for_right, for_wrong) < np.int32(wanted)))
        if not undecided:
            return lost, True
    return lost, False
