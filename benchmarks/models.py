"""risk-estimates with each model on one core, per replicate, against a scikit-learn loop."""

import random
import sys
import warnings
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import foldlab
import sklearn_loop
from foldlab.studies import STUDIES
from per_replicate import seconds_each

# The loop gets scikit-learn's default tolerance, which stops logistic regression sooner than foldlab does.
KERNELS = {
    "lda": LinearDiscriminantAnalysis(),
    "ridge": RidgeClassifier(),
    "logistic": LogisticRegression(),
    "knn": KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(),
    "svc": SVC(),
    "elastic-net": ElasticNet(),
}
GENERAL = {"naive-bayes": GaussianNB(), "LogisticRegression()": LogisticRegression()}
SECONDS = 0.4


def speed_up(model, estimator, size):
    """How many times as fast as the loop a replicate through the API is."""
    options = {"model": model if model.islower() else estimator, **size}
    setting = STUDIES["risk-estimates"].parse({"model": model if model.islower() else "naive-bayes", **size})
    count = max(2, round(SECONDS / setting.seconds_per_replicate() / setting.batch_size())) * setting.batch_size()
    ours = seconds_each(
        partial(foldlab.run, "risk-estimates", replicates=count, jobs=1, progress=False, **options), count
    )
    theirs = seconds_each(partial(sklearn_loop.risk_estimates, setting, np.random.default_rng(0), estimator))
    return theirs / ours


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sizes = [dict(zip("nd", map(int, size.split(",")), strict=True)) for size in sys.argv[1:]]
    drawn = [
        {"n": round(40 * 3 ** random.uniform(-1, 1)), "d": round(20 * 3 ** random.uniform(-1, 1))} for _ in range(5)
    ]
    models = KERNELS | GENERAL
    print(f"| n, d | {' | '.join(models)} |\n" + "|---" * (len(models) + 1) + "|")
    with threadpool_limits(1):
        for size in sizes or [{"n": 40, "d": 20}, *drawn]:
            found = [speed_up(model, estimator, size) for model, estimator in models.items()]
            cells = [f"{ratio:,.{0 if ratio > 20 else 1}f}" for ratio in found]
            print(f"| {size['n']}, {size['d']} | {' | '.join(cells)} |", flush=True)
