"""An audit's target, and the metric that scores it."""

import inspect
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from sklearn.base import is_classifier, is_regressor
lazy from sklearn.metrics import check_scoring, get_scorer, get_scorer_names

from foldlab.errors import InputError, refusal, unknown
from foldlab.validation.metrics import METRICS, Metric, metric_key, metrics_for

MAX_CLASSES, MOST_WHOLE_NUMBER_CLASSES = 1000, 20
UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")
SHARES = ("accuracy", "average_precision", "f1", "jaccard", "precision", "recall", "roc_auc", "top_k")


class Judge(NamedTuple):
    """One of foldlab's metrics, which scores predictions; or a scorer of scikit-learn's, which scores a model."""

    name: str
    metric: Metric
    scorer: Any = None
    positive: Any = None  # the class that it scores, if it scores one
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of a scorer's scores, as far as its name tells


def target_for(model: Any, y: Any) -> tuple[Any, bool]:
    """The target as the model takes it, and whether that is one column of classes."""
    predicts = is_classifier(model) or is_regressor(model)
    if y is None and predicts:
        raise InputError("y is missing, and this model needs a target.")
    if predicts and np.ndim(y) == 1:
        return checked_target(y, is_classifier(model)), is_classifier(model)
    return None if y is None else np.asarray(y), False


def checked_target(y: pd.Series, classifies: bool) -> Any:
    """As an array of numbers, or of classes."""
    y = y.astype(object).infer_objects()
    if y.nunique() < 2:
        raise InputError(
            f"target: it has {y.nunique()} distinct values in {len(y)} rows, so there is nothing to predict."
        )
    is_number = pd.api.types.is_numeric_dtype(y)
    if is_number and not np.isfinite(y.to_numpy(float)).all():
        raise InputError("target: it holds an infinite value.")
    if not classifies:
        if not is_number:
            raise InputError(f"target: it holds words such as {y.iloc[0]!r}, and this model predicts numbers.")
        return y.to_numpy(float)
    if not can_be_classes(y):
        raise InputError(f"target: its {y.nunique():,} values are not classes; use a model that predicts numbers.")
    return y.to_numpy(bool if pd.api.types.is_bool_dtype(y) else np.int64) if is_number else np.array(list(map(str, y)))


def can_be_classes(y: pd.Series, most: int = MAX_CLASSES) -> bool:
    return bool(y.nunique() <= most and not (pd.api.types.is_numeric_dtype(y) and (y.dropna().astype(float) % 1).any()))


def holds_classes(y: pd.Series) -> bool:
    """The likelier reading, for a model that can do both."""
    return not pd.api.types.is_numeric_dtype(y) or can_be_classes(y, MOST_WHOLE_NUMBER_CLASSES)


def positive_class(y: Any, named: Any) -> Any:
    """The one that is named; or 1, if the labels are 0 and 1; or the rarer."""
    classes, sizes = np.unique(y, return_counts=True)
    if named is None:
        is_zero_and_one = classes.dtype.kind in "bif" and classes.tolist() == [0, 1]
        rarer = classes[::-1][sizes[::-1].argmin()]  # of two equal ones, the later
        return (classes[1] if is_zero_and_one else rarer).item()
    wanted = str(named).strip().removesuffix(".0")
    by_name = {str(label).removesuffix(".0"): label for label in classes.tolist()}
    matches = [wanted] if wanted in by_name else [name for name in by_name if name.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise unknown("positive class", wanted, by_name)
    return by_name[matches[0]]


def scores_classes(name: str) -> bool:
    """Whether a metric's or a scorer's name is one for classes."""
    key = _known(name)
    if key in METRICS:
        return METRICS[key].classifies
    return not get_scorer(key)._score_func.__module__.endswith("_regression")


def find_judge(metric: Any, estimator: Any, y: Any, positive: Any) -> Judge:
    """A target that is not one column, or a model that neither classifies nor regresses, needs a scorer."""
    classifies, predicts = is_classifier(estimator), is_classifier(estimator) or is_regressor(estimator)
    has_one_target = predicts and np.ndim(y) == 1
    if metric is None and predicts:
        metric = "accuracy" if classifies else "r2"
    if metric is None and not hasattr(estimator, "score"):
        raise InputError(f"{type(estimator).__name__} has no score of its own; give a scorer as the metric.")
    if metric is None or callable(metric):
        try:
            scorer = check_scoring(estimator, metric)
        except (TypeError, ValueError) as error:
            raise InputError(f"metric: {error}") from None
        function = getattr(scorer, "_score_func", scorer)
        name = ("neg_" if getattr(scorer, "_sign", 1) < 0 else "") + getattr(function, "__name__", "score")
        return Judge(name, _by_folds(name), scorer)
    if not isinstance(metric, str):
        raise refusal("metric", metric, "one score serves the whole audit, so it must be one name or one scorer")
    name = _known(metric)
    is_ordinal = (
        classifies and name.startswith("neg_") and np.asarray(y).dtype.kind in "iuf" and not scores_classes(name)
    )
    if predicts and scores_classes(name) != classifies and not is_ordinal:
        fitting = metrics_for(classifies)
        raise refusal("metric", name, f"this model predicts {'classes' if classifies else 'numbers'}; try {fitting}")
    count = np.unique(y).size if has_one_target and classifies else 0
    if has_one_target and name in METRICS and not is_ordinal:
        if METRICS[name].two_classes and count > 2:
            raise refusal("metric", name, f"it needs two classes and there are {count}; try balanced_accuracy")
        label = positive_class(y, positive) if METRICS[name].has_positive_class else None
        return Judge(name, METRICS[name], positive=label)
    if name not in get_scorer_names():
        raise refusal("metric", name, "for this model and target it must be one of scikit-learn's scorers")
    scorer, label = check_scoring(estimator, name), None
    is_averaged = scorer._kwargs.get("average", "binary") != "binary"
    if count == 2 and not is_averaged and "pos_label" in inspect.signature(scorer._score_func).parameters:
        label = scorer._kwargs["pos_label"] = positive_class(y, positive)  # the scorer is a copy
    lowest = 0 if name.startswith(SHARES) else -np.inf
    highest = 0 if name.startswith("neg_") else np.inf if name in UNBOUNDED else 1
    return Judge(name, _by_folds(name), scorer, label, (lowest, highest))


def _known(name: str) -> str:
    if metric_key(name) not in METRICS and metric_key(name) not in get_scorer_names():
        raise unknown("metric", name, dict.fromkeys([*METRICS, *get_scorer_names()]))
    return metric_key(name)


def _by_folds(name: str) -> Metric:
    """For folds' scores in the place of predictions. A scorer's higher score is always the better one."""
    return Metric(name, classifies=False, loss=_negated, perfect=0)


def _negated(y: Any, scores: Any) -> Any:
    return -scores
