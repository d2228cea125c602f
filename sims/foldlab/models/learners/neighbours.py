"""k nearest neighbours, for classes and for numbers."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import Kernel, Parameter, is_count
from foldlab.models.rules import Opaque, Rule
from foldlab.validation.fits import Fits, training_fit
from foldlab.validation.selection import chosen
from foldlab.validation.splits import TRAINING_ONLY, UNUSED
lazy from foldlab.kernels.knn import neighbour_values
lazy from foldlab.kernels.nearest import nearest_targets
lazy from foldlab.kernels.neighbours import Keys, scan_distances, scan_neighbours
lazy from foldlab.kernels.rows import take_values
lazy from foldlab.kernels.votes import WORD, Election, label_rows, unpack_votes


class Neighbours(Kernel):
    parameters: ClassVar = {"n_neighbors": Parameter(5, is_count(1))}
    rule = Opaque

    def suits_task(self) -> bool:
        return True

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        x, ks = batch.once(x_by_replicate), np.array(self.values_of("n_neighbors"), np.intp)
        if not self._counts_votes(ks) or not all(fits.disjoint and fits.held_out for fits in plan):
            yield from self._scan(batch, x, plan, ks)
            return
        labels = np.full((len(plan), batch.replicates, batch.n), UNUSED, np.int32)
        scored, all_rows = [fits.scored_rows for fits in plan], np.arange(batch.n, dtype=np.int32)[None]
        for split, fits in enumerate(plan):
            pool = all_rows if fits.pool is None else np.ascontiguousarray(fits.pool)
            label_rows(labels[split], scored[split], fits.starts, pool)
        words = self._vote(batch, x, labels, labels, max(map(len, plan)), int(ks.max()))
        for split_words, rows in zip(words, scored, strict=True):
            yield unpack_votes(np.array([take_values(word, rows) for word in split_words]), ks // 2)

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        ks = np.array(self.values_of("n_neighbors"), np.intp)[choices]

        def predict(x: Floats) -> Array:
            queries = np.moveaxis(x, 2, 0)
            if not self._counts_votes(ks):
                distinct, places = np.unique(ks, return_inverse=True)
                every_query = training_fit(len(x))
                return chosen(next(self._scan(batch, queries, [every_query], distinct)), places)
            voters = np.full((1, batch.replicates, batch.n), TRAINING_ONLY, np.int32)
            one_fold = np.zeros((1, batch.replicates, len(x)), np.int32)
            (words,) = self._vote(batch, queries, voters, one_fold, 1, int(ks.max()))
            word, bit = np.divmod(ks // 2, WORD)
            return np.asarray(words[word, np.arange(batch.replicates), : len(x)].T >> bit.astype(np.int32) & 1)

        return Opaque(predict)

    def nanoseconds(self, work: Work) -> float:
        rows, points = self.task.rows, self.task.rows + work.fresh
        ordering = points * (rows * (1.5 + self.task.features / 25) + 30 + self.task.features)
        return float(ordering + 2 * (work.scored + work.fresh) * (max(self.values_of("n_neighbors")) + 4))

    def cells(self, work: Work) -> int:
        return len(self.candidates) * work.scored

    def _counts_votes(self, ks: Indices) -> bool:
        return self.task.classes == 2 and not self.task.ranks and bool((ks % 2).all() and ks.max() > 1)

    def _likely_reach(self, k: int) -> int:
        """A number of neighbours that hardly ever holds fewer than k training rows."""
        return int(1.5 * (k + 1) * self.task.rows / self.task.fewest_rows) + 32

    def _vote(self, batch: Batch, queries: Floats, labels: Ints, fold_of_query: Ints, folds: int, k: int) -> Ints:
        """The words of an `Election`."""
        election = Election(np.array(batch.y.T, np.int32, order="C"), labels, folds, fold_of_query, int(k))
        scan_neighbours(batch.once(x_by_replicate), queries, self._likely_reach(k), election.count)
        return election.words

    def _scan(self, batch: Batch, queries: Floats, plan: Sequence[Fits], ks: Indices) -> Iterator[Array]:
        """Predictions for any fits, whose members are rows of `queries`."""
        x, y = batch.once(x_by_replicate), batch.once(y_by_replicate)
        classes = 0 if self.task.ranks else self.task.classes  # ranking takes the neighbours' mean, as numbers do
        ascending, places = np.unique(ks, return_inverse=True)
        layouts = [fits.layout(batch.n, batch.replicates) for fits in plan]
        kind = bool if classes == 2 else float
        found = [np.empty((ascending.size, fits.members.size, batch.replicates), kind) for fits in plan]
        tallies, counts = np.empty(classes, np.intp), np.empty(batch.n, np.int32)

        def scan(keys: Keys, reach: int, row_mask: np.uint32, replicate_run: slice, query_run: slice) -> bool:
            first = replicate_run.start, query_run.start
            return all(
                neighbour_values(keys, reach, row_mask, first, y, layout, ascending, tallies, counts, values)
                for layout, values in zip(layouts, found, strict=True)
            )

        if ks.max() > 1:
            scan_neighbours(x, queries, self._likely_reach(int(ks.max())), scan)
        else:
            for distances, replicate_run, query_run in scan_distances(x, queries):
                first = replicate_run.start, query_run.start
                barriers = np.empty_like(distances[0, 0])
                for layout, values in zip(layouts, found, strict=True):
                    nearest_targets(distances, first, y, layout, barriers, values[0])
        for values in found:
            yield values[places] if classes else self.task.from_mean(values[places])
