"""With a pipeline, the same folds and a scorer, the audit gives what GridSearchCV gives."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_classification, make_multilabel_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from helpers import audit

RNG = np.random.default_rng(0)
X, Y = make_classification(90, 6, flip_y=0.2, random_state=0)
THREE = Y + (X[:, 0] > 0.6)
NUMBERS = make_regression(90, 6, n_targets=2, noise=30, random_state=0)
COUNTS = RNG.poisson(1 + Y[:, None] * np.arange(6) / 3)
TEXTS = [" ".join(f"word{one}" for one in RNG.integers(0, 30 + 15 * label, 12)) for label in Y]
FRAME = pd.DataFrame({"a": X[:, 0], "kind": pd.Categorical(RNG.choice(list("pqrs"), 90))})
OUTER, INNER = KFold(3, shuffle=True, random_state=1), KFold(3)
SCALED = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression())])
PENALTIES = {"model__alpha": [100, 1]}
ACCURACY, R2, LOG_LOSS = map(get_scorer, ("accuracy", "r2", "neg_log_loss"))


def after(step, model=None):
    return Pipeline([("first", step), ("model", model or LogisticRegression())])


def flattened(images):
    return images.reshape(len(images), -1)


def few_weights(model, x, y):
    return model.score(x, y) - np.abs(model["model"].coef_).sum() / 100


def weighted_by_index(model, x, y):
    return np.average(model.predict(x) == y.to_numpy(), weights=y.index)


ENCODER = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
BOOSTING = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5)


class Undersampling(Pipeline):
    """Drops rows while it is fitted and none while it predicts, as imbalanced-learn's pipelines do."""

    def fit(self, x, y):
        kept = (y == 1) | (np.arange(len(y)) % 2 == 0)
        return super().fit(x[kept], y[kept])


SAMPLER = Undersampling([("scale", StandardScaler()), ("svc", SVC())])
CASES = {
    "sparse": (after(StandardScaler(with_mean=False)), PENALTIES, sparse.coo_array(X), Y, ACCURACY),
    "texts": (after(TfidfVectorizer()), PENALTIES | {"first__binary": [False, True]}, TEXTS, Y, LOG_LOSS),
    "series of texts": (after(TfidfVectorizer()), PENALTIES, pd.Series(TEXTS, range(90, 0, -1)), Y, "neg_log_loss"),
    "dicts": (after(DictVectorizer()), PENALTIES, FRAME.to_dict("records"), Y, "average_precision"),
    "lists": (SCALED, PENALTIES, X.tolist(), Y.tolist(), "neg_brier_score"),
    "images": (after(FunctionTransformer(flattened)), PENALTIES, X.reshape(90, 2, 3), Y, ACCURACY),
    "y as a column": (SCALED, PENALTIES, X, pd.DataFrame(Y), LOG_LOSS),
    "three classes": (SCALED, PENALTIES, X, np.array(list("abc"))[THREE], "roc_auc_ovr"),
    "made scorer": (SCALED, PENALTIES, X, Y, make_scorer(fbeta_score, beta=2)),
    "function of a series": (SCALED, PENALTIES, X, pd.Series(Y, range(100, 190)), weighted_by_index),
    "tokens": (after(TfidfVectorizer(analyzer=list)), PENALTIES, [text.split() for text in TEXTS], Y, LOG_LOSS),
    "ordinal": (SCALED, PENALTIES, X, THREE, "neg_mean_absolute_error"),
    "function": (SCALED, PENALTIES, X, Y, few_weights),
    "steps in the grid": (
        SCALED,
        [PENALTIES | {"scale": ["passthrough", PCA(2)]}, {"model": [SVC(random_state=0)]}],
        X,
        Y,
        ACCURACY,
    ),
    "sampler": (SAMPLER, {"svc__C": [1, 9]}, X, Y, ACCURACY),
    "sampler, our metric": (SAMPLER, {"svc__C": [1, 9]}, X, Y, "accuracy"),
    "columns by name": (after(ENCODER), PENALTIES, FRAME, Y, "accuracy"),
    "wrapped pipeline": (
        VotingClassifier([("one", after(ENCODER))]),
        {"one__model__alpha": [100, 1]},
        FRAME,
        Y,
        ACCURACY,
    ),
    "categories": (BOOSTING, {"max_depth": [1, 3]}, FRAME, Y, LOG_LOSS),
    "listed categories": (
        clone(BOOSTING).set_params(categorical_features=[1]),
        {"max_depth": [1, 3]},
        COUNTS,
        Y,
        LOG_LOSS,
    ),
    "counts": (MultinomialNB(), {"alpha": [0.1, 10]}, COUNTS, Y, LOG_LOSS),
    "wrapped counts": (
        BaggingClassifier(MultinomialNB(), random_state=0),
        {"n_estimators": [2, 3]},
        COUNTS,
        Y,
        LOG_LOSS,
    ),
    "presence": (BernoulliNB(), {"alpha": [0.1, 10]}, COUNTS, Y, LOG_LOSS),
    "codes": (CategoricalNB(min_categories=20), {"alpha": [0.1, 10]}, COUNTS, Y, LOG_LOSS),
    "kernel": (SVC(kernel="precomputed"), {"C": [0.01, 1]}, X @ X.T, Y, "accuracy"),
    "two targets": (after(StandardScaler(), Ridge()), {"model__alpha": [1, 30]}, *NUMBERS, None),
    "wrapped target": (
        TransformedTargetRegressor(after(PCA(3), Ridge())),
        {"regressor__model__alpha": [1, 30]},
        NUMBERS[0],
        NUMBERS[1][:, 0],
        "neg_root_mean_squared_error",
    ),
    "several labels": (
        after(PCA(5), KNeighborsClassifier()),
        {"model__n_neighbors": [1, 5]},
        *make_multilabel_classification(90, random_state=0),
        "f1_macro",
    ),
    "density": (after(StandardScaler(), KernelDensity()), {"model__bandwidth": [0.3, 1]}, X, None, None),
    "clusters": (after(PCA(3), KMeans(random_state=0)), {"model__n_clusters": [2, 4]}, X, Y, "adjusted_rand_score"),
}


def assert_same(found, model, grid, x, y, scoring, outer=OUTER, inner=INNER, **params):
    flat = GridSearchCV(model, grid, scoring=scoring, cv=outer, error_score="raise").fit(x, y, **params)
    search = GridSearchCV(model, grid, scoring=scoring, cv=inner)
    nested = cross_val_score(search, x, y, cv=outer, params=params).mean()
    assert (found.flat, found.nested) == pytest.approx((flat.best_score_, nested))
    assert str(found.best_params) == str(flat.best_params_)
    output = "predict" if hasattr(flat, "predict") else "score_samples"
    np.testing.assert_equal(getattr(found.model, output)(x), getattr(flat, output)(x))


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("case", CASES)
def test_any_estimator_input_and_scorer(case):
    *given, scoring = CASES[case]
    assert_same(audit(*given, metric=scoring, folds=OUTER, inner_folds=INNER), *given, scoring)


@pytest.mark.parametrize(
    "outer",
    [
        ShuffleSplit(4, test_size=0.3, random_state=0),
        RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
        PredefinedSplit(np.arange(90) % 3 - 1),
        TimeSeriesSplit(2),
        list(OUTER.split(X)),
        [(np.r_[:60, :10], np.arange(60, 90))],
    ],
    ids=range(6),
)
def test_any_splits_even_for_a_model_that_minds_the_rows_order(outer):
    given = after(StandardScaler(), SGDClassifier(random_state=0)), {"model__alpha": [0.01, 0.1]}, X, Y
    assert_same(audit(*given, metric="roc_auc", folds=outer, inner_folds=INNER), *given, "roc_auc", outer)


def test_a_group_splitter():
    groups = np.arange(90) // 6
    found = audit(
        SCALED, PENALTIES, X, Y, metric=LOG_LOSS, folds=GroupKFold(3), inner_folds=GroupKFold(2), groups=groups
    )
    search = GridSearchCV(SCALED, PENALTIES, scoring=LOG_LOSS, cv=GroupKFold(2))
    theirs = cross_val_score(search, X, Y, groups=groups, cv=GroupKFold(3), params={"groups": groups})
    assert found.nested == pytest.approx(theirs.mean())


def test_weights_count_in_the_fits_and_in_the_scores():
    weights, (x, y), grid = RNG.exponential(size=90), (NUMBERS[0], NUMBERS[1][:, 0]), {"alpha": [1, 30]}
    found = audit(Ridge(), grid, x, y, metric=R2, folds=OUTER, sample_weight=weights, scale=False)
    assert found.flat == pytest.approx(
        GridSearchCV(Ridge(), grid, scoring=R2, cv=OUTER).fit(x, y, sample_weight=weights).best_score_
    )
    predictions = np.empty(90)
    for training, scored in OUTER.split(x):
        predictions[scored] = Ridge().fit(x[training], y[training], weights[training]).predict(x[scored])
    for model in (Ridge(), make_pipeline("passthrough", Ridge())):
        pooled = audit(model, {}, x, y, folds=OUTER, sample_weight=weights, scale=False)
        assert pooled.nested == pytest.approx(r2_score(y, predictions, sample_weight=weights))


def test_other_fit_parameters():
    params = {"model__sample_weight": RNG.exponential(size=90)}
    found = audit(SCALED, PENALTIES, X, Y, metric=LOG_LOSS, folds=OUTER, inner_folds=INNER, params=params)
    assert_same(found, SCALED, PENALTIES, X, Y, LOG_LOSS, **params)


def test_a_sparse_matrix_is_scaled_like_a_dense_one():
    x = X * np.array([1000, 1, 1, 1, 1, 1])
    dense, thin = (audit(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, one, Y) for one in (x, sparse.csc_array(x)))
    assert dense.rows() == thin.rows()


def test_an_unseeded_splitter_follows_the_seed():
    splitter = KFold(3, shuffle=True)
    first, again, other = (
        audit(SCALED, PENALTIES, X, Y, folds=splitter, inner_folds=splitter, seed=seed) for seed in (1, 1, 2)
    )
    assert first.rows() == again.rows() != other.rows()
    assert splitter.random_state is None


@pytest.mark.parametrize("inner_folds", [None, 3])
def test_under_a_time_series_split_the_inner_loop_trains_on_the_past(inner_folds):
    found = audit(SCALED, PENALTIES, X, Y, folds=TimeSeriesSplit(3, gap=2), inner_folds=inner_folds)
    for fold in range(3):
        assert all(training.max() + 3 == scored.min() for training, scored in found.inner_splits(fold))


def column_a(frame):
    return frame[["a"]]


def test_scikit_learns_configuration_reaches_the_workers():
    model = make_pipeline(StandardScaler(), FunctionTransformer(column_a), RandomForestClassifier(3))
    with sklearn.config_context(transform_output="pandas"):
        assert audit(model, {}, FRAME[["a"]], Y, jobs=2).rows() == audit(model, {}, FRAME[["a"]], Y).rows()
