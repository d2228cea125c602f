from itertools import product
from math import comb
from statistics import fmean

import numpy as np
import pytest
from scipy.special import stirling2
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid

import foldlab_analysis
from foldlab.validation.bootstrap import point_632_plus
from foldlab_analysis.output.study_plots import plots_of
from helpers import agrees, run, summary

LOSSES = {"error": np.not_equal, "mse": lambda a, b: (a - b) ** 2, "mae": lambda a, b: abs(a - b)}


def plain_estimates(model, loss, x, y, resamples, holdouts):
    def predictions(training):
        return clone(model).fit(x[training], y[training]).predict(x)

    rows, fitted = range(len(y)), predictions(slice(None))
    losses = [loss(y, predictions(resample)) for resample in resamples]
    lacking = [
        [one[row] for one, resample in zip(losses, resamples, strict=True) if row not in resample] for row in rows
    ]
    training, oob = fmean(loss(y, fitted)), fmean(fmean(row) for row in lacking if row)
    gamma = fmean(loss(target, prediction) for target, prediction in product(y, fitted))
    capped = min(oob, gamma)
    rate = (capped - training) / (gamma - training) if capped > training and gamma > training else 0
    mixed = 0.368 * training + 0.632 * oob
    return {
        "repeated-holdout": fmean(fmean(loss(y, predictions(np.setdiff1d(rows, out)))[out]) for out in holdouts),
        "bootstrap": fmean(map(fmean, losses)),
        "oob": oob,
        "632": mixed,
        "632-plus": mixed + (capped - training) * 0.368 * 0.632 * rate / (1 - 0.368 * rate),
    }


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        (NearestCentroid(), {"balance": 0.3, "resamples": 2}),
        (NearestCentroid(), {"metric": "accuracy", "shift": 0}),
        (LinearDiscriminantAnalysis(), {"model": "lda", "n": 30}),
        (LogisticRegression(tol=1e-10, max_iter=1000), {"model": "logistic", "resamples": 70}),
        (KNeighborsClassifier(1), {"model": "knn:n_neighbors=1", "population": "wine"}),
        (GaussianNB(), {"model": "naive-bayes"}),
        (LinearRegression(), {"model": "ols", "d": 5, "metric": "mse"}),
        (KNeighborsRegressor(3), {"model": "knn:n_neighbors=3", "population": "linear", "metric": "mae"}),
    ],
    ids=range(8),
)
def test_the_estimates_equal_the_plain_version(estimator, setting):
    result, metric = run("risk-estimates", replicates=3, **{"resamples": 30} | setting), setting.get("metric", "error")
    for replicate in range(3):
        data = result.replicate(replicate)
        given = [data[name] for name in ("x", "y", "resamples", "holdouts")]
        expected = plain_estimates(estimator, LOSSES.get(metric, np.not_equal), *given)
        found = result.values().loc[replicate, list(expected)]
        assert (1 - found if metric == "accuracy" else found).to_dict() == pytest.approx(expected)
        if metric in ("error", "accuracy"):
            assert (data["y"][data["resamples"]] == data["y"]).all()


def test_one_neighbour_without_signal_has_closed_forms():
    """A row that a resample lacks is nearest to any of its distinct rows alike; one that it has is never wrong."""
    size = 10

    def chances(rows):
        return {
            k: comb(rows, k) * np.prod(range(1, k + 1), dtype=float) * stirling2(size, k, exact=True) / rows**size
            for k in range(1, rows + 1)
        }

    pairs = product(chances(size - 1).items(), chances(size).items())
    wrong = sum(p * q * other / (same + other) for (same, p), (other, q) in pairs)
    found = summary("risk-estimates", model="knn:n_neighbors=1", shift=0, n=2 * size, resamples=40, replicates=20_000)
    assert agrees(found["oob"]["mean"], wrong)
    assert agrees(found["632"]["mean"], 0.632 * wrong)
    assert agrees(found["bootstrap"]["mean"], (1 - 1 / size) ** size * wrong)


def test_repeated_holdout_has_the_holdouts_exact_mean_and_less_spread():
    found = summary("risk-estimates", resamples=20, replicates=20_000)
    assert agrees(found["repeated-holdout"]["mean"], found["holdout"]["exact_mean"].value)
    assert found["repeated-holdout"]["spread"].value < 0.6 * found["holdout"]["spread"].value


def test_632_plus_at_its_edges():
    training, oob, gamma = np.array([[0, 0.5, 0.5], [0.2, 0.2, 0.2], [0.3, 0.1, 0.5], [0.5, 0.6, 0.4]]).T
    assert point_632_plus(training, oob, gamma) == pytest.approx([0.5, 0.2, 0.368 * 0.3 + 0.0632, 0.184 + 0.632 * 0.6])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"n": 4, "folds": 2, "holdout": 0.5, "resamples": 3}, "resamples = 3 .* leave a row out"),
        ({"model": "ols", "n": 50, "d": 20, "resamples": 10}, "d = 20 .* at most 16"),
        ({"model": "polynomial:degree=8", "n": 24, "resamples": 10}, "n = 24 .* 162 rows"),
        ({"n": 10_000, "resamples": 10_000}, "n × resamples"),
    ],
)
def test_what_cannot_work_is_refused_by_name(setting, message):
    with pytest.raises(ValueError, match=message):
        run("risk-estimates", **setting)


def test_a_metric_without_a_loss_keeps_only_the_repeated_holdout():
    with pytest.warns(UserWarning, match="left out") as caught:
        result = run("risk-estimates", metric="auc", resamples=5, replicates=20)
    assert any("The bootstrap is left out" in str(one.message) for one in caught)
    assert {"repeated-holdout", "oob", "632"} & set(result.to_frame()["method"]) == {"repeated-holdout"}
    assert "all-estimates" in foldlab_analysis.figures(result)


@pytest.mark.parametrize(("folds", "explains"), [([2, 15, 30], True), ([2, 5], False)])
def test_which_k_draws_k_fold_against_leave_one_out(folds, explains):
    plot = plots_of(run("risk-estimates", n=30, folds=folds, replicates=2000))[0]
    assert {text.get_text() for text in plot.figure().legends[0].get_texts()} == {
        "K-fold",
        "leave-one-out",
        "exact",
        "no bias",
    }
    assert ("K = 15 has less bias than leave-one-out" in plot.caption) == explains
