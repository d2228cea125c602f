"""A setting's model and data in plain words."""

from typing import Any

from foldlab import Study
from foldlab.parameters import Labelled, show

MODELS = {
    "centroid": "nearest centroid",
    "lda": "linear discriminant analysis",
    "logistic": "logistic regression",
    "ridge": "a ridge model",
    "knn": "nearest neighbours",
    "knn:n_neighbors=1": "one nearest neighbour",
    "tree": "a decision tree",
    "ols": "least squares",
    "polynomial": "a polynomial",
    "elastic-net": "the elastic net",
    "svc": "a support vector classifier",
    "svr": "support vector regression",
    "forest": "a random forest",
    "naive-bayes": "naive Bayes",
}


def model_in_words(model: str) -> str:
    name, *fixed = model.split(":")
    if isinstance(model, Labelled) or name not in MODELS:
        return str(model)
    return MODELS.get(model) or f"{MODELS[name]} ({', '.join(fixed)})"


def dataset_and_model(setting: Any) -> str:
    """For the studies that take any population. The sentence is left open, to go on with what is done."""
    return f"Each dataset has {_rows(setting)}. The model is {model_in_words(setting.model)}"


def folds_in_words(setting: Any) -> str:
    return "leave-one-out" if setting.folds == "loo" else f"{setting.folds}-fold cross-validation"


def parameter_in_words(study: type[Study], name: str) -> str:
    meaning = study.model_fields[name].description
    return f"{meaning} ({name})" if meaning and meaning != name else name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _rows(setting: Any) -> str:
    rows, features = counted(setting.n, "row"), counted(setting.d, "feature")
    if setting.is_table():
        return f"{rows}, drawn from the table {setting.population or setting.data}"
    if setting.population == "sine":
        return f"{setting.n:,} noisy points of a sine"
    if setting.correlation:
        features = counted(setting.d, "correlated feature")
    if setting.population == "linear":
        target = "follows a straight line in the first, plus noise" if setting.shift else "is pure noise"
        return f"{rows} with {features}, and a target that {target}"
    unequal = f"; {100 * setting.balance:.3g}% of the rows are in class 1" if setting.balance != 0.5 else ""
    if not setting.shift:
        return f"{rows} of pure noise: {features} without any sign of the row's class{unequal}"
    if setting.population == "rings":
        return f"{rows} with {features}, from two classes that lie on rings{unequal}"
    apart = f"whose centres lie {show(2.0 * setting.shift)} standard deviation{'s' * (setting.shift != 0.5)} apart"
    return f"{rows} with {features}, from two normal classes {apart}{unequal}"
