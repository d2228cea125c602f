"""One replicate of each study, as scikit-learn's own tools would have it."""

import numpy as np
from sklearn.base import is_regressor
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid


def risk_estimates(setting, rng, model=None):
    """The four estimates. The loop is spared the truth, for which it would need fresh points."""
    model, y = model or NearestCentroid(), setting.strata()
    x = rng.standard_normal((setting.n, setting.d))
    x[:, 0] += setting.shift * (2 * y - 1)
    holdout, scoring = StratifiedShuffleSplit(1, test_size=setting.holdout, random_state=0), None
    if is_regressor(model):
        y, scoring = setting.shift * x[:, 0] + rng.standard_normal(setting.n), "neg_mean_squared_error"
        holdout = ShuffleSplit(1, test_size=setting.holdout, random_state=0)
    model.fit(x, y).score(x, y)
    for cv in (holdout, setting.folds, LeaveOneOut()):
        cross_val_score(model, x, y, cv=cv, scoring=scoring)


def nested_cv(setting, rng):
    x, y = rng.standard_normal((setting.n, setting.d)), rng.integers(0, 2, setting.n)
    grid = {"n_neighbors": np.arange(1, setting.max_k + 1, 2)}
    GridSearchCV(KNeighborsClassifier(), grid, cv=KFold(setting.folds)).fit(x, y)
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=KFold(setting.inner_folds))
    cross_val_score(search, x, y, cv=KFold(setting.folds))
