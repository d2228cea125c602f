"""A model and a grid as users write them, and the learner that they stand for."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

lazy from sklearn.base import clone, is_classifier

from foldlab.errors import InputError, refusal, unknown
from foldlab.models.candidates import check_grid_size
from foldlab.models.learners.base import Candidate, Learner
from foldlab.models.learners.refitting import Refitting
from foldlab.models.registry import MODELS, Model
from foldlab.models.rules import Task
from foldlab.parameters import Labelled
lazy from foldlab.engine.fingerprint import fingerprint

Grid = Mapping[str, Sequence[Any]]

WORDS = {"none": None, "true": True, "false": False}
MAX_TERMS = 1000  # of a polynomial


@dataclass(frozen=True)
class ModelChoice:
    """A name of the registry with some parameters fixed, or a user's estimator."""

    entry: Model
    fixed: Candidate = field(default_factory=dict)
    given: Any = None  # the user's estimator

    @classmethod
    def of(cls, model: str) -> ModelChoice:
        """From NAME:PARAMETER=VALUE:…, or from the label of an estimator."""
        if isinstance(model, Labelled):
            return cls.of(model.thing) if isinstance(model.thing, str) else cls(Model(), given=model.thing)
        name, *entries = (part.strip() for part in model.split(":"))
        if name.lower() not in MODELS:
            raise unknown("model", name, MODELS)
        fixed = {}
        for entry in entries:
            parameter, _, value = (part.strip() for part in entry.partition("="))
            if not parameter or not value or parameter in fixed:
                raise refusal("model", model, "give each parameter once, with its value, as in knn:n_neighbors=1")
            fixed[parameter] = _value(value)
        return cls(MODELS[name.lower()], fixed)

    def can(self, classify: bool) -> bool:
        """Whether it can classify, or else predict numbers."""
        if self.given is None:
            return bool(self.entry.classifier if classify else self.entry.regressor)
        return bool(is_classifier(self.given) == classify)

    def estimator(self, classifies: bool) -> Any:
        return self.entry.estimator(classifies) if self.given is None else self.given

    def with_fixed(self, grid: Grid) -> dict[str, Sequence[Any]]:
        """The grid, with each fixed parameter as a list of one."""
        if both := self.fixed.keys() & grid.keys():
            raise InputError(f"{min(both)} is both fixed in the model and tuned in the grid; give another --grid.")
        fixed = dict(self.fixed)
        if self.entry is MODELS["lda"] and "shrinkage" in {*fixed, *grid}:
            fixed.setdefault("solver", "lsqr")  # scikit-learn's default solver cannot shrink
        return {**{name: [value] for name, value in fixed.items()}, **grid}

    def candidates(self, grid: Grid) -> list[Candidate]:
        """In scikit-learn's order."""
        whole = dict(sorted(self.with_fixed(grid).items()))
        check_grid_size(math.prod(map(len, whole.values())))
        return [dict(zip(whole, values, strict=True)) for values in product(*whole.values())]

    def learner(self, candidates: Sequence[Candidate], task: Task) -> Learner:
        """The model's kernel wherever that applies, and otherwise the general learner."""
        general = Refitting(lambda: self.estimator(task.classes > 0), candidates, task)
        kernel = self.entry.kernel(general) if self.entry.kernel else None
        return kernel if kernel and kernel.applies() else general

    def degree(self) -> int:
        """That of `polynomial`, and 0 for any other model."""
        degree = self.fixed.get("degree", 2)
        return degree if self.entry is MODELS["polynomial"] and isinstance(degree, int) else 0

    def free_slopes(self, features: int) -> int:
        """How many coefficients, beyond the intercept, it fits by least squares without a penalty."""
        if features > 1 and (degree := self.degree()) > 0:
            return math.comb(features + degree, degree) - 1
        is_ols = self.entry is MODELS["ols"] or type(self.given).__name__ == "LinearRegression"
        is_unpenalised_ridge = self.entry is MODELS["ridge"] and self.fixed.get("alpha") == 0
        return features if is_ols or is_unpenalised_ridge else 0

    def too_rich(self, candidate: Candidate, task: Task) -> str:
        """Why a candidate cannot be fitted to the task's training sets, if it cannot."""
        neighbours = candidate.get("n_neighbors", 5 if self.entry is MODELS["knn"] else 0)
        if isinstance(neighbours, int) and neighbours > task.fewest_rows:
            return f"a training set has only {task.fewest_rows} rows, so n_neighbors must be at most that"
        degree = candidate.get("degree", 2) if self.entry is MODELS["polynomial"] else 0
        if isinstance(degree, int) and task.features == 1 and degree >= task.fewest_rows:
            return f"a training set has only {task.fewest_rows} rows, and a polynomial needs more than its degree"
        if isinstance(degree, int) and degree > 0 and math.comb(task.features + degree, degree) > MAX_TERMS:
            return f"with {task.features} features, degree {degree} is past the limit of {MAX_TERMS:,} terms"
        return ""


def able_models(classify: bool) -> str:
    return ", ".join(name for name, entry in MODELS.items() if ModelChoice(entry).can(classify))


def labelled_models(given: Any) -> list[Any]:
    """What `model=` takes in Python, as a list of names and labelled estimators."""
    if isinstance(given, Mapping):
        pairs = [(str(label), model) for label, model in given.items()]
    else:
        several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "get_params")
        pairs = [(" ".join(repr(model).split()), model) for model in (given if several else [given])]
    models: list[Any] = []
    for label, model in pairs:
        if isinstance(model, str):
            models.append(Labelled(label, model, model) if isinstance(given, Mapping) else model)
        elif hasattr(model, "get_params") and hasattr(model, "fit") and not isinstance(model, type):
            unfitted = clone(model)
            models.append(Labelled(label, unfitted, fingerprint(unfitted)))
        else:
            raise refusal("model", label, "it must be a model's name or a scikit-learn estimator, such as SVC()")
    return models


def parse_grid(entries: str | Sequence[str]) -> dict[str, list[Any]]:
    """From entries such as C=1,10, which spaces may also separate."""
    grid: dict[str, list[Any]] = {}
    text = entries if isinstance(entries, str) else " ".join(entries)
    for entry in re.split(r"\s+(?=\w+\s*=)", text.strip()):  # at each space before a name and its =
        name, _, values = (part.strip() for part in entry.partition("="))
        items = [item.strip() for item in values.split(",")]
        if not name or not all(items) or name in grid:
            raise refusal("grid", entry, "give each parameter once, with its values, as in C=1,10,100")
        grid[name] = [_value(item) for item in dict.fromkeys(items)]
    return grid


def labelled_grid(given: Any) -> str:
    """A grid as one word for tables. It keeps its values with it, if the word does not spell them."""
    if isinstance(given, Labelled):
        return given
    if isinstance(given, str) or (isinstance(given, list | tuple) and all(isinstance(entry, str) for entry in given)):
        return grid_text(parse_grid(given))
    if not isinstance(given, Mapping) or not given:
        raise refusal("grid", given, 'it must hold values by parameter, such as {"C": [1, 10]} or "C=1,10"')
    grid = {}
    for name, values in given.items():
        listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        if not listed:
            raise refusal("grid", name, "give at least one value")
        grid[str(name)] = [value.item() if hasattr(value, "item") else value for value in listed]
    text = " ".join(grid_text(grid).split())
    return Labelled(text, grid, fingerprint(grid))


def grid_of(label: str) -> Grid:
    return label.thing if isinstance(label, Labelled) else parse_grid(label)


def grid_text(grid: Grid) -> str:
    """A float keeps its point, since scikit-learn may read 1 as a count and 1.0 as a share."""
    return " ".join(f"{name}={','.join(map(str, values))}" for name, values in grid.items())


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return WORDS.get(text.lower(), text)
