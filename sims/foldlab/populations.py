"""Where the data come from, and the true risk of a model fitted to them."""

import math
from dataclasses import dataclass

import numpy as np

from foldlab.arrays import Floats, Ints


@dataclass(frozen=True)
class TwoGaussians:
    """Classes 0 and 1: unit-variance Gaussians in d dimensions, at -shift and +shift on the first axis."""

    d: int
    shift: float

    def draw_given_classes(self, rng: np.random.Generator, y: Ints, replicates: int) -> Floats:
        """Features by (row, feature, replicate) for rows whose classes are fixed."""
        x = _normals(rng, y.size, self.d, replicates)
        x[:, 0] += self.centre(y)[:, None]
        return x

    def draw_fair(self, rng: np.random.Generator, rows: int, replicates: int) -> tuple[Floats, Ints]:
        """Features by (replicate, row, feature), and classes that are fair coins."""
        y = rng.integers(0, 2, (replicates, rows), np.int32)
        x = _normals(rng, replicates, rows, self.d)
        x[:, :, 0] += self.centre(y)
        return x, y

    def centre(self, y: Ints) -> Floats:
        """Where each row's class sits on the first axis."""
        return np.asarray(self.shift * (2.0 * y - 1))

    def centroid_risk(self, centroids: Floats, positive_share: float) -> Floats:
        """The true error rate of nearest centroid, given centroids by (class, feature, replicate)."""
        from scipy.special import ndtr

        direction = centroids[1] - centroids[0]
        length = np.sqrt(np.einsum("fr,fr->r", direction, direction))
        boundary = np.einsum("fr,fr->r", direction, centroids[0]) / length + length / 2
        reach = self.shift * direction[0] / length
        return np.asarray((1 - positive_share) * ndtr(-reach - boundary) + positive_share * ndtr(boundary - reach))


def _normals(rng: np.random.Generator, *shape: int) -> Floats:
    from foldlab.kernels.draws import standard_normals

    return standard_normals(rng, math.prod(shape)).reshape(shape)
