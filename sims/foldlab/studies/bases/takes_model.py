"""The base of every study that takes `--model`: its learner, and the cost of a replicate."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import field_validator

from foldlab.engine.batches import MOST_CELLS, lanes_for
from foldlab.errors import InputError, refusal
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice, able_models, labelled_models
from foldlab.models.experiment import Experiment
from foldlab.models.learners.base import Candidate, Learner, Work
from foldlab.models.learners.refitting import Refitting
from foldlab.models.rules import Task
from foldlab.parameters import Labelled, per_setting
from foldlab.simulation import Simulation
from foldlab.studies.bases.fields import ModelName

BATCH_SECONDS = 0.05
MAX_LEARNER_CELLS = 100_000_000
TRIAL_ROWS = 500


class Demand(NamedTuple):
    """What one replicate of a study takes."""

    fits: int
    scored: int  # rows, over all fits
    cells: int  # the numbers that the study itself holds
    seconds: float  # for drawing and handling the rows, which is all that nearest centroid costs
    sets: int = 1  # of fits, if they are about equally large


class TakesModel(Simulation):
    model: ModelName = "centroid"

    @abstractmethod
    def experiment(self) -> Experiment: ...

    @abstractmethod
    def demand(self) -> Demand: ...

    @classmethod
    def read_objects(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**given, "model": labelled_models(given["model"])} if "model" in given else given

    def build_learner(self, task: Task, candidates: Sequence[Candidate], sample: Callable[[int], Batch]) -> Learner:
        """`sample` draws one dataset of so many rows, on which an estimator without a kernel is tried."""
        choice = ModelChoice.of(self.model)
        if not choice.can(task.classes > 0):
            kind = "classes" if task.classes else "numbers"
            raise refusal(
                "model", self.model, f"this study predicts {kind}, which these can: {able_models(task.classes > 0)}"
            )
        for candidate in candidates:
            if reason := choice.too_rich(candidate, task):
                raise refusal("model", self.model, reason)
        learner = choice.learner(candidates, task)
        if isinstance(learner, Refitting):
            neighbours = [k for candidate in candidates if isinstance(k := candidate.get("n_neighbors"), int)]
            trial = sample(min(task.fewest_rows, max([TRIAL_ROWS, *neighbours])))
            learner.try_out(Batch(trial.x, np.arange(trial.n)[:, None] % task.classes if task.classes else trial.y))
        return learner

    def check_memory(self) -> None:
        if (cells := self.experiment().learner.cells(self._work())) > MAX_LEARNER_CELLS:
            raise InputError(
                f"one replicate's fits hold {cells:,} numbers, and the limit is {MAX_LEARNER_CELLS:,}; "
                "give fewer rows, features, folds or candidates."
            )

    @per_setting
    def batch_size(self) -> int:
        experiment, work = self.experiment(), self._work()
        cells = self.demand().cells + experiment.learner.cells(work) + work.fresh * (experiment.population.d + 4)
        size, seconds = lanes_for(cells), 1e-9 * experiment.learner.nanoseconds(work)
        if seconds * size > BATCH_SECONDS:
            size = max(int(BATCH_SECONDS / seconds), min(experiment.learner.least_batch, MOST_CELLS // cells), 1)
        return size

    def seconds_per_replicate(self) -> float:
        experiment, work = self.experiment(), self._work()
        fresh_points = 4 * work.fresh * (experiment.population.d + 5)
        ranking = (
            0 if experiment.metric.loss else 45 * len(experiment.learner.candidates) * (work.scored + 2 * work.fresh)
        )
        return self.demand().seconds + 1e-9 * (experiment.learner.nanoseconds(work) + fresh_points + ranking)

    def suits_threads(self) -> bool:
        return self.experiment().learner.releases_gil

    def key(self) -> str:
        return super().key() + "".join(value.digest for _, value in self if isinstance(value, Labelled))

    def _work(self) -> Work:
        demand = self.demand()
        return Work(demand.fits, demand.scored, self.experiment().fresh_size, demand.sets)

    @field_validator("model")
    @classmethod
    def _known_model(cls, model: Any) -> Any:
        if model is None:
            raise ValueError("no model")
        return tidy_model(model)


def tidy_model(model: str) -> str:
    """In one spelling. An unknown model is refused."""
    ModelChoice.of(model)
    if isinstance(model, Labelled):
        return model
    name, colon, parameters = model.partition(":")
    return name.strip().lower() + colon + "".join(parameters.split())
