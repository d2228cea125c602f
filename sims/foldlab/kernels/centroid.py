"""Nearest centroid without refitting: a fold's rows are subtracted from the class sums.

All replicates have the same class at a place. Where they have the same row there too, `margins_of` runs along the
replicates. Otherwise `reordered_predictions` takes one replicate at a time, which spares it copying the rows.
"""

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Indices, Ints
from foldlab.kernels import filling_kernel, helper, kernel, lanes
from foldlab.kernels.algebra import dot
from foldlab.kernels.lanes import WIDTH, Lanes, first_lane, if_above, in_every_lane, lanes_from, lanes_of, sum_of_lanes
from foldlab.validation.fits import Fits

MOST_KEPT = 100  # folds whose sums are kept for the fits that share them


@kernel
def class_sums(x: Floats, y: Ints) -> Floats:
    """From (row, feature, replicate) to the sums of each class's rows, by (class, feature, replicate)."""
    rows, features, replicates = x.shape
    sums = np.zeros((2, features, replicates))
    for row in range(rows - 1, -1, -1):  # the rows that were drawn last are still in cache
        label = y[row]
        for feature in range(features):
            for r in range(replicates):
                sums[label, feature, r] += x[row, feature, r]
    return sums


@kernel
def margins_of(
    x: Floats, y: Ints, sums: Floats, counts: Indices, members: Indices, starts: Indices, held_out: bool
) -> Floats:
    """By (member, replicate): how much nearer the member is to class 1, under the model of the rows outside its run.

    With `held_out` false, nothing is subtracted, which gives training errors.
    """
    _, features, replicates = x.shape
    margins = np.zeros((members.size, replicates))
    rest, gap, twice_middle = np.empty((2, replicates)), np.empty(replicates), np.empty(replicates)
    for fit in range(starts.size - 1):
        rows = members[starts[fit] : starts[fit + 1]]
        left_out = rows[: rows.size * held_out]
        positives_out = 0
        for row in left_out:
            positives_out += y[row]
        weight0, weight1 = 1 / (counts[0] - left_out.size + positives_out), 1 / (counts[1] - positives_out)
        if left_out.size == 1:
            _add_margins_without(x[rows[0]], sums, y[rows[0]], weight0, weight1, margins[starts[fit]])
            continue
        for feature in range(features):
            for label in range(2):
                for r in range(replicates):
                    rest[label, r] = sums[label, feature, r]
            for row in left_out:
                label = y[row]
                for r in range(replicates):
                    rest[label, r] -= x[row, feature, r]
            for r in range(replicates):
                centre0, centre1 = rest[0, r] * weight0, rest[1, r] * weight1
                gap[r], twice_middle[r] = centre1 - centre0, centre0 + centre1
            for place in range(rows.size):
                row, member = rows[place], starts[fit] + place
                for r in range(replicates):
                    margins[member, r] += gap[r] * (2 * x[row, feature, r] - twice_middle[r])
    return margins


@helper
def _add_margins_without(
    row: Floats, sums: Floats, label: int, weight0: float, weight1: float, margins: Floats
) -> None:
    """The same in one pass, for a fit that leaves out a single row."""
    for feature in range(len(row)):
        for r in range(margins.size):
            centre0 = (sums[0, feature, r] - (1.0 - label) * row[feature, r]) * weight0
            centre1 = (sums[1, feature, r] - 1.0 * label * row[feature, r]) * weight1
            margins[r] += (centre1 - centre0) * (2 * row[feature, r] - (centre0 + centre1))


def reordered_predictions(rows: Floats, features: int, classes: Ints, fits: Fits) -> NDArray[np.bool_]:
    """Whether each member is nearer to class 1, by (member, replicate). `rows` is the result of `rows_in_lanes`."""
    replicates, n, parts, _ = rows.shape
    folds = fits.folds_to_subtract(MOST_KEPT)
    all_rows = np.arange(n, dtype=np.int32)[None]
    pool = all_rows if fits.pool is None else np.ascontiguousarray(fits.pool)
    order = all_rows if fits.order is None else np.ascontiguousarray(fits.order)
    work, predictions = lanes.empty(folds.slots + 3, 2, parts), np.empty((fits.members.size, replicates), bool)
    members = order, fits.members, fits.starts, folds.starts, folds.numbers
    _predict_each(rows, features, classes.astype(float), pool, *members, work, predictions)
    return predictions


@filling_kernel
def _predict_each(
    rows: Floats,
    features: int,
    classes: Floats,
    pool: Ints,
    order: Ints,
    members: Indices,
    starts: Indices,
    fold_starts: Indices,
    fold_numbers: Indices,
    work: Floats,
    predictions: NDArray[np.bool_],
) -> None:
    rows, parts = lanes_of(rows), rows.shape[2]
    of_pool, rest, slots = lanes_of(work)[0], lanes_of(work)[1], lanes_of(work)[3:]
    gap, twice_middle = lanes_of(work)[2, 0], lanes_of(work)[2, 1]
    for r in range(len(rows)):
        table, row_at, its_pool = rows[r], order[min(r, len(order) - 1)], pool[min(r, len(pool) - 1)]
        _sum_classes(table, classes, its_pool, None, of_pool)
        fold = folds_seen = 0
        for fit in range(len(starts) - 1):
            remaining = of_pool
            while fold < len(fold_numbers) and fold_starts[fold] < starts[fit + 1]:
                of_fold = slots[fold_numbers[fold] if len(slots) > 1 else 0]
                if fold_numbers[fold] == folds_seen:
                    _sum_classes(table, classes, row_at, members[fold_starts[fold] : fold_starts[fold + 1]], of_fold)
                    folds_seen += 1
                for part in range(parts):
                    rest[0, part], rest[1, part] = (
                        remaining[0, part] - of_fold[0, part],
                        remaining[1, part] - of_fold[1, part],
                    )
                remaining, fold = rest, fold + 1
            share0, share1 = 1.0 / first_lane(remaining[0, 0]), 1.0 / first_lane(remaining[1, 0])
            for part in range(parts):
                centre0, centre1 = remaining[0, part] * share0, remaining[1, part] * share1
                is_feature = if_above(features + 1, lanes_from(part * WIDTH), 1.0, 0.0)  # and not the target
                gap[part], twice_middle[part] = (centre1 - centre0) * is_feature, centre0 + centre1
            boundary, last = sum_of_lanes(dot(gap, twice_middle, parts)) / 2, starts[fit + 1] - 1
            for first in range(starts[fit], starts[fit + 1], 2):
                a, b = np.uint64(first), np.uint64(min(first + 1, last))
                row_a = table[np.uint32(row_at[np.uint64(members[a])])]
                row_b = table[np.uint32(row_at[np.uint64(members[b])])]
                along_a = along_b = in_every_lane(0.0)
                for part in range(parts):
                    along_a += gap[part] * row_a[part]
                    along_b += gap[part] * row_b[part]
                predictions[a, r], predictions[b, r] = (
                    sum_of_lanes(along_a) > boundary,
                    sum_of_lanes(along_b) > boundary,
                )


@helper
def _sum_classes(table: Lanes, classes: Floats, row_at: Ints, places: Indices | None, sums: Lanes) -> None:
    """Of the rows at these places, by default all."""
    for part in range(table.shape[1]):
        of_all = of_class1 = in_every_lane(0.0)
        for entry in range(len(row_at) if places is None else len(places)):
            row = np.uint32(row_at[entry] if places is None else row_at[np.uint64(places[entry])])
            of_all += table[row, part]
            of_class1 += table[row, part] * classes[row]
        sums[0, part], sums[1, part] = of_all - of_class1, of_class1
