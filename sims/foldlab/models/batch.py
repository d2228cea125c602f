"""A batch of datasets: what a population draws and a learner takes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldlab.arrays import Array, Floats, Ints
from foldlab.validation.fits import Fits
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.rows import take_values
lazy from foldlab.kernels.tiles import table_of

TURNED_AT_ONCE = 4000  # numbers, which then stay in the nearest cache


@dataclass(frozen=True, eq=False)
class Batch:
    """The axes are always in this order, but either array may be a view of memory that is laid out by replicate."""

    x: Floats  # by (row, feature, replicate)
    y: Array  # by (row, replicate): numbers, or classes from 0
    classes: Ints | None = None  # by row, if all replicates share them
    seed: int = 0  # for a learner that makes random choices
    rest: Ints | None = None  # if the rows come from a table, its other rows by (replicate, place)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def with_classes(cls, x: Floats, classes: Ints, rest: Ints | None = None) -> Batch:
        return cls(x, np.broadcast_to(classes[:, None], (classes.size, x.shape[2])), classes, rest=rest)

    @property
    def n(self) -> int:
        return int(self.x.shape[0])

    @property
    def replicates(self) -> int:
        return int(self.x.shape[2])

    def once[Derived](self, derive: Callable[[Batch], Derived]) -> Derived:
        """Work that all fits on this batch share, such as its sums or its sorted features."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        found: Derived = self._derived[derive]
        return found

    def once_at[Derived](self, derive: Callable[[Batch, Floats], Derived], points: Floats) -> Derived:
        """The same for work on new points, such as all candidates' predictions. That on the last points is kept."""
        found: Derived
        if derive in self._derived:
            last_points, found = self._derived[derive]
            if last_points is points or np.array_equal(last_points, points):
                return found
        found = derive(self, points)
        self._derived[derive] = points, found
        return found

    def tiles(self, order: Ints | None = None) -> Floats:
        """The table of `kernels.tiles`, with these rows of each replicate by (replicate, place); by default all."""
        return self.once(_tiles) if order is None else table_of(self.once(rows_in_lanes), self.x.shape[1] + 2, order)

    def targets(self, fits: Fits) -> Array:
        """Those of the scored rows, by (member, replicate), with one column if the replicates share them."""
        if self.classes is not None:
            rows = fits.members if fits.order is None else fits.order[0, fits.members]
            return self.once(_shared_targets)[rows]
        if fits.order is None:
            return self.once(_targets_in_lanes)[fits.members]
        return take_values(self.once(_targets_by_replicate), np.ascontiguousarray(fits.order))[fits.members]

    def shared_y(self) -> Array:
        """`y`, with one column if the replicates share it."""
        return self.y if self.classes is None else self.once(_shared_targets)

    def only(self, features: slice | Array) -> Batch:
        return Batch(self.x[:, features], self.y, self.classes, self.seed)

    def pick(self, replicate: int, prefix: str = "") -> dict[str, Array]:
        """One dataset for a user to look at."""
        return {f"{prefix}x": self.x[:, :, replicate].copy(), f"{prefix}y": self.y[:, replicate].copy()}


def joined(batches: Sequence[Batch | None]) -> Batch | None:
    """One batch with all their replicates."""
    first, present = batches[0], [batch for batch in batches if batch]
    if first is None or len(batches) == 1:
        return first
    x = np.concatenate([batch.once(x_by_replicate) for batch in present])
    return Batch(np.moveaxis(x, 0, 2), np.concatenate([batch.y.T for batch in present]).T, first.classes, first.seed)


def x_in_lanes(batch: Batch) -> Floats:
    """For kernels whose inner loops run along the replicates."""
    return np.ascontiguousarray(batch.x)


def x_by_replicate(batch: Batch) -> Floats:
    """By (replicate, row, feature)."""
    return np.ascontiguousarray(np.moveaxis(batch.x, 2, 0))


def y_by_replicate(batch: Batch) -> Floats:
    """By (replicate, row)."""
    return np.array(batch.y.T, float, order="C")


def rows_in_lanes(batch: Batch) -> Floats:
    """By (replicate, row, tile, lane): a one, the features, the target, and then zeros."""
    rows = lanes.empty(batch.replicates, batch.n, lanes.tiles_for(batch.x.shape[1] + 2))
    rows[:, :, -1] = 0
    columns = lanes.joined(rows, batch.x.shape[1] + 2)
    columns[..., 0], columns[..., -1] = 1, batch.y.T
    x, is_in_lanes = np.moveaxis(batch.x, 2, 0), batch.x.strides[2] == batch.x.itemsize
    step = 1 + TURNED_AT_ONCE // (x[:, 0].size + 1) if is_in_lanes else batch.n
    for start in range(0, batch.n, step):
        columns[:, start : start + step, 1:-1] = x[:, start : start + step]
    return rows


def _tiles(batch: Batch) -> Floats:
    return table_of(batch.once(rows_in_lanes), batch.x.shape[1] + 2)


def _shared_targets(batch: Batch) -> Array:
    return _compact(batch.y[:, :1])


def _targets_in_lanes(batch: Batch) -> Array:
    return np.ascontiguousarray(_compact(batch.y))


def _targets_by_replicate(batch: Batch) -> Array:
    return np.array(_compact(batch.y.T), order="C")


def _compact(y: Array) -> Array:
    """Two classes as booleans, which NumPy compares with the predictions fastest."""
    return y.astype(bool) if y.dtype.kind == "i" and y.max() <= 1 else y
