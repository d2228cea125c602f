"""Ways to report a tuned model's risk, and ways to tune it, on the same datasets and folds."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Indices, Values
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.models.populations.base import Population
from foldlab.models.populations.classes import TwoGaussians
from foldlab.parameters import Parameters, per_setting
from foldlab.studies.bases.fields import ModelName, Shift
from foldlab.studies.bases.takes_model import Demand
from foldlab.studies.bases.tuning import TuningStudy
from foldlab.study import Grid, Summary
from foldlab.validation import selection
from foldlab.validation.fits import each_pair_of_folds
from foldlab.validation.nesting import Nesting, flat_and_nested
lazy from foldlab.kernels.rows import count_rows

REPORTS = ("flat", "nested", "bootstrap", "tibshirani")
CHOICES = ("best", "one-se", "early-stop", "ensemble", "averaged")
RESAMPLES, PATIENCE, ENSEMBLE, TEST_SIZE = 200, 2, 3, 2000
MIN_FOLDS, MAX_FOLDS = 3, 20


class ShiftFirst(Parameters):
    """The parameters' order is part of the names of this study's numbers."""

    shift: Shift = 1.0


class SelectionRemedies(TuningStudy, ShiftFirst):
    name = "selection-remedies"
    question = "Are the cheap corrections, or the alternatives to picking the best score, as good as nesting?"
    headline = ("bias", "rmse")
    default_replicates = 9000
    default_sweep: ClassVar[Grid] = {"shift": [0, 1], "model": ["tree", "ridge"]}
    fewest_of_a_class: ClassVar[int] = 3

    model: ModelName = "tree"
    n: int = Field(60, ge=8, le=20_000, description="rows")
    d: int = Field(10, ge=1, le=2000, description="features")

    def draw(self, rng: np.random.Generator) -> Data:
        experiment, count = self.experiment(), self.batch_size()
        batch = experiment.draw(rng, count)
        # The ensemble needs fresh points even where its members' truths are exact.
        fresh = experiment.population.draw_fresh(rng, batch, self._points()) if self._points() else None
        drawn = rng.integers(self.n, size=(count * RESAMPLES, self.n), dtype=np.int32)
        resamples = count_rows(drawn, self.n).reshape(count, RESAMPLES, self.n)
        return {"batch": batch, "fresh": fresh, "resamples": resamples}

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, batch, nesting = self.experiment(), data["batch"], self._nesting()
        (pairs,), (predictions,) = nesting.plan, experiment.learner.predict(batch, nesting.plan)
        risks = experiment.fold_risks(batch, pairs, predictions)
        found, outer = flat_and_nested(nesting, risks), risks[:, nesting.outer]
        means = outer.mean(axis=1)
        values = {"flat": found.flat, "nested": found.nested, "tibshirani": selection.tibshirani(outer)}
        if experiment.metric.loss:
            out_of_fold = self._out_of_fold_members()
            losses = experiment.metric.loss(batch.targets(pairs)[out_of_fold], predictions[:, out_of_fold])
            values["bootstrap"] = selection.bootstrap_corrected(losses, data["resamples"])
        stopped_at, tried = selection.stop_early(means, PATIENCE)
        picks = {
            "best": found.winner,
            "one-se": selection.one_standard_error(outer),
            "early-stop": stopped_at,
            "averaged": (selection.first_best(outer).mean(axis=0) + 0.5).astype(np.intp),
        }
        truths = {method: experiment.truth(batch, data["fresh"], pick) for method, pick in picks.items()}
        for method, pick in picks.items():
            values[f"{method}_reported"] = selection.chosen(means, pick)
        if len(means) >= ENSEMBLE:
            members = selection.best_few(means, ENSEMBLE)
            together = experiment.combined([selection.chosen(predictions, member) for member in members])
            values["ensemble_reported"] = experiment.fold_risks(batch, pairs, together)[nesting.outer].mean(axis=0)
            values["ensemble_truth"] = experiment.ensemble_risk(batch, data["fresh"], members)
        values |= {f"{method}_truth": truth.risk for method, truth in truths.items()}
        scores = {name: experiment.metric.score(risk) for name, risk in values.items()}
        return scores | {"tried": tried.astype(float)} | truths["best"].variance()

    def summarise(self, values: Values) -> Summary:
        truth, step, folds = values["best_truth"], self.step(), self.fold_count()
        candidates = len(self.experiment().learner.candidates)
        summary: Summary = {}
        for method in REPORTS:
            if method not in values:
                continue
            fits = candidates * (self._nesting().fit_count if method == "nested" else folds)
            summary[method] = self.against_truth(values[method], {**values, "truth": truth}) | {"fits": exact(fits + 1)}
            if method != "nested":
                summary[method]["minus_nested"] = measures.mean(values[method] - values["nested"], step)
        worse = 1 if self.scoring().perfect is None else -1  # so that optimism has one sign under every metric
        truth_step = self.truth_step(self._points())
        for method in CHOICES:
            if (its_truth := values.get(f"{method}_truth")) is not None:
                summary[method] = {
                    "true_risk": measures.mean(its_truth, truth_step),
                    "risk_change": measures.mean(its_truth - truth, truth_step) if method != "best" else exact(0),
                    "optimism": measures.mean(worse * (its_truth - values[f"{method}_reported"]), step),
                    "fits": exact(folds * candidates + (ENSEMBLE if method == "ensemble" else 1)),
                }
        summary["early-stop"]["fits"] = measures.mean(values["tried"] * folds + 1, folds)
        summary |= self.truth_rows(truth)
        if (chance := self.source().common_risk(self.scoring())) is not None:
            summary["truth"]["mean"] = exact(chance)  # one half, as a risk and as a score
            for method in summary.keys() & CHOICES:
                summary[method] |= {"true_risk": exact(chance), "risk_change": exact(0)}
        return summary

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        datasets = self.pick_datasets(data, index, folds=self.fold_labels())
        return datasets | {"resamples": data["resamples"][index].copy()}

    def simulated_gaussians(self, share: float) -> Population:
        """The classes lie along the diagonal, so that a tree needs more than one cut."""
        return TwoGaussians(self.d, self.shift, self.correlation, share, signal_features=self.d)

    def wanted_points(self) -> int:
        return TEST_SIZE

    def left_out(self) -> list[str]:
        messages = []
        if not self.scoring().loss:
            messages.append(f"The bootstrap is left out: {self.why_no_row_losses()}.")
        if len(self.experiment().learner.candidates) < ENSEMBLE:
            messages.append(f"The ensemble is left out: it needs {ENSEMBLE} candidates.")
        return messages

    def check_splits(self) -> None:
        if not MIN_FOLDS <= self.fold_count() <= MAX_FOLDS:
            reason = f"the inner folds are the other outer ones, so this study takes {MIN_FOLDS} to {MAX_FOLDS} folds"
            raise refusal("folds", self.folds, reason)

    def fewest_training_rows(self) -> int:
        return self.n - int(np.diff(self._nesting().plan[0].starts).max())

    def demand(self) -> Demand:
        candidates, points = len(self.experiment().learner.candidates), self._points()
        cells = self.n * (3 * self.d + 4 * RESAMPLES) + 3 * RESAMPLES * candidates + points * (self.d + 8)
        seconds = 1e-9 * (RESAMPLES * (10 * self.n + 20 * candidates) + points * (5 * self.d + 60))
        return Demand(self._nesting().fit_count + len(CHOICES) + 2, self.fold_count() * self.n, cells, seconds)

    def _points(self) -> int:
        source = self.source()
        return 0 if source.common_risk(self.scoring()) is not None else source.fresh_size(self.n, TEST_SIZE)

    @per_setting
    def _out_of_fold_members(self) -> Indices:
        return each_pair_of_folds(self.fold_labels()).out_of_fold_members()

    @per_setting
    def _nesting(self) -> Nesting:
        nesting = Nesting(self.n)
        nesting.add_by_pairs(self.fold_labels())
        return nesting
