from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial import Polynomial
from scipy import integrate, stats
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import PredefinedSplit, validation_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

import foldlab_analysis
import plain
from foldlab.studies import STUDIES
from foldlab_analysis.output.saved import load_run
from helpers import run


def test_the_mean_curves_are_those_of_learning_curves():
    frame = (
        run("validation-curve", replicates=20_000).to_frame().set_index(["measure", "method", "candidate"]).sort_index()
    )
    for degree in range(10):
        exact = plain.learning_curve(24, degree, 0.09, 1)
        for method, name in (("train", "train"), ("truth", "new")):
            mean = frame.loc["mean", method, degree]
            assert abs(mean["value"] - exact[name]) < 4 * mean["mcse"]
            assert frame.loc[("exact_mean", method, degree), "value"] == pytest.approx(exact[name])
    assert frame.loc["share", "best"]["value"].sum() == pytest.approx(1)


@pytest.mark.parametrize("replicate", range(4))
def test_a_replicate_equals_the_plain_version(replicate):
    result = run("validation-curve", replicates=4)
    data, values = result.replicate(replicate), result.values().loc[replicate]
    x, y, folds = data["x"][:, 0], data["y"], data["folds"]
    assert folds[np.argsort(x)].tolist() == [place % 5 for place in range(24)]
    by_fold, truths = [], []
    for degree in range(10):
        fits = [Polynomial.fit(x[folds != fold], y[folds != fold], degree) for fold in range(5)]
        by_fold.append([np.mean((fit(x) - y)[folds == fold] ** 2) for fold, fit in enumerate(fits)])
        whole = Polynomial.fit(x, y, degree)
        truths.append(0.09 + integrate.quad(lambda at, fit=whole: (fit(at) - np.sin(2 * np.pi * at)) ** 2, 0, 1)[0])
        found = [values[f"{name} {degree}"] for name in ("train", "kfold", "naive_se", "truth")]
        assert found == pytest.approx(
            [np.mean((whole(x) - y) ** 2), np.mean(by_fold[-1]), stats.sem(by_fold[-1]), truths[-1]]
        )
    means = np.mean(by_fold, axis=1)
    best = means.argmin()
    simplest = np.flatnonzero(means <= means[best] + stats.sem(by_fold[best]))[0]
    assert values[["best_truth", "one-se_truth"]].tolist() == pytest.approx([truths[best], truths[simplest]])


@pytest.mark.parametrize(
    ("estimator", "name", "grid", "scoring", "setting"),
    [
        (RidgeClassifier(), "alpha", [100, 1], "accuracy", {"model": "ridge", "population": "gaussians"}),
        (
            KNeighborsRegressor(),
            "n_neighbors",
            [9, 3, 1],
            "neg_mean_absolute_error",
            {"model": "knn", "population": "linear"},
        ),
        (SVC(), "kernel", ["linear", "rbf"], "roc_auc", {"model": "svc", "population": "rings"}),
    ],
)
def test_any_model_gives_scikit_learns_curve(estimator, name, grid, scoring, setting):
    result = run("validation-curve", grid={name: grid}, metric=scoring, replicates=2, **setting)
    data = result.replicate(1)
    options = {"param_name": name, "param_range": grid, "cv": PredefinedSplit(data["folds"]), "scoring": scoring}
    _, theirs = validation_curve(estimator, data["x"], data["y"], **options)
    assert [result.values().loc[1, f"kfold {value}"] for value in grid] == pytest.approx(theirs.mean(axis=1))
    assert set(foldlab_analysis.figures(result)) == {"one-dataset", "many-datasets", "winners"}


def test_the_candidates_column_survives_a_run_folder_and_a_kit(cli):
    cli("validation-curve --model tree --grid max_depth=1,3,None --replicates 20 --jobs 1 --out run")
    saved = pd.read_csv("run/validation-curve/summary.csv", keep_default_na=False)
    assert saved.query("method == 'kfold'")["candidate"].tolist() == ["1", "3", "None"]
    assert load_run(Path("run")).results["validation-curve"].to_frame()["value"].equals(saved["value"])
    cli("export run --out kit --jobs 1")
    assert "validation-curve_kfold-None_mean" in Path("kit/numbers.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("setting", "message"), [({"model": "ols"}, "no default grid"), ({"grid": {"degree": [1, 1]}}, "once")]
)
def test_a_model_without_a_curve_is_refused(setting, message):
    with pytest.raises(ValueError, match=message):
        run("validation-curve", **setting)


def test_the_fitted_polynomials_have_the_exact_bias_and_variance():
    setting, x = STUDIES["learning-curves"].parse({"n": 12}), (np.arange(200) + 0.5) / 200
    fits, exact = (
        setting.fitted_polynomials(np.random.default_rng(0), 2, 20_000, x),
        plain.learning_curve(12, 2, 0.09, 1),
    )
    assert np.mean((fits.mean(axis=0) - np.sin(2 * np.pi * x)) ** 2) == pytest.approx(exact["bias2"], rel=0.01)
    assert fits.var(axis=0).mean() == pytest.approx(exact["variance"], rel=0.03)


@pytest.mark.parametrize("setting", [{}, {"n": 2, "degree": 1}, {"frequency": 0}, {"noise_var": 0, "frequency": 3}])
def test_learning_curves_draws_bias_variance_and_the_fits(setting):
    figures = foldlab_analysis.figures(run("learning-curves", **setting))
    assert len(figures["fitted-polynomials"].axes[0].lines) == 21
    bias, variance, noise, total = (np.array(line.get_ydata()) for line in figures["bias-variance"].axes[0].lines)
    assert bias + variance + noise[0] == pytest.approx(total)
