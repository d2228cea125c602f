"""The contract that every learner keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from foldlab.arrays import Array, Indices
from foldlab.models.batch import Batch
from foldlab.models.rules import Rule, Task
from foldlab.validation.fits import Fits

Candidate = Mapping[str, Any]  # parameters, under scikit-learn's names


class Work(NamedTuple):
    """What one replicate asks of a learner, for each candidate."""

    fits: int
    scored: int  # rows, over all fits
    fresh: int = 0  # points on which the truth is measured
    sets: int = 1  # of fits, which most learners take one after another


class Learner(ABC):
    """One model with its candidates, for one task."""

    task: Task
    candidates: Sequence[Candidate]
    rule: type[Rule]  # what `fit` returns
    remarks: Sequence[str] = ()  # for the user
    is_random = False  # whether it reads the batch's seed
    releases_gil = True
    least_batch = 1  # the fewest replicates at once on which it is fast

    @abstractmethod
    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        """For each set of fits in turn, predictions by (candidate, member, replicate)."""

    @abstractmethod
    def fit(self, batch: Batch, choices: Indices) -> Rule:
        """Each replicate's chosen candidate, trained on all its rows."""

    @abstractmethod
    def nanoseconds(self, work: Work) -> float:
        """A replicate's cost, beyond handling its rows. It sizes the blocks, so changing it changes the digits."""

    @abstractmethod
    def with_candidates(self, candidates: Sequence[Candidate]) -> Self:
        """The same learner for other values of the same parameters."""

    def with_features(self, features: int) -> Self:
        """The same learner for fewer features."""
        fewer = copy(self)
        fewer.task = self.task._replace(features=features)
        return fewer

    def cells(self, work: Work) -> int:
        """The numbers that it holds for one replicate, beyond the data."""
        return len(self.candidates) * work.scored // work.sets
