"""Decision trees for two classes or for numbers. On 0 and 1, squared error splits as the Gini index does.

Each feature is sorted once for all fits. A tree grows best split first, so a grid's smaller trees are parts of it.
Like scikit-learn, it compares features in single precision.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.kernels import kernel
from foldlab.validation.fits import Layout

Singles = NDArray[np.float32]
Rows = NDArray[np.uint32]  # unsigned, which spares Numba the check for negative indices
Node = Any  # a record of the type NODE

LEAF = -1  # in place of a node's feature
UNLIMITED = 2**30
EQUAL_VALUES = np.float32(1e-7)  # no split falls between values that are closer
EQUAL_GAINS = 1e-10
FEW_SCORED = 32  # for so few rows, it pays to grow only the branches that they reach


class Datasets(NamedTuple):
    x: Singles  # (replicate, feature, row)
    by_value: Ints  # (replicate, feature, place): the rows in ascending order
    y: Floats  # (replicate, row)
    luck: Floats  # (replicate, draw): random numbers that settle ties between features


class Limits(NamedTuple):
    leaves: Indices  # by candidate
    depth: Indices  # by candidate
    leaf_rows: int
    split_rows: int


# A tree is an array of these. The root is node 0, and a right child follows its left one.
NODE = np.dtype(
    [
        ("value", float),  # the mean target
        ("depth", int),
        ("start", int),  # its rows' run in the lists
        ("stop", int),
        ("is_open", bool),  # whether it waits to be split
        # Its best split:
        ("feature", int),
        ("threshold", float),
        ("cut", int),  # where that divides the run
        ("gain", float),  # the fall in squared error
        # Once it is split:
        ("left", int),
        ("turn", int),  # how many splits came before
    ],
    align=True,
)


@kernel
def values_of(data: Datasets, fits: Layout, limits: Limits) -> Floats:
    """The mean target in each member's leaf, by (candidate, member, replicate)."""
    replicates, features, _ = data.x.shape
    values, size = np.empty((limits.leaves.size, fits.scored.shape[1], replicates)), fits.counts[0].sum()
    nodes, lists = np.empty(2 * size, NODE), np.empty((2, features, size + 1), np.uint32)
    for r in range(replicates):
        for fit in range(fits.starts.size - 1):
            scored, counts = fits.scored[r, fits.starts[fit] : fits.starts[fit + 1]], fits.counts[r].copy()
            for row in scored:
                counts[row] -= fits.held_out
            _grow(data, r, fit, counts, limits, scored if scored.size <= FEW_SCORED else scored[:0], nodes, lists)
            for candidate in range(limits.leaves.size):
                leaves, depth = limits.leaves[candidate], limits.depth[candidate]
                for place in range(scored.size):
                    node = nodes[0]
                    while _is_split(node, leaves, depth):
                        node = nodes[node.left + (data.x[r, node.feature, scored[place]] > node.threshold)]
                    values[candidate, fits.starts[fit] + place, r] = node.value
    return values


@kernel
def whole_trees(data: Datasets, limits: Limits, choices: Indices) -> tuple[Indices, Floats, Indices, Floats]:
    """Each replicate's chosen tree of all rows: features, thresholds, left children and values by (replicate, node)."""
    replicates, features, n = data.x.shape
    feature, left = np.full((replicates, 2 * n), LEAF), np.zeros((replicates, 2 * n), np.intp)
    threshold, value = np.zeros((replicates, 2 * n)), np.zeros((replicates, 2 * n))
    nodes, lists = np.empty(2 * n, NODE), np.empty((2, features, n + 1), np.uint32)
    for r in range(replicates):
        for number in range(_grow(data, r, 0, np.ones(n, np.int32), limits, np.empty(0, np.int32), nodes, lists)):
            node = nodes[number]
            value[r, number] = node.value
            if _is_split(node, limits.leaves[choices[r]], limits.depth[choices[r]]):
                feature[r, number], threshold[r, number], left[r, number] = node.feature, node.threshold, node.left
    return feature, threshold, left, value


@kernel
def _is_split(node: Node, most_leaves: int, most_depth: int) -> bool:
    return (node.turn + 1 < most_leaves) & (node.depth < most_depth)


@kernel
def _grow(data: Datasets, r: int, fit: int, counts: Ints, limits: Limits, only: Ints, nodes: Array, lists: Rows) -> int:
    """Fill `nodes` and return their number. If `only` names rows, branches that they do not reach may stay bare.

    `lists[depth % 2, feature]` holds each node's rows in that feature's order.
    """
    x, y, luck = data.x[r], data.y[r], data.luck[r]
    most_leaves, most_depth, best_first = limits.leaves.max(), limits.depth.max(), limits.leaves.min() < UNLIMITED
    fewest_rows, prunes = max(limits.split_rows, 2 * limits.leaf_rows), only.size > 0 and not best_first
    reached = np.zeros(only.size, np.intp)  # the node at which each row of `only` stands
    goes_left, work = np.empty(y.size, np.uint32), np.empty((2, max(y.size, lists.shape[2])))
    _start_node(nodes[0], 0, _list_rows(data.by_value[r], counts, lists[0]), 0, lists[0, 0], y, fewest_rows)
    count, searched, oldest = 1, 0, 0
    for turn in range(most_leaves - 1):
        for number in range(searched, count):
            if nodes[number].is_open:
                its_lists, first_draw = lists[nodes[number].depth % 2], 37 * fit + len(x) * number
                _find_split(nodes[number], its_lists, x, y, limits.leaf_rows, luck, first_draw, work)
        searched = count
        while oldest < count and not nodes[oldest].is_open:
            oldest += 1
        if oldest == count:
            break
        number = _most_gain(nodes[:count], oldest) if best_first else oldest
        parent, left, right = nodes[number], nodes[count], nodes[count + 1]
        parent.is_open, parent.left, parent.turn = False, count, turn
        rows = lists[parent.depth % 2, parent.feature]
        _start_node(left, parent.start, parent.cut, parent.depth + 1, rows, y, fewest_rows)
        _start_node(right, parent.cut, parent.stop, parent.depth + 1, rows, y, fewest_rows)
        wants_left = wants_right = not prunes
        for place in range(only.size if prunes else 0):
            if reached[place] == number:
                goes_right = x[parent.feature, only[place]] > parent.threshold
                reached[place] = count + goes_right
                wants_left, wants_right = wants_left or not goes_right, wants_right or goes_right
        may_grow = parent.depth + 1 < most_depth and turn + 2 < most_leaves
        left.is_open, right.is_open = (
            left.is_open and wants_left and may_grow,
            right.is_open and wants_right and may_grow,
        )
        if left.is_open or right.is_open:
            for place in range(parent.start, parent.stop):
                goes_left[rows[place]] = place < parent.cut
            _divide(parent, lists[parent.depth % 2], lists[left.depth % 2], goes_left)
        count += 2
    return count


@kernel
def _most_gain(nodes: Array, first_open: int) -> int:
    best = first_open
    for number in range(first_open + 1, nodes.size):
        if nodes[number].is_open and nodes[number].gain > nodes[best].gain * (1 + EQUAL_GAINS):
            best = number
    return best


@kernel
def _list_rows(by_value: Ints, counts: Ints, lists: Rows) -> int:
    """List the training rows in each feature's order, as often as they count. Return their number."""
    repeats = counts.max() > 1
    for feature in range(len(by_value)):
        size = np.uint64(0)
        for place in range(by_value.shape[1]):
            row = np.uint32(by_value[feature, place])
            lists[feature, size] = row  # if it does not count, the next overwrites it
            if repeats:
                for copy in range(1, counts[row]):
                    lists[feature, size + np.uint64(copy)] = row
            size += np.uint64(counts[row])
    return int(counts.sum())


@kernel
def _start_node(node: Node, start: int, stop: int, depth: int, rows: Rows, y: Floats, fewest_rows: int) -> None:
    total, varies = 0.0, False
    for place in range(start, stop):
        total += y[rows[place]]
        varies |= y[rows[place]] != y[rows[start]]
    node.start, node.stop, node.depth, node.value = start, stop, depth, total / (stop - start)
    node.turn, node.is_open = UNLIMITED, varies and stop - start >= fewest_rows


@kernel
def _find_split(
    node: Node, lists: Rows, x: Singles, y: Floats, leaf_rows: int, luck: Floats, first_draw: int, work: Floats
) -> None:
    """Note the node's best split, or close it if it has none. Of tied features, the luckiest wins."""
    start, size = np.uint64(node.start), node.stop - node.start
    centred, scales = work[0], work[1]
    for place in range(size):
        row = lists[0, node.start + place]
        centred[row] = y[row] - node.value
        on_left, on_right = place + 1, size - place - 1
        scales[place] = size / (on_left * on_right) if min(on_left, on_right) >= leaf_rows else np.nan
    best, bar, best_luck = -1.0, -1.0, 0.0
    for feature in range(len(lists)):
        left_sum = 0.0
        for place in range(np.uint64(size - 1)):
            row = lists[feature, start + place]
            left_sum += centred[row]
            gain = left_sum * left_sum * scales[place]
            if gain >= bar:
                cut = node.start + np.int64(place) + 1
                below, above = x[feature, row], x[feature, lists[feature, cut]]
                its_luck = luck[(first_draw + feature) % luck.size]
                if above > below + EQUAL_VALUES and (gain > best * (1 + EQUAL_GAINS) or its_luck > best_luck):
                    best, bar, best_luck = gain, gain * (1 - EQUAL_GAINS), its_luck
                    node.feature, node.cut, node.gain = feature, cut, gain
                    node.threshold = np.float64(below) / 2 + np.float64(above) / 2
    node.is_open = best >= 0


@kernel
def _divide(node: Node, source: Rows, target: Rows, goes_left: Rows) -> None:
    """Deal a node's rows to its children, keeping each feature's order."""
    start, stop = np.uint64(node.start), np.uint64(node.stop)
    for feature in range(len(source)):
        left, right = start, np.uint64(node.cut)
        for place in range(start, stop):
            row = source[feature, place]
            side = np.uint64(goes_left[row])
            target[feature, right + side * (left - right)] = row  # a branch here would be mispredicted half the time
            left += side
            right += np.uint64(1) - side
