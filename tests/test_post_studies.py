"""The post's studies, against scikit-learn's own search and plain loops."""

from dataclasses import replace
from itertools import combinations_with_replacement
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import lsq_linear
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import ElasticNet, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from foldlab.engine.blocks import generator
from foldlab.models.exact_svc import ExactSVC, interior_point
from foldlab.models.registry import MODELS
from foldlab.studies.breast_cancer import nested_folds
from foldlab.studies.grid_refinement import GridRefinement
from foldlab.validation import splits
from helpers import agrees, run, summary


def first_lowest(risks):
    return next(place for place, risk in enumerate(risks) if risk <= min(risks) + 1e-12)


def test_the_posts_fixed_numbers():
    models, grid = summary("breast-cancer", part="models"), summary("breast-cancer", part="rbf-grid")
    assert [round(models[name]["mean"].value, 3) for name in ("naive-bayes", "logistic")] == [0.939, 0.951]
    assert [round(one.value, 3) for one in grid["rbf-10"].values()] == [0.923, 0.877, 0.921, 0.912, 0.956, 0.947]
    scaled = cross_val_score(
        make_pipeline(StandardScaler(), LogisticRegression()), *load_breast_cancer(return_X_y=True)
    )
    assert summary("breast-cancer", part="scaled-models")["logistic"]["mean"].value == pytest.approx(scaled.mean())


def test_the_nested_run_equals_grid_search():
    x, y = load_breast_cancer(return_X_y=True)
    ours = run("breast-cancer", part="scaled-nested", replicates=2).values()["nested"]
    for fold in range(4):
        outer, inner = nested_folds(generator("breast-cancer", 0, 1), fold)
        search = GridSearchCV(
            make_pipeline(StandardScaler(), SVC()),
            {"svc__C": [1, 10, 100], "svc__kernel": ["rbf", "linear"]},
            cv=PredefinedSplit(inner),
            refit=lambda results: first_lowest(-results["mean_test_score"]),
        )
        assert ours[4 + fold] == search.fit(x[outer != fold], y[outer != fold]).score(
            x[outer == fold], y[outer == fold]
        )


@pytest.mark.parametrize("cost", [1, 10, 100])
def test_the_exact_linear_svc_reaches_the_optimum_of_its_dual(cost):
    """The objective at any point bounds the optimum from above, and the dual's at any feasible one from below."""
    x, y = load_breast_cancer(return_X_y=True)
    x, signs = x[::3], 2.0 * y[::3] - 1
    weights, intercept = interior_point(x, signs, cost)
    margins = signs * (x @ weights + intercept)
    primal = weights @ weights / 2 + cost * np.maximum(0, 1 - margins).sum()
    signed = (signs[:, None] * np.column_stack([x - x.mean(axis=0), np.ones(len(x))])).T
    pulls, on_margin = cost * (margins < 1 - 1e-5), np.abs(margins - 1) <= 1e-5
    wanted = np.append(weights, 0) - signed @ pulls
    pulls = pulls + np.eye(len(x))[:, on_margin] @ lsq_linear(signed[:, on_margin], wanted, (0, cost), "bvls").x
    assert pulls @ signs == pytest.approx(0, abs=1e-6)
    assert pulls.sum() - np.square(signed @ pulls).sum() / 2 == pytest.approx(primal, rel=1e-6)


def test_the_exact_nested_run_equals_grid_search():
    x, y = load_breast_cancer(return_X_y=True)
    ours, (outer, inner) = (
        run("breast-cancer", part="nested", replicates=2),
        nested_folds(generator("breast-cancer", 0, 1), 2),
    )
    search = GridSearchCV(
        ExactSVC(),
        {"C": [1, 10, 100], "kernel": ["rbf", "linear"]},
        cv=PredefinedSplit(inner),
        refit=lambda results: first_lowest(-results["mean_test_score"]),
    )
    assert ours.values()["nested"][6] == search.fit(x[outer != 2], y[outer != 2]).score(x[outer == 2], y[outer == 2])


def test_on_scaled_features_the_exact_linear_svc_is_scikit_learns():
    x, y = load_breast_cancer(return_X_y=True)
    x = StandardScaler().fit_transform(x)
    ours, theirs = ExactSVC(kernel="linear").fit(x, y), SVC(kernel="linear", tol=1e-8).fit(x, y)
    assert [ours.intercept_, *ours.coef_] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-4)


@pytest.mark.parametrize("index", [1, 10])
@pytest.mark.parametrize("has_kernel", [True, False])
@pytest.mark.parametrize("model", ["svc", "elastic-net"])
def test_refinement_equals_a_plain_search(model, has_kernel, index, monkeypatch):
    n = 30 if has_kernel else 32  # another setting, since a setting keeps its learner
    if not has_kernel:
        monkeypatch.setitem(MODELS, model, replace(MODELS[model], kernel=None, settings={"tol": 1e-10}))
    result = run("grid-refinement", model=model, n=n, d=8, folds=3, rounds=3, replicates=index + 1, jobs=1)
    data = result.replicate(index)
    x, y, labels = data["x"], data["y"], data["folds"]

    def fit(point, rows):
        if model == "svc":
            return SVC(C=10 ** (4 * point[0] - 2), gamma=1 / 8, tol=1e-9).fit(x[rows], y[rows])
        return ElasticNet(10 ** (2 * point[0] - 2), l1_ratio=0.05 + 0.95 * point[1], max_iter=100_000, tol=1e-13).fit(
            x[rows], y[rows]
        )

    def risk(point, rows, scored):
        return fmean(
            np.mean((fit(point, rows & (labels != k)).predict(x[labels == k]) - y[labels == k]) ** 2) for k in scored
        )

    def zoom(rows, scored):
        steps = (
            [(a,) for a in (-0.5, -0.25, 0, 0.25, 0.5)]
            if model == "svc"
            else [(a, b) for a in (-0.5, 0, 0.5) for b in (-0.5, 0, 0.5)]
        )
        best = np.full(len(steps[0]), 0.5)
        for scale in (1, 0.5, 0.25):
            grid = [best, *np.clip(best + scale * np.array(steps), 0, 1)]
            best = grid[first_lowest([risk(point, rows, scored) for point in grid])]
        return best

    for scheme, used in (("validation", 1), ("cv", 3)):
        winner = zoom(labels >= 0, range(used))
        nested = fmean(risk(zoom(labels != k, sorted({0, 1, 2} - {k})[:used]), labels >= 0, [k]) for k in range(3))
        final = fit(winner, labels >= 0)
        if model == "svc":
            truth = 1 - final.score(data["test_x"], data["test_y"])
        else:
            truth = 1 + final.intercept_**2 + np.sum((final.coef_ - ([0.5] * 5 + [0] * 3)) ** 2)
        found = result.values().loc[index, [f"{scheme}{kind}_round3" for kind in ("", "-nested", "-truth")]]
        assert found.tolist() == pytest.approx([risk(winner, labels >= 0, range(used)), nested, truth])


def test_refinement_converges_with_more_features_than_training_rows():
    """The kernel leaves some of these fits to scikit-learn, whose default tolerance would change a few winners."""
    setting = GridRefinement(model="elastic-net", n=22, d=12, folds=3, rounds=1)
    batch = setting.draw(np.random.default_rng(0))
    grid = [(0.1, 0.525), *((alpha, ratio) for alpha in (0.01, 0.1, 1) for ratio in (0.05, 0.525, 1))]

    def risk(data, penalty, left_out, scored):
        trains, tests = ~np.isin(data["folds"], left_out), data["folds"] == scored
        model = ElasticNet(penalty[0], l1_ratio=penalty[1], max_iter=10**7, tol=1e-13)
        model.fit(data["x"][trains], data["y"][trains])
        return np.mean((model.predict(data["x"][tests]) - data["y"][tests]) ** 2)

    def nested(data):
        for outer, inner in ((0, 1), (1, 0), (2, 0)):
            winner = grid[first_lowest([risk(data, penalty, [outer, inner], inner) for penalty in grid])]
            yield risk(data, winner, [outer], outer)

    expected = [fmean(nested(setting.pick(batch, index))) for index in range(setting.batch_size())]
    assert setting.score(batch)["validation-nested_round1"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("model", ["knn", "ridge"])
@pytest.mark.parametrize("index", range(3))
def test_remedies_equal_their_plain_versions(model, index):
    result = run("selection-remedies", model=model, shift=0.7, n=63, folds=4, replicates=3, jobs=1)
    x, y, labels, test_x, test_y, resamples = result.replicate(index).values()
    neighbours = [KNeighborsClassifier(k) for k in (31, 21, 15, 11, 7, 5, 3, 1)]
    models = neighbours if model == "knn" else [RidgeClassifier(alpha) for alpha in (1000, 300, 100, 30, 10, 3, 1, 0.3)]

    def out_of_fold(rows):
        folds = PredefinedSplit(labels[rows])
        return np.transpose([(cross_val_predict(one, x[rows], y[rows], cv=folds) > 0.5) != y[rows] for one in models])

    def by_fold(losses, own):
        return np.array([losses[own == fold].mean(axis=0) for fold in np.unique(own)])

    losses = out_of_fold(labels >= 0)
    table, test = (
        by_fold(losses, labels),
        np.transpose([(one.fit(x, y).predict(test_x) > 0.5) != test_y for one in models]),
    )
    means = table.mean(axis=0).round(12).tolist()
    best = first_lowest(means)
    choices = [first_lowest(by_fold(out_of_fold(labels != k), labels[labels != k]).mean(axis=0)) for k in range(4)]
    in_bag = [first_lowest(losses[np.repeat(np.arange(63), counts)].mean(axis=0)) for counts in resamples]
    tried = next((count for count in range(3, 8) if min(means[count - 2 : count]) >= min(means[: count - 2])), 8)
    picks = {
        "best": best,
        "one-se": next(k for k, risk in enumerate(means) if risk <= means[best] + stdev(table[:, best]) / 2 + 1e-11),
        "early-stop": first_lowest(means[:tried]),
        "averaged": int(fmean(map(first_lowest, table)) + 0.5),
    }

    def true_risk(pick):
        if model == "knn":
            return test[:, pick].mean()
        weights, (intercept,) = models[pick].coef_.ravel(), models[pick].intercept_
        reach, length = 0.7 * weights.sum() / 10**0.5, np.linalg.norm(weights)
        return (1 - y.mean()) * stats.norm.cdf(intercept - reach, 0, length) + y.mean() * stats.norm.sf(
            intercept + reach, 0, length
        )

    members = sorted(range(8), key=means.__getitem__)[:3]
    expected = {
        "flat": means[best],
        "nested": fmean(table[k, choices[k]] for k in range(4)),
        "bootstrap": fmean(losses[counts == 0, own].mean() for counts, own in zip(resamples, in_bag, strict=True)),
        "tibshirani": 2 * means[best] - table.min(axis=1).mean(),
        "tried": tried,
        "ensemble_reported": by_fold(losses[:, members].sum(axis=1) >= 2, labels).mean(),
        "ensemble_truth": (test[:, members].sum(axis=1) >= 2).mean(),
        **{f"{name}_reported": means[pick] for name, pick in picks.items()},
        **{f"{name}_truth": true_risk(pick) for name, pick in picks.items()},
    }
    assert dict(result.values().loc[index].drop("truth_variance", errors="ignore")) == pytest.approx(expected)


def test_feature_selection_equals_its_plain_version():
    result = run("feature-selection", n=30, d=83, keep=20, folds=3, real=8, shift=0.8, replicates=2, jobs=1)
    x, y, labels, _ = result.replicate(1).values()

    def screen(rows):
        return set(np.argsort(-np.abs(stats.pearsonr(x[rows], y[rows, None].astype(float), axis=0).statistic))[:20])

    def consensus(rows):
        own = splits.stratified_folds(y[rows], 3)
        return set.intersection(
            *(screen(rows[~np.isin(own, out)]) for out in combinations_with_replacement(range(3), 2))
        )

    def error(choose):
        errors = []
        for training, scored in PredefinedSplit(labels).split():
            kept = x[:, sorted(choose(training))]
            errors.append(1 - KNeighborsClassifier(1).fit(kept[training], y[training]).score(kept[scored], y[scored]))
        return fmean(errors)

    everything, found = np.arange(30), result.values().loc[1]
    expected = [error(lambda _: screen(everything)), error(screen), error(consensus)]
    assert found[["outside", "inside", "consensus"]].tolist() == pytest.approx(expected)
    real = len(consensus(everything) & set(range(8)))
    assert (found["consensus_true_features"], found["consensus_false_features"]) == (
        real,
        len(consensus(everything)) - real,
    )


def test_only_screening_before_the_folds_finds_signal_in_noise():
    found = summary("feature-selection", replicates=60, jobs=1)
    assert found["outside"]["mean"].value < 0.05
    assert agrees(found["inside"]["mean"], 0.5)
    assert agrees(found["consensus"]["mean"], 0.5)
