"""What an audit refuses before any fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldlab.auditing.preprocessing import is_pairwise
from foldlab.auditing.problem import Problem
from foldlab.auditing.scoring import Fold
from foldlab.errors import InputError, refusal
from foldlab.validation.metrics import metrics_for

MAX_PREDICTIONS = 100_000_000


def check_sizes(problem: Problem, parts: Sequence[Any]) -> None:
    """Refuse what is too large to hold, and training sets that cannot be fitted."""
    nesting, smallest = problem.loops.nesting, problem.loops.nesting.n
    if (count := len(problem.candidates) * sum(map(problem.output_size, range(nesting.fit_count)))) > MAX_PREDICTIONS:
        raise InputError(f"the grid takes {count:,} predictions; the limit is {MAX_PREDICTIONS:,}.")
    for training, _ in map(nesting.rows, range(nesting.fit_count)):
        smallest = min(smallest, training.size)
        if problem.judge.scorer and problem.classifies and (problem.y[training] == problem.y[training[0]]).all():
            raise InputError("a training set has only one class, which a scorer cannot use; give fewer folds.")
    if is_pairwise(problem.candidates.model(0)) and np.shape(problem.x) != (nesting.n, nesting.n):
        raise InputError(f"X has shape {np.shape(problem.x)}; a precomputed kernel or distance must be square.")
    for part in parts:
        if isinstance(neighbours := getattr(part, "n_neighbors", None), int | np.integer) and neighbours > smallest:
            reason = f"the smallest training set has {smallest} rows, so it must be at most that"
            raise InputError(f"grid: n_neighbors = {neighbours} is not allowed: {reason}.")


def check_scorable(problem: Problem) -> None:
    """Refuse a metric that some loop's rows, even together, do not define, or that the model cannot serve."""
    scoring, nesting = problem.scoring(), problem.loops.nesting
    if scoring.metric.loss:
        return
    if scoring.metric.needs_scores:
        for model in map(problem.candidates.model, range(len(problem.candidates))):
            if not hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
                raise refusal("metric", problem.judge.name, "the model has neither probabilities nor decision values")
    for folds in filter(None, (nesting.outer, *nesting.inner)):
        rows = np.concatenate([nesting.scored_rows(fit)[part] for fit, part in map(nesting.locate, folds)])
        if np.isnan(scoring.risks([Fold(rows, scoring.y[rows, None])])).any():
            raise InputError(
                "metric: the scored rows of a loop lack a class or do not vary; give fewer folds or another metric."
            )


def check_each_fold(problem: Problem) -> None:
    """A scorer sees one fold at a time, and makes nonsense of one that is a single row or lacks a class."""
    nesting = problem.loops.nesting
    for fit, part in map(nesting.locate, range(nesting.fold_count)):
        rows = nesting.scored_rows(fit)[part]
        if rows.size == 1 or (problem.classifies and np.unique(problem.y[rows]).size < problem.classes.size):
            pooled = metrics_for(problem.classifies)
            reason = "it scores each fold by itself, and one has a single row or lacks a class"
            raise refusal("metric", problem.judge.name, f"{reason}; give fewer folds, or one of {pooled}")
