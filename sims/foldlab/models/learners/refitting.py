"""The general learner, which refits any scikit-learn estimator from its rows."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldlab.arrays import Array, Floats, Indices
from foldlab.errors import InputError, RunError
from foldlab.models.batch import Batch, x_by_replicate
from foldlab.models.candidates import Candidates, output_of, unset_seeds
from foldlab.models.learners.base import Candidate, Learner, Work
from foldlab.models.rules import Linear, Opaque, Rule, Task, Trees
from foldlab.validation.fits import Fits

MOST_WORDS = 25  # of a warning


class Refitting(Learner):
    """`make_estimator` is called only once an estimator is needed, since importing scikit-learn takes a second."""

    releases_gil = False

    def __init__(self, make_estimator: Callable[[], Any], candidates: Sequence[Candidate], task: Task) -> None:
        self._make_estimator, self.candidates, self.task = make_estimator, candidates, task
        self.rule = Opaque

    def with_candidates(self, candidates: Sequence[Candidate]) -> Self:
        other = type(self)(self._make_estimator, candidates, self.task)
        other.rule = self.rule
        return other

    def try_out(self, batch: Batch) -> None:
        """Fit each candidate to one dataset. That shows bad parameters at once, and what form the models have."""
        x, y = batch.x[:, :, 0], batch.y[:, 0]
        self._grid.check()
        self.is_random = any(self._seed_names)
        forms = set()
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                for candidate in range(len(self.candidates)):
                    model = self.train(candidate, x, y, seed=0)
                    self._output(candidate, model, x)
                    forms.add(self._form(model, x))
        except RunError as error:
            raise InputError(f"on a trial, {error}") from None
        self.remarks = []
        if caught:
            message = " ".join(str(caught[0].message).split()[:MOST_WORDS])
            self.remarks = [f"On a trial fit, scikit-learn warns: {message}"]
        self.rule = forms.pop() if len(forms) == 1 else Opaque

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        for fits in plan:
            predictions = np.empty((len(self.candidates), fits.members.size, batch.replicates))
            with _unchecked():
                for candidate, fit, replicate in np.ndindex(len(self.candidates), len(fits), batch.replicates):
                    predicted = self.predict_one(batch, fits, candidate, fit, replicate)
                    predictions[candidate, fits.span(fit), replicate] = predicted
            yield predictions

    def predict_one(self, batch: Batch, fits: Fits, candidate: int, fit: int, replicate: int) -> Array:
        x, y = batch.once(x_by_replicate)[replicate], batch.y[:, replicate]
        training, scored = fits.rows(fit, batch.n, replicate)
        model = self.train(candidate, x[training], y[training], _seed(batch, replicate, fit))
        return self._output(candidate, model, x[scored])

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        with _unchecked():
            models = [self.fit_one(batch, choice, replicate) for replicate, choice in enumerate(choices)]
        if self.rule is Linear:
            return Linear(self.task, np.column_stack([coefficients_of(model) for model in models]))
        if self.rule is Trees:
            return self._as_trees(models)

        def predict(x: Floats) -> Array:
            outputs = [self._output(choices[r], model, x[:, :, r]) for r, model in enumerate(models)]
            return np.column_stack(outputs)

        return Opaque(predict)

    def fit_one(self, batch: Batch, candidate: int, replicate: int) -> Any:
        x, y = batch.once(x_by_replicate)[replicate], batch.y[:, replicate]
        return self.train(candidate, x.copy(), y.copy(), _seed(batch, replicate, 0))

    def train(self, candidate: int, x: Floats, y: Array, seed: int) -> Any:
        if self.task.classes and y.min() == y.max():  # classes that are coin flips can all come up alike
            return _OneClass(int(y[0]), self.task.features)
        model = deepcopy(self._estimators[candidate])  # it is unfitted, and this is much faster than a clone
        if self._seed_names[candidate]:
            model.set_params(**dict.fromkeys(self._seed_names[candidate], seed))
        with self._grid.blaming(candidate, x):
            return model.fit(x, y)

    def nanoseconds(self, work: Work) -> float:
        rows, features, total = self.task.rows, self.task.features, 0.0
        for estimator in self._estimators:
            members = [value for name, value in estimator.get_params().items() if name.endswith("n_estimators")]
            one_point = min(rows, 2000) * (4 + features / 8)  # as for a support vector machine
            one_fit = 550_000 + rows * (30 * features + one_point)
            total += max(filter(None, members), default=1) * (work.fits * one_fit + work.fresh * one_point)
        return total

    @cached_property
    def _grid(self) -> Candidates:
        lists = [{name: [value] for name, value in candidate.items()} for candidate in self.candidates]
        return Candidates(self._make_estimator(), lists)

    @cached_property
    def _estimators(self) -> list[Any]:
        return [self._grid.model(candidate) for candidate in range(len(self.candidates))]

    @cached_property
    def _seed_names(self) -> list[list[str]]:
        return [unset_seeds(estimator) for estimator in self._estimators]

    def _output(self, candidate: int, model: Any, x: Floats) -> Array:
        with self._grid.blaming(candidate):
            return np.ravel(output_of(model, x, self.task.ranks))

    def _form(self, model: Any, x: Floats) -> type[Rule]:
        if self.task.classes > 2:
            return Opaque
        if type(model) in (DecisionTreeClassifier, DecisionTreeRegressor):
            return Trees
        # Having coefficients is not enough: a link function, say, would bend the rule.
        if np.size(getattr(model, "coef_", ())) != x.shape[1] or np.size(getattr(model, "intercept_", ())) != 1:
            return Opaque
        linear = Linear(self.task, coefficients_of(model)[:, None]).predict(x[:, :, None])
        return Linear if np.allclose(linear.ravel(), np.ravel(output_of(model, x, self.task.ranks))) else Opaque

    def _as_trees(self, models: Sequence[Any]) -> Trees:
        shape = len(models), max(model.tree_.node_count if hasattr(model, "tree_") else 1 for model in models)
        feature, children = np.full(shape, -1), np.zeros((*shape, 2), np.intp)
        threshold, value = np.zeros(shape), np.zeros(shape)
        for replicate, model in enumerate(models):
            if isinstance(model, _OneClass):
                value[replicate] = model.label
                continue
            tree, nodes = model.tree_, slice(model.tree_.node_count)
            feature[replicate, nodes], threshold[replicate, nodes] = tree.feature, tree.threshold
            children[replicate, nodes] = np.column_stack([tree.children_left, tree.children_right])
            value[replicate, nodes] = tree.value[:, 0, -1]  # the mean target, or the share of the second class
        return Trees(self.task, feature, threshold, children, self.task.from_mean(value))


class _OneClass:
    """The model of a training set with a single class, which most classifiers refuse."""

    def __init__(self, label: int, features: int) -> None:
        self.label, self.coef_, self.intercept_ = label, np.zeros(features), label - 0.5

    def predict(self, x: Floats) -> Array:
        return np.full(len(x), self.label)

    decision_function = predict


def coefficients_of(model: Any) -> Floats:
    return np.concatenate([np.ravel(model.intercept_), np.ravel(model.coef_)])


def _seed(batch: Batch, replicate: int, fit: int) -> int:
    return (batch.seed + 1_000_003 * replicate + fit) % 2**32


@contextmanager
def _unchecked() -> Iterator[None]:
    """On many small fits, scikit-learn's checks take longer than the fit, and its warnings would fill the screen."""
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings(action="ignore"):
        yield
