"""Exact truths against many fresh points, which are drawn here and scored by scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.rules import Opaque, Task
from helpers import agrees, run, summary

PARTS, PART_SIZE = 20, 20_000
SCORERS = {
    "error": lambda model, x, y: 1 - model.score(x, y),
    "mse": lambda model, x, y: metrics.mean_squared_error(y, model.predict(x)),
    "mae": lambda model, x, y: metrics.mean_absolute_error(y, model.predict(x)),
}


def fresh_points(setting, rng, size):
    if setting.population == "sine":
        x = rng.random((size, 1))
        return x, np.sin(2 * np.pi * x[:, 0]) + 0.3 * rng.standard_normal(size)
    covariance = setting.correlation + (1 - setting.correlation) * np.eye(setting.d)
    x = rng.multivariate_normal(np.zeros(setting.d), covariance, size)
    if setting.population == "linear":
        return x, setting.shift * x[:, 0] + rng.standard_normal(size)
    y = (rng.random(size) < setting.balance).astype(int)
    if setting.population == "gaussians":
        x[:, 0] += setting.shift * (2 * y - 1)
    else:
        angle = rng.uniform(0, 2 * np.pi, size)
        x[:, :2] += (setting.shift * (1 + 3 * y) * [np.cos(angle), np.sin(angle)]).T
    return x, y


@pytest.mark.parametrize(
    ("model", "estimator", "setting"),
    [
        ("centroid", NearestCentroid(), {"correlation": 0.6, "balance": 0.3}),
        ("centroid", NearestCentroid(), {"metric": "roc_auc"}),
        ("lda", LinearDiscriminantAnalysis(), {"metric": "f1", "balance": 0.25, "correlation": 0.3}),
        ("lda", LinearDiscriminantAnalysis(), {"population": "rings", "balance": 0.4}),
        ("logistic", LogisticRegression(tol=1e-9), {"population": "rings", "metric": "roc_auc", "correlation": 0.5}),
        ("logistic", LogisticRegression(tol=1e-9), {"metric": "f1_macro", "shift": 0, "balance": 0.3}),
        ("svc:kernel=linear", SVC(kernel="linear"), {"metric": "balanced_accuracy", "balance": 0.3}),
        ("tree:max_depth=1", DecisionTreeClassifier(max_depth=1), {"balance": 0.3, "d": 1}),
        (None, DecisionTreeClassifier(random_state=0), {"metric": "accuracy", "population": "rings"}),
        (None, DecisionTreeClassifier(max_depth=3, random_state=0), {"metric": "roc_auc", "shift": 0.5}),
        ("ols", LinearRegression(), {"correlation": 0.7, "metric": "mae"}),
        ("ridge:alpha=30", Ridge(30), {"population": "linear", "correlation": 0.5, "shift": 2, "metric": "r2"}),
        ("ridge", Ridge(), {"population": "linear", "d": 100, "shift": 3}),
        ("elastic-net:alpha=0.2", ElasticNet(0.2), {}),
        ("tree:min_samples_leaf=6", DecisionTreeRegressor(min_samples_leaf=6), {"population": "linear", "shift": 2}),
        ("tree", DecisionTreeRegressor(), {"population": "sine"}),
        ("ols", LinearRegression(), {"population": "sine", "metric": "r2"}),
        ("polynomial:degree=5", make_pipeline(PolynomialFeatures(5), LinearRegression()), {}),
    ],
)
def test_an_exact_truth_is_the_score_on_many_fresh_points(model, estimator, setting):
    sizes = {} if setting.get("population") == "sine" or "polynomial" in str(model) else {"d": 4}
    result = run("risk-estimates", model=model or estimator, replicates=2, jobs=1, **sizes | setting)
    (own,), data, rng = result.findings, result.replicate(1), np.random.default_rng(0)
    assert "test_x" not in data
    scorer = SCORERS.get(own.metric) or metrics.get_scorer(own.metric)
    estimator.fit(data["x"], data["y"])
    scores = [scorer(estimator, *fresh_points(own, rng, PART_SIZE)) for _ in range(PARTS)]
    assert abs(result.values()["truth"][1] - np.mean(scores)) < 4.5 * stats.sem(scores)


@pytest.mark.parametrize(
    "setting", [{"correlation": 0.4}, {"population": "rings", "shift": 2}, {"population": "linear", "correlation": 0.7}]
)
def test_samples_follow_their_population(setting):
    result = run("risk-estimates", model="ridge", n=20_000, d=3, replicates=2, **setting)
    data, (x, y) = result.replicate(1), fresh_points(*result.findings, np.random.default_rng(0), 20_000)
    ours, theirs = np.c_[data["x"], data["y"]], np.c_[x, y]
    for view in (
        lambda rows: rows @ [1, 1, 1, 1],
        lambda rows: rows @ [1, -1, 0, -2],
        lambda rows: np.hypot(*rows.T[:2]) - rows[:, 3],
    ):
        assert stats.ks_2samp(view(ours), view(theirs)).pvalue > 1e-4


@pytest.mark.parametrize(
    "setting",
    [
        {"model": "ols", "d": 5, "correlation": 0.5},
        {"model": "polynomial:degree=3"},
        {"metric": "accuracy", "balance": 0.3},
    ],
)
def test_means_agree_with_the_closed_forms(setting):
    found = summary("risk-estimates", replicates=20_000, **setting)
    known = [own for own in found.values() if "exact_mean" in own]
    assert len(known) >= 2
    assert all(agrees(own["mean"], own["exact_mean"].value) for own in known)


def test_without_signal_any_models_risk_is_one_half():
    assert set(run("risk-estimates", model="svc", shift=0, n=10, replicates=2).values()["truth"]) == {0.5}
    assert "truth_variance" in run("risk-estimates", model="svc", shift=0, n=10, balance=0.3, replicates=2).values()


@pytest.mark.parametrize("metric", ["error", "roc_auc", "f1"])
def test_the_noise_of_a_measured_truth_is_taken_out(metric):
    """Three fresh points a row add a third to the variance, unless it is taken out."""
    setting = {"model": "knn", "grid": "n_neighbors=3", "n": 30, "d": 2, "shift": 0.5, "balance": 0.3, "metric": metric}
    rough, fine = (
        summary("nested-cv", test_size=size, sampling="stratified", replicates=12_000, **setting) for size in (90, 1000)
    )
    for measure in ("spread", "rmse"):
        assert agrees(rough["flat"][measure], *fine["flat"][measure][:2])


def test_coefficients_alone_do_not_make_a_rule_linear():
    rng = np.random.default_rng(0)
    learner = ModelChoice(ModelChoice.of("svr").entry, given=PoissonRegressor()).learner(
        [{}], Task(0, False, 2, 20, 20)
    )
    learner.try_out(Batch(rng.normal(size=(20, 2, 1)), rng.exponential(size=(20, 1))))
    assert learner.rule is Opaque
