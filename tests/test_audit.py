import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, get_scorer, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ParameterGrid,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from foldlab.validation.metrics import METRICS
from helpers import audit, saved_blocks

X, Y = make_classification(90, 6, flip_y=0.2, random_state=0)
GRID = {"C": [0.1, 1, 10], "gamma": [0.01, 0.3]}


def first_of_the_tied(results):
    scores = results["mean_test_score"]
    return int(np.flatnonzero(scores >= scores.max() - 1e-12)[0])


def search(model, grid, cv, metric=None, prepare=None):
    pipeline = Pipeline([("prepare", prepare or StandardScaler()), ("model", model)])
    named = {f"model__{name}": values for name, values in grid.items()}
    return GridSearchCV(pipeline, named, cv=cv, scoring=metric, refit=first_of_the_tied, error_score="raise")


def rows(x, which):
    return x.iloc[which] if hasattr(x, "iloc") else x[which]


def pooled_score(metric, model, x, y, splits):
    """scikit-learn's score of all predictions together; for AUC, the mean of the folds'."""
    if metric == "roc_auc":
        return cross_val_score(model, x, y, cv=splits, scoring=metric).mean()
    predictions = [
        clone(model).fit(rows(x, training), y[training]).predict(rows(x, scored)) for training, scored in splits
    ]
    return score_of(metric, y[np.concatenate([scored for _, scored in splits])], np.concatenate(predictions))


def score_of(metric, y, predictions):
    scorer = get_scorer(metric)
    return scorer._sign * scorer._score_func(y, predictions, **scorer._kwargs)


def assert_equals_scikit_learn(found, model, grid, x, y, metric, prepare=None):
    candidates = list(ParameterGrid(grid))
    models = [make_pipeline(prepare or StandardScaler(), clone(model).set_params(**one)) for one in candidates]

    def best(splits):
        scores = np.array([pooled_score(metric, one, x, y, splits) for one in models])
        return np.flatnonzero(scores >= scores.max() - 1e-12)[0], scores.max()

    winner, flat = best(found.outer_splits())
    aucs, predictions = [], []
    for fold, (training, scored) in enumerate(found.outer_splits()):
        choice, _ = best(found.inner_splits(fold))
        assert found.choices[fold] == candidates[choice]
        predictions.append(clone(models[choice]).fit(rows(x, training), y[training]).predict(rows(x, scored)))
        aucs.append(pooled_score(metric, models[choice], x, y, [(training, scored)]))
    scored = np.concatenate([scored for _, scored in found.outer_splits()])
    nested = np.mean(aucs) if metric == "roc_auc" else score_of(metric, y[scored], np.concatenate(predictions))
    assert (found.flat, found.nested) == pytest.approx((flat, nested))
    assert found.model.predict(x) == pytest.approx(models[winner].fit(x, y).predict(x))


def test_scores_equal_cross_val_score_of_grid_search():
    outer, inner = StratifiedKFold(5, shuffle=True, random_state=1), KFold(3, shuffle=True, random_state=2)  # even
    theirs = cross_val_score(search(SVC(), GRID, inner), X, Y, cv=outer)
    assert audit(SVC(), GRID, X, Y, folds=outer, inner_folds=inner).nested == pytest.approx(theirs.mean())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inner_folds": 3, "metric": "roc_auc"},
        {"folds": 2, "metric": "balanced_accuracy"},
        {"groups": np.arange(90) // 9, "metric": "f1"},
        {"folds": 4, "metric": "precision"},
        {"folds": 7, "metric": "recall"},
        {"time": np.arange(90)[::-1] // 2, "gap": 1, "folds": 2},
    ],
)
def test_our_own_folds_give_scikit_learns_scores(options):
    assert_equals_scikit_learn(
        audit(SVC(), GRID, X, Y, **options), SVC(), GRID, X, Y, options.get("metric", "accuracy")
    )


@pytest.mark.parametrize("metric", ["r2", "neg_mean_squared_error"])
def test_regression_equals_scikit_learn(metric):
    (x, y), grid = make_regression(70, 12, noise=60, random_state=0), {"alpha": [0.01, 1, 5], "l1_ratio": [0.5, 1]}
    assert_equals_scikit_learn(audit(ElasticNet(), grid, x, y, metric=metric), ElasticNet(), grid, x, y, metric)


def test_empty_cells_and_words_are_prepared_inside_each_fold():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(np.where(rng.random(X.shape) < 0.2, np.nan, X), columns=list("abcdef"))
    x["word"] = rng.choice(["red", "green", "blue", None], 90)
    x.loc[0, "word"], y = "seen once", Y + (X[:, 0] > 0.8)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer((numbers, list("abcdef")), (OneHotEncoder(handle_unknown="ignore"), ["word"]))
    assert_equals_scikit_learn(audit(SVC(), GRID, x, y), SVC(), GRID, x, y, "accuracy", prepare)


class Counting(FunctionTransformer):
    fits = 0

    def fit(self, X, y=None):
        Counting.fits += 1
        return super().fit(X, y)


def test_fifteen_fits_a_candidate_and_shared_steps_once_a_split(monkeypatch):
    monkeypatch.setattr(Counting, "fits", 0)
    pipeline, grid = make_pipeline(Counting(), SelectKBest(), SVC()), {"selectkbest__k": [1, 3], "svc__C": [1, 9]}
    found = audit(pipeline, grid, X, Y)
    assert Counting.fits == 15 + 1
    assert found.to_frame().query("measure == 'fits'")["value"].item() == 15 * 4
    assert found.flat == pytest.approx(GridSearchCV(pipeline, grid, cv=found.outer_splits()).fit(X, Y).best_score_)


def test_workers_and_saved_blocks_change_no_digit():
    forest, grid = RandomForestClassifier(5), {"max_depth": [1, None]}
    one = audit(forest, grid, X, Y, blocks="blocks")
    before = saved_blocks("blocks")
    assert audit(forest, grid, X, Y, jobs=2).rows() == one.rows() == audit(forest, grid, X, Y, blocks="blocks").rows()
    assert saved_blocks("blocks") == before
    changed = X.copy()
    changed[0, 0] += 1
    for count, other in enumerate([(grid, changed, Y), ({"max_depth": [2, None]}, X, Y), (grid, X, Y[::-1])], start=2):
        audit(forest, *other, blocks="blocks")
        assert len(saved_blocks("blocks")) == 15 * count


def test_groups_and_time_hold_in_both_loops():
    groups, time = np.arange(90) % 5, np.random.default_rng(0).integers(0, 60, 90)
    by_group, by_time = audit(SVC(), GRID, X, Y, groups=groups), audit(SVC(), GRID, X, Y, time=time, gap=1, folds=2)
    for fold, outer in enumerate(by_group.outer_splits()):
        for training, scored in (outer, *by_group.inner_splits(fold)):
            assert not set(groups[training]) & set(groups[scored])
        assert not any(set(outer[1]) & {*training, *scored} for training, scored in by_group.inner_splits(fold))
    rank = np.unique(time, return_inverse=True)[1]
    for fold, outer in enumerate(by_time.outer_splits()):
        for training, scored in (outer, *by_time.inner_splits(fold)):
            assert rank[training].max() + 2 == rank[scored].min()
        assert all(set(scored) <= set(outer[0]) for _, scored in by_time.inner_splits(fold))


def test_default_folds_are_shuffled_and_stratified():
    y = np.repeat([0, 1], [70, 20])
    for _, scored in audit(SVC(), {}, X, y).outer_splits():
        assert np.bincount(y[scored]).tolist() == [14, 4]
        assert np.ptp(scored[y[scored] == 0]) > 20


def test_a_small_fold_counts_by_its_rows():
    y, groups = np.arange(100) % 2, np.repeat([0, 1, 2], [50, 49, 1])
    x = np.r_[y[:-1], 0.1][:, None]
    assert audit(KNeighborsClassifier(1), {}, x, y, groups=groups, folds=3, scale=False).nested == pytest.approx(0.99)


def test_r2_along_a_trend_is_pooled_and_lies_inside_its_interval():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 10, 120)[:, None] + 0.3 * rng.normal(size=(120, 1))
    y = 2 * x[:, 0] + rng.normal(size=120)
    found = audit(Ridge(), {"alpha": [0.01, 0.1]}, x, y, time=np.arange(120))
    assert_equals_scikit_learn(found, Ridge(), {"alpha": [0.01, 0.1]}, x, y, "r2")
    assert 0.8 < found.interval[0] < found.nested < found.interval[1] < 1


@pytest.mark.parametrize(
    ("metric", "method", "score"),
    [("balanced_accuracy", "predict", balanced_accuracy_score), ("auc", "decision_function", roc_auc_score)],
)
def test_the_users_leave_one_out_stays_as_it_is_and_pools(metric, method, score):
    x, y, grid = X[:24], np.r_[Y[:22], 1, 1], {"C": [0.1, 10]}
    theirs = [score(y, cross_val_predict(SVC(C=c), x, y, cv=LeaveOneOut(), method=method)) for c in grid["C"]]
    assert audit(SVC(), grid, x, y, folds=LeaveOneOut(), metric=metric, scale=False).flat == pytest.approx(max(theirs))


@pytest.mark.parametrize("groups", [None, np.arange(40) // 2])
def test_our_leave_one_out_keeps_the_class_counts(groups):
    x, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) // 2 % 2
    found = audit(SVC(), {"C": [0.01, 0.1]}, x, y, folds="loo", inner_folds=3, groups=groups)
    counts = {tuple(np.bincount(y[training])) for training, _ in found.outer_splits()}
    assert counts == {(19, 19) if groups is None else (18, 18)}
    assert found.interval[0] < 0.5 < found.interval[1]


class Rescaled(ClassifierMixin, BaseEstimator):
    """Ranks by the first feature, on a scale that depends on the training rows."""

    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        self.classes_, self.offset_ = np.unique(y), (1000 * X[:, 1].sum()) ** self.power
        return self

    def decision_function(self, X):
        return X[:, 0] + self.offset_


def test_auc_never_ranks_one_fits_values_against_anothers():
    x = np.column_stack([Y + np.random.default_rng(0).random(90) / 2, X[:, 0]])
    found = audit(Rescaled(), {"power": [1, 2]}, x, Y, metric="auc", scale=False)
    assert (found.flat, found.nested, found.corrected, found.interval[1]) == pytest.approx((1, 1, 1, 1))


@pytest.mark.parametrize(
    ("rare", "common", "named", "positive"),
    [("cancer", "healthy", None, "cancer"), (0, 1, None, 1), (2, 1, None, 2), ("a", "b", "B", "b"), (0, 1, "0", 0)],
)
@pytest.mark.parametrize("metric", ["f1", "precision", "recall", "jaccard"])
def test_the_positive_class(metric, rare, common, named, positive):
    y = np.where(X[:, 0] + X[:, 1] / 2 + np.sin(np.arange(90)) > 1, rare, common)
    found = audit(LogisticRegression(), {}, X, y, metric=metric, positive=named, scale=False)
    predictions = cross_val_predict(LogisticRegression(), X, y, cv=found.outer_splits())
    parts = [scored for _, scored in found.outer_splits()] if metric == "jaccard" else [slice(None)]
    scores = [get_scorer(metric)._score_func(y[part], predictions[part], pos_label=positive) for part in parts]
    assert found.nested == pytest.approx(np.mean(scores))
    assert f"for the class {positive!r}" in found.sentence


@pytest.mark.parametrize(("groups", "folds"), [(10, 10), (6, "loo"), (6, 5)])
def test_few_groups_of_one_class_each_do_not_tilt_the_training_sets(groups, folds):
    group = np.arange(60) % groups
    found = audit(SVC(), {"C": [0.01, 0.02]}, X[:60], group % 2, groups=group, folds=folds)
    assert all(np.mean(group[training] % 2) == 0.5 for training, _ in found.outer_splits())


def test_folds_of_three_rows_do_not_tilt_the_training_sets():
    found = audit(SVC(C=0.01), {}, X[:42], np.arange(42) % 2, folds=14)
    assert all(np.mean(training % 2) == 0.5 for training, _ in found.outer_splits())


def test_repeats_of_uneven_groups_are_different_partitions():
    groups = np.repeat(np.arange(12), np.arange(2, 14))
    splits = audit(SVC(), {}, X, Y, groups=groups, repeats=10).outer_splits()
    partitions = {frozenset(frozenset(scored) for _, scored in splits[start : start + 5]) for start in range(0, 50, 5)}
    assert len(partitions) == 10
    found = audit(SVC(), {}, X, Y, groups=np.arange(90) % 6, folds=6, repeats=10)
    assert (len(found.outer_splits()), found.notes) == (
        6,
        ["Using repeats = 1: no more different partitions were found."],
    )


def test_a_support_vector_regression_does_not_depend_on_the_targets_unit():
    y = X[:, 0] + X[:, 1] / 2
    scores = [audit(SVR(), {"C": [1, 10]}, X, unit * (y + 5)).nested for unit in (1e-4, 1, 1e6)]
    assert scores == pytest.approx([scores[1]] * 3, abs=1e-3)
    assert scores[1] > 0.7
    on_logs = TransformedTargetRegressor(SVR(), func=np.log, inverse_func=np.exp)
    assert audit(on_logs, {}, X, np.exp(y / 3)).nested > 0.5


def test_a_first_window_with_one_class_predicts_it():
    y = np.r_[np.zeros(15, int), Y[15:]]
    found = audit(LogisticRegression(), {}, X, y, time=np.arange(90))
    assert found.to_frame().query("method == 'fold-1' and measure == 'mean'")["value"].item() == pytest.approx(
        np.mean(y[15:30] == 0)
    )


def test_the_correction_and_the_baseline_on_pure_noise():
    rng, grid = np.random.default_rng(0), {"n_neighbors": range(1, 16, 2)}
    found = [
        audit(KNeighborsClassifier(), grid, rng.normal(size=(40, 5)), np.arange(40) % 2, folds=4) for _ in range(25)
    ]
    assert np.mean([one.flat - one.corrected for one in found]) > 0.04
    assert np.mean([one.corrected for one in found]) == pytest.approx(0.5, abs=4 * 0.1 / 5)
    assert {one.baseline for one in found} == {0.5}
    assert all(one.interval[0] < one.nested < one.interval[1] for one in found)


class FailsOnOneCandidate(ClassifierMixin, BaseEstimator):
    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y):
        self.inverse_ = 1 / (self.level - 2)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


def test_a_failed_fit_stops_the_run_and_names_its_candidate():
    with pytest.raises(RuntimeError, match="level=2 failed"):
        audit(FailsOnOneCandidate(), {"level": [1, 2, 3]}, X, Y)


def test_fits_that_do_not_converge_are_reported():
    with pytest.warns(Warning, match="converge"):
        assert "5 fits did not converge" in audit(LogisticRegression(max_iter=1), {}, X, Y).notes[0]


RARE = np.array(["common"] * 86 + ["rare"] * 4)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("model", "grid", "y", "options", "message"),
    [
        (SVC(), GRID, RARE, {}, "folds = 5 .* 4 rows of the class 'rare' .* works is 4"),
        (SVC(), GRID, RARE, {"folds": 4, "inner_folds": 4}, "inner_folds .* 'rare' .* works is 3"),
        (SVC(), GRID, Y, {"groups": np.arange(90) % 5, "inner_folds": 5}, "inner_folds .* 4 groups .* works is 4"),
        (SVC(), GRID, Y, {"time": np.arange(90), "gap": 40}, "gap = 40"),
        (SVC(), GRID, Y, {"groups": np.arange(90) % 5, "folds": KFold(5)}, "splits a group"),
        (SVC(), GRID, Y, {"time": np.arange(90), "inner_folds": KFold(3)}, "with a time column"),
        (SVC(), GRID, Y, {"folds": [(range(60), range(50, 90))]}, "splits a row"),
        (SVC(), GRID, Y, {"metric": ["accuracy", "f1"]}, "one name or one scorer"),
        (SVC(), GRID, Y, {"metric": "f1", "positive": "yes"}, "unknown positive class 'yes'"),
        (SVC(), GRID, Y, {"sample_weight": -np.ones(90)}, "at least 0"),
        (SVC(), GRID, Y, {"keep": ["age"]}, "unknown column 'age'"),
        (SVC(), GRID, None, {}, "needs a target"),
        (KNeighborsClassifier(), {}, Y, {"sample_weight": np.ones(90)}, "takes no weights"),
        (FailsOnOneCandidate(), {}, Y, {"metric": "auc"}, "neither probabilities nor decision values"),
        (SVC(), GRID, Y, {"folds": "loo", "metric": "matthews_corrcoef"}, "scores each fold by itself"),
        (
            SVC(),
            GRID,
            Y,
            {"groups": np.arange(90) % 6 + 6 * Y, "folds": 12, "metric": "average_precision"},
            "lacks a class",
        ),
        (make_pipeline(SVC()), {"svc": [KNeighborsClassifier(80)]}, Y, {}, "n_neighbors = 80"),
        (SVC(), GRID, Y, {"gap": 1}, "needs a time column"),
        (SVC(), GRID, Y, {"folds": "loo", "repeats": 2}, "repeats = 2"),
        (SVC(), GRID, Y, {"folds": 1}, "folds = 1"),
        (SVC(), GRID, Y, {"metric": "acuracy"}, "Did you mean accuracy"),
        (SVC(), GRID, Y, {"metric": "r2"}, "metric = r2"),
        (SVC(), GRID, np.arange(90) % 3, {"metric": "auc"}, "two classes"),
        (SVC(), {"gama": [1]}, Y, {}, "Did you mean gamma"),
        (SVC(), {"C": [1, -1]}, Y, {}, "C=-1"),
        (SVC(), {"C": 1}, Y, {}, "grid"),
        (SVC(), GRID, Y[:-1], {}, "90 rows"),
        (SVC(), GRID, X[:, 0], {}, "not classes"),
        (SVC(), GRID, 0 * Y, {}, "nothing to predict"),
        (ElasticNet(), {}, RARE, {}, "words"),
        (KNeighborsClassifier(), {"n_neighbors": [1, 55]}, Y, {}, "n_neighbors = 55 .* 54 rows"),
    ],
)
def test_bad_input_is_refused_before_any_fit(model, grid, y, options, message):
    with pytest.raises(ValueError, match=message):
        audit(model, grid, X, y, blocks="blocks", **options)
    assert not saved_blocks("blocks")


@given(st.sampled_from([name for name in METRICS if name not in ("mse", "mae", "error")]), st.integers(0, 10**6))
def test_weighted_metrics_equal_scikit_learns(name, seed):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    classes = 2 if metric.two_classes else rng.choice([3, 12])
    y, predictions, weights = np.arange(24.0) % classes, rng.integers(0, classes, (24, 2)), rng.integers(1, 4, (2, 24))
    scorer = get_scorer(name)
    theirs = [
        [scorer._score_func(y, one, sample_weight=own, **scorer._kwargs) for one in predictions.T] for own in weights
    ]
    risks = metric.risk(y[:, None], predictions.T[..., None], weights.T, classes)
    assert pytest.approx(scorer._sign * np.array(theirs)) == metric.score(risks).T


def test_the_baseline_never_sees_the_future():
    y = np.arange(90.0)
    found = audit(Ridge(), {}, X, y, time=y, metric="mse")
    theirs = cross_val_score(DummyRegressor(), X, y, cv=found.outer_splits(), scoring="neg_mean_squared_error")
    assert found.baseline == pytest.approx(-theirs.mean())


@pytest.mark.parametrize(("model", "unit"), [(Ridge(copy_X=False), 1), (Ridge(), 1e-7)])
def test_neither_working_in_place_nor_small_units_change_the_winner(model, unit):
    found = audit(model, {"alpha": [1000, 0.001]}, X + 5, unit * X[:, 0], metric="mse", scale=False)
    assert found.choices == [{"alpha": 0.001}] * 5
    assert found.nested < 1e-4 * unit**2


def test_estimators_inside_a_grid_follow_the_seed():
    pipeline, grid = make_pipeline(SVC()), {"svc": [RandomForestClassifier(1)]}
    assert audit(pipeline, grid, X, Y).rows() == audit(pipeline, grid, X, Y).rows()


def test_nullable_and_categorical_columns():
    words = np.random.default_rng(0).choice(["red", "blue", None], 90)
    x = pd.DataFrame({"a": X[:, 0], "word": words, "mixed": [1, "one"] * 45})
    found = audit(
        SVC(),
        GRID,
        x.convert_dtypes(),
        pd.cut(Y, 2),
        time=pd.Categorical([f"{i}.2020" for i in range(1, 10)] * 10),
        folds=2,
    )
    assert found.nested == audit(SVC(), GRID, x, Y, time=list(range(9)) * 10, folds=2).nested


def test_repeats_that_happen_to_agree_still_leave_an_error():
    frame = audit(SVC(), GRID, Y[:, None], Y, repeats=2).to_frame().query("method == 'nested' and measure == 'mean'")
    assert frame[["value", "mcse"]].squeeze().tolist() == pytest.approx([1, 1 / 90 / 2])
