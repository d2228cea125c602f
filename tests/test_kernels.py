"""Every kernel against scikit-learn's estimator, prediction by prediction, on seeded random settings."""

import warnings
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.learners.kernel import Kernel
from foldlab.models.registry import MODELS
from foldlab.models.rules import Task
from foldlab.validation import splits
from foldlab.validation.fits import Fits, dealt_at, each_fold, each_pair_of_folds, held_out_sets, training_fit

REPLICATES = 11  # more than fill the lanes once
ITERATIVE = {"logistic": 1e-4, "elastic-net": 1e-4, "svc": 1e-3}  # how near these solvers get to the optimum


def polynomial(degree):
    """A spline without inner knots is a polynomial, in a basis that foldlab does not use."""
    knots = np.array([[-0.1], [1.1]])
    return make_pipeline(SplineTransformer(degree=degree, knots=knots), LinearRegression(tol=1e-14))


def logistic(C=1.0):
    return LogisticRegression(alpha=1 / C, solver="newton-cholesky", tol=1e-13, max_iter=1000)


# The model, its estimator, the number of classes, and the grids to draw from
CASES = [
    ("centroid", NearestCentroid, 2, [{}, {}, {"shrink_threshold": [0.1, None, 1]}]),
    ("lda", LinearDiscriminantAnalysis, 2, [{}, {}, {"solver": ["lsqr"], "shrinkage": [0.9, 0.05]}]),
    ("logistic", logistic, 2, [{}, {"C": [0.001, 1, 1000]}]),
    ("ridge", RidgeClassifier, 2, [{}, {"alpha": [300, 0.01]}]),
    ("ridge", Ridge, 0, [{}, {"alpha": [300, 0.01]}]),
    ("ols", LinearRegression, 0, [{}]),
    (
        "elastic-net",
        partial(ElasticNet, tol=1e-13, max_iter=10**6),
        0,
        [{}, {"alpha": [3, 0.02], "l1_ratio": [0.1, 1]}],
    ),
    ("svc", partial(SVC, tol=1e-9), 2, [{}, {"C": [0.01, 100, 1]}, {"C": [0.1, 5], "gamma": ["auto", 0.1]}]),
    ("svc", partial(SVC, tol=1e-9), 2, [{"C": [30, 0.3], "gamma": [0.05]}]),
    ("polynomial", polynomial, 0, [{"degree": [0, 4, 1]}, {"degree": [6]}]),
    (
        "knn",
        KNeighborsClassifier,
        2,
        [{}, {"n_neighbors": [1]}, {"n_neighbors": [7, 1, 3]}, {"n_neighbors": [2, 5, 4]}],
    ),
    ("knn", KNeighborsClassifier, 3, [{"n_neighbors": [1, 4, 7]}, {"n_neighbors": [1]}]),
    ("knn", KNeighborsRegressor, 0, [{"n_neighbors": [6, 1]}, {"n_neighbors": [1]}]),
    ("tree", DecisionTreeClassifier, 2, [{}, {"max_leaf_nodes": [2, 3, 6]}, {"max_depth": [1, 3, None]}]),
    (
        "tree",
        DecisionTreeRegressor,
        0,
        [{"max_leaf_nodes": [2, 9], "min_samples_leaf": [3]}, {"min_samples_split": [9]}],
    ),
]


def random_batch(rng, n, d, classes, shared):
    x = (
        rng.uniform(size=(n, 1, REPLICATES))
        if d is None
        else rng.normal(size=(n, d, REPLICATES)) + rng.normal(size=(d, 1))
    )
    if not classes:
        return Batch(x, np.sin(4 * x[:, 0]) + rng.normal(size=(n, REPLICATES)))
    y = rng.choice(classes, n, p=rng.dirichlet([8] * classes)).astype(np.int32)
    y[: 5 * classes] = np.arange(5 * classes) % classes
    y = np.tile(y[:, None], REPLICATES) if shared else rng.permuted(np.tile(y[:, None], REPLICATES), axis=0)
    x[:, 0] += rng.choice([0, 1, 4]) * y
    return Batch.with_classes(x, y[:, 0]) if shared else Batch(x, y)


def every_kind_of_fits(rng, batch):
    n, strata = batch.n, np.zeros(batch.n, np.int32) if batch.classes is None else batch.classes
    labels, sizes = splits.stratified_folds(strata, 6), np.bincount(strata).tolist()
    folds, orders = each_fold(labels), splits.stratified_orders(rng, strata, REPLICATES)
    most = np.flatnonzero(labels > 0).astype(np.int32)
    resamples = np.hstack(
        [rng.choice(np.flatnonzero(strata == own), (REPLICATES, size)) for own, size in enumerate(sizes)]
    )
    partitions = [
        folds,
        folds.reordered(orders),
        each_fold(splits.stratified_folds(strata[most], 5)).within(orders[:, most]),
    ]
    return partitions, [
        training_fit(n),
        each_fold(np.where(np.arange(n) < 8, np.arange(n), splits.TRAINING_ONLY)),  # one row at a time
        each_pair_of_folds(labels).fits.reordered(orders),
        held_out_sets(splits.stratified_samples(rng, strata, [1] * len(sizes), 3, REPLICATES)),
        Fits(np.arange(n), np.array([0, n]), pool=resamples.astype(np.int32), held_out=False),  # a bootstrap
    ]


def their_outputs(estimator, x, y, new_x, ranks):
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(x, y)
    if not ranks:
        return estimator.predict(new_x)
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(new_x)
    return estimator.predict_proba(new_x)[:, 1] - 0.5


def free_of_ties(tree, x, y, new_x):
    """Which new points' predictions rest on no tie between splits, found by trying every split of every node."""
    best_gains, tied = [], []
    for rows in tree.decision_path(x).toarray().T.astype(bool):
        gains = [0, 0]
        for feature in x[rows].T:
            for value in np.unique(feature)[:-1]:
                left, right = y[rows][feature <= value], y[rows][feature > value]
                if min(left.size, right.size) >= tree.min_samples_leaf:
                    gains.append((left.mean() - right.mean()) ** 2 * left.size * right.size / rows.sum())
        second, best = sorted(gains)[-2:]
        best_gains += [best] * bool(best)
        tied.append(best - second < 1e-9)
    tied &= tree.tree_.feature >= 0
    if tree.max_leaf_nodes:  # the leaves then compete for the splits
        return np.full(len(new_x), not tied.any() and (np.diff(sorted(best_gains)) > 1e-9).all())
    return tree.decision_path(new_x) @ tied == 0


def test_every_kernel_has_a_case():
    assert {name for name, *_ in CASES} == {name for name, entry in MODELS.items() if entry.kernel}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("name", "estimator", "classes", "grids"), CASES)
def test_a_kernel_predicts_as_scikit_learn_does(name, estimator, classes, grids, seed, monkeypatch):
    # For the fits that the kernel hands over
    monkeypatch.setitem(
        MODELS, "elastic-net", replace(MODELS["elastic-net"], settings={"tol": 1e-13, "max_iter": 10**6})
    )
    rng = np.random.default_rng([seed, *name.encode()])
    n, ranks = int(rng.integers(24, 60)), classes == 2 and seed % 4 == 3
    d = {"polynomial": None, "ols": int(rng.integers(1, 9)) + n * (seed % 3 == 2), "tree": int(rng.integers(1, 5))}.get(
        name, int(2.9 ** rng.uniform(0, 4.6))
    )
    batch, choice = random_batch(rng, n, d, classes, shared=seed % 2), ModelChoice.of(name)
    candidates = choice.candidates(grids[seed % len(grids)])
    learner = choice.learner(candidates, Task(classes, ranks, d or 1, n, n // 2))
    assert isinstance(learner, Kernel)
    compared = []

    def compare(ours, candidate, replicate, training, new_x):
        x, y = batch.x[training, :, replicate], batch.y[training, replicate]
        model = estimator(**candidates[candidate], **({"random_state": 0} if name == "tree" else {}))
        theirs = their_outputs(model, x, y, new_x, ranks)
        sure = free_of_ties(model, x, y, new_x) if name == "tree" else np.ones(len(new_x), bool)
        assert ours[sure].astype(float) == pytest.approx(
            theirs[sure].astype(float), rel=1e-5, abs=ITERATIVE.get(name, 1e-7)
        )
        compared.append(sure.sum())

    for plan in every_kind_of_fits(rng, batch):
        for fits, predictions in zip(plan, learner.predict(batch, plan), strict=True):
            for candidate, fit in product(range(len(candidates)), rng.permutation(len(fits))[:3]):
                replicate = int(rng.integers(REPLICATES))
                training, scored = fits.rows(fit, n, replicate)
                ours = predictions[candidate, fits.starts[fit] : fits.starts[fit + 1], replicate]
                compare(ours, candidate, replicate, training, batch.x[scored, :, replicate])
    choices, fresh = rng.integers(len(candidates), size=REPLICATES), random_batch(rng, 20, d, classes, True)
    for replicate, ours in enumerate(learner.fit(batch, choices).predict(fresh.x).T):
        compare(ours, choices[replicate], replicate, np.arange(n), fresh.x[:, :, replicate])
    assert sum(compared) > 100


@pytest.mark.parametrize("parameters", [{}, {"max_leaf_nodes": 5}])
def test_tied_splits_leave_a_tree_with_scikit_learns_risk(parameters):
    """On few rows and many features most splits tie, and the first feature carries the signal."""
    rng, replicates, y = np.random.default_rng(0), 1500, np.arange(410, dtype=np.int32) % 2
    x = rng.normal(size=(410, 30, replicates))
    x[:, 0] += 3 * y[:, None]
    learner = ModelChoice.of("tree").learner([parameters], Task(2, False, 30, 10, 10))
    rule = learner.fit(Batch.with_classes(x[:10], y[:10]), np.zeros(replicates, int))
    ours = (rule.predict(x[10:]) != y[10:, None]).mean(axis=0)
    trees = (DecisionTreeClassifier(random_state=r, **parameters).fit(x[:10, :, r], y[:10]) for r in range(replicates))
    theirs = [1 - tree.score(x[10:, :, r], y[10:]) for r, tree in enumerate(trees)]
    assert abs(np.mean(ours - theirs)) < 4 * stats.sem(ours - theirs) < 0.02


@pytest.mark.parametrize(
    ("name", "estimator", "classes"), [("lda", LinearDiscriminantAnalysis, 2), ("ols", LinearRegression, 0)]
)
@pytest.mark.parametrize("gap", [0, 1e-6])
def test_a_singular_fit_is_solved_as_scikit_learn_solves_it(name, estimator, classes, gap):
    rng = np.random.default_rng(0)
    batch = random_batch(rng, 30, 4, classes, shared=True)
    batch.x[:, 3] = batch.x[:, 0] + gap * rng.normal(size=(30, REPLICATES))
    learner, fits = (
        ModelChoice.of(name).learner([{}], Task(classes, classes > 0, 4, 30, 20)),
        each_fold(np.arange(30) % 3),
    )
    (predictions,), (training, scored) = learner.predict(batch, [fits]), fits.rows(0, 30)
    x, y = batch.x[:, :, 1], batch.y[:, 1]
    assert predictions[0, :10, 1] == pytest.approx(
        their_outputs(estimator(), x[training], y[training], x[scored], classes)
    )
    whole = learner.fit(batch, np.zeros(REPLICATES, int)).predict(batch.x)[:, 1]
    assert whole == pytest.approx(their_outputs(estimator(), x, y, x, classes))


@pytest.mark.parametrize("name", ["centroid", "lda", "logistic", "ridge", "knn", "tree", "svc"])
def test_a_training_set_of_one_class_predicts_that_class(name):
    y = np.zeros((12, 2), np.int32)
    y[:3, 0], y[3:, 1] = 1, 1
    batch, fits = (
        Batch(np.random.default_rng(0).normal(size=(12, 2, 2)), y),
        each_fold(np.where(np.arange(12) < 3, 0, -1)),
    )
    (predictions,) = ModelChoice.of(name).learner([{}], Task(2, False, 2, 12, 9)).predict(batch, [fits])
    assert predictions[0].tolist() == [[0, 1]] * 3


def test_a_vote_that_reaches_past_the_ordered_neighbours_is_counted_in_full():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(2, dtype=np.int32), 200)
    x, y = rng.normal(size=(400, 2)) + 50 * labels[:, None], rng.integers(0, 2, 400, np.int32)  # folds far apart
    for k in (3, 4):
        learner = ModelChoice.of("knn").learner([{"n_neighbors": k}], Task(2, False, 2, 400, 200))
        (predictions,) = learner.predict(Batch(x[..., None], y[:, None]), [each_fold(labels)])
        assert (
            predictions[0, :200, 0].tolist() == KNeighborsClassifier(k).fit(x[200:], y[200:]).predict(x[:200]).tolist()
        )


@pytest.mark.parametrize("n", [150, 260])
def test_votes_among_many_neighbours_in_many_splits(n):
    """More candidates than one word has bits, and more splits than one word has fields."""
    rng, ks = np.random.default_rng(n), [1, 63, 65, 131]
    batch, one_class = random_batch(rng, n, 3, 2, shared=False), np.zeros(n, np.int32)
    plan = [dealt_at(one_class, 16, splits.stratified_orders(rng, one_class, REPLICATES)) for _ in range(7)]
    learner = ModelChoice.of("knn").learner([{"n_neighbors": k} for k in ks], Task(2, False, 3, n, 140))
    for fits, predictions in zip(plan, learner.predict(batch, plan), strict=True):
        (training, scored), x, y = fits.rows(15, n, 9), batch.x[:, :, 9], batch.y[:, 9]
        theirs = [KNeighborsClassifier(k).fit(x[training], y[training]).predict(x[scored]) for k in ks]
        assert np.array_equal(predictions[:, fits.starts[15] :, 9], theirs)


@pytest.mark.parametrize(
    ("name", "estimator", "parameters", "flaw"),
    [
        ("ols", LinearRegression, {}, "twin rows"),
        ("ols", LinearRegression, {}, "far features"),
        ("elastic-net", partial(ElasticNet, max_iter=10_000), {"alpha": 0.1}, "far features"),
        ("elastic-net", partial(ElasticNet, max_iter=10_000), {"alpha": 0.1}, "far target"),
        ("elastic-net", partial(ElasticNet, max_iter=10_000), {"alpha": 0.0001, "l1_ratio": 1}, "slow descent"),
    ],
)
@pytest.mark.filterwarnings("ignore:Objective did not converge")
def test_a_hard_wide_fit_is_scikit_learns(name, estimator, parameters, flaw):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 50, 2)), rng.normal(size=(20, 2))
    if flaw == "twin rows":
        x[-1] = x[-2] + 1e-8 * x[-3]
    x[:, 0] += 1e8 * (flaw == "far features")
    y += 1e9 * (flaw == "far target")
    learner = ModelChoice.of(name).learner([parameters], Task(0, False, 50, 20, 15))
    assert isinstance(learner, Kernel)
    (predictions,) = learner.predict(Batch(x, y), [each_fold(np.arange(20) // 5)])
    theirs = estimator(**parameters).fit(x[5:, :, 1], y[5:, 1]).predict(x[:5, :, 1])
    assert predictions[0, :5, 1] == pytest.approx(theirs, rel=0, abs=1e-5)


def test_a_fit_that_is_handed_over_keeps_its_replicates_parameters():
    rng, alphas = np.random.default_rng(0), np.array([0.5, 0.05])
    x, y = rng.normal(size=(20, 3, 2)), 1e9 + rng.normal(size=(20, 2))
    learner = (
        ModelChoice.of("elastic-net").learner([{}], Task(0, False, 3, 20, 20)).with_candidates([{"alpha": alphas}])
    )
    weights = learner.fit(Batch(x, y), np.zeros(2, int)).weights
    for replicate, alpha in enumerate(alphas):
        assert weights[:, replicate] == pytest.approx(ElasticNet(alpha).fit(x[..., replicate], y[:, replicate]).coef_)
