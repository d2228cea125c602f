"""Six intervals for the risk, on the same datasets."""

from typing import Any

import numpy as np

from foldlab import intervals, measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.engine.batches import lanes_for
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.studies.bases import Level, ModelStudy, Repeats, check_cells
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.resampling import Resampler

METHODS = ("naive-z", "naive-t", "per-point", "corrected-t", "conservative-z", "bates")
TEST_SHARE, TEST_SETS, HALVINGS = 0.1, 15, 10  # Nadeau and Bengio's
MIN_ROWS, MAX_FOLDS = 10, 100
SPARE_ROWS = 4  # the least at which a mean width is still normal in the limit
INTERVALS_SHOWN = 100


class ErrorBars(ModelStudy):
    name = "error-bars"
    question = "Which intervals around a cross-validated score hold the true risk as often as they promise?"
    headline = ("coverage", "coverage_avg")
    default_replicates = 50_000
    sweep_replicates = 28_000  # enough for an error of 0.003 at any coverage
    reference_sweeps = (
        {"n": [20, 40, 80, 160]},
        {"model": ["ols"], "n": [80], "d": [10]},
        {"model": ["ols"], "n": [40, 80, 160], "d": [10]},
    )

    repeats: Repeats = 20
    level: Level = 0.95

    def check(self) -> None:
        if self.n < MIN_ROWS:
            raise refusal("n", self.n, f"a tenth of the rows must make a test set, so it must be at least {MIN_ROWS}")
        most = min(self.n // 2, MAX_FOLDS)
        if not 3 <= self.folds <= most:
            reason = f"the nested interval needs 3 to {MAX_FOLDS} folds of 2 rows or more, so with n = {self.n}"
            raise refusal("folds", self.folds, f"{reason} it must be from 3 to {most}")
        super().check()
        check_cells("folds", self.folds, self.n, "n × folds")
        check_cells("repeats", self.repeats, self.n * self.folds, "n × folds × repeats")
        two_folds = 2 * (self.n // self.folds) + min(2, self.n % self.folds)
        self.check_spare_rows(self.n - max(two_folds, sum(self._test_sizes())), SPARE_ROWS)

    def batch_size(self) -> int:
        return lanes_for(3 * self.cells() + self.n * (self.repeats * (self.folds + 1) + 50))

    def seconds_per_replicate(self) -> float:
        test_sets = TEST_SETS * (1 + 2 * HALVINGS)
        fits = self.repeats * self.folds * (self.folds + 1) // 2 + test_sets
        return self.seconds_for(fits, self.repeats * self.folds * self.n + test_sets * sum(self._test_sizes()))

    def draw(self, rng: np.random.Generator) -> Data:
        strata, test_sizes, count = self.learner().strata, self._test_sizes(), self.batch_size()
        data = self.draw_partitioned(rng, self.repeats)
        data["tests"] = splits.stratified_samples(rng, strata, test_sizes, TEST_SETS, count)
        if self._halves_can_be_fitted():
            places = self._places_of_halves()
            data["halves"] = np.moveaxis(
                splits.stratified_samples(rng, strata, None, HALVINGS, count)[..., places], 2, 1
            )
            data["half_tests"] = splits.stratified_samples(
                rng, strata[places[0]], test_sizes, HALVINGS, 2, TEST_SETS, count
            )
        return data

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        one = super().pick(data, index)
        one["splits"] = self._labels(np.arange(self.n), data["tests"][:, index])
        if "halves" in data:
            halves = data["halves"][:, :, None, index]
            one["half_splits"] = self._labels(halves, np.take_along_axis(halves, data["half_tests"][..., index, :], -1))
        return one

    def score(self, data: Data) -> dict[str, Floats]:
        learner, labels = self.learner(), self.fold_labels()
        batch, fits = Resampler(learner, data["table"]), splits.fits_of(labels)
        nested, tests = batch.nested_losses(data["orders"], labels), batch.test_losses(data["tests"])
        out_of_fold = nested[0, labels[fits.members], fits.members]
        fold_scores = fits.means(out_of_fold)
        found = {
            "naive-z": intervals.naive_z(fold_scores, self.level),
            "naive-t": intervals.naive_t(fold_scores, self.level),
            "per-point": intervals.per_point(out_of_fold, self.level),
            "corrected-t": intervals.corrected_t(tests, self.n - tests.shape[1], self.level),
            "bates": intervals.bates(nested, labels, self.level),
        }
        if "halves" in data:
            halves = np.empty((HALVINGS, 2, *tests.shape))
            for half in np.ndindex(HALVINGS, 2):
                halves[half] = batch.test_losses(data["half_tests"][half], data["halves"][half])
            found["conservative-z"] = intervals.conservative_z(tests, halves, self.level)
        naive = found["naive-z"]
        ends = {f"{method}_{end}": getattr(one, end) for method, one in found.items() for end in ("low", "high")}
        return {"truth": learner.true_risk(batch.totals), "kfold": naive.centre, "naive_se": naive.se, **ends}

    def summarise(self, values: Values) -> Summary:
        truth, average, step = values["truth"], self.learner().expected_risk(), self.step()
        summary, held = {}, {}
        for method, (low, high) in _ends(values).items():
            held[method] = ((low <= truth) & (truth <= high)).astype(float)
            summary[method] = measures.coverage(low, high, truth, step)
            summary[method]["coverage_avg"] = measures.share((low <= average) & (average <= high))
            if method != "naive-z":
                summary[method]["gain_on_naive_z"] = measures.mean(held[method] - held["naive-z"], step=1)
        summary["truth"] = {"mean": measures.mean(truth), "exact_mean": exact(average)}
        if self.model == "centroid" or splits.smallest_training_set(self.n, self.folds) >= self.d + 3 * SPARE_ROWS:
            summary["kfold"] = {
                "naive_se": measures.mean(values["naive_se"], step),
                "naive_rms": measures.rms(values["naive_se"], step),
                "sd": measures.sd(values["kfold"], step),
                "spread": measures.sd(values["kfold"] - truth, step),
            }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        ends = {method: np.array(both)[:, :INTERVALS_SHOWN].tolist() for method, both in _ends(values).items()}
        return {"truth": values["truth"][:INTERVALS_SHOWN].tolist(), "intervals": ends}

    def _test_sizes(self) -> list[int]:
        return [splits.rounded_share(size, TEST_SHARE) for size in np.bincount(self.learner().strata).tolist()]

    def _halves_can_be_fitted(self) -> bool:
        return self.model == "centroid" or self.n // 2 - sum(self._test_sizes()) >= self.d + SPARE_ROWS

    def _places_of_halves(self) -> Ints:
        """By (half, place) in a stratified order. A class of odd size leaves one row out."""
        strata = self.learner().strata
        places = [np.flatnonzero(strata == own) for own in np.unique(strata)]
        return np.hstack([own[: own.size // 2 * 2].reshape(2, -1) for own in places]).astype(np.int32)

    def _labels(self, used: Any, tested: Ints) -> Ints:
        labels = np.full((*tested.shape[:-1], self.n), splits.UNUSED, np.int32)
        np.put_along_axis(labels, np.broadcast_to(used, (*tested.shape[:-1], used.shape[-1])), splits.TRAINING_ONLY, -1)
        np.put_along_axis(labels, tested, 0, -1)
        return labels


def _ends(values: Values) -> dict[str, tuple[Floats, Floats]]:
    return {name: (values[f"{name}_low"], values[f"{name}_high"]) for name in METHODS if f"{name}_low" in values}
