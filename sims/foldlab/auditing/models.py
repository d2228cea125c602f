"""The models that the command line knows by name."""

from importlib import import_module
from typing import Any

# scikit-learn's module, its classifier and its regressor, and settings that let a solver converge
MODELS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "svc": ("svm", "SVC", "SVC", {}),
    "svr": ("svm", "SVR", "SVR", {}),
    "knn": ("neighbors", "KNeighborsClassifier", "KNeighborsRegressor", {}),
    "logistic": ("linear_model", "LogisticRegression", "LogisticRegression", {"max_iter": 10_000}),
    "forest": ("ensemble", "RandomForestClassifier", "RandomForestRegressor", {}),
    "elastic-net": ("linear_model", "ElasticNet", "ElasticNet", {"max_iter": 10_000}),
}


def make_model(name: str, classifies: bool) -> Any:
    module, classifier, regressor, settings = MODELS[name]
    return getattr(import_module(f"sklearn.{module}"), classifier if classifies else regressor)(**settings)
