"""Ways to report a tuned model's risk, and ways to tune it, on the same datasets and folds."""

import math
from functools import lru_cache, partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.measures import exact
from foldlab.models.candidates import unchecked
from foldlab.models.populations import standard_normals
from foldlab.simulation import Simulation
from foldlab.studies.bases import Shift, check_both_classes_train, check_cells
from foldlab.study import Grid, Summary
from foldlab.validation import selection, splits
from foldlab.validation.metrics import weighted_mean
from foldlab.validation.nesting import Nesting, Part

# Each grid runs from the simplest model to the richest, in about equal factors.
LEAVES = (2, 3, 4, 6, 8, 11, 16, 23)
PENALTIES = np.geomspace(1000, 0.3, len(LEAVES))
REPORTS = ("flat", "nested", "bootstrap", "tibshirani")
CHOICES = ("best", "one-se", "early-stop", "ensemble", "averaged")
RESAMPLES, PATIENCE, ENSEMBLE, TEST_SIZE = 200, 2, 3, 2000


class SelectionRemedies(Simulation):
    name = "selection-remedies"
    question = "Are the cheap corrections, or the alternatives to picking the best score, as good as nesting?"
    headline = ("bias", "rmse")
    default_replicates = 600
    default_sweep: ClassVar[Grid] = {"shift": [0, 1], "learner": ["tree", "ridge"]}

    shift: Shift = 1.0
    learner: Literal["tree", "ridge"] = Field("tree", description="learner of high or low variance")
    n: int = Field(60, ge=8, le=20_000, description="rows")
    d: int = Field(10, ge=1, le=2000, description="features")
    folds: int = Field(5, ge=3, le=20, description="folds")

    def check(self) -> None:
        check_both_classes_train(self.n, self.folds)
        check_cells("d", self.d, self.n + TEST_SIZE, "(n + 2,000) × d")

    def seconds_per_replicate(self) -> float:
        return 0.015

    def draw(self, rng: np.random.Generator) -> Data:
        """The classes lie at ∓shift along the diagonal, so that a tree needs more than one cut."""
        y = np.arange(self.n + TEST_SIZE) % 2
        x = standard_normals(rng, y.size, self.d) + (2 * y[:, None] - 1) * self.shift / math.sqrt(self.d)
        return {
            **{"x": x[: self.n], "y": y[: self.n], "folds": _nesting(self.n, self.folds).labellings[0].copy()},
            **{"test_x": x[self.n :], "test_y": y[self.n :]},
            "resamples": selection.bootstrap_counts(rng, self.n, RESAMPLES),
        }

    def score(self, data: Data) -> dict[str, float]:
        x, y, nesting = data["x"], data["y"], _nesting(self.n, self.folds)
        with unchecked():
            rows = map(nesting.rows, range(len(nesting.fits)))
            losses = [
                self._predict(x[training], y[training], x[scored]) != y[scored, None] for training, scored in rows
            ]
            test_losses = self._predict(x, y, data["test_x"]) != data["test_y"][:, None]

        def fold_risks(parts: list[Part]) -> Floats:
            return np.array([own.mean(axis=0) for _, own in nesting.read(parts, losses)])

        outer, truths = fold_risks(nesting.outer), test_losses.mean(axis=0)
        found = selection.flat_and_nested(outer, np.array([fold_risks(parts).mean(axis=0) for parts in nesting.inner]))
        out_of_fold, means = np.empty((self.n, len(LEAVES))), outer.mean(axis=0)
        for scored, own in nesting.read(nesting.outer, losses):
            out_of_fold[scored] = own
        with np.errstate(invalid="ignore"):  # a resample may leave no row out
            bootstrap = selection.out_of_bag_risks(partial(weighted_mean, out_of_fold), data["resamples"]).mean()
        values = {
            "flat": found.flat,
            "nested": found.nested,
            "bootstrap": bootstrap,
            "tibshirani": selection.tibshirani(outer),
        }
        stopped_at, values["tried"] = selection.stop_early(means, PATIENCE)
        picks = {
            "best": int(found.winner),
            "one-se": selection.one_standard_error(outer),
            "early-stop": stopped_at,
            "averaged": int(selection.first_best(outer).mean() + 0.5),
        }
        for method, pick in picks.items():
            values |= {f"{method}_reported": means[pick], f"{method}_truth": truths[pick]}
        members = selection.best_few(means, ENSEMBLE)
        outvoted, test_outvoted = (one[:, members].mean(axis=1) > 0.5 for one in (out_of_fold, test_losses))
        values["ensemble_reported"] = np.mean([outvoted[data["folds"] == fold].mean() for fold in range(self.folds)])
        values["ensemble_truth"] = test_outvoted.mean()
        return {name: float(value) for name, value in values.items()}

    def summarise(self, values: Values) -> Summary:
        truth, step, flat_fits = values["best_truth"], 1 / self.n, self.folds * len(LEAVES)
        summary: Summary = {}
        for method in REPORTS:
            fits = len(_nesting(self.n, self.folds).fits) * len(LEAVES) if method == "nested" else flat_fits
            summary[method] = measures.against_truth(values[method], truth, step) | {"fits": exact(fits + 1)}
            if method != "nested":
                summary[method]["minus_nested"] = measures.mean(values[method] - values["nested"], step)
        for method in CHOICES:
            own = values[f"{method}_truth"]
            summary[method] = {
                "true_risk": measures.mean(own, 1 / TEST_SIZE),
                "risk_change": measures.mean(own - truth, 1 / TEST_SIZE) if method != "best" else exact(0),
                "optimism": measures.mean(own - values[f"{method}_reported"], step),
                "fits": exact(flat_fits + (ENSEMBLE if method == "ensemble" else 1)),
            }
        summary["early-stop"]["fits"] = measures.mean(values["tried"] * self.folds + 1, self.folds)
        return summary | {"truth": {"mean": measures.mean(truth, 1 / TEST_SIZE)}}

    def _predict(self, x: Floats, y: Any, new_x: Floats) -> Any:
        """Classes by (row, candidate)."""
        from sklearn.linear_model import Ridge
        from sklearn.tree import DecisionTreeRegressor

        if self.learner == "ridge":  # one target for each penalty makes one fit serve all
            return Ridge(PENALTIES).fit(x, np.tile(2.0 * y[:, None] - 1, PENALTIES.size)).predict(new_x) > 0
        # On two classes, squared error splits as the Gini index does, and scikit-learn's regressor starts up faster.
        x, new_x = x.astype(np.float32), new_x.astype(np.float32)
        trees = (DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0) for leaves in LEAVES)
        return np.transpose(
            [tree.fit(x, y, check_input=False).predict(new_x, check_input=False) > 0.5 for tree in trees]
        )


@lru_cache(maxsize=8)
def _nesting(n: int, folds: int) -> Nesting:
    nesting = Nesting()
    nesting.add(splits.stratified_folds((np.arange(n) % 2).astype(np.int32), folds))
    return nesting
