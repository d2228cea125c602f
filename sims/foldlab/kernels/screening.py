"""Features' correlations with the class on many training sets, from each fold's sums. Lanes run along features."""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.lanes import WIDTH, Lanes, if_above, in_every_lane, lanes_from, lanes_of, sum_of_lanes
from foldlab.validation.fits import Fits


def strengths_without(
    x: Floats, features: int, y: Floats, folds: Fits, pairs: Indices, rows: Floats, in_class1: Floats
) -> Floats:
    """By (pair, tile, lane): numbers in the order of the squared correlations on all folds but a pair.

    `x` comes by (tile, row, lane). The number after the last fold's stands for no fold. Each pair leaves so many
    `rows`, and so many of them `in_class1`. Spare lanes get -1.
    """
    strengths, sums = lanes.empty(len(pairs), len(x)), lanes.empty(len(folds) + 1, 3)
    sums.fill(0)
    _fill_strengths(x, features, y, folds.members, folds.starts, pairs, 1 / rows, in_class1, sums, strengths)
    return strengths


def strongest_in_all(strengths: Floats, features: int, keep: int) -> Indices:
    """The features that are among the `keep` strongest in every row of `strengths`."""
    kept = np.arange(features)
    return kept[: _narrow_down(strengths, strengths.reshape(len(strengths), -1), keep, kept)]


@filling_kernel
def _fill_strengths(
    x: Floats,
    features: int,
    y: Floats,
    members: Indices,
    starts: Indices,
    pairs: Indices,
    shares: Floats,
    in_class1: Floats,
    sums: Floats,
    strengths: Floats,
) -> None:
    x, sums, strengths = lanes_of(x), lanes_of(sums), lanes_of(strengths)
    for tile in range(len(x)):
        all_values = all_squares = all_of_class1 = in_every_lane(0.0)
        for fold in range(len(starts) - 1):
            values = squares = of_class1 = in_every_lane(0.0)
            for row in members[starts[fold] : starts[fold + 1]]:
                value = x[tile, np.uint64(row)]
                values += value
                squares += value * value
                of_class1 += value * y[np.uint64(row)]
            sums[fold, 0], sums[fold, 1], sums[fold, 2] = values, squares, of_class1
            all_values += values
            all_squares += squares
            all_of_class1 += of_class1
        for pair in range(len(pairs)):
            first, second = sums[np.uint64(pairs[pair, 0])], sums[np.uint64(pairs[pair, 1])]
            values = all_values - first[0] - second[0]
            mean = values * shares[pair]
            covariance = all_of_class1 - first[2] - second[2] - mean * in_class1[pair]
            strength = covariance * covariance / (all_squares - first[1] - second[1] - mean * values)
            strengths[pair, tile] = if_above(features, lanes_from(tile * WIDTH), strength, -1.0)


@filling_kernel
def _narrow_down(tiled: Floats, strengths: Floats, keep: int, kept: Indices) -> int:
    """Move the features that stay to the front of `kept`, and return their number.

    One feature's rank settles all that are stronger or all that are weaker, so few need ranking.
    """
    count = len(kept)
    for screen in range(len(strengths)):
        strong_enough, too_weak, staying = np.inf, -np.inf, 0
        for feature in kept[:count]:
            strength = strengths[screen, np.uint64(feature)]
            if too_weak < strength < strong_enough:
                if _count_above(lanes_of(tiled)[screen], strength) < keep:
                    strong_enough = strength
                else:
                    too_weak = strength
            if strength >= strong_enough:
                kept[staying] = feature
                staying += 1
        count = staying
    return count


@helper
def _count_above(values: Lanes, bound: float) -> float:
    counts = in_every_lane(0.0)
    for tile in range(len(values)):
        counts += if_above(values[tile], bound, 1.0, 0.0)
    return sum_of_lanes(counts)
