"""Decision trees for two classes and for numbers."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from foldlab.arrays import Array, Indices
from foldlab.models.batch import Batch, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import Kernel, Parameter, is_count
from foldlab.models.rules import Rule, Trees
from foldlab.validation.fits import Fits
lazy from foldlab.kernels.tree import LEAF, UNLIMITED, Datasets, Limits, splits_of, values_of, whole_trees


class Tree(Kernel):
    parameters: ClassVar = {
        "max_leaf_nodes": Parameter(None, is_count(2, or_none=True)),
        "max_depth": Parameter(None, is_count(1, or_none=True)),
        "min_samples_leaf": Parameter(1, is_count(1)),
        "min_samples_split": Parameter(2, is_count(2)),
    }
    rule = Trees
    is_random = True

    def suits_task(self) -> bool:
        """Every candidate must be a part of the largest one's tree."""
        varying = {name for name in self.parameters if len(set(self.values_of(name))) > 1}
        nested = {"max_leaf_nodes"} if any(self.values_of("max_leaf_nodes")) else {"max_depth"}
        return self.task.classes <= 2 and varying <= nested

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        for fits in plan:
            means = values_of(batch.once(_datasets), fits.layout(batch.n, batch.replicates), self._limits())
            yield self.task.decide(self.task.from_mean(means))

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        trees, limits = batch.once(self._whole_trees), self._limits()
        feature = np.where(splits_of(trees, limits.leaves[choices], limits.depth[choices]), trees["feature"], LEAF)
        children = np.stack([trees["left"], trees["left"] + 1], axis=-1)
        threshold, value = trees["threshold"].copy(), self.task.from_mean(trees["value"].copy())
        return Trees(self.task, feature, threshold, children, value)

    def nanoseconds(self, work: Work) -> float:
        rows, features = self.task.rows, self.task.features
        most_leaves = max(leaves or rows for leaves in self.values_of("max_leaf_nodes"))
        depth = min(math.log2(min(rows, most_leaves)), max(depth or rows for depth in self.values_of("max_depth")))
        return rows * (features + 3) * (30 + (work.fits + 1) * (1 + depth) * (0.7 if self.task.classes else 1.4))

    def cells(self, work: Work) -> int:
        return super().cells(work) + 3 * self.task.rows * self.task.features

    def _whole_trees(self, batch: Batch) -> Array:
        return whole_trees(batch.once(_datasets), self._limits())

    def _limits(self) -> Limits:
        leaves = np.array([count or UNLIMITED for count in self.values_of("max_leaf_nodes")], np.intp)
        depth = np.array([count or UNLIMITED for count in self.values_of("max_depth")], np.intp)
        leaf_rows, split_rows = self.values_of("min_samples_leaf")[0], self.values_of("min_samples_split")[0]
        return Limits(leaves, depth, int(leaf_rows), int(split_rows))


def _datasets(batch: Batch) -> Datasets:
    x = np.ascontiguousarray(batch.x.T, np.float32)
    luck = np.random.default_rng(batch.seed).random((batch.replicates, 251 + x.shape[1]))
    return Datasets(x, np.argsort(x, axis=2).astype(np.int32), batch.once(y_by_replicate), luck)
