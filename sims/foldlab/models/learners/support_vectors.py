"""The support vector classifier with a radial kernel, for two classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from foldlab.arrays import Array, Floats, Indices
from foldlab.models.batch import Batch, x_by_replicate, y_by_replicate
from foldlab.models.learners.base import Work
from foldlab.models.learners.kernel import Kernel, Parameter, is_number
from foldlab.models.rules import Opaque, Rule
from foldlab.validation.fits import Fits, training_fit
from foldlab.validation.selection import chosen
lazy from foldlab.kernels import lanes
lazy from foldlab.kernels.neighbours import scan_distances
lazy from foldlab.kernels.support_vectors import decide, radial, solve

MAX_ROWS = 1500  # it holds all pairs of rows; beyond that scikit-learn, which does not, is about as fast


class SupportVectors(Kernel):
    parameters: ClassVar = {
        "C": Parameter(1.0, is_number(1e-6, 1e4)),
        "gamma": Parameter("scale", lambda gamma: gamma in ("scale", "auto") or is_number(1e-6, 1e6)(gamma)),
        "kernel": Parameter("rbf", lambda kernel: kernel == "rbf"),
    }
    rule = Opaque

    def suits_task(self) -> bool:
        return self.task.classes == 2 and self.task.rows <= MAX_ROWS

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        for fits in plan:
            yield self.task.decide(self._solve(batch, fits, returns_model=False))

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        return Opaque(lambda x: chosen(batch.once_at(self._predict_new, x), choices))

    def nanoseconds(self, work: Work) -> float:
        rows, features = self.task.rows, self.task.features
        steps = sum(rows * (1 + min(cost, 100) ** 0.5 * 8 / features) for cost in self.values_of("C"))
        distances = rows * (rows + work.fresh) * (1 + features / 30)
        return float(distances + (work.fits + 1) * (steps * (50 + rows / 3) + rows**2 * (0.7 * self._gamma_varies())))

    def cells(self, work: Work) -> int:
        return super().cells(work) + 2 * self.task.rows**2 + len(self.candidates) * work.fresh

    def _gammas(self) -> list[float]:
        """By candidate; 0 stands for "scale"."""
        return [{"scale": 0.0, "auto": 1 / self.task.features}.get(gamma, gamma) for gamma in self.values_of("gamma")]

    def _gamma_varies(self) -> bool:
        return len(set(self._gammas())) > 1 or not self._gammas()[0]

    def _solve(self, batch: Batch, fits: Fits, returns_model: bool) -> Floats:
        if self._gamma_varies():
            table, gammas = batch.once(_distances), np.outer(self._gammas(), np.ones(batch.replicates))
        else:
            table, gammas = batch.once(_Similarities(self._gammas()[0])), np.empty((0, batch.replicates))
        x, y, layout = batch.once(x_by_replicate), batch.once(y_by_replicate), fits.layout(batch.n, batch.replicates)
        return solve(table, x, y, layout, self.by_replicate("C", batch), gammas, returns_model)

    def _predict_new(self, batch: Batch, x: Floats) -> Array:
        """By (candidate, point, replicate), after training on all rows."""
        n = batch.n
        models = self._solve(batch, training_fit(n), returns_model=True).transpose(2, 0, 1)  # by (replicate, candidate)
        intercepts = models[..., n]
        weights = np.zeros((*models.shape[:2], lanes.tiles_for(n), lanes.WIDTH))
        lanes.joined(weights, n)[:] = models[..., :n]
        if self._gamma_varies():
            gammas = models[..., n + 1].copy()
        else:
            gammas = np.full(models.shape[:2], self._gammas()[0], float)
        values = np.empty((*models.shape[:2], len(x)))
        for distances, replicate_run, query_run in scan_distances(batch.once(x_by_replicate), np.moveaxis(x, 2, 0)):
            found = np.empty_like(values[replicate_run, :, query_run])
            decide(distances, weights[replicate_run], gammas[replicate_run], np.empty_like(distances[0, 0]), found)
            values[replicate_run, :, query_run] = found + intercepts[replicate_run, :, None]
        return self.task.decide(values).transpose(1, 2, 0)


def _distances(batch: Batch) -> Floats:
    """Between all rows, by (replicate, row, tile, lane)."""
    x, table = batch.once(x_by_replicate), lanes.empty(batch.replicates, batch.n, lanes.tiles_for(batch.n))
    centred = x - x.mean(axis=1, keepdims=True)  # or large features would round the distances off
    for distances, replicate_run, query_run in scan_distances(centred, centred):
        table[replicate_run, query_run] = distances
    return table


@dataclass(frozen=True)
class _Similarities:
    """Makes the kernel's values, which all fits with this gamma share."""

    gamma: float

    def __call__(self, batch: Batch) -> Floats:
        table = _distances(batch)
        radial(table.reshape(-1, lanes.WIDTH), float(self.gamma), table.reshape(-1, lanes.WIDTH))
        return table
