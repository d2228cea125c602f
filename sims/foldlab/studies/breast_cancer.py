"""The experiments of the post "Nested cross-validation", as posted and with scaling inside the folds.

The data are the Wisconsin diagnostic breast cancer data of Wolberg, Mangasarian, Street and Street
(1993; CC BY 4.0; doi 10.24432/C5DW2B), in scikit-learn's copy.
"""

from collections.abc import Iterable
from functools import cache
from itertools import repeat
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from pydantic import Field
lazy from sklearn import config_context
lazy from sklearn.datasets import load_breast_cancer
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import StratifiedKFold
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.preprocessing import StandardScaler
lazy from sklearn.svm import SVC

from foldlab import measures
from foldlab.arrays import Floats, Values
from foldlab.engine.blocks import generator
from foldlab.measures import Estimate, exact
from foldlab.models.candidates import Candidates
from foldlab.study import Computation, Grid, Summary
from foldlab.validation import splits
from foldlab.validation.fits import each_fold
from foldlab.validation.nesting import Nesting, nested_cross_validation
from foldlab.validation.selection import first_best
from foldlab.validation.standard_errors import proportion_se
lazy from foldlab.models.exact_svc import ExactSVC

Part = Literal[
    "models",
    "forest",
    "rbf-grid",
    "linear-grid",
    "exact-grid",
    "nested",
    "scaled-models",
    "scaled-grid",
    "scaled-nested",
]
RANDOM_PARTS, RUNS = ("forest", "nested", "scaled-nested"), 20
SECONDS_A_FOLD = {"linear-grid": 2.7, "forest": 0.1, "nested": 0.06, "scaled-nested": 0.05}  # the others take no time
FOLDS, NESTED_FOLDS = 5, 4
NESTED_GRID = {"C": [1, 10, 100], "kernel": ["rbf", "linear"]}


class BreastCancer(Computation):
    name = "breast-cancer"
    question = "Do the post's scores on the Wisconsin breast cancer data come back, and what does scaling change?"
    default_sweep: ClassVar[Grid] = {"part": get_args(Part)}
    quick_sweep: ClassVar[Grid] = {"part": [part for part in get_args(Part) if part != "linear-grid"]}
    quick_note = "A quick run leaves out the part linear-grid, whose linear fits on unscaled data are slow."
    quick_replicates = 2

    part: Part = Field("models", description="experiment")

    def block_sizes(self, replicates: int) -> Iterable[int]:
        runs = (replicates or RUNS) if self.part in RANDOM_PARTS else 1
        return repeat(1, runs * self._folds())

    def expected_seconds(self) -> float:
        return SECONDS_A_FOLD.get(self.part, 0.01)

    def compute(self, seed: int, number: int, size: int) -> Values:
        """One outer fold of one run."""
        run, fold = divmod(number, self._folds())
        rng = generator(self.name, seed, run)
        if self.part.endswith("nested"):
            return self._nested_fold(rng, fold)
        training, scored = list(StratifiedKFold(FOLDS).split(*load_data()))[fold]
        models = self._models(int(rng.integers(2**32, size=FOLDS)[fold]))
        return {name: _accuracies(model, training, scored) for name, model in models.items()}

    def summarise(self, values: Values) -> Summary:
        runs = {name: column.reshape(-1, self._folds()) for name, column in values.items()}
        if self.part not in RANDOM_PARTS:
            summary = {}
            for name, (fold_scores,) in runs.items():
                by_fold = {f"fold{fold}": exact(score) for fold, score in enumerate(fold_scores)}
                summary[name] = {"mean": exact(fold_scores.mean()), **by_fold}
            return summary
        name = "forest" if self.part == "forest" else "nested"
        means, rows = runs[name].mean(axis=1), load_data()[1].size
        over_runs = {"mean": measures.mean(means, 1 / rows), "sd": measures.sd(means, 1 / rows)}
        if name == "nested":
            over_runs["linear_share"] = measures.mean(runs["linear"].mean(axis=1), 1 / NESTED_FOLDS)
            accuracy, fold_rows = means.mean(), rows // NESTED_FOLDS
            fold_se = float(proportion_se(accuracy, fold_rows))
            mcse = over_runs["mean"].mcse * abs(0.5 - accuracy) / (fold_se * fold_rows)  # by the delta method
            over_runs["fold_se"] = Estimate(fold_se, mcse, means.size)
        return {name: over_runs}

    def _folds(self) -> int:
        return NESTED_FOLDS if self.part.endswith("nested") else FOLDS

    def _candidates(self, estimator: Any, grid: Any = None) -> Candidates:
        return Candidates(estimator, grid, StandardScaler() if self.part.startswith("scaled") else None)

    def _models(self, forest_seed: int) -> dict[str, Candidates]:
        if self.part == "forest":
            models = {"forest": RandomForestClassifier(random_state=forest_seed)}
        elif self.part.endswith("models"):
            # The default solver stops early on unscaled features, at a point that depends on the build.
            models = {"naive-bayes": GaussianNB(), "logistic": LogisticRegression(solver="newton-cholesky", tol=1e-10)}
        elif self.part == "exact-grid":
            models = {f"linear-{c}": ExactSVC(C=c, kernel="linear") for c in (1, 10)}
        else:
            kernels = ["linear", "rbf"] if self.part == "scaled-grid" else [self.part.removesuffix("-grid")]
            models = {f"{kernel}-{c}": SVC(C=c, kernel=kernel) for kernel in kernels for c in (1, 10)}
        return {name: self._candidates(model) for name, model in models.items()}

    def _nested_fold(self, rng: np.random.Generator, fold: int) -> Values:
        classifier = ExactSVC if self.part == "nested" else SVC
        outer, inner = nested_folds(rng, fold)
        nesting, grid = Nesting(outer.size), self._candidates(classifier(), NESTED_GRID)
        nesting.add(each_fold(np.where(outer == fold, 0, splits.TRAINING_ONLY)), lambda training: [each_fold(inner)])

        def choose(folds: list[int]) -> dict[str, Any]:
            accuracies = np.mean([_accuracies(grid, *nesting.split(inner_fold)) for inner_fold in folds], axis=0)
            return dict(grid.parameters[int(first_best(-accuracies))])

        def accuracy(outer_fold: int, parameters: dict[str, Any]) -> Floats:
            return _accuracies(self._candidates(classifier(**parameters)), *nesting.split(outer_fold))

        (best,), (score,) = nested_cross_validation(nesting, choose, accuracy)
        return {
            "nested": score,
            "C": np.array([best["C"]], float),
            "linear": np.array([best["kernel"] == "linear"], float),
        }


def nested_folds(rng: np.random.Generator, fold: int) -> tuple[Any, Any]:
    """A run's shuffled outer labels, and one outer fold's inner labels."""
    rows = load_data()[1].size
    outer = rng.permutation(splits.plain_folds(rows, NESTED_FOLDS))
    inner = [rng.permutation(splits.plain_folds(int((outer != k).sum()), NESTED_FOLDS)) for k in range(NESTED_FOLDS)]
    return outer, inner[fold]


@cache
def load_data() -> tuple[Any, Any]:
    x, y = load_breast_cancer(return_X_y=True)
    return x, y


def _accuracies(candidates: Candidates, training: Any, scored: Any) -> Floats:
    x, y = load_data()
    with config_context(assume_finite=True, skip_parameter_validation=True):
        by_candidate = candidates.predict(x[training], y[training], x[scored])
        return np.array([(predictions == y[scored]).mean() for predictions in by_candidate])
