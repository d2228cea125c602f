"""Linear discriminant analysis on fewer rows than it takes to invert the covariance.

Like scikit-learn, it scales the features by their spread within the classes and takes the pseudo-inverse. With Z for
the centred and scaled rows, that is Z'(ZZ')⁻²Z, so the system to solve is only as large as the number of rows.
"""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import reordering_kernel
from foldlab.validation.fits import Layout


@reordering_kernel
def wide_directions(x: Floats, y: Floats, fits: Layout, means: Floats, variances: Floats) -> Floats:
    """The pseudo-inverse of the covariance times the gap between the means, by (replicate, fit, feature).

    `x` comes by (replicate, row, feature), `means` by (replicate, fit, class, feature), and the variances within
    the classes by (replicate, fit, feature).
    """
    replicates, n, features = x.shape
    directions, columns = np.empty_like(variances), -(-features // 8) * 8  # columns of zeros fill the vector lanes
    scaled, labels, weights = np.zeros((n + 3, columns)), np.empty(n + 3), np.empty(n + 3)
    scales, gap = np.empty(features), np.zeros(columns)
    for r in range(replicates):
        for fit in range(fits.starts.size - 1):
            counts = fits.counts[r].copy()
            for member in range(fits.starts[fit], fits.starts[fit + 1]):
                counts[fits.scored[r, member]] -= fits.held_out
            for feature in range(features):
                scales[feature] = 1 / np.sqrt(variances[r, fit, feature])
                gap[feature] = (means[r, fit, 1, feature] - means[r, fit, 0, feature]) * scales[feature]
            size, training_rows = 0, counts.sum()
            for row in range(n):
                centre = means[r, fit, int(y[r, row])]
                if counts[row]:  # a row that trains several times enters once, with a weight
                    labels[size], weights[size] = y[r, row], np.sqrt(counts[row])
                    for feature in range(features):
                        scaled[size, feature] = (x[r, row, feature] - centre[feature]) * scales[feature] * weights[size]
                    size += 1
            padded = -(-size // 4) * 4
            for spare in range(size, padded):  # a row of zeros in a class of its own changes nothing
                scaled[spare], labels[spare], weights[spare] = 0.0, -1 - spare, 1.0
            direction = _times_pseudo_inverse(scaled[:padded], labels, weights, gap)
            for feature in range(features):
                directions[r, fit, feature] = training_rows * direction[feature] * scales[feature]
    return directions


@reordering_kernel
def _times_pseudo_inverse(scaled: Floats, labels: Floats, weights: Floats, gap: Floats) -> Floats:
    products = _lower_products(scaled)
    # Each class's centred rows sum to zero. Filling those two directions changes no other, and leaves an inverse.
    for i in range(len(scaled)):
        for j in range(i + 1):
            products[i, j] += (labels[i] == labels[j]) * weights[i] * weights[j]
    _factor(products)
    vector = scaled @ gap
    _substitute(products, vector)
    _substitute(products, vector)
    return vector @ scaled


@reordering_kernel
def _lower_products(rows: Floats) -> Floats:
    """The lower triangle of the rows' inner products, four rows by two at a time. BLAS would make both triangles."""
    products = np.zeros((len(rows), len(rows)))
    for i in range(0, len(rows), 4):
        a, b, c, d = np.uint64(i), np.uint64(i + 1), np.uint64(i + 2), np.uint64(i + 3)
        for j in range(0, i + 4, 2):
            e, f = np.uint64(j), np.uint64(j + 1)
            ae = be = ce = de = af = bf = cf = df = 0.0
            for k in range(rows.shape[1]):
                ae, af = ae + rows[a, k] * rows[e, k], af + rows[a, k] * rows[f, k]
                be, bf = be + rows[b, k] * rows[e, k], bf + rows[b, k] * rows[f, k]
                ce, cf = ce + rows[c, k] * rows[e, k], cf + rows[c, k] * rows[f, k]
                de, df = de + rows[d, k] * rows[e, k], df + rows[d, k] * rows[f, k]
            products[a, e], products[b, e], products[c, e], products[d, e] = ae, be, ce, de
            products[a, f], products[b, f], products[c, f], products[d, f] = af, bf, cf, df
    return products


@reordering_kernel
def _factor(matrix: Floats) -> None:
    """Overwrite the lower triangle with Cholesky's factor, whose diagonal is kept as its inverse.

    The size is a multiple of four. Four rows at a time share the loads of each earlier row.
    """
    for first in range(0, len(matrix), 4):
        a, b, c, d = np.uint64(first), np.uint64(first + 1), np.uint64(first + 2), np.uint64(first + 3)
        for j in range(np.uint64(first + 4)):
            for_a, for_b, for_c, for_d = matrix[a, j], matrix[b, j], matrix[c, j], matrix[d, j]
            for k in range(j):
                for_a -= matrix[a, k] * matrix[j, k]
                for_b -= matrix[b, k] * matrix[j, k]
                for_c -= matrix[c, k] * matrix[j, k]
                for_d -= matrix[d, k] * matrix[j, k]
            inverse = matrix[j, j]
            if j >= a:
                pivot = (for_a, for_b, for_c, for_d)[j - a]
                inverse = 1 / np.sqrt(pivot) if pivot > 1e-9 else np.nan
            matrix[a, j], matrix[b, j] = for_a * inverse, for_b * inverse
            matrix[c, j], matrix[d, j] = for_c * inverse, for_d * inverse
            matrix[j, j] = inverse


@reordering_kernel
def _substitute(factor: Floats, vector: Floats) -> None:
    """Multiply the vector by the inverse of the factored matrix, in place."""
    for i in range(vector.size):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest * factor[i, i]
    for i in range(vector.size - 1, -1, -1):
        solved = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= solved * factor[i, k]
