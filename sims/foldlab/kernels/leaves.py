"""Reading finished trees, whose arrays come by (replicate, node). A leaf has a negative feature."""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import kernel


@kernel
def leaf_values(feature: Indices, threshold: Floats, children: Indices, value: Floats, x: Floats) -> Floats:
    """The value of each point's leaf by (row, replicate), for points by (replicate, row, feature)."""
    values = np.empty((x.shape[1], len(x)))
    for r in range(len(x)):
        for row in range(x.shape[1]):
            node = 0
            while feature[r, node] >= 0:
                node = children[r, node, int(np.float32(x[r, row, feature[r, node]]) > threshold[r, node])]
            values[row, r] = value[r, node]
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
