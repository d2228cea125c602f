"""An audit's checked data, candidates and folds, and the work of one fit."""

import inspect
import warnings
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd
lazy from sklearn import config_context
lazy from sklearn.base import is_classifier
lazy from sklearn.dummy import DummyClassifier, DummyRegressor
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import FunctionTransformer
lazy from sklearn.utils import _safe_indexing

from foldlab.arrays import Floats, Indices
from foldlab.auditing import features
from foldlab.auditing.estimates import Estimates, FoldEstimates
from foldlab.auditing.features import take
from foldlab.auditing.folding import Loops
from foldlab.auditing.preprocessing import is_pairwise
from foldlab.auditing.rows import is_by_row
from foldlab.auditing.scoring import Scoring
from foldlab.auditing.target import Judge
from foldlab.engine.fingerprint import fingerprint
from foldlab.errors import RunError
from foldlab.models.candidates import Candidates, output_of


@dataclass(frozen=True)
class Problem:
    x: Any  # without the columns that are left out
    y: Any
    index: Any  # of the series that a scorer gets, if y came as one
    classifies: bool  # whether `y` is one column of classes
    sample_weight: Floats | None
    params: Mapping[str, Any]  # for each fit, with the weights among them
    judge: Judge
    candidates: Candidates
    loops: Loops
    left_out: list[Hashable]
    keeps_places: bool  # whether those columns are only blanked
    config: dict[str, Any]  # scikit-learn's, which no worker would know
    seed: int

    @cached_property
    def key(self) -> str:
        """A digest of all that the fits' outputs depend on."""
        data, judge = joblib.hash([self.x, self.y, self.index, self.params, self.loops.nesting.plan]), self.judge
        return fingerprint(
            [self.candidates, judge.scorer, judge.metric.needs_scores, judge.positive, self.config, data]
        )

    @cached_property
    def classes(self) -> Any:
        """In the order in which they are numbered: sorted, but with a positive class last."""
        classes = np.unique(self.y)
        return classes[::-1] if classes[0] == self.judge.positive else classes

    @cached_property
    def folds_of_fit(self) -> list[list[slice]]:
        """Each fit's folds, as parts of its scored rows."""
        nesting = self.loops.nesting
        parts: list[list[slice]] = [[] for _ in range(nesting.fit_count)]
        for fit, part in map(nesting.locate, range(nesting.fold_count)):
            parts[fit].append(part)
        return parts

    def output_size(self, fit: int) -> int:
        """The rows that `fit` gives."""
        return len(self.folds_of_fit[fit]) if self.judge.scorer else self.loops.nesting.scored_rows(fit).size

    def scoring(self) -> Scoring:
        if self.judge.scorer:
            return Scoring(self.judge.metric, np.zeros(self.loops.nesting.fold_count), 0)
        classes = len(self.classes) if self.classifies else 0
        return Scoring(self.judge.metric, self._numbered(self.y), classes, self.sample_weight)

    def estimates(self, outputs: list[Floats]) -> Estimates:
        kind = FoldEstimates if self.judge.scorer else Estimates
        return kind(self.scoring(), self.loops, outputs, self.seed, self.judge.bounds)

    def fit(self, fit: int) -> tuple[Floats, int]:
        """Predictions by (row, candidate) or a scorer's scores by (fold, candidate), and the unconverged fits."""
        training, scored = self.loops.nesting.rows(fit)
        x, new_x, y = self._features(training, training), self._features(scored, training), take(self.y, training)
        if self.classifies and (y == y[0]).all():  # as early in time; most classifiers refuse a single class
            return np.full((scored.size, len(self.candidates)), self._numbered(y[:1])), 0
        params = {
            name: take(value, training) if is_by_row(value, self.loops.nesting.n) else value
            for name, value in self.params.items()
        }
        use = self._by_scorer(scored, self.folds_of_fit[fit]) if self.judge.scorer else self._predictions
        with config_context(**self.config), warnings.catch_warnings(record=True, action="always") as caught:
            # A scorer may look into the model, so it gets a whole one.
            columns = list(self.candidates.evaluate(x, y, new_x, use, not self.judge.scorer, **params))
            for candidate, column in enumerate(columns):
                if not np.isfinite(column).all():
                    fault = "got a score" if self.judge.scorer else "predicted a value"
                    raise RunError(f"{self.candidates.culprit(candidate)} {fault} that is not finite.")
            if self.judge.scorer:
                columns.append(self._baseline(x, y, new_x, use, len(columns[0])))
        unconverged = sum(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        return np.column_stack(columns), unconverged

    def refit(self, candidate: int, given_x: Any) -> Any:
        """On all rows, as the caller gave them, so that the model takes such rows later."""
        steps, given_x = [], given_x if self.keeps_places else features.tabular(given_x)
        if self.left_out:
            leaving = FunctionTransformer(
                features.without, kw_args={"columns": self.left_out, "keep_places": self.keeps_places}
            )
            steps, given_x = [("leave_out", leaving.fit(given_x))], leaving.transform(given_x)
        steps += self.candidates.fitted_steps(candidate, given_x, self.y, **self.params)
        return Pipeline(steps) if len(steps) > 1 else steps[0][1]

    def _features(self, rows: Indices, training: Indices) -> Any:
        """A precomputed kernel has a column for each training row."""
        x = take(self.x, rows)
        return _safe_indexing(x, training, axis=1) if self._is_pairwise else x

    @cached_property
    def _is_pairwise(self) -> bool:
        return is_pairwise(self.candidates.model(0))

    def _numbered(self, labels: Any) -> Floats:
        if not self.classifies:
            return np.asarray(labels, float)
        order = np.argsort(self.classes)
        return order[np.searchsorted(self.classes, labels, sorter=order)].astype(float)

    def _predictions(self, model: Any, x: Any) -> Floats:
        needs_scores = self.judge.metric.needs_scores
        output = np.ravel(output_of(model, x, needs_scores))
        return output.astype(float) if needs_scores else self._numbered(output)

    def _by_scorer(self, scored: Indices, folds: list[slice]) -> Callable[[Any, Any], Floats]:
        scorer, y = self.judge.scorer, self.y if self.index is None else pd.Series(self.y, self.index)
        takes_weights = "sample_weight" in inspect.signature(getattr(scorer, "_score_func", scorer)).parameters
        if self.config["enable_metadata_routing"] and hasattr(scorer, "get_metadata_routing"):
            takes_weights &= scorer.get_metadata_routing().score.requests.get("sample_weight") is not False
        is_weighted = takes_weights and self.sample_weight is not None

        def scores(model: Any, x: Any) -> Floats:
            found = []
            for part in folds:
                target = [] if y is None else [take(y, scored[part])]
                weights = {"sample_weight": take(self.sample_weight, scored[part])} if is_weighted else {}
                found.append(float(scorer(model, take(x, part), *target, **weights)))
            return np.array(found)

        return scores

    def _baseline(self, x: Any, y: Any, new_x: Any, use: Callable[[Any, Any], Floats], folds: int) -> Floats:
        constant = DummyClassifier() if is_classifier(self.candidates.model(0)) else DummyRegressor()
        with suppress(Exception):  # a scorer may ask for more than a constant has, and then there is no baseline
            return use(constant.fit(x, y), new_x)
        return np.full(folds, np.nan)
