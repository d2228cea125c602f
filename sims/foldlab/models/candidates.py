"""A scikit-learn estimator with a grid of parameters."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from foldlab.errors import InputError, RunError, unknown

MAX_CANDIDATES = 10_000


class Candidates:
    """The grid's candidates, in scikit-learn's order. Steps of a pipeline that no candidate changes are shared."""

    def __init__(self, estimator: Any, grid: Any, preprocessing: Any = None) -> None:
        from sklearn.model_selection import ParameterGrid
        from sklearn.pipeline import Pipeline

        try:
            expanded = ParameterGrid(grid or {})
        except (TypeError, ValueError) as error:
            raise InputError(f"grid: {error}") from None
        if len(expanded) > MAX_CANDIDATES:
            raise InputError(f"the grid has {len(expanded):,} candidates; the limit is {MAX_CANDIDATES:,}.")
        self.estimator, self.preprocessing, self.parameters = estimator, preprocessing, list(expanded)
        self._shared_steps = 0
        if isinstance(estimator, Pipeline):
            touched = {name.partition("__")[0] for one in self.parameters for name in one}
            names = [name for name, _ in estimator.steps]
            places = [names.index(name) if name in names else 0 for name in touched]
            self._shared_steps = min([*places, len(names) - 1])

    def __len__(self) -> int:
        return len(self.parameters)

    def label(self, candidate: int) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.parameters[candidate].items()) or "the defaults"

    def check(self) -> None:
        """Refuse a name or a value that the estimator does not take."""
        for candidate, parameters in enumerate(self.parameters):
            try:
                model = _with(self.estimator, parameters)
            except ValueError:
                known = self.estimator.get_params()
                raise unknown(
                    "model or grid parameter", next(name for name in parameters if name not in known), known
                ) from None
            for part in (model, *model.get_params().values()):
                try:
                    if hasattr(part, "_parameter_constraints"):
                        part._validate_params()  # what its fit would do first
                except ValueError as error:
                    raise InputError(f"{self.label(candidate)} is not allowed. {error}") from None

    def whole(self, parameters: Mapping[str, Any]) -> Any:
        """One candidate, unfitted, with its preprocessing."""
        from sklearn.base import clone
        from sklearn.pipeline import Pipeline

        model = _with(self.estimator, parameters)
        return Pipeline([("prepare", clone(self.preprocessing)), ("model", model)]) if self.preprocessing else model

    def predict(self, x: Any, y: Any, new_x: Any, scores: bool = False) -> Iterator[Any]:
        """Each candidate's predictions, or with `scores` its evidence for the second of two classes."""
        from sklearn.base import clone

        shared = self._shared_steps
        with self.blaming(None, len(y)):
            for step in (self.preprocessing, self.estimator[:shared] if shared else None):
                if step is not None:
                    fitted = clone(step)
                    x, new_x = fitted.fit_transform(x, y), fitted.transform(new_x)
        x, new_x = _read_only(x), _read_only(new_x)
        for candidate, parameters in enumerate(self.parameters):
            with self.blaming(candidate, len(y)):
                model = _with(self.estimator[shared:] if shared else self.estimator, parameters).fit(x, y)
                output = output_of(model, new_x, scores)
            yield output

    @contextmanager
    def blaming(self, candidate: int | None, rows: int | None = None) -> Iterator[None]:
        """Name the candidate, or else the preprocessing, in any failure."""
        try:
            yield
        except Exception as error:  # an estimator may raise anything, and no failure may pass as a score
            culprit = "preprocessing"
            if candidate is not None:
                culprit = f"the candidate {self.label(candidate)}" if self.parameters[candidate] else "the model"
            when = "to predict" if rows is None else f"on a training set of {rows} rows"
            raise RunError(f"{culprit} failed {when}: {error}") from error


def output_of(model: Any, x: Any, scores: bool) -> Any:
    """A fitted model's predictions, or with `scores` its evidence for the second of two classes."""
    if not scores:
        return model.predict(x)
    return model.decision_function(x) if hasattr(model, "decision_function") else model.predict_proba(x)[:, 1]


def unset_seeds(estimator: Any) -> list[str]:
    """The parameters that must be set for its random choices to repeat."""
    return [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]


def _read_only(table: Any) -> Any:
    """An estimator that works in place then takes a copy, and leaves the next candidate's rows alone."""
    return np.lib.stride_tricks.as_strided(table, writeable=False) if isinstance(table, np.ndarray) else table


def _with(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    from sklearn.base import clone

    return clone(estimator).set_params(**clone(dict(parameters), safe=False))
