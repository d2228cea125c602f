"""Random folds against expanding windows, on a series whose level drifts."""

from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.engine.batches import CACHED_CELLS
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.models.populations.dependent import DriftingSeries
from foldlab.simulation import Simulation
from foldlab.study import Summary
from foldlab.validation import splits

SERIES_SHOWN = 2000  # a longer series is thinned for the diagram


class TimeSplits(Simulation):
    name = "time-splits"
    question = "Which split of a drifting series tells how a forecast will do once it is deployed?"
    headline = ("bias", "spread")
    default_replicates = 100_000
    sweep_replicates = 20_000
    reference_sweeps = ({"drift": [0, 0.1, 0.2, 0.3, 0.4, 0.5]}, {"regime_change": [0, 0.5, 1, 1.5, 2]})
    releases_gil = True

    n: int = Field(120, ge=3, le=100_000, description="steps of the series")
    folds: int = Field(5, ge=2, le=100, description="folds")
    gap: int = Field(10, ge=0, le=100_000, description="steps between training and deployment")
    drift: float = Field(0.3, ge=0, le=100, description="size of the level's steps")
    regime_change: float = Field(0.0, ge=0, le=1000, description="jump of the level after the data end")

    def check(self) -> None:
        if self.folds >= self.n:
            reason = f"the first window needs a row too, so with n = {self.n} it must be from 2 to {self.n - 1}"
            raise refusal("folds", self.folds, reason)
        if self.gap >= (first := self.n - self.folds * self._horizon()):
            reason = f"with n = {self.n} the first scored block starts after {first} steps and one of them must train"
            raise refusal("gap", self.gap, f"{reason}, so it must be from 0 to {first - 1}")

    def batch_size(self) -> int:
        return max(1, min(500, CACHED_CELLS // (4 * self.n)))

    def seconds_per_replicate(self) -> float:
        return 1e-8 * self.n * (self.folds + 2)

    def draw(self, rng: np.random.Generator) -> Data:
        level, y = self._series().draw(rng, self.n, self.batch_size())
        return {"level": level, "y": y, "random": splits.shuffled_folds(rng, self.n, self.folds, len(y))}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        windows = {method: splits.expanding_windows(self.n, self.folds, gap) for method, gap in self._gaps().items()}
        return {name: array[index].copy() for name, array in data.items()} | windows

    def score(self, data: Data) -> dict[str, Floats]:
        y = data["y"]
        values = {"random": _error_of_folds(y, data["random"])}
        for method, gap in self._gaps().items():
            windows = splits.expanding_windows(self.n, self.folds, gap)
            values[method] = np.mean([_error_of_window(y, window) for window in windows], axis=0)
        values["truth"] = self._series().risk(y[:, -1] - data["level"][:, -1], self.gap, self._horizon())
        return values

    def summarise(self, values: Values) -> Summary:
        truth = values["truth"]
        risk = self._series().expected_risk(self.gap, self._horizon())
        summary = {method: measures.against_truth(values[method], truth) for method in ("random", *self._gaps())}
        for method, gap in self._gaps().items():
            expected = DriftingSeries(self.drift, 0).expected_risk(gap, self._horizon())
            summary[method] |= {"exact_mean": exact(expected), "exact_bias": exact(expected - risk)}
        summary["truth"] = {"mean": measures.mean(truth), "exact_mean": exact(risk)}
        for first, second in (("random", "expanding"), ("expanding", "expanding-gap")):
            summary[f"{first}-{second}"] = {"mean": measures.mean(values[first] - values[second])}
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        first, step = self.pick(self.draw(rng), 0), -(-self.n // SERIES_SHOWN)
        return {"step": step, **{name: array[..., ::step].tolist() for name, array in first.items()}}

    def _gaps(self) -> dict[str, int]:
        return {"expanding": 0, "expanding-gap": self.gap}

    def _horizon(self) -> int:
        return self.n // (self.folds + 1)

    def _series(self) -> DriftingSeries:
        return DriftingSeries(self.drift, self.regime_change)


def _error_of_folds(y: Floats, folds: Ints) -> Floats:
    """The folds' mean squared error of copying the row of another fold that is nearest in time; of two, the earlier."""
    n = y.shape[1]
    steps, changes = np.arange(n, dtype=np.int32), np.pad(folds[:, 1:] != folds[:, :-1], ((0, 0), (1, 1)))
    # The nearest step of another fold on each side. Where there is none, one too far away to be chosen stands in.
    before = np.maximum.accumulate(np.where(changes[:, :-1], steps - 1, -2 * n), axis=1)
    after = np.minimum.accumulate(np.where(changes[:, 1:], steps + 1, 3 * n)[:, ::-1], axis=1)[:, ::-1]
    nearest = np.where(steps - before <= after - steps, before, after) + n * np.arange(len(y))[:, None]
    sizes = np.bincount(folds[0])
    return np.asarray(np.einsum("ri,ri->r", np.square(y.take(nearest) - y), (1 / sizes).take(folds)) / sizes.size)


def _error_of_window(y: Floats, window: Ints) -> Floats:
    """The same for one window, whose nearest training row is the last."""
    last = np.flatnonzero(window == splits.TRAINING_ONLY)[-1]
    return np.asarray(np.square(y[:, window == 0] - y[:, last, None]).mean(axis=1))
