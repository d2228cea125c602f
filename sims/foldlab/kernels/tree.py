"""Decision trees for two classes or for numbers. On 0 and 1, squared error splits as the Gini index does.

Each feature is sorted once for all fits. A tree grows best split first, so a grid's smaller trees are parts of it.
Like scikit-learn, it compares features in single precision.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.kernels import filling_kernel, large_helper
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


class Work(NamedTuple):
    """Room for growing one tree."""

    nodes: Array
    lists: Rows  # at [depth % 2, feature], each node's rows in that feature's order
    counts: Ints  # how often each row trains
    goes_left: Rows
    centred: Floats  # the targets, less their node's mean
    scales: Floats  # from the square of a left sum to a gain, by place
    reached: Indices  # the node at which each scored row stands

    @staticmethod
    def for_trees(data: Datasets, training_rows: int) -> Work:
        _, features, n = data.x.shape
        nodes, lists = np.empty(2 * training_rows, NODE), np.empty((2, features, training_rows + 1), np.uint32)
        by_row = np.ones(n, np.int32), np.empty(n, np.uint32), np.empty(n)
        return Work(nodes, lists, *by_row, np.empty(training_rows), np.empty(FEW_SCORED, np.intp))


def values_of(data: Datasets, fits: Layout, limits: Limits) -> Floats:
    """The mean target in each member's leaf, by (candidate, member, replicate)."""
    values = np.empty((limits.leaves.size, fits.scored.shape[1], len(data.x)))
    _fill_values(data, fits, limits, Work.for_trees(data, int(fits.counts[0].sum())), values)
    return values


def whole_trees(data: Datasets, limits: Limits) -> Array:
    """The largest tree of all rows, as nodes by (replicate, node)."""
    replicates, _, n = data.x.shape
    trees, work = np.zeros((replicates, 2 * n), NODE), Work.for_trees(data, n)
    trees["turn"] = UNLIMITED
    _fill_trees(data, limits, work, np.empty(0, np.int32), trees)
    return trees


def splits_of(trees: Array, most_leaves: Indices, most_depth: Indices) -> NDArray[np.bool_]:
    """Which of their nodes are split under each replicate's limits."""
    return np.asarray((trees["turn"] + 1 < most_leaves[:, None]) & (trees["depth"] < most_depth[:, None]))


@filling_kernel
def _fill_values(data: Datasets, fits: Layout, limits: Limits, work: Work, values: Floats) -> None:
    nodes, counts = work.nodes, work.counts
    for r in range(len(data.x)):
        for fit in range(len(fits.starts) - 1):
            scored = fits.scored[r, fits.starts[fit] : fits.starts[fit + 1]]
            for row in range(len(counts)):
                counts[row] = fits.counts[r, row]
            for row in scored:
                counts[row] -= fits.held_out
            _grow(data, r, fit, limits, scored if len(scored) <= FEW_SCORED else scored[:0], work, nodes)
            for candidate in range(len(limits.leaves)):
                leaves, depth = limits.leaves[candidate], limits.depth[candidate]
                for place in range(len(scored)):
                    node = nodes[0]
                    while (node.turn + 1 < leaves) & (node.depth < depth):
                        node = nodes[node.left + (data.x[r, node.feature, scored[place]] > node.threshold)]
                    values[candidate, fits.starts[fit] + place, r] = node.value


@filling_kernel
def _fill_trees(data: Datasets, limits: Limits, work: Work, no_rows: Ints, trees: Array) -> None:
    fit = len(no_rows)  # for a literal 0, Numba would compile `_grow` once more
    for r in range(len(trees)):
        _grow(data, r, fit, limits, no_rows, work, trees[r])


@large_helper
def _grow(data: Datasets, r: int, fit: int, limits: Limits, only: Ints, work: Work, nodes: Array) -> None:
    """Fill `nodes`. If `only` names rows, branches that they do not reach may stay bare."""
    x, y, luck, lists, goes_left, reached = data.x[r], data.y[r], data.luck[r], work.lists, work.goes_left, work.reached
    most_leaves = most_depth = 0
    best_first = False
    for candidate in range(len(limits.leaves)):
        most_leaves, most_depth = max(most_leaves, limits.leaves[candidate]), max(most_depth, limits.depth[candidate])
        best_first |= limits.leaves[candidate] < UNLIMITED
    fewest_rows, prunes = max(limits.split_rows, 2 * limits.leaf_rows), only.size > 0 and not best_first
    for place in range(len(only)):
        reached[place] = 0
    size = _list_rows(data.by_value[r], work.counts, lists[0])
    zero = r - r  # for a literal 0, Numba would compile the helpers once more
    _start_node(nodes[0], zero, size, zero, lists[0, 0], y, fewest_rows)
    count, searched, oldest = 1, 0, zero
    for turn in range(most_leaves - 1):
        for number in range(searched, count):
            if nodes[number].is_open:
                its_lists, first_draw = lists[nodes[number].depth % 2], 37 * fit + len(x) * number
                _find_split(
                    nodes[number], its_lists, x, y, limits.leaf_rows, luck, first_draw, work.centred, work.scales
                )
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
        left.is_open = left.is_open and wants_left and may_grow
        right.is_open = right.is_open and wants_right and may_grow
        if left.is_open or right.is_open:
            for place in range(parent.start, parent.stop):
                goes_left[rows[place]] = place < parent.cut
            _divide(parent, lists[parent.depth % 2], lists[left.depth % 2], goes_left)
        count += 2


@large_helper
def _most_gain(nodes: Array, first_open: int) -> int:
    best = first_open
    for number in range(first_open + 1, nodes.size):
        if nodes[number].is_open and nodes[number].gain > nodes[best].gain * (1 + EQUAL_GAINS):
            best = number
    return best


@large_helper
def _list_rows(by_value: Ints, counts: Ints, lists: Rows) -> int:
    """List the training rows in each feature's order, as often as they count. Return their number."""
    repeats, total = False, 0
    for count in counts:
        repeats, total = repeats | (count > 1), total + count
    for feature in range(len(by_value)):
        size = np.uint64(0)
        for place in range(by_value.shape[1]):
            row = np.uint32(by_value[feature, place])
            lists[feature, size] = row  # if it does not count, the next overwrites it
            if repeats:
                for copy in range(1, counts[row]):
                    lists[feature, size + np.uint64(copy)] = row
            size += np.uint64(counts[row])
    return total


@large_helper
def _start_node(node: Node, start: int, stop: int, depth: int, rows: Rows, y: Floats, fewest_rows: int) -> None:
    total, varies = 0.0, False
    for place in range(start, stop):
        total += y[rows[place]]
        varies |= y[rows[place]] != y[rows[start]]
    node.start, node.stop, node.depth, node.value = start, stop, depth, total / (stop - start)
    node.turn, node.is_open = UNLIMITED, varies and stop - start >= fewest_rows


@large_helper
def _find_split(
    node: Node,
    lists: Rows,
    x: Singles,
    y: Floats,
    leaf_rows: int,
    luck: Floats,
    first_draw: int,
    centred: Floats,
    scales: Floats,
) -> None:
    """Note the node's best split, or close it if it has none. Of tied features, the luckiest wins."""
    start, size = np.uint64(node.start), node.stop - node.start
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


@large_helper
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
