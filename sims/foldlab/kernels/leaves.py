"""Reading finished trees, whose arrays come by (replicate, node). A leaf has a negative feature."""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import kernel


@kernel
def leaf_values(feature: Indices, threshold: Floats, children: Indices, value: Floats, x: Floats) -> Floats:
    """The value of each point's leaf by (row, replicate), for points by (replicate, row, feature)."""
    values, nodes = np.empty((x.shape[1], len(x))), np.empty(x.shape[1], np.uint64)
    for r in range(len(x)):
        nodes[:] = 0
        moving = True
        while moving:  # all points go down one level at a time, which leaves the processor no branch to guess
            moving = False
            for row in range(len(nodes)):
                node = nodes[row]
                is_split = feature[r, node] >= 0
                goes_right = np.float32(x[r, row, np.uint64(max(feature[r, node], 0))]) > threshold[r, node]
                nodes[row] = node + np.uint64(is_split) * (np.uint64(children[r, node, np.uint64(goes_right)]) - node)
                moving |= is_split
        for row in range(len(nodes)):
            values[row, r] = value[r, nodes[row]]
    return values


@kernel
def leaf_boxes(
    feature: Indices, threshold: Floats, children: Indices, value: Floats, features: int, most_leaves: int
) -> tuple[Floats, Floats, Floats]:
    """The leaves' lower and upper bounds by (leaf, replicate, feature), and their values. Spare boxes are empty."""
    replicates, size = feature.shape
    low, high = np.zeros((most_leaves, replicates, features)), np.zeros((most_leaves, replicates, features))
    values, nodes = np.zeros((most_leaves, replicates)), np.empty(size, np.intp)
    for r in range(replicates):
        for column in range(features):
            low[0, r, column], high[0, r, column] = -np.inf, np.inf
        nodes[0], count, box = 0, 1, 0
        while box < count:
            node = nodes[box]
            if feature[r, node] < 0:
                values[box, r] = value[r, node]
                box += 1
                continue
            # The left child keeps the box, and the right child gets a new one.
            for column in range(features):
                low[count, r, column], high[count, r, column] = low[box, r, column], high[box, r, column]
            high[box, r, feature[r, node]] = low[count, r, feature[r, node]] = threshold[r, node]
            nodes[box], nodes[count] = children[r, node, 0], children[r, node, 1]
            count += 1
    return low, high, values
