"""Six intervals for the risk, on the same datasets."""

from typing import Any, ClassVar

import numpy as np

from foldlab import intervals, measures
from foldlab.arrays import Data, Floats, Values
from foldlab.errors import refusal
from foldlab.intervals import Interval
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import Level, Repeats, check_cells
from foldlab.studies.bases.model_study import ModelStudy
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.fits import Pairs, each_fold, each_pair_of_folds
from foldlab.validation.random_splits import HALVINGS, TEST_SETS

METHODS = ("naive-z", "naive-t", "per-point", "corrected-t", "conservative-z", "bates")
MIN_ROWS, MAX_FOLDS = 10, 100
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
    reports_coverage: ClassVar[bool] = True
    spare_rows: ClassVar[int] = 4  # the least at which a mean width is still normal in the limit
    fewest_of_a_class: ClassVar[int] = 3

    repeats: Repeats = 20
    level: Level = 0.95

    def draw(self, rng: np.random.Generator) -> Data:
        data = self.draw_datasets(rng, self.repeats if self.scoring().loss else 1)
        if self.has_test_sets():
            data["tests"] = self.random_splits().draw(rng, self.batch_size())
        if self._has_halves():
            data["half_tests"] = self.random_splits().draw_in_halves(rng, self.batch_size())
        return data

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, batch, level = self.experiment(), data["batch"], self.level
        found: dict[str, Interval] = {}
        if experiment.metric.loss:
            fold_scores, found["per-point"], found["bates"] = self._from_pairs_of_folds(data)
        else:
            (fold_scores,) = experiment.scores(batch, [each_fold(self.fold_labels())])
        naive = found["naive-z"] = intervals.naive_z(fold_scores, level)
        found["naive-t"] = intervals.naive_t(fold_scores, level)
        if "tests" in data:
            # Each test set enters as one row that holds its score, so the training set is counted in test sets.
            whole, *halves = experiment.scores(batch, [data["tests"], *data.get("half_tests", ())])
            training = self.n / self.random_splits().test_rows - 1
            found["corrected-t"] = intervals.corrected_t(whole[:, None], training, level)
            if halves:
                by_half = np.reshape(halves, (HALVINGS, 2, TEST_SETS, 1, -1))
                found["conservative-z"] = intervals.conservative_z(whole[:, None], by_half, level)
        values = experiment.true_scores(batch, data["fresh"]) | {"kfold": naive.centre, "naive_se": naive.se}
        for method, interval in found.items():
            values |= {f"{method}_low": interval.low, f"{method}_high": interval.high}
        return values

    def summarise(self, values: Values) -> Summary:
        truth, average, step = values["truth"], self.expected().truth, self.step()
        summary, held = {}, {}
        for method, (low, high) in _ends(values).items():
            held[method] = ((low <= truth) & (truth <= high)).astype(float)
            summary[method] = measures.coverage(low, high, truth, step)
            if average is None:
                summary[method]["coverage_avg"] = measures.coverage_of_mean(low, high, truth)
            else:
                summary[method]["coverage_avg"] = measures.share((low <= average) & (average <= high))
            if method != "naive-z":
                summary[method]["gain_on_naive_z"] = measures.mean(held[method] - held["naive-z"], step=1)
        summary |= self.truth_rows(truth, average)
        if self.suits_least_squares(splits.smallest_training_set(self.n, self.fold_count()), ModelStudy.spare_rows):
            summary["kfold"] = {
                "naive_se": measures.mean(values["naive_se"], step),
                "naive_rms": measures.rms(values["naive_se"], step),
                "sd": measures.sd(values["kfold"], step),
                "spread": measures.sd(values["kfold"] - truth, step, values.get("truth_variance")),
            }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        ends = {method: np.array(both)[:, :INTERVALS_SHOWN].tolist() for method, both in _ends(values).items()}
        return {"truth": values["truth"][:INTERVALS_SHOWN].tolist(), "intervals": ends}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        labels = {"folds": self.partitions_of(data, index)}
        if "tests" in data:
            labels["splits"] = data["tests"].labels(self.n, index)
        if "half_tests" in data:
            halves = [fits.labels(self.n, index) for fits in data["half_tests"]]
            labels["half_splits"] = np.reshape(halves, (HALVINGS, 2, TEST_SETS, self.n))
        return self.pick_datasets(data, index, **labels)

    def left_out(self) -> list[str]:
        messages = []
        if not self.scoring().loss:
            messages.append(f"per-point and bates are left out: {self.why_no_row_losses()}.")
        if not self.has_test_sets():
            messages.append(f"corrected-t and conservative-z are left out: {self.why_no_test_sets()}.")
        elif not self._has_halves():
            messages.append(f"conservative-z is left out: half of n = {self.n} is too few rows for this model.")
        return messages

    def check_splits(self) -> None:
        if self.n < MIN_ROWS:
            raise refusal("n", self.n, f"a tenth of the rows must make a test set, so it must be at least {MIN_ROWS}")
        folds, most = self.fold_count(), min(self.n // 2, MAX_FOLDS)
        if self.scoring().loss and not 3 <= folds <= most:
            reason = f"the interval of Bates et al. needs 3 to {MAX_FOLDS} folds of 2 rows or more"
            raise refusal("folds", self.folds, f"{reason}, so with n = {self.n} it must be from 3 to {most}")
        check_cells("folds", folds, self.n, "n × folds")
        check_cells("repeats", self.repeats, self.n * folds, "n × folds × repeats")

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ({} if self.scoring().loss else {"repeats": "without the bates interval"})

    def fewest_training_rows(self) -> int:
        random, sizes = self.random_splits(), np.sort(np.bincount(self.fold_labels()))
        folds_left_out = 2 if self.scoring().loss else 1  # the bates interval leaves out pairs
        rows = self.n - max(int(sizes[-folds_left_out:].sum()), random.test_rows)
        return min(rows, random.training_rows_in_half) if self._has_halves() else rows

    def demand(self) -> Demand:
        folds, test_sets = self.fold_count(), TEST_SETS * (self.has_test_sets() + 2 * HALVINGS * self._has_halves())
        if self.scoring().loss:
            fits, loops = self.repeats * folds * (folds + 1) // 2, self.repeats * folds
        else:
            fits, loops = folds, 1
        scored = loops * self.n + test_sets * self.random_splits().test_rows
        cells = self.n * (3 * self.d + self.repeats * (folds + 1) + 50)
        return Demand(fits + test_sets, scored, cells, 7e-10 * (self.d + 4) * scored, sets=max(1, loops // folds))

    def _from_pairs_of_folds(self, data: Data) -> tuple[Floats, Interval, Interval]:
        """The first partition's fold scores and its per-point interval, and the bates interval of all partitions."""
        (fits, table), labels, score = self._pairs(), self.fold_labels(), self.scoring().score
        plan = [fits, *map(fits.reordered, data.get("orders", ()))]
        means: list[Floats] = []
        mean_squares: list[Floats] = []
        for losses in self.experiment().losses(data["batch"], plan):
            if not means:
                out_of_fold = losses[self._pairs().out_of_fold_members()].astype(float)
            means.append(fits.means(losses)[table])
            mean_squares.append(means[-1] if losses.dtype == bool else fits.means(np.square(losses))[table])
        sizes = np.tile(np.bincount(labels)[:, None], (len(plan), 1, 1)).astype(float)
        centre, se, *ends = intervals.bates_of_folds(np.array(means), np.array(mean_squares), sizes, self.level)
        bates = Interval(score(centre), se, *np.sort(score(np.array(ends)), axis=0))
        fold_risks = np.einsum("kkr->kr", means[0])  # on the diagonal, a fold alone is left out
        return score(fold_risks), intervals.per_point(score(out_of_fold), self.level), bates

    @per_setting
    def _pairs(self) -> Pairs:
        return each_pair_of_folds(self.fold_labels())

    @per_setting
    def _has_halves(self) -> bool:
        rows = self.random_splits().training_rows_in_half
        return self.has_test_sets() and self.suits_least_squares(rows, self.spare_rows) and self.can_fit(rows)


def _ends(values: Values) -> dict[str, tuple[Floats, Floats]]:
    return {name: (values[f"{name}_low"], values[f"{name}_high"]) for name in METHODS if f"{name}_low" in values}
