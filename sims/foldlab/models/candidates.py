"""A scikit-learn estimator with a grid of parameters."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.compose import TransformedTargetRegressor
lazy from sklearn.model_selection import ParameterGrid
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import StandardScaler

from foldlab.errors import InputError, RunError, unknown

MAX_CANDIDATES = 10_000


class Candidates:
    """The grid's candidates, in scikit-learn's order. Steps of a pipeline that no candidate changes are shared."""

    def __init__(self, estimator: Any, grid: Any, preprocessing: Any = None) -> None:
        try:
            expanded = ParameterGrid(grid or {})
        except (TypeError, ValueError) as error:
            raise InputError(f"grid: {error}") from None
        check_grid_size(len(expanded))
        self.estimator, self.parameters = estimator, list(expanded)
        self.preprocessing = preprocessing  # what is fitted before each candidate
        self.scales_target = False  # for the models that expect a target of about unit size

    def __len__(self) -> int:
        return len(self.parameters)

    def label(self, candidate: int) -> str:
        named = ", ".join(f"{name}={value}" for name, value in self.parameters[candidate].items())
        return " ".join(named.split()) or "the defaults"

    def culprit(self, candidate: int) -> str:
        return f"the candidate {self.label(candidate)}" if self.parameters[candidate] else "the model"

    def check(self) -> None:
        """Refuse a name or a value that the estimator does not take."""
        for candidate, parameters in enumerate(self.parameters):
            try:
                model = _with(self.estimator, parameters)
            except (ValueError, AttributeError) as error:
                known = self.estimator.get_params()
                if unknown_names := parameters.keys() - known.keys():
                    raise unknown("model or grid parameter", min(unknown_names), known) from None
                raise InputError(f"{self.label(candidate)} is not allowed. {error}") from None
            for part in (model, *model.get_params().values()):
                try:
                    if _is_estimator(part) and hasattr(part, "_parameter_constraints"):
                        part._validate_params()  # what its fit would do first
                except ValueError as error:
                    raise InputError(f"{self.label(candidate)} is not allowed. {error}") from None

    def model(self, candidate: int) -> Any:
        """Unfitted, and without the preprocessing."""
        return _with(self.estimator, self.parameters[candidate])

    def parts(self) -> list[Any]:
        """The estimators in all candidates, with those inside a pipeline or another wrapper."""
        models = map(self.model, range(len(self)))
        return [part for model in models for part in (model, *model.get_params().values()) if _is_estimator(part)]

    def predict(self, x: Any, y: Any, new_x: Any, scores: bool = False) -> Iterator[Any]:
        """Each candidate's predictions, or with `scores` its evidence for the second of two classes."""
        return self.evaluate(x, y, new_x, lambda model, prepared: output_of(model, prepared, scores))

    def evaluate(
        self, x: Any, y: Any, new_x: Any, use: Callable[[Any, Any], Any], share: bool = True, **params: Any
    ) -> Iterator[Any]:
        """Fit each candidate, with `params` for its fit, and `use` it on the new rows.

        With `share`, the steps of a pipeline before the first tuned one are fitted once, and `use` gets the rest.
        """
        shared = self._shared_steps() if share and not params else 0
        with self.blaming(None, x):
            for step in (self.preprocessing, self.estimator[:shared] if shared else None):
                if step is not None:
                    fitted = clone(step)
                    x, new_x = fitted.fit_transform(x, y), fitted.transform(new_x)
        for candidate, parameters in enumerate(self.parameters):
            with self.blaming(candidate, x):
                unfitted = _with(self.estimator[shared:] if shared else self.estimator, parameters)
                model = self._fit(unfitted, x, y, params)
                output = use(model, _guarded(new_x))
            yield output

    def fitted_steps(self, candidate: int, x: Any, y: Any, **params: Any) -> list[tuple[str, Any]]:
        """One candidate and its preprocessing, as the steps of a pipeline."""
        steps = [] if self.preprocessing is None else [("prepare", clone(self.preprocessing))]
        with self.blaming(candidate, x):
            for _, step in steps:
                x = step.fit_transform(x, y)
            return [*steps, ("model", self._fit(self.model(candidate), x, y, params))]

    def _fit(self, model: Any, x: Any, y: Any, params: Mapping[str, Any]) -> Any:
        if self.scales_target:
            model = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
        if y is None:
            model.fit(_guarded(x), **params)
        else:
            model.fit(_guarded(x), y.copy(), **params)
        return model

    def _shared_steps(self) -> int:
        """How many of a pipeline's first steps no candidate changes. The last step is never shared."""
        if type(self.estimator) is not Pipeline:  # a subclass may have steps that change the rows
            return 0
        tuned = {name.partition("__")[0] for parameters in self.parameters for name in parameters}
        steps = [name for name, _ in self.estimator.steps]
        if not tuned.issubset(steps):  # a parameter of the pipeline itself may change any step
            return 0
        return min(map(steps.index, tuned), default=len(steps) - 1)

    @contextmanager
    def blaming(self, candidate: int | None, training: Any = None) -> Iterator[None]:
        """Name the candidate, or else the preprocessing, in any failure."""
        try:
            yield
        except Exception as error:  # an estimator may raise anything, and no failure may pass as a score
            culprit = "preprocessing" if candidate is None else self.culprit(candidate)
            when = "to predict"
            if training is not None:
                when = f"on a training set of {training.shape[0] if hasattr(training, 'shape') else len(training)} rows"
            raise RunError(f"{culprit} failed {when}: {error}") from error


def check_grid_size(candidates: int) -> None:
    if candidates > MAX_CANDIDATES:
        raise InputError(f"the grid has {candidates:,} candidates; the limit is {MAX_CANDIDATES:,}.")


def output_of(model: Any, x: Any, scores: bool) -> Any:
    """A fitted model's predictions, or with `scores` its evidence for the second of two classes."""
    if not scores:
        return model.predict(x)
    return model.decision_function(x) if hasattr(model, "decision_function") else model.predict_proba(x)[:, 1]


def unset_seeds(estimator: Any) -> list[str]:
    """The parameters that must be set for its random choices to repeat."""
    return [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "__sklearn_tags__") and not isinstance(value, type)


def _guarded(table: Any) -> Any:
    """An estimator that works in place must leave the next candidate's rows alone. Given these, it takes a copy."""
    if isinstance(table, np.ndarray):
        view = table.view()
        view.flags.writeable = False
        return view
    return table.copy() if hasattr(table, "copy") else table


def _with(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    return clone(estimator).set_params(**clone(dict(parameters), safe=False))
