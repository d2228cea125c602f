"""The models that have a name, for the studies and the audit alike. Adding one is one entry here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from foldlab.models.learners.centroids import Centroid, Discriminant
from foldlab.models.learners.elastic_net import ElasticNet
from foldlab.models.learners.kernel import Kernel
from foldlab.models.learners.least_squares import LeastSquares, Ridge
from foldlab.models.learners.logistic import Logistic
from foldlab.models.learners.neighbours import Neighbours
from foldlab.models.learners.polynomial import Polynomial
from foldlab.models.learners.support_vectors import SupportVectors
from foldlab.models.learners.tree import Tree


@dataclass(frozen=True)
class Model:
    classifier: str | None = None  # where to import its scikit-learn estimator from
    regressor: str | None = None
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # the default one, from simple to rich
    settings: Mapping[str, Any] = field(default_factory=dict)  # that let its solver converge
    kernel: type[Kernel] | None = None
    population: str | None = None  # its default one, if the usual does not suit it

    def estimator(self, classifies: bool) -> Any:
        """The kind that is asked for, or else the only one that there is."""
        path = (self.classifier or self.regressor) if classifies else (self.regressor or self.classifier)
        module, _, name = str(path).rpartition(".")
        return getattr(import_module(module), name)(**self.settings)


MODELS = {
    "centroid": Model(
        "sklearn.neighbors.NearestCentroid", grid={"shrink_threshold": (1, 0.5, 0.25, 0.1, None)}, kernel=Centroid
    ),
    "lda": Model(
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        grid={"shrinkage": (0.99, 0.9, 0.7, 0.5, 0.3, 0.1, 0.01)},
        kernel=Discriminant,
    ),
    "logistic": Model(
        "foldlab.models.logistic_regression.LogisticRegression",
        grid={"C": (0.001, 0.01, 0.1, 1, 10, 100)},
        settings={"max_iter": 10_000, "tol": 1e-8},
        kernel=Logistic,
    ),
    "ridge": Model(
        "sklearn.linear_model.RidgeClassifier",
        "sklearn.linear_model.Ridge",
        grid={"alpha": (1000, 300, 100, 30, 10, 3, 1, 0.3)},
        kernel=Ridge,
    ),
    "knn": Model(
        "sklearn.neighbors.KNeighborsClassifier",
        "sklearn.neighbors.KNeighborsRegressor",
        grid={"n_neighbors": (31, 21, 15, 11, 7, 5, 3, 1)},
        kernel=Neighbours,
    ),
    "tree": Model(
        "sklearn.tree.DecisionTreeClassifier",
        "sklearn.tree.DecisionTreeRegressor",
        grid={"max_leaf_nodes": (2, 3, 4, 6, 8, 11, 16, 23)},
        kernel=Tree,
    ),
    "ols": Model(regressor="sklearn.linear_model.LinearRegression", kernel=LeastSquares),
    "polynomial": Model(
        regressor="foldlab.models.polynomial_regression.PolynomialRegression",
        grid={"degree": tuple(range(10))},
        kernel=Polynomial,
        population="sine",
    ),
    "elastic-net": Model(
        regressor="sklearn.linear_model.ElasticNet",
        grid={"alpha": (1, 0.3, 0.1, 0.03, 0.01)},
        settings={"max_iter": 10_000},
        kernel=ElasticNet,
    ),
    "svc": Model("sklearn.svm.SVC", grid={"C": (0.1, 1, 10, 100)}, kernel=SupportVectors),
    "svr": Model(regressor="sklearn.svm.SVR", grid={"C": (0.1, 1, 10, 100)}),
    "forest": Model(
        "sklearn.ensemble.RandomForestClassifier",
        "sklearn.ensemble.RandomForestRegressor",
        grid={"min_samples_leaf": (10, 3, 1)},
    ),
    "naive-bayes": Model("sklearn.naive_bayes.GaussianNB", grid={"var_smoothing": (10, 1, 0.1, 1e-9)}),
}
