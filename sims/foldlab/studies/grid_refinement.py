"""Zooming a grid in on its winner, round after round."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.models.batch import Batch
from foldlab.models.experiment import Experiment
from foldlab.models.learners.base import Candidate
from foldlab.models.learners.refitting import Refitting
from foldlab.models.populations.base import Population
from foldlab.models.populations.classes import TwoGaussians
from foldlab.models.populations.numbers import Line
from foldlab.models.registry import MODELS
from foldlab.models.rules import Linear, Task
from foldlab.parameters import per_setting
from foldlab.simulation import Simulation
from foldlab.studies.bases.fields import Shift, check_both_classes_train, check_cells
from foldlab.study import Grid, Summary
from foldlab.validation import splits
from foldlab.validation.metrics import METRICS
from foldlab.validation.nesting import Nesting, nested_cross_validation
from foldlab.validation.selection import first_best

Point = tuple[float, ...]  # hyperparameters, each mapped to [0, 1]
SCHEMES = ("validation", "cv")
SIDE = {"svc": 5, "elastic-net": 3}  # grid points along each hyperparameter
TEST_SIZE, REAL_FEATURES = 1000, 5


class GridRefinement(Simulation):
    name = "grid-refinement"
    question = "How much does zooming a grid in on its winner flatter the score, and does the model get better?"
    headline = ("bias",)
    default_replicates = 100
    default_sweep: ClassVar[Grid] = {"model": ["svc", "elastic-net"]}

    model: Literal["svc", "elastic-net"] = Field("svc", description="learner")
    n: int = Field(60, ge=8, le=5000, description="rows")
    d: int = Field(20, ge=1, le=5000, description="features")
    shift: Shift = 0.5
    folds: int = Field(5, ge=3, le=20, description="folds")
    rounds: int = Field(4, ge=1, le=12, description="grids, the first included")

    def check(self) -> None:
        check_both_classes_train(self.n, self.folds)
        check_cells("d", self.d, self.n + TEST_SIZE, "(n + 1,000) × d")

    def seconds_per_replicate(self) -> float:
        return 0.1

    def draw(self, rng: np.random.Generator) -> Data:
        population, classes = self._population(), (np.arange(self.n + TEST_SIZE) % 2).astype(np.int32)
        folds = splits.stratified_folds(classes[: self.n], self.folds)
        if not isinstance(population, TwoGaussians):
            return {"batch": population.draw(rng, self.n, 1), "fresh": None, "folds": folds}
        x = population.draw_classes(rng, classes, 1).x
        batch, fresh = (Batch.with_classes(x[rows], classes[rows]) for rows in (slice(self.n), slice(self.n, None)))
        return {"batch": batch, "fresh": fresh, "folds": folds}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        fresh = data["fresh"].pick(0, "test_") if data["fresh"] else {}
        return data["batch"].pick(0) | {"folds": data["folds"]} | fresh

    def score(self, data: Data) -> dict[str, float]:
        batch, nesting = data["batch"], Nesting(self.n)
        nesting.add_by_pairs(data["folds"])
        (pairs,) = nesting.plan

        @cache  # the schemes, the rounds and the two loops all ask for many of the same fits
        def losses(fit: int, point: Point) -> Floats:
            experiment, fits = self._experiment(point), pairs.only(fit)
            (predictions,) = experiment.learner.predict(batch, [fits])
            return np.ravel(np.square(predictions - batch.targets(fits)))  # on 0 and 1, this is the error

        def fold_risk(fold: int, point: Point) -> float:
            fit, part = nesting.locate(fold)
            return float(losses(fit, point)[part].mean())

        def criterion(scheme: str, folds: list[int], point: Point) -> float:
            return float(np.mean([fold_risk(fold, point) for fold in (folds[:1] if scheme == "validation" else folds)]))

        def search(scheme: str, folds: list[int]) -> list[Point]:
            return self._winners(partial(criterion, scheme, folds))

        def risks_by_round(fold: int, winners: list[Point]) -> list[float]:
            return [fold_risk(fold, winner) for winner in winners]

        @cache
        def true_risk(point: Point) -> float:
            return float(self._experiment(point).truth(batch, data["fresh"]).risk[0])

        values = {}
        for scheme in SCHEMES:
            _, outer_risks = nested_cross_validation(nesting, partial(search, scheme), risks_by_round)
            nested = np.mean(outer_risks, axis=0)
            for number, winner in enumerate(search(scheme, nesting.outer), start=1):
                values[f"{scheme}_round{number}"] = criterion(scheme, nesting.outer, winner)
                values[f"{scheme}-nested_round{number}"] = nested[number - 1]
                values[f"{scheme}-truth_round{number}"] = true_risk(winner)
        return values

    def summarise(self, values: Values) -> Summary:
        summary: Summary = {}
        step = 1 / self.n if self.model == "svc" else 0
        for scheme, kind in product(SCHEMES, ("", "-nested", "-truth")):
            rounds = [values[f"{scheme}{kind}_round{number + 1}"] for number in range(self.rounds)]
            own = {f"round{number}": measures.mean(one, step) for number, one in enumerate(rounds, start=1)}
            own |= {"mean": measures.mean(rounds[-1], step), "change": measures.mean(rounds[-1] - rounds[0], step)}
            if kind != "-truth":
                own["bias"] = measures.mean(rounds[-1] - values[f"{scheme}-truth_round{self.rounds}"], step)
            summary[scheme + kind] = own
        return summary

    def _winners(self, criterion: Callable[[Point], float]) -> list[Point]:
        """Each round's winner. The next grid is as large, centred on it, and half as far apart; a tie keeps it."""
        side, dimensions = SIDE[self.model], 1 if self.model == "svc" else 2
        steps = np.array(list(product(range(-(side // 2), side // 2 + 1), repeat=dimensions)))
        winner, spacing, winners = (0.5,) * dimensions, 1 / (side - 1), []
        for _ in range(self.rounds):
            points = [winner, *map(tuple, np.clip(winner + spacing * steps, 0, 1).tolist())]
            winner = points[int(first_best(np.array(list(map(criterion, points)))))]
            winners.append(winner)
            spacing /= 2
        return winners

    def _population(self) -> Population:
        if self.model == "svc":
            return TwoGaussians(self.d, self.shift)
        return Line(self.d, self.shift, signal_features=min(self.d, REAL_FEATURES))

    def _candidate(self, point: Point) -> Candidate:
        if self.model == "svc":
            return {"C": 10 ** (4 * point[0] - 2), "gamma": 1 / self.d}
        return {"alpha": 10 ** (2 * point[0] - 2), "l1_ratio": 0.05 + 0.95 * point[1], "max_iter": 100_000}

    @per_setting
    def _experiment(self, point: Point) -> Experiment:
        classifies = self.model == "svc"
        task = Task(2 * classifies, False, self.d, self.n, self.n // 3)
        learner = Refitting(partial(MODELS[self.model].estimator, classifies), [self._candidate(point)], task)
        if not classifies:
            learner.rule = Linear
        return Experiment(self._population(), learner, METRICS["error" if classifies else "mse"], self.n, TEST_SIZE)
