"""Parameters and checks that several studies share."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from foldlab.arrays import Data, Ints
from foldlab.engine.batches import lanes_for
from foldlab.errors import refusal
from foldlab.models.learners import Centroid, Learner, LeastSquares
from foldlab.models.populations import TwoGaussians
from foldlab.simulation import Simulation
from foldlab.validation import splits
from foldlab.validation.resampling import labels_by_row

MAX_CELLS = 5_000_000  # for each array that one replicate needs
MAX_OLS_FEATURES = 500

Rows = Annotated[int, Field(ge=4, le=100_000, description="rows")]
Features = Annotated[int, Field(ge=1, le=100_000, description="features")]
Shift = Annotated[float, Field(ge=0, le=100, description="strength of the signal")]
Folds = Annotated[int, Field(ge=2, le=100_000, description="folds")]
Repeats = Annotated[int, Field(ge=1, le=10_000, description="random partitions")]
Level = Annotated[float, Field(ge=0.01, le=0.999999, description="confidence level")]
Model = Annotated[Literal["centroid", "ols"], Field(description="nearest centroid or least squares")]


def check_cells(parameter: str, value: int, each: int, product: str) -> None:
    """Refuse a value that, times `each`, is past the limit."""
    if value * each > MAX_CELLS:
        reason = f"{product} has a limit of {MAX_CELLS:,}, so here it must be at most {MAX_CELLS // each:,}"
        raise refusal(parameter, value, reason)


def check_both_classes_train(n: int, folds: int, loops: int = 1) -> None:
    """For two equal classes and nested folds: each fold of each loop needs a row of each class."""
    rows = n // 2
    for _ in range(loops):
        if rows < folds:
            raise refusal("folds", folds, f"every fold needs both classes, and n = {n} is too few for that many")
        rows = splits.smallest_training_set(rows, folds)


def shares_between(lowest: float, too_high: float) -> str:
    """A range whose printed ends both work."""
    scale = 10 ** (2 - math.floor(math.log10(min(lowest, 1 - too_high))))
    return f"from {math.ceil(lowest * scale - 1e-9) / scale} to {math.ceil(too_high * scale - 1 - 1e-6) / scale}"


def centroid_learner(n: int, d: int, shift: float, balance: float = 0.5) -> Centroid:
    positives = splits.rounded_share(n, balance)
    return Centroid(TwoGaussians(d, shift), (n - positives, positives))


class LearnerStudy(Simulation):
    """A learner with a known risk, under stratified folds."""

    releases_gil = True

    @abstractmethod
    def learner(self) -> Learner: ...

    def fold_labels(self) -> Ints:
        return splits.stratified_folds(self.learner().strata, dict(self)["folds"])

    def draw_partitioned(self, rng: np.random.Generator, partitions: int) -> dict[str, Any]:
        """A batch of datasets, each with its own random orders for the fold labels to cut."""
        learner, count = self.learner(), self.batch_size()
        table = learner.draw(rng, count)
        return {"table": table, "orders": splits.stratified_samples(rng, learner.strata, None, partitions - 1, count)}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        labels = self.fold_labels()
        folds = labels_by_row(data["orders"][:, index], labels) if "orders" in data else labels
        return self.learner().unpack(data["table"][..., index]) | {"folds": folds}


class CentroidStudy(LearnerStudy):
    """Nearest centroid on two Gaussians."""

    n: Rows = 40
    d: Features = 20
    shift: Shift = 1.0
    balance: float = Field(0.5, gt=0, lt=1, description="share of rows in class 1")
    folds: Folds = 5

    def check(self) -> None:
        check_cells("d", self.d, self.n, "n × d")
        splits.check_folds(self.folds, self.n)
        if min(self.learner().class_sizes) < 2:
            reason = f"each class needs 2 rows, so with n = {self.n} it must be"
            raise refusal("balance", self.balance, f"{reason} {shares_between(1.5 / self.n, 1 - 1.5 / self.n)}")

    def batch_size(self) -> int:
        return lanes_for(self.n * self.d)

    def learner(self) -> Centroid:
        return centroid_learner(self.n, self.d, self.shift, self.balance)


class ModelStudy(LearnerStudy):
    """Nearest centroid on two equal classes, or least squares, which ignores `shift`."""

    model: Model = "centroid"
    n: Rows = 40
    d: Features = 20
    shift: Shift = 1.0
    folds: Folds = 5

    def check(self) -> None:
        check_cells("d", self.d, self.n, "n × d")
        splits.check_folds(self.folds, self.n)
        if self.model == "ols" and self.d > MAX_OLS_FEATURES:
            raise refusal("d", self.d, f"least squares has a limit of {MAX_OLS_FEATURES} features")

    def check_spare_rows(self, training_rows: int, spare: int) -> None:
        """With too few rows beyond d, least squares' losses have tails so long that no Monte Carlo error holds."""
        if self.model == "ols" and training_rows < self.d + spare:
            reason = f"least squares needs d + {spare} training rows here, and n = {self.n} leaves {training_rows}"
            advice = f"it must be at most {training_rows - spare}" if training_rows > spare else "raise n"
            raise refusal("d", self.d, f"{reason}, so {advice}")

    def learner(self) -> Learner:
        return LeastSquares(self.n, self.d) if self.model == "ols" else centroid_learner(self.n, self.d, self.shift)

    def step(self) -> float:
        """How far one misclassified row moves a score; squared losses have no such step."""
        return 1 / self.n if self.model == "centroid" else 0

    def cells(self) -> int:
        """The size of a dataset and of the sums that its fits need."""
        return self.n * self.d + (2 * (self.d + 2) ** 2 if self.model == "ols" else 0)

    def seconds_for(self, fits: int, scored_rows: int) -> float:
        if self.model == "ols":
            return 1e-10 * (self.d + 4) ** 2 * (scored_rows / 2 + fits * (self.d + 4) / 3)
        return 7e-10 * (self.d + 4) * scored_rows
